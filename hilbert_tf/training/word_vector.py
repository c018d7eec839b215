"""The default word vector: one vector a word, made from the trained tables for similarity."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from hilbert_tf.counts.table import Counts
from hilbert_tf.model.word_vectors import unit
from hilbert_tf.options import Options, option
from hilbert_tf.training.method import FLOAT
from hilbert_tf.training.spelling import Spelling

COVECTOR_SHARE = 0.25
WORDS_A_DIMENSION = 10  # with fewer words, the spectrum is too rough to be evened out
BUCKETS_A_WORD, FEWEST_BUCKETS = 4, 4096


@dataclass(frozen=True)
class WordVectorOptions(Options):
    whitening: float = option(
        0.0,
        "How far the word vectors' spectrum is evened out; 0 is off. Default: 0.3, or 0 for a "
        "spectral method.",
        between=(0, 1),
    )
    spelling: float = option(
        None,
        "Weight, in a word's vector, of what words spelt like it predict; 0 is off. Default: 1, "
        "or 0 for given pairs.",
        between=(0, 10),
    )
    subwords: bool = option(False, "Keep character n-grams, so that unseen words get vectors.")
    subword_buckets: int = option(
        None, "Rows that n-grams are hashed into. Default: 4 a word.", between=(1, 2**31 - 1)
    )

    @classmethod
    def defaults(cls, counts: Counts) -> dict[str, Any]:
        return {
            "spelling": 0.0 if counts.options.context == "pairs" else 1.0,
            "subword_buckets": max(FEWEST_BUCKETS, BUCKETS_A_WORD * len(counts.words)),
        }

    def bytes(self, dim: int) -> float:
        """Of the n-grams' table."""
        return (
            (2 if self.subwords else bool(self.spelling) / 2) * FLOAT * dim * self.subword_buckets
        )

    def make(
        self, trained: dict[str, np.ndarray], counts: Counts, two_views: bool
    ) -> tuple[dict[str, np.ndarray], dict[str, Any]]:
        """The arrays of `Tables` that define the word vector, and the metadata that describes it.

        Args:
            two_views: Whether the two tables were learnt apart. Where the counts are symmetric,
                they then describe the same thing, and their errors partly cancel.
        """
        share = COVECTOR_SHARE if two_views and counts.triangular else 0.0
        table = (
            trained["vectors"] + share * trained["covectors"]
            if share
            else trained["vectors"].copy()
        )
        arrays = {"word_centre": table.mean(axis=0)}
        table -= arrays["word_centre"]
        formula = "vector + covector_share * covector - word_centre"

        whitening = self.whitening if len(table) >= WORDS_A_DIMENSION * table.shape[1] else 0.0
        if whitening:
            table = arrays["word_vectors"] = whitened(table, whitening)
            formula += ", whitened"
        spelling = 0.0
        if self.spelling or self.subwords:
            spelling, subwords = _add_spelling(table, counts, self)
            arrays |= {"subword_vectors": subwords} if subwords is not None else {}
        if spelling:
            arrays["word_vectors"] = table
            formula += ", plus what its spelling predicts"
        made = {"covector_share": share, "whitening": whitening, "spelling": spelling}
        return arrays, {"formula": formula, **made}


def whitened(table: np.ndarray, amount: float) -> np.ndarray:
    """Each singular value to the power 1 - `amount`, with the axes and the overall size kept."""
    variances, axes = np.linalg.eigh((table.T @ table).astype(np.float64))
    variances = np.maximum(variances, 1e-9 * variances.max() + 1e-30)
    scales = variances ** (-amount / 2)
    scales *= np.sqrt(variances.sum() / (variances * scales**2).sum())
    return table @ ((axes * scales) @ axes.T).astype(np.float32)


def _add_spelling(
    table: np.ndarray, counts: Counts, options: WordVectorOptions
) -> tuple[float, np.ndarray | None]:
    """Changes `table`. Returns the weight that spelling got and, if wanted, the n-grams' rows."""
    spelling = Spelling(counts.words, options.subword_buckets, counts.options.lowercase)
    lengths, directions = np.linalg.norm(table, axis=1, keepdims=True), unit(table)
    weight = options.spelling if options.spelling and spelling.predicts(directions) else 0.0
    if not (weight or options.subwords):
        return 0.0, None
    shape = options.subword_buckets, table.shape[1]
    subwords = np.empty(shape, np.float32) if options.subwords else None
    predicted = spelling.fit(directions, counts.options.cores, subwords)
    if weight:
        directions += weight * predicted
        np.multiply(unit(directions), lengths, out=table)
    if subwords is not None:
        subwords *= lengths.mean() / max(np.linalg.norm(predicted, axis=1).mean(), 1e-12)
    return weight, subwords
