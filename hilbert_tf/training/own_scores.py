"""Lowering each word's score with itself, which a damped residual leaves too high.

With few dimensions for many words, that score grows with the word's length. Damping lets it, which
is good for the word vectors, but it would take a tenth of the probability of a word's contexts.
"""

import numpy as np

from hilbert_tf.counts.cells import diagonal
from hilbert_tf.counts.table import Counts
from hilbert_tf.model.pooling import WORDS_A_DIMENSION, row_blocks

STIFFNESS = 2.0  # a word's own contexts spread further along its vector than the average word's
RIDGE = 1e-3
MOST_SCORE, NEWTON_STEPS = 20.0, 25


def lower_own_scores(arrays: dict[str, np.ndarray], counts: Counts) -> None:
    """Moves each covector and its bias, in `arrays`, in the way that changes other scores least.

    It goes as far as raises the undamped likelihood: that of the own pair taken exactly, and that
    of the other pairs to second order.
    """
    vectors, prior = arrays["vectors"], np.exp(arrays["focal_log_prior"][0])
    size, dim = vectors.shape
    if counts.relations or counts.own_contexts or size < WORDS_A_DIMENSION * dim:
        return
    centre, spread = prior.astype(np.float32) @ vectors, np.zeros((dim, dim))
    for rows in row_blocks(size):
        centred = vectors[rows] - centre
        spread += (centred.T * prior[rows].astype(np.float32)) @ centred
    spread += (RIDGE * np.trace(spread) / dim + 1e-12) * np.eye(dim)
    inverse = np.linalg.inv(spread).astype(np.float32)

    covectors = arrays["covectors"] = np.require(arrays["covectors"], requirements="W")
    bias = arrays["context_bias"] = np.array(arrays["context_bias"])
    own = np.einsum("ij,ij->i", covectors, vectors) + bias + arrays["focal_bias"]
    expected = np.exp(np.minimum(own, MOST_SCORE)) * prior
    observed = diagonal(counts.shards[0]) / counts.denominator
    observed = observed / np.maximum(counts.margins[0][0], 1e-9)
    for rows in row_blocks(size):
        directions = (centred := vectors[rows] - centre) @ inverse
        reach = np.maximum(np.einsum("ij,ij->i", directions, centred), 1e-12)
        falls = _falls(expected[rows], observed[rows], STIFFNESS / reach)
        changes = (falls / reach).astype(np.float32)[:, None] * directions
        covectors[rows] -= changes
        bias[rows] += changes @ centre


def _falls(expected: np.ndarray, observed: np.ndarray, cost: np.ndarray) -> np.ndarray:
    """The d >= 0 that minimises expected * e^-d + observed * d + cost * d^2 / 2."""
    falls = np.zeros(len(expected))
    for _ in range(NEWTON_STEPS):
        left = expected * np.exp(-falls)
        falls = np.maximum(falls + (left - observed - cost * falls) / (left + cost), 0)
    return falls
