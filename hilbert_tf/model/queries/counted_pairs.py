"""The probabilities of the pairs that occur often, for a whole model and for one of its groups."""

import dataclasses

import numpy as np

from hilbert_tf.arrays import row_blocks
from hilbert_tf.model.tables import Tables

LEAST_LEFT_OVER = 1e-5  # of a word's probability, for the pairs that were not counted
LARGEST_CHANGE = 20.0  # of a score, so that its exponential is finite


def conditional_shares(given: np.ndarray, counts: np.ndarray, totals: np.ndarray) -> np.ndarray:
    """Each pair's count over the total of its given word. A word's shares sum to less than 1.

    Args:
        given: The row of each pair's given word, [pairs].
        totals: The sum of all of a word's pairs, counted here or not, [words].
    """
    counted = np.bincount(given, counts, len(totals))
    totals = np.maximum(totals, counted / (1 - LEAST_LEFT_OVER))
    return np.maximum(counts / totals[given], np.finfo(np.float32).tiny).astype(np.float32)


def with_counted_pairs_moved(group: Tables, overall: Tables, symmetric: bool) -> Tables:
    """A group's tables, with the overall probabilities moved by its own scores and frequencies."""
    contexts = overall.counted_contexts
    words = overall.counted_words
    if contexts is None or words is None:
        return group
    assert overall.counted_given_focal is not None and overall.counted_given_context is not None
    change = _score_changes(group, overall, contexts, words)
    if symmetric:
        change = (change + _score_changes(group, overall, words, contexts)) / 2
    odds = np.exp(change.clip(-LARGEST_CHANGE, LARGEST_CHANGE))

    prior = np.exp(overall.focal_log_prior[0], dtype=np.float64)
    growth = np.exp(group.focal_log_prior[0]) / prior
    if overall.keep_rates is not None:
        prior /= overall.keep_rates
        prior /= prior.sum()
    growth /= prior @ growth

    def moved(given: np.ndarray, wanted: np.ndarray, shares: np.ndarray) -> np.ndarray:
        # Meetings by chance grow with both words. The others grow with the rarer, as "hong kong".
        by_chance = np.minimum(shares, prior[wanted])
        rarer = np.maximum(given, wanted)
        beyond_chance = (shares - by_chance) * growth[rarer] / growth[given]
        weights = (by_chance * growth[wanted] + beyond_chance) * odds
        totals = 1 + np.bincount(given, weights - shares, len(prior))
        return conditional_shares(given, weights, totals)

    return dataclasses.replace(
        group,
        counted_given_focal=moved(words, contexts, overall.counted_given_focal),
        counted_given_context=moved(contexts, words, overall.counted_given_context),
    )


def _score_changes(new: Tables, old: Tables, contexts: np.ndarray, words: np.ndarray) -> np.ndarray:
    changes = np.empty(len(words), np.float32)
    for pairs in row_blocks(len(words)):
        after = new.pair_scores(contexts[pairs], words[pairs], 0)
        changes[pairs] = after - old.pair_scores(contexts[pairs], words[pairs], 0)
    return changes
