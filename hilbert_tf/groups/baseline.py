"""What the ordinary words of a text show between two groups, to set a tested word against."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from hilbert_tf.groups.grouped_text import GroupedText
from hilbert_tf.groups.permutation import (
    can_be_measured,
    can_be_tested,
    distance_between,
    p_value_alone,
)
from hilbert_tf.groups.significance import MIN_COUNT, typical_distance

FREQUENT_WORDS = 1000  # among which the typical distance is found
FEWEST_FREQUENT_WORDS = 20
CONTROL_WORDS = 600  # of every frequency, by which p-values are calibrated
FEWEST_CONTROL_WORDS = 80
FEWEST_CONTROL_USES = 5
MOST_USES = 200  # of any of these words, in a group
LEVEL = 0.05
MOST_CORRECTION = 0.025, 0.25  # the least and the greatest p-value that may be taken to LEVEL


@dataclass(frozen=True)
class Baseline:
    """It depends on the text alone, and so is the same whichever words are tested.

    Attributes:
        typical: The distance that a word must exceed.
        critical_p: The p-value of the permutation test that one ordinary word in twenty reaches.
    """

    typical: float
    critical_p: float

    @classmethod
    def of(cls, text: GroupedText, first: int, second: int, seed: int) -> Self:
        times = text.frequencies()[:, [first, second]].min(axis=1)
        ranks = np.argsort(-times, kind="stable")
        frequent = ranks[times[ranks] >= MIN_COUNT][:FREQUENT_WORDS]
        typical = _typical(text, frequent, first, second)
        attested = ranks[times[ranks] >= FEWEST_CONTROL_USES]
        controls = attested[:: 1 + len(attested) // CONTROL_WORDS]
        return cls(typical, _critical_p(text, controls, first, second, typical, seed))

    def calibrated(self, p_value: float) -> float:
        """Takes `critical_p` to LEVEL, and keeps the order of p-values.

        All words share the same documents. So permutation tests, though right on average, are all
        too strict for one assignment of documents and all too lax for another.
        """
        if self.critical_p == LEVEL:
            return p_value
        return float(np.interp(p_value, [0, self.critical_p, 1], [0, LEVEL, 1]))


def _typical(text: GroupedText, ranks: np.ndarray, first: int, second: int) -> float:
    if len(ranks) < FEWEST_FREQUENT_WORDS:
        return 0.0
    distances = [
        distance_between(samples[first], samples[second])
        for _, samples in text.samples(ranks, MOST_USES)
        if can_be_measured(samples[first], samples[second])
    ]
    if len(distances) < FEWEST_FREQUENT_WORDS:
        return 0.0
    # The median's lower confidence limit: its mere noise would swamp the most frequent words.
    quantile = 0.5 - 1 / math.sqrt(len(distances))
    return typical_distance(float(np.quantile(distances, quantile)))


def _critical_p(
    text: GroupedText, ranks: np.ndarray, first: int, second: int, typical: float, seed: int
) -> float:
    if len(ranks) < FEWEST_CONTROL_WORDS:
        return LEVEL
    random = np.random.default_rng(seed)
    p_values = [
        p_value_alone(samples[first], samples[second], typical, random)
        for _, samples in text.samples(ranks, MOST_USES)
        if can_be_tested(samples[first], samples[second])
    ]
    if len(p_values) < FEWEST_CONTROL_WORDS:
        return LEVEL
    # The test is made laxer only as far as the controls show beyond their own sampling error.
    standard_error = math.sqrt(LEVEL * (1 - LEVEL) / len(p_values))
    lower_limit, estimate = np.quantile(p_values, [LEVEL - standard_error, LEVEL])
    critical_p = min(estimate, max(lower_limit, LEVEL))
    least, greatest = MOST_CORRECTION
    return float(np.clip(critical_p, least, greatest))
