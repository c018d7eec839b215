"""What the scores should become, and how much each cell matters."""

import dataclasses
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hilbert_tf.counts.cells import diagonal
from hilbert_tf.counts.table import Counts

# A base is a mixture of p(i) and p(i | k). A little p(i) gives every word a chance in every
# slice. With p(i) alone, the target is PMI* = ln p_ijk / (p_i p_j p_k) (eq. 16).
UNIGRAM_SHARES = {"conditional": 0.001, "unigram": 1.0}


class Side(NamedTuple):
    """The context side or the focal side.

    Attributes:
        words: The word of each id, [ids]. The two differ where a replica holds only some words.
        prior: p_i in the denominator of PMI, [slices, ids].
        importance: Its tempered form, with mean 1, by which words are drawn.
        weight: The same, or ones for an objective that weighs its cells itself.
        own_weight, own_observed: Those of a `TileSide`, [ids].
    """

    words: np.ndarray
    prior: np.ndarray
    importance: np.ndarray
    weight: np.ndarray
    own_weight: np.ndarray
    own_observed: np.ndarray

    def held(self, words: np.ndarray) -> "Side":
        """Some of its words. One past the end is padding, and has no weight."""
        is_padding = words >= len(self.words)
        words = words.copy()
        is_held = np.zeros(len(self.words), bool)
        is_held[words[~is_padding]] = True
        words[is_padding] = self.words[~is_held][: is_padding.sum()]  # none may repeat
        return Side(
            words=words,
            prior=self.prior[:, words],
            importance=self.importance[:, words],
            weight=np.where(is_padding, 0, self.weight[:, words]),
            own_weight=self.own_weight[words],
            own_observed=self.own_observed[words],
        )


@dataclass(frozen=True)
class Target:
    """exp(PMI_ijk) = shards[k][i, j] * scale[k] / (context.prior[k, i] * focal.prior[k, j]).

    Attributes:
        slice_prior: p_k, each slice's share of the counts.
    """

    counts: Counts
    context: Side
    focal: Side
    scale: np.ndarray
    slice_prior: np.ndarray

    @classmethod
    def of(
        cls,
        counts: Counts,
        temperature: float = 1.0,
        base: str = "conditional",
        smoothing: float = 1.0,
        weighted: bool = True,
    ) -> "Target":
        """`smoothing` is the power to which the contexts' prior is raised."""
        context_sums, focal_sums = counts.margins
        totals = context_sums.sum(axis=1)
        context_prior = _prior(counts, context_sums, totals, base)
        if smoothing != 1:
            context_prior = context_prior**smoothing
            context_prior /= context_prior.sum(axis=1, keepdims=True)
        return cls(
            counts=counts,
            context=_side(context_prior, temperature, weighted),
            focal=_side(_prior(counts, focal_sums, totals, base), temperature, weighted),
            scale=1 / (totals * counts.denominator),
            slice_prior=totals / totals.sum(),
        )

    def held(self, contexts: np.ndarray, words: np.ndarray) -> "Target":
        """That of a replica which holds only these."""
        return dataclasses.replace(
            self, context=self.context.held(contexts), focal=self.focal.held(words)
        )

    def with_own_pairs(self) -> "Target":
        """Lets every tile count each of its words' pairs with themselves."""
        independent = self.context.prior[0] * self.focal.prior[0]
        own_counts = diagonal(self.counts.shards[0], self.counts.triangular)
        exp_pmi = own_counts * self.scale[0] / independent
        words = len(exp_pmi)

        def facing(side: Side, other: Side) -> Side:
            return side._replace(
                own_weight=other.weight[0] * (1 / words),
                own_observed=other.weight[0] * (exp_pmi / words),
            )

        return dataclasses.replace(
            self, context=facing(self.context, self.focal), focal=facing(self.focal, self.context)
        )


def smoothing_gap(counts: Counts, smoothing: float) -> np.ndarray:
    """What PMI exceeds PMI with smoothed contexts by, [slices, contexts]."""
    smoothed = Target.of(counts, smoothing=smoothing)
    plain = Target.of(counts)
    return np.log(smoothed.context.prior / plain.context.prior)


def _prior(counts: Counts, margin: np.ndarray, totals: np.ndarray, base: str) -> np.ndarray:
    """[slices, words], from one side's sums in each slice, and each slice's total."""
    primary = np.array(counts.primary_slices, float)
    sums = primary @ margin
    # A word that is alone on its lines has no pairs, and ln 0 would spread NaN.
    least = 0.5 * min(1 / counts.denominator, sums[sums > 0].min())
    unigram = np.maximum(sums, least) / (primary @ totals)
    share = UNIGRAM_SHARES[base] if counts.relations else 1
    return share * unigram + (1 - share) * margin / totals[:, None]


def _side(prior: np.ndarray, temperature: float, weighted: bool) -> Side:
    tempered = prior ** (1 / temperature)
    tempered /= tempered.mean(axis=1, keepdims=True)
    size = prior.shape[1]
    return Side(
        words=np.arange(size),
        prior=prior,
        importance=tempered,
        weight=tempered if weighted else np.ones_like(tempered),
        own_weight=np.zeros(size),
        own_observed=np.zeros(size),
    )
