"""The default word vector: one vector a word, made from the trained tables for similarity.

Every step works in place, a block of rows at a time, so that it needs one or two more tables.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from hilbert_tf.arrays import row_blocks, row_lengths
from hilbert_tf.counts.contexts import CONTEXTS
from hilbert_tf.counts.table import Counts
from hilbert_tf.errors import HilbertError
from hilbert_tf.log import logger
from hilbert_tf.model.pooling import WORDS_A_DIMENSION
from hilbert_tf.model.spelling import add_spelling
from hilbert_tf.model.subwords import RARITY, subword_table, usual_buckets
from hilbert_tf.options import Options, option
from hilbert_tf.runtime.memory import return_freed_memory
from hilbert_tf.runtime.progress import progress_bar
from hilbert_tf.runtime.replicas import ALONE, Replicas
from hilbert_tf.text.vocabulary import Vocabulary
from hilbert_tf.training.method import FLOAT
from hilbert_tf.training.word_vector.folding import fold_in

NEED_MANY_WORDS = ("whitening", "folding", "frequency_axis")


@dataclass(frozen=True)
class WordVectorOptions(Options):
    whitening: float = option(
        0.3,
        "How far the word vectors' spectrum is evened out; 0 is off. Default: 0.3, or 0 for a "
        "spectral method.",
        between=(0, 1),
    )
    folding: float = option(
        1.0,
        "Weight, in a word's vector, of what all its contexts predict; 0 is off. Default: 1, "
        "or 0 for a spectral method or a context that is no window.",
        between=(0, 10),
    )
    frequency_axis: float = option(
        0.05,
        "Weight of the log frequency, which takes the place of the word vectors' weakest axis; 0 "
        "is off. Default: 0.05, or 0 for a spectral method or a context that is no window.",
        between=(0, 1),
    )
    spelling: float = option(
        1.75,
        "Weight, in a word's vector, of what words spelt like it predict; 0 is off. Default: 1.75, "
        "or 0 for given pairs.",
        between=(0, 10),
    )
    subwords: bool = option(
        None,
        "Keep character n-grams, so that unseen words get vectors. Default: on, unless the words "
        "are ids or the names of given pairs.",
    )
    subword_buckets: int = option(
        None,
        "Rows that n-grams are hashed into. Default: 37,500, but from 0.75 to 2 a word.",
        between=(1, 2**31 - 1),
    )

    @classmethod
    def defaults(cls, counts: Counts) -> dict[str, Any]:
        defaults: dict[str, Any] = {"subword_buckets": usual_buckets(len(counts.words))}
        if not CONTEXTS[counts.options.context].subsampled:
            defaults["folding"] = 0.0
            defaults["frequency_axis"] = 0.0
        defaults["subwords"] = not _vocabulary(counts).is_of_ids
        if counts.options.context == "pairs":  # their names need not be words
            defaults["spelling"] = 0.0
            defaults["subwords"] = False
        return defaults

    def check(self, counts: Counts, dim: int, given: Mapping[str, Any]) -> None:
        """Raises if the counts rule an option out, and warns of `given` ones that do nothing."""
        if self.folding and counts.relations:
            raise HilbertError("--folding needs counts with no relations. Leave it out.")
        for name in NEED_MANY_WORDS:
            if given.get(name) and len(counts.words) < WORDS_A_DIMENSION * dim:
                message = "--%s does nothing with fewer than %d words a dimension. Lower --dim."
                logger.warning(message, name, WORDS_A_DIMENSION)
        if "subword_buckets" in given and not self.subwords:
            logger.warning("--subword_buckets does nothing without subwords.")

    def bytes(self, dim: int) -> float:
        """Of the n-grams' table, which is in float16."""
        return FLOAT / 2 * dim * self.subword_buckets * self.subwords

    def make(
        self,
        trained: dict[str, np.ndarray],
        counts: Counts,
        two_views: bool,
        cores: int,
        replicas: Replicas = ALONE,
    ) -> tuple[dict[str, np.ndarray], dict[str, Any]]:
        """The arrays of `Tables` that define the word vector, and the metadata that describes it.

        Args:
            two_views: Whether the two tables were learnt apart. Where the counts are symmetric,
                they then describe the same thing, and their errors partly cancel.
            replicas: Their processes share the sparse products, and so must all call this.
        """
        vectors = trained["vectors"]
        covectors = trained.get("covectors", vectors)
        return_freed_memory()
        arrays = {"word_centre": vectors.mean(axis=0)}
        table = vectors - arrays["word_centre"]
        # With few words a dimension, a fit to the whole table would only learn its noise.
        has_many_words = len(table) >= WORDS_A_DIMENSION * table.shape[1]
        used = {name: getattr(self, name) if has_many_words else 0.0 for name in NEED_MANY_WORDS}
        averages = two_views and counts.triangular
        vocabulary = _vocabulary(counts)

        with progress_bar("Vectors", total=4, minor=True) as advance:
            if averages:
                add_rotated(table, covectors)
            if used["whitening"]:
                whiten(table, self.whitening)
            advance()
            if used["folding"]:
                _fold(table, covectors, counts, self.folding, cores, replicas)
            advance()
            used["spelling"] = 0.0
            if self.spelling:
                used["spelling"] = add_spelling(
                    table, vocabulary, counts.frequencies, self.spelling, cores, replicas
                )
            advance()
            if used["whitening"] and used["folding"]:  # a prediction favours the largest axes again
                whiten(table, self.whitening)
            if used["frequency_axis"]:
                add_frequency(table, counts.frequencies, self.frequency_axis)
            if has_many_words:
                table = table.astype(np.float16)
            if self.subwords:
                rarity = RARITY if has_many_words else 0.0
                arrays["subword_vectors"] = subword_table(
                    table, vocabulary, self.subword_buckets, cores, rarity, replicas
                )
            advance()
        return_freed_memory()

        steps = [name for name, amount in used.items() if amount]
        if averages:
            steps.insert(0, "the mean with its rotated covector")
        if steps:
            arrays["word_vectors"] = table
        formula = ", then ".join(["vector - word_centre", *steps])
        return arrays, {"formula": formula, **used}


