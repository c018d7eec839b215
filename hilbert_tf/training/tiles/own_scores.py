"""Lowering each word's score with itself, which a damped residual leaves too high.

With few dimensions for many words, that score grows with the word's length. Damping lets it, which
is good for the word vectors, but it would take a tenth of the probability of a word's contexts.
"""

import numpy as np

from hilbert_tf.arrays import row_blocks
from hilbert_tf.counts.blocks import cut_block
from hilbert_tf.counts.cells import diagonal
from hilbert_tf.counts.table import Counts
from hilbert_tf.model.pooling import WORDS_A_DIMENSION

STIFFNESS = 2.0  # a word's own contexts spread further along its vector than the average word's
RIDGE = 1e-3
MOST_SCORE = 20.0
NEWTON_STEPS = 25
SHARES = (0.0, 0.2, 0.5, 1.0)  # of the step, among which the likeliest is taken
SAMPLED_WORDS = 256


def lower_own_scores(arrays: dict[str, np.ndarray], counts: Counts) -> None:
    """Moves each covector and its bias, in `arrays`, in the way that changes other scores least."""
    size, dim = arrays["vectors"].shape
    if counts.relations or counts.own_contexts or size < WORDS_A_DIMENSION * dim:
        return
    step = NewtonStep(arrays, counts)
    share = step.best_share(counts)
    if share == 0:
        return
    for name in "covectors", "context_bias":
        arrays[name] = np.require(arrays[name], requirements="W")
    for rows in row_blocks(size):
        changes = share * step.changes(rows)
        arrays["covectors"][rows] -= changes
        arrays["context_bias"][rows] += changes @ step.centre


class NewtonStep:
    """On the undamped likelihood: the own pair's taken exactly, the others' to second order.

    Attributes:
        centre: The mean vector, under the prior of the focal words.
    """

    def __init__(self, arrays: dict[str, np.ndarray], counts: Counts) -> None:
        self._covectors = arrays["covectors"]
        self._vectors = arrays["vectors"]
        self._context_bias = arrays["context_bias"]
        self._focal_bias = arrays["focal_bias"]
        self._prior = np.exp(arrays["focal_log_prior"][0]).astype(np.float32)
        self.centre = self._prior @ self._vectors
        self._precision = np.linalg.inv(self._covariance()).astype(np.float32)

        # The chance of each word given itself as the context: the model's, and the counts'.
        own_scores = np.einsum("ij,ij->i", self._covectors, self._vectors)
        own_scores = own_scores + self._context_bias + self._focal_bias
        self._expected = np.exp(np.minimum(own_scores, MOST_SCORE)) * self._prior
        context_sums, _ = counts.margins
        self._row_totals = np.maximum(context_sums[0] * counts.denominator, 1e-9)
        self._observed = diagonal(counts.shards[0], counts.triangular) / self._row_totals

    def changes(self, rows: slice | np.ndarray) -> np.ndarray:
        """What to take off these covectors."""
        centred = self._vectors[rows] - self.centre
        directions = centred @ self._precision
        leverage = np.maximum(np.einsum("ij,ij->i", directions, centred), 1e-12)
        falls = _falls(self._expected[rows], self._observed[rows], cost=STIFFNESS / leverage)
        return (falls / leverage).astype(np.float32)[:, None] * directions

    def best_share(self, counts: Counts) -> float:
        """By the exact likelihood of a sample. Where words come in tight clusters, it is none."""
        points = (np.arange(SAMPLED_WORDS) + 0.5) / SAMPLED_WORDS * self._row_totals.sum()
        drawn = np.searchsorted(np.cumsum(self._row_totals), points)
        words, times = np.unique(drawn, return_counts=True)
        changes = self.changes(words)

        losses = np.zeros(len(SHARES))
        for rows in row_blocks(len(self._prior)):
            vectors = self._vectors[rows]
            scores = self._covectors[words] @ vectors.T
            scores += (self._context_bias[words, None] + self._focal_bias[rows]).astype(np.float32)
            falls = changes @ (vectors - self.centre).T
            focal_words = np.arange(rows.start, rows.stop)
            seen = cut_block(counts.shards[0], counts.triangular, words, focal_words)
            counts.release()
            fall_of_seen = np.einsum("ij,ij->i", seen, falls) / self._row_totals[words]
            for at, share in enumerate(SHARES):
                expected = np.exp(np.minimum(scores - share * falls, MOST_SCORE), dtype=np.float32)
                losses[at] += times @ (share * fall_of_seen + expected @ self._prior[rows])
        return SHARES[losses.argmin()]

    def _covariance(self) -> np.ndarray:
        """Of the vectors under the prior, with a ridge."""
        size, dim = self._vectors.shape
        covariance = np.zeros((dim, dim))
        for rows in row_blocks(size):
            centred = self._vectors[rows] - self.centre
            covariance += (centred.T * self._prior[rows]) @ centred
        return covariance + (RIDGE * np.trace(covariance) / dim + 1e-12) * np.eye(dim)


def _falls(expected: np.ndarray, observed: np.ndarray, cost: np.ndarray) -> np.ndarray:
    """The d >= 0 that minimises expected * e^-d + observed * d + cost * d^2 / 2."""
    falls = np.zeros(len(expected))
    for _ in range(NEWTON_STEPS):
        left = expected * np.exp(-falls)
        falls = np.maximum(falls + (left - observed - cost * falls) / (left + cost), 0)
    return falls
