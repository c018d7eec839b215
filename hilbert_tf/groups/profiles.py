"""A small space in which a change of use stands out best from noise.

An occurrence is described by the words in six slots: next to it, one further, and beyond, on each
side. Its profile is the part of that which tells words apart, for how much it varies within a word
(Fisher's discriminants). Groups play no part in the fit, so it cannot favour a difference.
"""

import dataclasses

import numpy as np
from scipy import linalg

from hilbert_tf.arrays import row_blocks, unit
from hilbert_tf.counts.grouping import Grouping
from hilbert_tf.counts.token_ids import TokenIds
from hilbert_tf.groups.uses import CLOSENESS, Concordance, weighted_means
from hilbert_tf.model.pooling import COMMON_WORDS, word_shares

SLOTS = np.array([0, 0, 0, 0, 1, 2, 3, 4, 5, 5, 5, 5])  # that of each of GAPS
SLOT_COUNT = 6
SLOT_DIM = 100
PROFILE_DIM = 64
HALF_WEIGHT_SHARE = 0.03  # even the commonest words tell how their neighbour is used
SAMPLED_WORDS = 1500
SAMPLED_USES = 30  # of each
WORDS_AT_ONCE = 100
RIDGE = 1e-3
LEAST_SIGNAL = 1e-3


def profile_terms(
    word_vectors: np.ndarray, frequencies: np.ndarray, tokens: TokenIds, grouping: Grouping
) -> np.ndarray:
    """What each word adds to the profile of a word near it, [slots, words, profile's dim]."""
    table = _slot_table(word_vectors, word_shares(frequencies).astype(np.float32))
    attested = max(int(np.count_nonzero(frequencies >= 2 * SAMPLED_USES)), SLOT_DIM)
    stride = 1 + attested // SAMPLED_WORDS
    words = np.argsort(-frequencies, kind="stable")[:attested:stride]
    whole = dataclasses.replace(grouping, labels=[""], groups=np.zeros_like(grouping.groups))
    within, between = _covariances(Concordance(tokens, whole, words, SAMPLED_USES), table)
    ridge = (RIDGE * np.trace(within) / len(within) + 1e-12) * np.eye(len(within))
    signals, axes = linalg.eigh(between, within + ridge)
    strongest = slice(-PROFILE_DIM, None)
    axes = axes[:, strongest] * np.sqrt(np.clip(signals[strongest], LEAST_SIGNAL, 1))
    return table @ axes.reshape(SLOT_COUNT, table.shape[1], -1).astype(np.float32)


def _slot_table(word_vectors: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """The words' directions, weighted, on their principal axes in running text."""
    weights = HALF_WEIGHT_SHARE / (HALF_WEIGHT_SHARE + shares)
    table = unit(word_vectors - word_vectors.mean(axis=0))
    table -= shares * weights @ table / (shares @ weights)
    table *= weights[:, None]
    common = table[:COMMON_WORDS]
    covariance = common.T * shares[:COMMON_WORDS] @ common
    return table @ np.linalg.eigh(covariance).eigenvectors[:, -SLOT_DIM:]


def _covariances(sample: Concordance, table: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Of the slots' sums: about each word's mean, and of the words' true means."""
    found = sample.all_occurrences()
    _, words, times = np.unique(found.cells, return_inverse=True, return_counts=True)
    ranks = sample.around(found.places, len(table))
    starts = np.append(0, np.cumsum(times))
    to_slots = np.where(np.arange(SLOT_COUNT)[:, None] == SLOTS, CLOSENESS, 0)
    width = SLOT_COUNT * table.shape[1]
    scatter = np.zeros((width, width))
    means = []
    for block in row_blocks(len(times), WORDS_AT_ONCE):
        rows = slice(starts[block.start], starts[block.stop])
        weights = np.where(ranks[rows, None] >= 0, to_slots, 0)
        sums = (weights @ table[np.maximum(ranks[rows], 0)]).reshape(-1, width)
        owners = words[rows] - block.start
        word_means = weighted_means(owners, block.stop - block.start, np.ones(len(owners))) @ sums
        residuals = sums - word_means[owners]
        scatter += residuals.T @ residuals
        means.append(word_means)
    within = scatter / max(len(words) - len(times), 1)
    observed_between = np.cov(np.vstack(means), rowvar=False, ddof=0)
    return within, observed_between - within * np.mean(1 / times)
