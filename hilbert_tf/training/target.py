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
        own: [ids, 2]; see `TileSide`.
    """

    words: np.ndarray
    prior: np.ndarray
    importance: np.ndarray
    weight: np.ndarray
    own: np.ndarray

    def held(self, words: np.ndarray) -> "Side":
        """Some of its words. One past the end is padding, and has no weight."""
        real, words = words < len(self.words), words.copy()
        words[~real] = np.setdiff1d(self.words, words)[: np.sum(~real)]  # none may repeat
        prior, importance, weight = (part[:, words] for part in self[1:4])
        return Side(words, prior, importance, weight * real, self.own[words])


@dataclass(frozen=True)
class Target:
    """exp(PMI_ijk) = shards[k][i, j] * scale[k] / (context.prior[k, i] * focal.prior[k, j])."""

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
        totals, once = counts.margins[0].sum(axis=1), np.array(counts.primary_slices, float)

        def side(margin: np.ndarray, power: float) -> Side:
            # A word that is alone on its lines has no pairs, and ln 0 would spread NaN.
            sums = once @ margin
            unigram = np.maximum(sums, 0.5 * min(1 / counts.denominator, sums[sums > 0].min()))
            unigram /= once @ totals
            share = UNIGRAM_SHARES[base] if counts.relations else 1
            prior = share * unigram + (1 - share) * margin / totals[:, None]
            if power != 1:
                prior = prior**power / np.sum(prior**power, axis=1, keepdims=True)
            tempered = prior ** (1 / temperature)
            tempered /= tempered.mean(axis=1, keepdims=True)
            weight = tempered if weighted else np.ones_like(tempered)
            return Side(np.arange(len(sums)), prior, tempered, weight, np.zeros((len(sums), 2)))

        context, focal = map(side, counts.margins, (smoothing, 1))
        return cls(counts, context, focal, 1 / (totals * counts.denominator), totals / totals.sum())

    @property
    def sides(self) -> tuple[Side, Side]:
        return self.context, self.focal

    def held(self, contexts: np.ndarray, words: np.ndarray) -> "Target":
        return dataclasses.replace(
            self, context=self.context.held(contexts), focal=self.focal.held(words)
        )

    def with_own_pairs(self) -> "Target":
        """Lets every tile count each of its words' pairs with themselves."""
        independent = self.context.prior[0] * self.focal.prior[0]
        exp_pmi = diagonal(self.counts.shards[0]) * self.scale[0] / independent
        terms = np.stack([np.ones_like(exp_pmi), exp_pmi], axis=1) / len(exp_pmi)
        context = self.context._replace(own=self.focal.weight[0, :, None] * terms)
        focal = self.focal._replace(own=self.context.weight[0, :, None] * terms)
        return dataclasses.replace(self, context=context, focal=focal)


def smoothing_gap(counts: Counts, smoothing: float) -> np.ndarray:
    """What PMI exceeds PMI with smoothed contexts by, [slices, contexts]."""
    smoothed, plain = (Target.of(counts, smoothing=power) for power in (smoothing, 1))
    return np.log(smoothed.context.prior / plain.context.prior)
