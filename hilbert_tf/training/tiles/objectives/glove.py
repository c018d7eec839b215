"""GloVe."""

import numpy as np

from hilbert_tf.counts.table import Counts
from hilbert_tf.model.scores.score import Array, Score
from hilbert_tf.runtime.backend import ops
from hilbert_tf.training.method import Defaults
from hilbert_tf.training.target import Target
from hilbert_tf.training.tiles.objectives.least_squares import LeastSquares
from hilbert_tf.training.tiles.objectives.objective import Constrained, Offsets

FULL_COUNT = 100.0  # from which a cell is trusted no further
LEARNING_RATE = 0.025  # unseen pairs do not hold a rare word back, so a larger one leaves it noisy


class GloVe(LeastSquares):
    """Fits ln N_ij, on the pairs that occur (Pennington et al. 2014)."""

    estimates = "ln N_ij"

    @classmethod
    def defaults(cls, counts: Counts) -> Defaults:
        defaults = super().defaults(counts)
        if not counts.relations:
            defaults["learning_rate"] = LEARNING_RATE
        return defaults

    def confidence(self, count: Array) -> Array:
        root = ops.sqrt(ops.minimum(count / FULL_COUNT, 1.0))
        return root * ops.sqrt(root)  # the power 3/4, several times as fast as ops.power

    def offsets(self, target: Target) -> Offsets:
        """ln N_ij = PMI + ln p_i + ln p_j + ln N, and each side takes half of the last."""
        context_sums, _ = target.counts.margins
        half = np.log(context_sums.sum(axis=1, keepdims=True)) / 2
        return Offsets(
            context=np.log(target.context.prior) + half, focal=np.log(target.focal.prior) + half
        )

    def constrained(self, score: Score, target: Target) -> Constrained:
        """GloVe's own biases start at 0. The seen pairs of rare words are far above a PMI of 0,
        and from there the vectors would spend themselves on that gap.
        """
        return Constrained(score, starts={} if score.typed else self.zero_biases(score, target))

    def zero_biases(self, score: Score, target: Target) -> dict[str, np.ndarray]:
        """The word biases that cancel the offsets of the first slice.

        A word that never has a role would never leave that start, so there its PMI starts at 0.
        """
        _, context_bias, *_ = score.context_weights
        _, focal_bias, *_ = score.focal_weights
        context_sums, focal_sums = target.counts.margins
        offsets = self.offsets(target)
        return {
            context_bias.name: np.where(context_sums.any(axis=0), -offsets.context[0], 0),
            focal_bias.name: np.where(focal_sums.any(axis=0), -offsets.focal[0], 0),
        }
