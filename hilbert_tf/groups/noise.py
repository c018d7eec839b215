"""How much chance moves a word's mean in a group, from how much its documents disagree."""

import math
from typing import NamedTuple

import numpy as np

from hilbert_tf.groups.uses import Uses, row_products, weighted_means

BORROWED = 3  # documents' worth of a broader estimate, in a variance
BANDS = 4  # of words, to each unit of their documents' mean weight


class Cells(NamedTuple):
    """A row for each word in each group.

    Attributes:
        ids: As in `Uses.cells`.
        weights, documents, means: Of its `Uses`.
        scatter: The squared length of the noise in that mean, times weights * (documents - 1).
    """

    ids: np.ndarray
    weights: np.ndarray
    documents: np.ndarray
    means: np.ndarray
    scatter: np.ndarray

    @classmethod
    def of(cls, uses: Uses) -> "Cells":
        ids, rows, documents = np.unique(uses.cells, return_inverse=True, return_counts=True)
        weights = np.bincount(rows, uses.weights)
        means = weighted_means(rows, len(ids), uses.weights) @ uses.vectors
        residuals = uses.vectors - means[rows]
        # The sandwich estimate, which holds even where the weights of the documents are wrong.
        other_weights = np.maximum(weights[rows] - uses.weights, 0.5)
        parts = uses.weights**2 * row_products(residuals, residuals) / other_weights
        return cls(ids, weights, documents, means, np.bincount(rows, parts) * (documents - 1))

    @classmethod
    def joined(cls, batches: list["Cells"]) -> "Cells":
        return cls(*(np.concatenate(field) for field in zip(*batches, strict=True)))


class Shape(NamedTuple):
    """Of the distribution of a word's squared distance where nothing differs, as in `Shifts`."""

    freedom: float
    skewness: float


def cell_noise(cells: Cells, words: np.ndarray, size: int) -> np.ndarray:
    """The squared length of the noise in each cell's mean.

    A cell with few documents borrows from its word, and a word from those that are as bursty.

    Args:
        words: That of each cell, among `size`.
    """

    def by_word(values: np.ndarray) -> np.ndarray:
        return np.bincount(words, values, size)

    word_means = weighted_means(words, size, cells.weights) @ cells.means
    of_one_use = np.maximum(1 - row_products(word_means, word_means), 1e-4)
    scatter = by_word(cells.scatter)
    freedom = by_word(cells.documents - 1)
    mean_weights = by_word(cells.weights) / np.maximum(by_word(cells.documents), 1)
    bands = (BANDS * mean_weights).astype(int)
    seen = np.bincount(bands, scatter / (freedom + 1)) + 1
    expected = np.bincount(bands, of_one_use * freedom / (freedom + 1)) + 1
    of_band = of_one_use * (seen / expected)[bands]
    of_word = (scatter + BORROWED * of_band) / (freedom + BORROWED)
    of_cell = (cells.scatter + BORROWED * of_word[words]) / (cells.documents - 1 + BORROWED)
    return of_cell / cells.weights


def null_shape(weights: np.ndarray, vectors: np.ndarray) -> Shape:
    """That of a word's squared distance, were its documents assigned to groups at random.

    That distance is a sum of products of documents with random signs. Its second and third
    cumulants are sums over all pairs and triangles of different documents.
    """
    mean = weights @ vectors / weights.sum()
    parts = (weights[:, None] * (vectors - mean)).astype(np.float64)
    squares = row_products(parts, parts)
    documents, dim = parts.shape
    if documents <= dim:
        gram = parts @ parts.T
        np.fill_diagonal(gram, 0)
        pairs = np.vdot(gram, gram)
        triangles = np.vdot(gram @ gram, gram)
    else:  # the same, from a smaller matrix
        gram = parts.T @ parts
        own = (parts.T * squares) @ parts
        pairs = np.vdot(gram, gram) - squares @ squares
        triangles = np.vdot(gram @ gram - 3 * own, gram) + 2 * squares**2 @ squares
    if pairs < 1e-12:
        return Shape(freedom=1, skewness=math.sqrt(8))
    freedom = float(np.clip((squares.sum() ** 2 - squares @ squares) / pairs, 1, dim))
    # No weighted sum of chi-squares is less skewed than an even one, or more than a single one.
    relative_skewness = float(np.clip(triangles / pairs**1.5, freedom**-0.5, 1))
    return Shape(freedom, math.sqrt(8) * relative_skewness)
