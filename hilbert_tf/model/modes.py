"""Unseen words in the space of a raw table. Spelling gives only the default word vector."""

from collections.abc import Sequence

import numpy as np

from hilbert_tf.arrays import row_blocks
from hilbert_tf.model.word_vectors import WordVectors

FITTED_WORDS = 20_000
WORDS_AT_ONCE = 1024


def mode_map(model: WordVectors, mode: str) -> tuple[np.ndarray, np.ndarray]:
    """The matrix and the shift that take a word vector nearest to its row of `table(mode)`."""
    if mode == "word":
        return np.eye(model.dim, dtype=np.float32), np.zeros(model.dim, np.float32)
    known = model._word_vectors_at(slice(FITTED_WORDS))
    wanted = model.table(mode)[:FITTED_WORDS]
    centre = known.mean(axis=0, dtype=np.float64)
    gram = np.zeros((known.shape[1], known.shape[1]))
    cross = np.zeros((known.shape[1], wanted.shape[1]))
    for rows in row_blocks(len(known), WORDS_AT_ONCE):
        centred = known[rows] - centre
        gram += centred.T @ centred
        cross += centred.T @ wanted[rows].astype(np.float64)
    matrix = np.linalg.pinv(gram, 1e-8, hermitian=True) @ cross
    shift = wanted.mean(axis=0, dtype=np.float64) - centre @ matrix
    return matrix.astype(np.float32), shift.astype(np.float32)


def unseen_rows(model: WordVectors, words: Sequence[str], mode: str) -> np.ndarray:
    """What `table(mode)` would hold for words that a model with subwords has not seen."""
    matrix, shift = mode_map(model, mode)
    return model[words] @ matrix + shift
