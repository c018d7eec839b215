"""Swivel."""

from hilbert_tf.model.scores.score import Array
from hilbert_tf.runtime.backend import ops
from hilbert_tf.training.tiles.objectives.least_squares import LeastSquares
from hilbert_tf.training.tiles.tile import Tile


class Swivel(LeastSquares):
    """Fits PMI where a pair occurs. Elsewhere, a soft hinge holds the score below the PMI that one
    count would give (Shazeer et al. 2016).
    """

    def confidence(self, count: Array) -> Array:
        return ops.where(count > 0, 0.1 + 0.25 * ops.sqrt(count), 1.0)

    def terms(self, tile: Tile) -> tuple[Array, ...]:
        weight, pmi = super().terms(tile)
        seen = tile.counts > 0
        return weight, pmi, seen

    def residual(self, score: Array, weight: Array, pmi: Array, seen: Array = True) -> Array:
        return weight * ops.where(seen, score - pmi, ops.sigmoid(score - pmi))

    def loss(self, score: Array, weight: Array, pmi: Array, seen: Array = True) -> Array:
        return weight * ops.where(seen, (score - pmi) ** 2 / 2, ops.softplus(score - pmi))
