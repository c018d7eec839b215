"""A studentised permutation test of the distance between two groups' mean vectors.

Noise makes any two means differ, so their squared distance is estimated from products of different
documents alone, which have no such bias. It is divided by its own standard error in every
permutation. The test is then exact if documents are exchangeable, and still holds where one
group's documents are longer, and so less noisy, than the other's.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy import optimize

from hilbert_tf.arrays import row_blocks, unit
from hilbert_tf.groups.grouped_text import Sample
from hilbert_tf.groups.passages import FEWEST_DOCUMENTS
from hilbert_tf.groups.significance import TAIL, margin
from hilbert_tf.groups.uses import row_products

PERMUTATIONS_AT_ONCE = 256
ROUGH_PERMUTATIONS = 199  # enough for a quantile
FEWEST_ARRANGEMENTS = 100  # of the documents in two groups; fewer give too coarse a p-value
TINY = 1e-12


class Outcome(NamedTuple):
    """As in `Usage`."""

    distance: float = math.nan
    low: float = math.nan
    high: float = math.nan
    p_value: float = math.nan


class Sums(NamedTuple):
    """Over a group's documents, each with a weight w and a centred vector v.

    Each may have a leading axis of permutations.

    Attributes:
        vector, squared_norms, fourth_powers: Of w v, |w v|² and |w v|⁴.
        weight, squared_weights: Of w and w².
    """

    vector: np.ndarray
    squared_norms: np.ndarray
    fourth_powers: np.ndarray
    weight: np.ndarray
    squared_weights: np.ndarray

    @property
    def weight_of_pairs(self) -> np.ndarray:
        return self.weight**2 - self.squared_weights

    @property
    def squared_mean(self) -> np.ndarray:
        """Estimates |mean|² without bias, from pairs of different documents."""
        return (row_products(self.vector, self.vector) - self.squared_norms) / self.weight_of_pairs

    @property
    def noise(self) -> np.ndarray:
        """The squared length that chance gives the mean."""
        return self.squared_norms / self.weight**2

    @property
    def variance(self) -> np.ndarray:
        """That of `squared_mean`, up to a factor that both groups share."""
        return (self.squared_norms**2 - self.fourth_powers) / self.weight_of_pairs**2


class Pooled:
    """The documents of two samples of a word, centred on their common mean."""

    def __init__(self, first: Sample, second: Sample) -> None:
        weights = np.concatenate([first.weights, second.weights])
        vectors = np.vstack([first.vectors, second.vectors])
        vectors = weights[:, None] * (vectors - weights @ vectors / weights.sum())
        squared_norms = row_products(vectors, vectors)
        self._terms = Sums(vectors, squared_norms, squared_norms**2, weights, weights**2)
        self._totals = Sums(*(term.sum(axis=0) for term in self._terms))
        self.in_first = np.repeat([1.0, 0.0], [len(first.weights), len(second.weights)])

    def split(self, in_first: np.ndarray) -> tuple[Sums, Sums]:
        """The sums of both groups, given 1 for each document of the first, [..., documents]."""
        first = Sums(*(in_first @ term for term in self._terms))
        second = Sums(*(total - own for total, own in zip(self._totals, first, strict=True)))
        return first, second


def distance_between(first: Sample, second: Sample) -> float:
    """The squared distance between the true means, without bias. Each needs two documents."""
    pooled = Pooled(first, second)
    return float(_distance(*pooled.split(pooled.in_first)))


def can_be_measured(first: Sample, second: Sample) -> bool:
    """Whether each has enough documents, or passages, for a distance."""
    return min(len(first.weights), len(second.weights)) >= FEWEST_DOCUMENTS


def can_be_tested(first: Sample, second: Sample) -> bool:
    """Whether the documents are independent, and can be permuted in enough ways."""
    if first.is_of_passages or second.is_of_passages or not can_be_measured(first, second):
        return False
    arrangements = math.comb(first.documents + second.documents, first.documents)
    if first.documents == second.documents:  # swapping the groups changes nothing
        arrangements //= 2
    return arrangements >= FEWEST_ARRANGEMENTS


def permutation_test(
    first: Sample, second: Sample, typical: float, permutations: int, random: np.random.Generator
) -> Outcome:
    """Tests whether the distance is beyond `typical`, which counts as more noise."""
    pooled = Pooled(first, second)
    one, other = pooled.split(pooled.in_first)
    distance = float(_distance(one, other))
    error = float(_error(one, other))
    permuted = _permuted_statistics(pooled, max(permutations, ROUGH_PERMUTATIONS), random)
    p_value = _p_value(one, other, typical, permuted[:permutations])
    least, most = error * np.quantile(permuted, [TAIL, 1 - TAIL])
    growth = _margin_growth(first, second)
    low = _limit(distance, by_chance=most, growth=growth, sign=-1)
    high = _limit(distance, by_chance=-least, growth=growth, sign=1)
    return Outcome(distance, low, high, p_value)


def p_value_alone(
    first: Sample, second: Sample, typical: float, random: np.random.Generator
) -> float:
    """That of `permutation_test`, roughly and with no interval."""
    pooled = Pooled(first, second)
    one, other = pooled.split(pooled.in_first)
    return _p_value(one, other, typical, _permuted_statistics(pooled, ROUGH_PERMUTATIONS, random))


def _p_value(first: Sums, second: Sums, typical: float, permuted: np.ndarray) -> float:
    noise = first.noise + second.noise + TINY
    error = _error(first, second) * (1 + typical / noise)
    observed = (_distance(first, second) - typical) / error
    as_great = int(np.count_nonzero(permuted >= observed - 1e-9))
    return (1 + as_great) / (1 + len(permuted))


def _distance(first: Sums, second: Sums) -> np.ndarray:
    between = row_products(first.vector, second.vector) / (first.weight * second.weight)
    return first.squared_mean + second.squared_mean - 2 * between


def _error(first: Sums, second: Sums) -> np.ndarray:
    """The standard error of `_distance` where nothing differs, up to a constant factor."""
    variance = first.variance + second.variance + 2 * first.noise * second.noise
    return np.sqrt(np.maximum(variance, 0)) + TINY


def _permuted_statistics(pooled: Pooled, count: int, random: np.random.Generator) -> np.ndarray:
    statistics = np.empty(count)
    for block in row_blocks(count, PERMUTATIONS_AT_ONCE):
        copies = np.tile(pooled.in_first, (block.stop - block.start, 1))
        one, other = pooled.split(random.permuted(copies, axis=1))
        statistics[block] = _distance(one, other) / _error(one, other)
    return statistics


def _margin_growth(first: Sample, second: Sample) -> float:
    """What each unit of true distance adds to the squared margin of its estimate.

    A true difference d adds 2 d·e to the estimate, where e is the noise in the means.
    """
    direction = unit(first.mean - second.mean)
    variance = first.variance_along(direction) + second.variance_along(direction)
    freedom = min(first.documents, second.documents) - 1
    return margin(2 * math.sqrt(variance), freedom) ** 2


def _limit(distance: float, by_chance: float, growth: float, sign: int) -> float:
    """The true distance, below (sign -1) or above (+1), whose margin just reaches the estimate."""
    by_chance = max(by_chance, 0.0)

    def beyond_margin(gap: float) -> float:
        truth = max(distance + sign * gap, 0.0)
        return gap - math.sqrt(by_chance**2 + growth * truth)

    widest = 2 * (by_chance + growth + abs(distance)) + TINY
    return distance + sign * optimize.brentq(beyond_margin, 0, widest)
