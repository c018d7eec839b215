"""A text's vector: a weighted sum of its words' vectors, centred, whitened and of unit length.

A word's weight is its inverse document frequency among short texts, ln(1 + 1 / (10 p)). The centre
and the map make the words of running text isotropic, which removes their common component.
"""

from typing import NamedTuple

import numpy as np

WORDS_A_DIMENSION = 10  # with fewer words, the spectrum is too rough to be evened out
COMMON_WORDS = 20_000  # the others hardly move a mean over running text
TEXT_WORDS = 10
FLOATS_AT_ONCE = 1 << 17  # fits in a core's cache


class Pooling(NamedTuple):
    """encode(text) = unit(sum of weights[t] * (word_vectors[t] - centre) over its words, @ map)."""

    weights: np.ndarray
    centre: np.ndarray
    map: np.ndarray

    @property
    def unseen_weight(self) -> float:
        """That of a word that has a vector only from its spelling: a typical rare word's."""
        return float(np.median(self.weights))

    def terms(self, vectors: np.ndarray, weights: np.ndarray | float) -> np.ndarray:
        """What each word adds to a text's vector."""
        terms = (vectors - self.centre).astype(np.float32, copy=False) @ self.map
        terms *= np.reshape(weights, (-1, 1))
        return terms


def fit_pooling(vectors: np.ndarray, frequencies: np.ndarray) -> Pooling:
    """From nothing but the words' vectors and frequencies."""
    shares = word_shares(frequencies)
    weights = np.log1p(1 / (TEXT_WORDS * shares)).astype(np.float32)
    return Pooling(weights, *whitening(vectors, shares))


def word_shares(frequencies: np.ndarray) -> np.ndarray:
    """Each word's share of running text. A word that was never seen counts as seen once."""
    seen = np.where(frequencies > 0, frequencies, 1.0)
    return seen / seen.sum()


def whitening(rows: np.ndarray, masses: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rows' weighted mean, and a map that evens out their spread about it."""
    rows, masses = rows[:COMMON_WORDS], masses[:COMMON_WORDS]
    shares, dim = (masses / masses.sum()).astype(np.float32), rows.shape[1]
    centre = (shares @ rows).astype(np.float32)
    if len(rows) < WORDS_A_DIMENSION * dim:
        return centre, np.eye(dim, dtype=np.float32)
    spread = (rows - centre) * np.sqrt(shares)[:, None]
    variances, axes = np.linalg.eigh((spread.T @ spread).astype(np.float64))
    scales = (variances / max(variances.mean(), 1e-30) + 0.01) ** -0.5
    return centre, ((axes * scales) @ axes.T).astype(np.float32)


def unit(vectors: np.ndarray) -> np.ndarray:
    """Each vector scaled to length 1. A zero vector stays zero."""
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)


def sum_rows(table: np.ndarray, rows: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """table[rows], summed over consecutive runs of these lengths.

    Runs of one length are added up together, each from its left, so a run's sum has the same bits
    whatever the others are. This is several times as fast as `np.add.reduceat`.
    """
    sums = np.zeros((len(lengths), table.shape[1]), np.float32)
    starts, most = np.cumsum(lengths) - lengths, max(1, FLOATS_AT_ONCE // table.shape[1])
    for length in np.unique(lengths[lengths > 0]).tolist():
        runs, step = np.flatnonzero(lengths == length), max(1, most // length)
        for at in range(0, len(runs), step):
            some = runs[at : at + step]
            places = rows[starts[some] + np.arange(length)[:, None]]
            sums[some] = sum(
                table.take(places[first : first + most], axis=0).sum(axis=0)
                for first in range(0, length, most)
            )
    return sums
