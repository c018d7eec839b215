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
from hilbert_tf.groups.uses import CLOSENESS, GAPS, Concordance, weighted_means
from hilbert_tf.model.pooling import COMMON_WORDS, word_shares

SLOTS = np.clip(GAPS, -3, 3) + 3 - (GAPS > 0)
SLOT_DIM, PROFILE_DIM = 100, 64
HALF_WEIGHT_SHARE = 0.03  # even the commonest words tell how their neighbour is used
SAMPLED_WORDS, SAMPLED_USES, WORDS_AT_ONCE = 1500, 30, 100
RIDGE, LEAST_SIGNAL = 1e-3, 1e-3


def profile_terms(
    word_vectors: np.ndarray, frequencies: np.ndarray, tokens: TokenIds, grouping: Grouping
) -> np.ndarray:
    """What each word adds to the profile of a word near it, [slots, words, profile's dim]."""
    table = _slot_table(word_vectors, word_shares(frequencies).astype(np.float32))
    attested = max(int(np.sum(frequencies >= 2 * SAMPLED_USES)), SLOT_DIM)
    words = np.argsort(-frequencies, kind="stable")[: attested : 1 + attested // SAMPLED_WORDS]
    whole = dataclasses.replace(grouping, labels=[""], groups=np.zeros_like(grouping.groups))
    within, between = _covariances(Concordance(tokens, whole, words, SAMPLED_USES), table)
    ridge = (RIDGE * np.trace(within) / len(within) + 1e-12) * np.eye(len(within))
    signals, axes = (each[..., -PROFILE_DIM:] for each in linalg.eigh(between, within + ridge))
    axes = axes * np.sqrt(np.clip(signals, LEAST_SIGNAL, 1))
    return table @ axes.reshape(SLOTS[-1] + 1, table.shape[1], -1).astype(np.float32)


def _slot_table(word_vectors: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """The words' directions, weighted, on their principal axes in running text."""
    weights = HALF_WEIGHT_SHARE / (HALF_WEIGHT_SHARE + shares)
    table = unit(word_vectors - word_vectors.mean(axis=0))
    table -= shares * weights @ table / (shares @ weights)
    table *= weights[:, None]
    common = table[:COMMON_WORDS]
    return table @ np.linalg.eigh(common.T * shares[:COMMON_WORDS] @ common)[1][:, -SLOT_DIM:]


def _covariances(sample: Concordance, table: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Of the slots' sums: about each word's mean, and of the words' true means."""
    cells, places = map(np.concatenate, zip(*sample.occurrences(), strict=True))
    _, words, times = np.unique(cells, return_inverse=True, return_counts=True)
    ranks, ends = sample.around(places, len(table)), np.append(0, np.cumsum(times))
    to_slots = np.equal.outer(np.unique(SLOTS), SLOTS) * CLOSENESS
    scatter, means = np.zeros(2 * [len(to_slots) * table.shape[1]]), []
    for some in row_blocks(len(times), WORDS_AT_ONCE):
        rows = slice(ends[some.start], ends[some.stop])
        sums = to_slots * (ranks[rows, None] >= 0) @ table[np.maximum(ranks[rows], 0)]
        sums, owners = sums.reshape(len(sums), -1), words[rows] - some.start
        means.append(weighted_means(owners, owners[-1] + 1, np.ones(len(owners))) @ sums)
        sums -= means[-1][owners]
        scatter += sums.T @ sums
    within = scatter / max(len(words) - len(times), 1)
    return within, np.cov(np.vstack(means), rowvar=False, ddof=0) - within * np.mean(1 / times)
