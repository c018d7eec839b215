"""GloVe."""

import numpy as np

from hilbert_tf.model.scores.score import Array
from hilbert_tf.runtime.backend import ops
from hilbert_tf.training.target import Target
from hilbert_tf.training.tiles.objectives.least_squares import LeastSquares
from hilbert_tf.training.tiles.objectives.objective import Offsets

FULL_COUNT = 100.0  # from which a cell is trusted no further


class GloVe(LeastSquares):
    """Fits ln N_ij, on the pairs that occur (Pennington et al. 2014)."""

    estimates = "ln N_ij"

    def confidence(self, count: Array) -> Array:
        root = ops.sqrt(ops.minimum(count / FULL_COUNT, 1.0))
        return root * ops.sqrt(root)  # the power 3/4, several times as fast as ops.power

    def offsets(self, target: Target) -> Offsets:
        half = np.log(target.counts.margins[0].sum(axis=1, keepdims=True)) / 2
        return np.log(target.context.prior) + half, np.log(target.focal.prior) + half
