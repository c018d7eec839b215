"""What the objectives that square an error share."""

from dataclasses import dataclass

from hilbert_tf.counts.table import Counts
from hilbert_tf.model.scores.score import Array
from hilbert_tf.runtime.backend import ops
from hilbert_tf.training.method import Defaults
from hilbert_tf.training.tiles.objectives.objective import TINY, Objective
from hilbert_tf.training.tiles.tile import Tile


@dataclass(frozen=True)
class LeastSquares(Objective):
    """confidence(N_ij) * (score - PMI)^2 / 2."""

    weighted = False

    @classmethod
    def defaults(cls, counts: Counts) -> Defaults:
        return {"l2": 0.0}

    def confidence(self, count: Array) -> Array:
        raise NotImplementedError

    def terms(self, tile: Tile) -> tuple[Array, ...]:
        """Each cell's weight, and its PMI. A pair that never occurs gets the PMI of one count."""
        context = tile.context.scale / ops.maximum(tile.context.weight, TINY)
        focal = tile.focal.scale / ops.maximum(tile.focal.weight, TINY)
        stored = ops.where(tile.counts > 0, tile.counts, tile.unit)
        pmi = ops.log(ops.maximum(context[:, None] * stored * focal, TINY))
        drawn = tile.context.weight[:, None] * tile.focal.weight
        return drawn * self.confidence(tile.counts / tile.unit), pmi

    def residual(self, score: Array, weight: Array, pmi: Array) -> Array:
        return weight * (score - pmi)

    def loss(self, score: Array, weight: Array, pmi: Array) -> Array:
        return weight * (score - pmi) ** 2 / 2
