"""Objectives, each given by its residual: the derivative of its loss by the score.

Every score is trained on the scale of PMI. Where a method's own score differs from PMI by a term
for each word, that term is its `offsets`, and the biases need not learn it.
"""

import math
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
import tensorflow as tf

from hilbert_tf.counts.table import Counts
from hilbert_tf.layers.score import Score
from hilbert_tf.training.recipe import Recipe
from hilbert_tf.training.target import Target
from hilbert_tf.training.tiles.discourse import NormBiases
from hilbert_tf.training.tiles.tile import Tile

MAX_SCORE = 20.0
FULL_COUNT = 100.0  # from which GloVe and LDS trust a cell no further

Offsets = tuple[np.ndarray, np.ndarray]


class Objective:
    """`residual` and `loss` take the scores and then the `terms`, all [rows, columns]."""

    weighted: ClassVar[bool] = True  # whether a cell's weight is (p_i p_j)^(1/tau)

    @classmethod
    def of(cls, counts: Counts, recipe: Recipe) -> Self:
        return cls()

    def terms(self, tile: Tile) -> tuple[tf.Tensor, ...]:
        """Each cell's weight, and weight * exp(PMI), which is zero for a pair that never occurs."""
        weight = tile.context.weight[:, None] * tile.focal.weight
        return weight, tile.context.scale[:, None] * tile.counts * tile.focal.scale

    def residual(self, score: tf.Tensor, weight: tf.Tensor, term: tf.Tensor, /) -> tf.Tensor:
        raise NotImplementedError

    def loss(self, score: tf.Tensor, weight: tf.Tensor, term: tf.Tensor, /) -> tf.Tensor:
        raise NotImplementedError

    def offsets(self, target: Target) -> Offsets | None:
        """What the method's own score adds to the trained one, [relations, words] a side."""
        return None

    def constrained(self, score: Score, target: Target) -> Any:
        """The score as this objective trains it."""
        return score


@dataclass(frozen=True)
class HilbertMLE(Objective):
    """Tempered multinomial likelihood (Tsiolis 2019, eqs. 9 and 11)."""

    def residual(self, score: tf.Tensor, weight: tf.Tensor, observed: tf.Tensor) -> tf.Tensor:
        # Capped, or one early outlier overflows float32.
        return weight * tf.exp(tf.minimum(score, MAX_SCORE)) - observed

    def loss(self, score: tf.Tensor, weight: tf.Tensor, observed: tf.Tensor) -> tf.Tensor:
        """The negative of eq. 9, shifted to be zero where the score equals PMI."""
        misfit = tf.math.xlogy(observed, tf.math.divide_no_nan(observed, weight)) - observed * score
        return self.residual(score, weight, observed) + misfit


@dataclass(frozen=True)
class SGNS(Objective):
    """Skip-gram with k negative samples, summed over the corpus (Levy and Goldberg 2014)."""

    negatives: float = 5

    @classmethod
    def of(cls, counts: Counts, recipe: Recipe) -> Self:
        return cls(recipe.negatives)

    def residual(self, score: tf.Tensor, weight: tf.Tensor, observed: tf.Tensor) -> tf.Tensor:
        k = self.negatives
        return (observed + k * weight) * tf.sigmoid(score - math.log(k)) - observed

    def loss(self, score: tf.Tensor, weight: tf.Tensor, observed: tf.Tensor) -> tf.Tensor:
        """Shifted to be zero where the score equals PMI."""
        logit, noise = score - math.log(self.negatives), self.negatives * weight
        least = sum(
            tf.math.xlogy(part, tf.math.divide_no_nan(observed + noise, part))
            for part in (observed, noise)
        )
        return observed * tf.nn.softplus(-logit) + noise * tf.nn.softplus(logit) - least

    def offsets(self, target: Target) -> Offsets:
        shift = np.full_like(target.context.prior, -math.log(self.negatives))
        return shift, np.zeros_like(target.focal.prior)


@dataclass(frozen=True)
class LeastSquares(Objective):
    """confidence(N_ij) * (score - PMI)^2 / 2. `denominator` is that of the stored counts."""

    denominator: int = 1
    weighted: ClassVar[bool] = False

    @classmethod
    def of(cls, counts: Counts, recipe: Recipe) -> Self:
        return cls(counts.denominator)

    def confidence(self, count: tf.Tensor) -> tf.Tensor:
        raise NotImplementedError

    def terms(self, tile: Tile) -> tuple[tf.Tensor, ...]:
        """Each cell's weight, and its PMI. A pair that never occurs gets the PMI of one count."""
        context, focal = (tf.math.divide_no_nan(e.scale, e.weight) for e in tile[:2])
        stored = tf.where(tile.counts > 0, tile.counts, float(self.denominator))
        pmi = tf.math.log(tf.maximum(context[:, None] * stored * focal, 1e-30))
        drawn = tile.context.weight[:, None] * tile.focal.weight
        return drawn * self.confidence(tile.counts / self.denominator), pmi

    def residual(self, score: tf.Tensor, weight: tf.Tensor, pmi: tf.Tensor) -> tf.Tensor:
        return weight * (score - pmi)

    def loss(self, score: tf.Tensor, weight: tf.Tensor, pmi: tf.Tensor) -> tf.Tensor:
        return weight * (score - pmi) ** 2 / 2


class GloVe(LeastSquares):
    """Fits ln N_ij, on the pairs that occur (Pennington et al. 2014)."""

    def confidence(self, count: tf.Tensor) -> tf.Tensor:
        root = tf.sqrt(tf.minimum(count / FULL_COUNT, 1.0))
        return root * tf.sqrt(root)  # the power 3/4, several times as fast as tf.pow

    def offsets(self, target: Target) -> Offsets:
        half = np.log(target.counts.margins[0].sum(axis=1, keepdims=True)) / 2
        return np.log(target.context.prior) + half, np.log(target.focal.prior) + half


class LDS(GloVe):
    """Latent discourse space: |covector + vector|^2 / 2 + C fits ln N_ij (Arora et al. 2016)."""

    def confidence(self, count: tf.Tensor) -> tf.Tensor:
        return tf.minimum(count / FULL_COUNT, 1.0)

    def constrained(self, score: Score, target: Target) -> NormBiases:
        # Every relation has the same priors here, and its own total goes into its bias.
        context, focal = self.offsets(target)
        return NormBiases(score, context[0], focal[0])


class Swivel(LeastSquares):
    """Fits PMI where a pair occurs. Elsewhere, a soft hinge holds the score below the PMI that one
    count would give (Shazeer et al. 2016).
    """

    def confidence(self, count: tf.Tensor) -> tf.Tensor:
        return tf.where(count > 0, 0.1 + 0.25 * tf.sqrt(count), 1.0)

    def terms(self, tile: Tile) -> tuple[tf.Tensor, ...]:
        return *super().terms(tile), tile.counts > 0

    def residual(
        self, score: tf.Tensor, weight: tf.Tensor, pmi: tf.Tensor, seen: tf.Tensor = True
    ) -> tf.Tensor:
        return weight * tf.where(seen, score - pmi, tf.sigmoid(score - pmi))

    def loss(
        self, score: tf.Tensor, weight: tf.Tensor, pmi: tf.Tensor, seen: tf.Tensor = True
    ) -> tf.Tensor:
        return weight * tf.where(seen, (score - pmi) ** 2 / 2, tf.nn.softplus(score - pmi))


OBJECTIVES: dict[str, type[Objective]] = {
    "hilbert": HilbertMLE,
    "sgns": SGNS,
    "glove": GloVe,
    "swivel": Swivel,
    "lds": LDS,
}
