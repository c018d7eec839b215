"""Hilbert-MLE, the objective that the library is named for: equation 11 of Tsiolis (2019)."""

import math
from dataclasses import dataclass

import numpy as np

from hilbert_tf.counts.table import Counts
from hilbert_tf.model.scores.score import Array
from hilbert_tf.options import option
from hilbert_tf.runtime.backend import ops
from hilbert_tf.training.method import Defaults, smoothing_option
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
    """The tempered multinomial likelihood. The derivative of its negative by a score is eq. 11:

        (p_i p_j)^(1/tau) * (exp(psi_ij) - exp(PMI_ij))

    Damping multiplies that by k / (k + e^psi). It still vanishes where the score equals PMI, but a
    strong pair no longer swamps the gradient of its row. Smoothing gives rare contexts more
    weight, and the biases undo its shift.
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

    def residual(self, score: Array, weight: Array, observed: Array) -> Array:
        """Eq. 11. `weight` is (p_i p_j)^(1/tau), and `observed` is that times exp(PMI)."""
        expected = ops.exp(ops.minimum(score, MAX_SCORE))
        residual = weight * expected - observed
        if self.damping:
            return residual * self.damping / (self.damping + expected)
        return residual

    def loss(self, score: Array, weight: Array, observed: Array) -> Array:
        """Undamped, it is the negative of eq. 9. It is zero where the score equals PMI."""
        if self.damping:
            return logistic_loss(score - math.log(self.damping), observed, self.damping * weight)
        misfit = log_ratio(observed, weight) - observed * score
        return self.residual(score, weight, observed) + misfit

    @classmethod
    def defaults(cls, counts: Counts) -> Defaults:
        return {"damping": 0.0} if counts.relations else {}

    @property
    def smoothing(self) -> float:
        return self.context_smoothing

    @property
    def can_be_tied(self) -> bool:
        return self.damping > 0  # or a word's score with itself would run away

    def tau(self, counts: Counts) -> float:
        return self.temperature

    def correct(self, arrays: dict[str, np.ndarray], counts: Counts) -> None:
        if self.damping:
            lower_own_scores(arrays, counts)
