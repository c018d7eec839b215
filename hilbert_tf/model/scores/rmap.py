"""The R-map score."""

from dataclasses import dataclass

from hilbert_tf.model.scores.score import Array, Factor, Score, Weight
from hilbert_tf.model.scores.vector import Vector

MAP_RATE = 0.1  # every word moves a map, and each of its entries moves every score


@dataclass(frozen=True)
class RMap(Score):
    """psi_ij = (|i>R) . |j> + b_i + b_j: one table, and a map that stands in for the covectors."""

    focal_weights = Vector.focal_weights
    context_weights = (*focal_weights, Weight("covector_map", ("dim", "dim"), "identity", MAP_RATE))
    shares_words = True

    def context(self, *rows: Array) -> Factor:
        vectors, bias, covector_map = rows
        return vectors @ covector_map, bias
