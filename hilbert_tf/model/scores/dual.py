"""The covector-vector score."""

from dataclasses import dataclass
from typing import ClassVar

from hilbert_tf.model.scores.score import Score, Weight

VECTORS = Weight("vectors", ("word", "dim"), "normal")


@dataclass(frozen=True)
class Dual(Score):
    """psi_ij = <i|j> + b_i + b_j, with two tables and two biases (Tsiolis 2019, eq. 8)."""

    context_weights: ClassVar[tuple[Weight, ...]] = (
        Weight("covectors", ("context", "dim"), "normal"),
        Weight("context_bias", ("context",)),
    )
    focal_weights = (VECTORS, Weight("focal_bias", ("word",)))
