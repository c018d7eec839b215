"""What the scores should become, and how much each cell matters."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hilbert_tf.counts.table import Counts


class Side(NamedTuple):
    """The context side or the focal side, as [relations, words] arrays.

    `prior` is p_i in the denominator of PMI. `weight` is its tempered form, with mean 1.
    """

    prior: np.ndarray
    weight: np.ndarray


@dataclass(frozen=True)
class Target:
    """exp(PMI_ijk) = shards[k][i, j] * scale[k] / (context.prior[k, i] * focal.prior[k, j])."""

    counts: Counts
    context: Side
    focal: Side
    scale: np.ndarray

    @classmethod
    def of(cls, counts: Counts, temperature: float) -> "Target":
        totals = counts.margins[0].sum(axis=1)

        def side(margin: np.ndarray) -> Side:
            # A word that is alone on its lines has no pairs, and ln 0 would spread NaN.
            prior = np.maximum(margin, 0.5 / counts.denominator) / totals[:, None]
            weight = prior ** (1 / temperature)
            return Side(prior, weight / weight.mean(axis=1, keepdims=True))

        context, focal = map(side, counts.margins)
        return cls(counts, context, focal, 1 / (totals * counts.denominator))
