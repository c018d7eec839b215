"""What a p-value and a q-value mean in every comparison of groups.

Two eras or parties differ a little in how they use nearly every word, so a test for any difference
would flag whatever is frequent. The null hypothesis is instead that a word differs no more than
the typical word does. Where the groups do not differ at all, neither does the typical word, and
p-values are uniform. A word is flagged if its q-value is under `FLAGGED`.
"""

import math

import numpy as np
from scipy import stats

CONFIDENCE = 0.95
TAIL = (1 - CONFIDENCE) / 2
FLAGGED = 0.05  # the false discovery rate
MIN_COUNT = 10  # uses in each group, for a word to be ranked or to count towards the typical word
TYPICAL_MEDIANS = 1.5  # a distance up to this many times the median is typical
FEWEST_FOR_EMPIRICAL_NULL = 30  # words
OUTLIER = 4  # standard deviations over the median; such a word has no part in the null
NULL_QUANTILES = 0.1, 0.5, 0.9
MEDIAN_BY_CHANCE = 0.4  # documents assigned at random seldom give the scores a higher median
MEDIAN_OF_REAL_CHANGE = 0.8  # from which the groups plainly differ in most words


def typical_distance(median: float) -> float:
    """The distance that a word must exceed, from the median of the words' distances."""
    return TYPICAL_MEDIANS * max(median, 0.0)


def empirical_p_values(scores: np.ndarray) -> np.ndarray:
    """One-sided, from the normal distribution that fits the bulk of the scores (Efron 2004).

    All words share the same documents, so their scores rise and fall together, and the standard
    normal fits no one comparison. It serves only where there are too few words to fit another.
    """
    if len(scores) < FEWEST_FOR_EMPIRICAL_NULL:
        return stats.norm.sf(scores)
    rough_deviation = max(stats.median_abs_deviation(scores, scale="normal"), 1)
    bulk = scores[scores <= np.median(scores) + OUTLIER * rough_deviation]
    quantiles = np.quantile(bulk, NULL_QUANTILES)
    _, median, _ = quantiles
    below, above = np.diff(quantiles) / np.diff(stats.norm.ppf(NULL_QUANTILES))
    # Where most words differ, real change widens the upper half, so the lower one is the measure.
    deviation = np.interp(
        median, [MEDIAN_BY_CHANCE, MEDIAN_OF_REAL_CHANGE], [above, min(below, above)]
    )
    if deviation < 1e-6:
        return stats.norm.sf(scores)
    return stats.norm.sf((scores - median) / deviation)


def false_discovery_rates(p_values: np.ndarray) -> np.ndarray:
    """Benjamini and Hochberg's q-values. A NaN is no test."""
    rates = np.full(len(p_values), math.nan)
    tested = ~np.isnan(p_values)
    if tested.any():
        rates[tested] = stats.false_discovery_control(p_values[tested])
    return rates


def margin(standard_error: float, freedom: float) -> float:
    """Half the width of Student's interval."""
    return float(stats.t.ppf(1 - TAIL, freedom) * standard_error)