def _vocabulary(counts: Counts) -> Vocabulary:
    return Vocabulary(counts.words, counts.options.case, counts.options.token_rules)


def _fold(
    table: np.ndarray,
    covectors: np.ndarray,
    counts: Counts,
    amount: float,
    cores: int,
    replicas: Replicas,
) -> None:
    """Turns the rows, which keep their lengths. Where the counts are symmetric, they are the
    contexts too.
    """
    lengths = row_lengths(table)
    table /= lengths
    contexts = table
    if not counts.triangular:
        contexts = covectors - covectors.mean(axis=0)
        contexts /= row_lengths(contexts)
    fold_in(table, contexts, counts, amount, cores, replicas)
    table *= lengths
    return_freed_memory()


def add_rotated(table: np.ndarray, other: np.ndarray) -> None:
    """Makes a centred table the mean of itself and another, centred and rotated to match it.

    A plain sum would cancel the axes on which PMI is negative, and those hold much of the syntax.
    """
    left, _, right = np.linalg.svd((other.T @ table).astype(np.float64))
    rotation = (left @ right).astype(np.float32)
    centre = other.mean(axis=0)
    for rows in row_blocks(len(table)):
        table[rows] = (table[rows] + (other[rows] - centre) @ rotation) / 2


def whiten(table: np.ndarray, amount: float) -> None:
    """Raises each singular value to the power 1 - `amount`. The axes and the overall size stay."""
    variances, axes = np.linalg.eigh((table.T @ table).astype(np.float64))
    variances = np.maximum(variances, 1e-9 * variances.max() + 1e-30)
    scales = variances ** (-amount / 2)
    scales *= np.sqrt(variances.sum() / (variances * scales**2).sum())
    matrix = ((axes * scales) @ axes.T).astype(np.float32)
    for rows in row_blocks(len(table)):
        table[rows] = table[rows] @ matrix


def add_frequency(table: np.ndarray, frequencies: np.ndarray, weight: float) -> None:
    """Along the weakest axis, puts the centred log frequency times `weight` and the row's length.

    Rare words are many and noisy, and would crowd the neighbours of frequent ones.
    """
    axis = np.linalg.eigh((table.T @ table).astype(np.float64))[1][:, 0].astype(np.float32)
    axis *= np.sign(axis[np.abs(axis).argmax()])
    logs = np.log(np.maximum(frequencies, 1))
    changes = weight * (logs - logs.mean()) * row_lengths(table)[:, 0] - table @ axis
    for rows in row_blocks(len(table)):
        table[rows] += np.outer(np.float32(changes[rows]), axis)
