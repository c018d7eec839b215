"""What the scores should become, and how much each cell matters."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hilbert_tf.counts.options import listed_names
from hilbert_tf.counts.table import Counts

# A base is a mixture of p(i) and p(i | k). A little p(i) gives every word a chance in every
# relation. With p(i) alone, the target is PMI* = ln p_ijk / (p_i p_j p_k) (eq. 16).
UNIGRAM_SHARES = {"conditional": 0.001, "unigram": 1.0}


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
    relation_prior: np.ndarray

    @classmethod
    def of(cls, counts: Counts, temperature: float, base: str = "conditional") -> "Target":
        totals = counts.margins[0].sum(axis=1)
        paths = listed_names(counts.options.paths)  # they count some words a second time
        arcs = np.array([name not in paths for name in counts.relations], float)
        arcs = arcs if arcs.any() else np.ones(len(totals))

        def side(margin: np.ndarray) -> Side:
            # A word that is alone on its lines has no pairs, and ln 0 would spread NaN.
            unigram = np.maximum(arcs @ margin, 0.5 / counts.denominator) / (arcs @ totals)
            share = UNIGRAM_SHARES[base] if counts.relations else 1
            prior = share * unigram + (1 - share) * margin / totals[:, None]
            weight = prior ** (1 / temperature)
            return Side(prior, weight / weight.mean(axis=1, keepdims=True))

        context, focal = map(side, counts.margins)
        return cls(counts, context, focal, 1 / (totals * counts.denominator), totals / totals.sum())
