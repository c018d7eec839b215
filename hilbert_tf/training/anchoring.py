"""Drawing a model back towards the one that it started from, and keeping that one's other words."""

import dataclasses
from dataclasses import dataclass
from typing import Any

import numpy as np

from hilbert_tf.arrays import row_blocks, row_lengths, unit
from hilbert_tf.log import logger
from hilbert_tf.model.embeddings import Embeddings
from hilbert_tf.model.pooling import COMMON_WORDS
from hilbert_tf.model.tables import Tables
from hilbert_tf.options import option, option_fields
from hilbert_tf.training.method import FLOAT
from hilbert_tf.training.run import Choice, MemoryNeeds, Run, Stage
from hilbert_tf.training.start import matched_rows, other_words

WORKING_TABLES = 10  # three for its result, and the stacked rows that rotations are fitted to
RAW = ("vectors", "covectors", "focal_bias", "context_bias")


@dataclass(frozen=True)
class Anchoring(Stage):
    """The stage of --start_from."""

    anchor: float = option(
        200.0,
        "With --start_from, a word seen so many times ends halfway back to where it began, and a "
        "rarer one nearer; 0 is off.",
        between=(0, 1e12),
    )
    keep_words: bool = option(False, "Keep the words of --start_from that the corpus lacks.")

    @classmethod
    def is_wanted(cls, choice: Choice) -> bool:
        for name in option_fields(cls):
            if name in choice.given and not choice.has_start:
                logger.warning("--%s does nothing without --start_from.", name)
        return choice.has_start

    def memory_needs(self, run: Run) -> MemoryNeeds:
        assert run.earlier is not None
        words = len(run.counts.words)
        if self.keep_words:
            words += len(run.earlier)
        return {"Start from fewer words or dimensions": WORKING_TABLES * FLOAT * run.dim * words}

    def fit(self, model: Embeddings, run: Run) -> Embeddings:
        assert run.earlier is not None
        return anchored(model, run.earlier, self)


def anchored(model: Embeddings, earlier: Embeddings, options: Anchoring) -> Embeddings:
    """The model in the earlier one's space. A word seen n times goes k / (k + n) of the way back.

    k is `anchor`, or the word's count in the earlier corpus if that is known to be less.
    """
    lowercase = model.vocabulary.lowercase
    kept = other_words(earlier.words, model.words, lowercase) if options.keep_words else {}
    if not (options.anchor or kept):
        return model
    old, new = matched_rows(earlier.words, model.words, lowercase)
    trust, before = np.full(len(old), options.anchor), earlier.tables.frequencies
    if before is not None:
        trust = np.where(before[old] > 0, np.minimum(trust, before[old]), trust)
    pull = (trust / np.maximum(trust + model.frequencies[new], 1e-9)).astype(np.float32)
    table, turn = _word_vectors(model.word_vectors, new, earlier.word_vectors[old], pull)
    tables, is_shared = model.tables, model.context_vocabulary is model.vocabulary
    if kept:
        added = earlier.word_vectors[list(kept.values())]
        tables = tables.with_rows(_nearest(added, table[:COMMON_WORDS])[:, None], is_shared)
        table = np.vstack([table, added])
    arrays: dict[str, Any] = {"word_vectors": table}
    arrays["frequencies"] = np.pad(model.frequencies, (0, len(kept)))
    if model.subword_vectors is not None:
        arrays["subword_vectors"] = (model.subword_vectors @ turn).astype(np.float16)
    if earlier.gives_pmi and model.score_name == "dual" and is_shared:
        rows = np.append(new, np.arange(len(model), len(table)))
        pull = np.pad(pull, (0, len(kept)), constant_values=1)
        arrays |= _raw(tables, rows, earlier.tables, np.array([*old, *kept.values()]), pull)
    described = model.metadata["word_vector"]
    described = described | {"formula": f"{described['formula']}, then anchored"}
    return Embeddings(
        [*model.words, *kept],
        dataclasses.replace(tables, **arrays),
        model.metadata | {"word_vector": described},
        model.relations,
        None if is_shared else model.contexts,
    )


def _word_vectors(
    trained: np.ndarray, rows: np.ndarray, start: np.ndarray, pull: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The table, and the map that took its rows to the space of `start`."""
    centre, table = start.mean(axis=0), trained - trained[rows].mean(axis=0)
    start, share = start - centre, pull[:, None]
    turn = _rotation(unit(table[rows]), unit(start), 1 - pull)
    turn *= row_lengths(start).mean() / row_lengths(table[rows]).mean()
    table = table @ turn
    lengths = (1 - share) * row_lengths(table[rows]) + share * row_lengths(start)
    table[rows] = lengths * unit((1 - share) * unit(table[rows]) + share * unit(start))
    return table + centre, turn


def _raw(
    trained: Tables, rows: np.ndarray, start: Tables, old: np.ndarray, pull: np.ndarray
) -> dict[str, np.ndarray]:
    """One rotation of both tables changes no score."""
    arrays = {name: np.array(getattr(trained, name)) for name in RAW}
    now = np.vstack([trained.vectors[rows], trained.covectors[rows]])
    turn = _rotation(
        now, np.vstack([start.vectors[old], start.covectors[old]]), np.tile(1 - pull, 2)
    )
    for name, array in arrays.items():
        if array.ndim == 2:
            array[:] = array @ turn
        array[rows] += (pull * (getattr(start, name)[old] - array[rows]).T).T
    return arrays


def _rotation(source: np.ndarray, target: np.ndarray, weights: np.ndarray) -> np.ndarray:
    left, _, right = np.linalg.svd(((source.T * weights) @ target).astype(np.float64))
    return (left @ right).astype(np.float32)


def _nearest(vectors: np.ndarray, table: np.ndarray) -> np.ndarray:
    table = unit(table)
    blocks = row_blocks(len(vectors), 1024)
    return np.concatenate([(vectors[rows] @ table.T).argmax(axis=1) for rows in blocks])
