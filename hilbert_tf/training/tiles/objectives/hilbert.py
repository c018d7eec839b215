"""The objective that the library is named for."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from hilbert_tf.counts.table import Counts
from hilbert_tf.model.scores.score import Array
from hilbert_tf.options import option
from hilbert_tf.runtime.backend import ops
from hilbert_tf.training.method import smoothing_option
from hilbert_tf.training.tiles.objectives.objective import (
    Objective,
    log_ratio,
    logistic_loss,
    temperature_option,
)
from hilbert_tf.training.tiles.own_scores import lower_own_scores

MAX_SCORE = 20.0  # or one early outlier overflows float32


@dataclass(frozen=True)
class HilbertMLE(Objective):
    """Tempered multinomial likelihood (Tsiolis 2019, eqs. 9 and 11).

    Damping multiplies the residual by k / (k + e^psi). It still vanishes where the score equals
    PMI, but a strong pair no longer swamps the gradient of its row. Smoothing gives rare contexts
    more weight, and the biases undo its shift.
    """

    temperature: float = temperature_option()
    damping: float = option(
        5.0,
        "Pairs count for less once exp(score) passes this; 0 is off. Default: 5, or 0 for typed "
        "counts.",
        between=(0, 1e9),
    )
    context_smoothing: float = smoothing_option()

    needs_own_pairs = True

    @classmethod
    def defaults(cls, counts: Counts) -> dict[str, Any]:
        return {"damping": 0.0} if counts.relations else {}

    def residual(self, score: Array, weight: Array, observed: Array) -> Array:
        expected = ops.exp(ops.minimum(score, MAX_SCORE))
        residual = weight * expected - observed
        return residual * self.damping / (self.damping + expected) if self.damping else residual

    def loss(self, score: Array, weight: Array, observed: Array) -> Array:
        """Undamped, it is the negative of eq. 9. It is zero where the score equals PMI."""
        if self.damping:
            return logistic_loss(score - math.log(self.damping), observed, self.damping * weight)
        misfit = log_ratio(observed, weight) - observed * score
        return self.residual(score, weight, observed) + misfit

    def correct(self, arrays: dict[str, np.ndarray], counts: Counts) -> None:
        if self.damping:
            lower_own_scores(arrays, counts)
