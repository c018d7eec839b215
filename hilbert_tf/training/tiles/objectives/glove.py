"""GloVe."""

from typing import Any

import numpy as np

from hilbert_tf.counts.table import Counts
from hilbert_tf.model.scores.score import Array, Score
from hilbert_tf.runtime.backend import ops
from hilbert_tf.training.target import Target
from hilbert_tf.training.tiles.objectives.least_squares import LeastSquares
from hilbert_tf.training.tiles.objectives.objective import Offsets

FULL_COUNT = 100.0  # from which a cell is trusted no further
LEARNING_RATE = 0.025  # unseen pairs do not hold a rare word back, so a larger one leaves it noisy


class GloVe(LeastSquares):
    """Fits ln N_ij, on the pairs that occur (Pennington et al. 2014)."""

    estimates = "ln N_ij"

    @classmethod
    def defaults(cls, counts: Counts) -> dict[str, Any]:
        rate = {} if counts.relations else {"learning_rate": LEARNING_RATE}
        return super().defaults(counts) | rate

    def confidence(self, count: Array) -> Array:
        root = ops.sqrt(ops.minimum(count / FULL_COUNT, 1.0))
        return root * ops.sqrt(root)  # the power 3/4, several times as fast as ops.power

    def offsets(self, target: Target) -> Offsets:
        half = np.log(target.counts.margins[0].sum(axis=1, keepdims=True)) / 2
        return np.log(target.context.prior) + half, np.log(target.focal.prior) + half

    def constrained(self, score: Score, target: Target) -> tuple[Score, dict[str, np.ndarray]]:
        """GloVe's own biases start at 0. The seen pairs of rare words are far above a PMI of 0,
        and from there the vectors would spend themselves on that gap.
        """
        return score, {} if score.typed else self.zero_biases(score, target)

    def zero_biases(self, score: Score, target: Target) -> dict[str, np.ndarray]:
        """The word biases that cancel the offsets of the first slice.

        A word that never has a role would never leave that start, so there its PMI starts at 0.
        """
        names = score.context_weights[1].name, score.focal_weights[1].name
        sides = zip(names, self.offsets(target), target.counts.margins, strict=True)
        return {name: -offsets[0] * totals.any(axis=0) for name, offsets, totals in sides}
