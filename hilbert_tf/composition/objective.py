"""How well a phrase's direction c predicts the words near it, and the gradients of that.

p(w | c) is proportional to q(w) exp(x_w . (c R + r)), for a word w of direction x_w and share q(w).
"""

from typing import NamedTuple

import numpy as np
from scipy import special

from hilbert_tf.arrays import row_lengths, unit
from hilbert_tf.composition.part import Composer
from hilbert_tf.composition.uses import Batch


class Readout(NamedTuple):
    """R, [dim, dim], and r, [dim]."""

    matrix: np.ndarray
    offset: np.ndarray

    def queries(self, directions: np.ndarray) -> np.ndarray:
        """c R + r."""
        return directions @ self.matrix + self.offset


class _Slopes(NamedTuple):
    """The gradients of `loss` for each use's query, and for its phrase before it is normalised."""

    for_queries: np.ndarray
    for_phrases: np.ndarray


def loss(composer: Composer, readout: Readout, batch: Batch) -> float:
    """The mean of -ln p(w | c) / q(w) over the nearby words."""
    queries = readout.queries(composer.learnt_direction(batch.dependents, batch.heads))
    log_means = special.logsumexp(queries @ batch.negatives.T, axis=1, b=1 / len(batch.negatives))
    total = batch.masses @ log_means - np.vdot(queries, batch.sums)
    return float(total / _total_mass(batch))


def sum_gradients(weights: np.ndarray, readout: Readout, batch: Batch) -> list[np.ndarray]:
    """Of `loss` where there is no tensor: for a and b, for R and for r."""
    dependents = unit(batch.dependents)
    heads = unit(batch.heads)
    a, b = weights
    phrases = a * dependents + b * heads
    for_queries, for_phrases = _slopes(phrases, readout, batch)
    for_weights = np.array([np.vdot(for_phrases, dependents), np.vdot(for_phrases, heads)])
    return [for_weights, unit(phrases).T @ for_queries, for_queries.sum(axis=0)]


def tensor_gradient(composer: Composer, readout: Readout, batch: Batch) -> np.ndarray:
    """Of `loss`, for the factors."""
    dependents = unit(batch.dependents)
    heads = unit(batch.heads)
    a, b = composer.weights
    of_dependent, of_head, of_phrase = composer.factors
    left = dependents @ of_dependent.T
    right = heads @ of_head.T
    phrases = a * dependents + b * heads + (left * right) @ of_phrase
    for_phrases = _slopes(phrases, readout, batch).for_phrases
    for_products = for_phrases @ of_phrase.T
    return np.stack(
        [
            (for_products * right).T @ dependents,
            (for_products * left).T @ heads,
            (left * right).T @ for_phrases,
        ]
    )


def _slopes(phrases: np.ndarray, readout: Readout, batch: Batch) -> _Slopes:
    lengths = row_lengths(phrases)
    directions = phrases / lengths
    chances = special.softmax(readout.queries(directions) @ batch.negatives.T, axis=1)
    expected_sums = batch.masses[:, None] * (chances @ batch.negatives)
    for_queries = (expected_sums - batch.sums) / _total_mass(batch)
    for_directions = for_queries @ readout.matrix.T
    along = np.einsum("ij,ij->i", for_directions, directions)[:, None] * directions
    return _Slopes(for_queries, (for_directions - along) / lengths)


def _total_mass(batch: Batch) -> float:
    return max(float(batch.masses.sum()), 1e-30)
