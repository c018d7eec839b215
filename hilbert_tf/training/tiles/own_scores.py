"""Lowering each word's score with itself, which a damped residual leaves too high.

With few dimensions for many words, that score grows with the word's length. Damping lets it, which
is good for the word vectors, but it would take a tenth of the probability of a word's contexts.
"""

import numpy as np

from hilbert_tf.arrays import row_blocks
from hilbert_tf.counts.cells import diagonal, strips
from hilbert_tf.counts.table import Counts
from hilbert_tf.model.pooling import WORDS_A_DIMENSION

STIFFNESS = 2.0  # a word's own contexts spread further along its vector than the average word's
RIDGE = 1e-3
MOST_SCORE, NEWTON_STEPS = 20.0, 25
SHARES, SAMPLED_WORDS = (0.0, 0.2, 0.5, 1.0), 256


def lower_own_scores(arrays: dict[str, np.ndarray], counts: Counts) -> None:
    """Moves each covector and its bias, in `arrays`, in the way that changes other scores least."""
    size, dim = arrays["vectors"].shape
    if counts.relations or counts.own_contexts or size < WORDS_A_DIMENSION * dim:
        return
    step = NewtonStep(arrays, counts)
    if not (share := step.best_share(counts)):
        return
    for name in "covectors", "context_bias":
        arrays[name] = np.require(arrays[name], requirements="W")
    for rows in row_blocks(size):
        arrays["covectors"][rows] -= (changes := share * step.changes(rows))
        arrays["context_bias"][rows] += changes @ step.centre


class NewtonStep:
    """On the undamped likelihood: the own pair's taken exactly, the others' to second order."""

    def __init__(self, arrays: dict[str, np.ndarray], counts: Counts) -> None:
        self._arrays, vectors = arrays, arrays["vectors"]
        self._prior = prior = np.exp(arrays["focal_log_prior"][0]).astype(np.float32)
        self.centre, spread = prior @ vectors, np.zeros((dim := vectors.shape[1], dim))
        for rows in row_blocks(len(vectors)):
            centred = vectors[rows] - self.centre
            spread += (centred.T * prior[rows]) @ centred
        spread += (RIDGE * np.trace(spread) / dim + 1e-12) * np.eye(dim)
        self._inverse = np.linalg.inv(spread).astype(np.float32)
        own = np.einsum("ij,ij->i", arrays["covectors"], vectors) + arrays["context_bias"]
        self._expected = np.exp(np.minimum(own + arrays["focal_bias"], MOST_SCORE)) * prior
        self._masses = np.maximum(counts.margins[0][0] * counts.denominator, 1e-9)
        self._observed = diagonal(counts.shards[0]) / self._masses

    def changes(self, rows: slice | np.ndarray) -> np.ndarray:
        """What to take off these covectors."""
        directions = (centred := self._arrays["vectors"][rows] - self.centre) @ self._inverse
        reach = np.maximum(np.einsum("ij,ij->i", directions, centred), 1e-12)
        falls = _falls(self._expected[rows], self._observed[rows], STIFFNESS / reach)
        return (falls / reach).astype(np.float32)[:, None] * directions

    def best_share(self, counts: Counts) -> float:
        """By the exact likelihood of a sample. Where words come in tight clusters, it is none."""
        points = (np.arange(SAMPLED_WORDS) + 0.5) / SAMPLED_WORDS * self._masses.sum()
        drawn = np.searchsorted(np.cumsum(self._masses), points)
        (words, times), arrays = np.unique(drawn, return_counts=True), self._arrays
        changes, covectors = self.changes(words), arrays["covectors"][words]
        seen = _context_sums(counts, words, arrays["vectors"]) / self._masses[words, None]
        losses = np.multiply(SHARES, times @ np.sum((seen - self.centre) * changes, axis=1))
        for rows in row_blocks(len(self._prior)):
            vectors, biases = arrays["vectors"][rows], arrays["focal_bias"][rows]
            scores = covectors @ vectors.T + arrays["context_bias"][words, None] + biases
            falls = changes @ (vectors - self.centre).T
            for at, share in enumerate(SHARES):
                expected = np.exp(np.minimum(scores - share * falls, MOST_SCORE), dtype=np.float32)
                losses[at] += times @ (expected @ self._prior[rows])
        return SHARES[losses.argmin()]


def _context_sums(counts: Counts, words: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    """These rows of the stored counts, times `vectors`."""
    sums = np.zeros((len(words), vectors.shape[1]))
    for rows, strip in strips(counts.shards[0]):
        here = np.flatnonzero((rows.start <= words) & (words < rows.stop))
        inside = words[here] - rows.start
        sums[here] += strip[inside].astype(np.float32) @ vectors
        if counts.triangular:  # the cells above the diagonal, which are not stored
            sums += strip[:, words].astype(np.float32).T @ vectors[rows]
            sums[here] -= strip.diagonal(rows.start)[inside, None] * vectors[words[here]]
    return sums


def _falls(expected: np.ndarray, observed: np.ndarray, cost: np.ndarray) -> np.ndarray:
    """The d >= 0 that minimises expected * e^-d + observed * d + cost * d^2 / 2."""
    falls = np.zeros(len(expected))
    for _ in range(NEWTON_STEPS):
        left = expected * np.exp(-falls)
        falls = np.maximum(falls + (left - observed - cost * falls) / (left + cost), 0)
    return falls
