"""Skip-gram with negative sampling."""

import math
from dataclasses import dataclass

import numpy as np

from hilbert_tf.counts.table import Counts
from hilbert_tf.model.scores.score import Array
from hilbert_tf.options import option
from hilbert_tf.runtime.backend import ops
from hilbert_tf.training.method import smoothing_option
from hilbert_tf.training.target import Target
from hilbert_tf.training.tiles.objectives.objective import (
    Objective,
    Offsets,
    logistic_loss,
    temperature_option,
)


@dataclass(frozen=True)
class SGNS(Objective):
    """The loss of k negative samples, summed over the corpus (Levy and Goldberg 2014)."""

    temperature: float = temperature_option()
    negatives: int = option(5, "Noise pairs a seen pair.", between=(1, 1000))
    context_smoothing: float = smoothing_option()

    estimates = "PMI - ln negatives"

    def residual(self, score: Array, weight: Array, observed: Array) -> Array:
        k = self.negatives
        return (observed + k * weight) * ops.sigmoid(score - math.log(k)) - observed

    def loss(self, score: Array, weight: Array, observed: Array) -> Array:
        return logistic_loss(score - math.log(self.negatives), observed, self.negatives * weight)

    def offsets(self, target: Target) -> Offsets:
        shift = np.full_like(target.context.prior, -math.log(self.negatives))
        return Offsets(context=shift, focal=np.zeros_like(target.focal.prior))

    @property
    def smoothing(self) -> float:
        return self.context_smoothing

    def tau(self, counts: Counts) -> float:
        return self.temperature
