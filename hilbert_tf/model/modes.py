"""Unseen words in the space of a raw table. Spelling gives only the default word vector."""

from collections.abc import Sequence

import numpy as np

from hilbert_tf.model.word_vectors import WordVectors

FITTED_WORDS = 20_000


def mode_map(model: WordVectors, mode: str) -> tuple[np.ndarray, np.ndarray]:
    """The matrix and the shift that take a word vector nearest to its row of `table(mode)`."""
    if mode == "word":
        return np.eye(model.dim, dtype=np.float32), np.zeros(model.dim, np.float32)
    known = model.word_vectors[:FITTED_WORDS].astype(np.float64)
    wanted = model.table(mode)[:FITTED_WORDS].astype(np.float64)
    centred = known - known.mean(axis=0)
    inverse_gram = np.linalg.pinv(centred.T @ centred, 1e-8, hermitian=True)
    matrix = inverse_gram @ (centred.T @ wanted)
    shift = wanted.mean(axis=0) - known.mean(axis=0) @ matrix
    return matrix.astype(np.float32), shift.astype(np.float32)


def unseen_rows(model: WordVectors, words: Sequence[str], mode: str) -> np.ndarray:
    """What `table(mode)` would hold for words that a model with subwords has not seen."""
    matrix, shift = mode_map(model, mode)
    return model[words] @ matrix + shift
