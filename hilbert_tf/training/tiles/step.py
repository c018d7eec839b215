"""The mathematics of one tile: three matrix products around an element-wise residual."""

import tensorflow as tf

from hilbert_tf.layers.score import Factors, Ids, RowGradient, Score
from hilbert_tf.training.tiles.objectives import Objective
from hilbert_tf.training.tiles.tile import Tile

VECTOR_LANES = 16  # products are much faster when the length of a row is a multiple of this


class TileMaths:
    """The loss of a tile, and its gradients, written by hand.

    With U = [covector, b_i, 1] and V = [vector, 1, b_j], psi = U V'. If E is the residual, the
    gradient is E V for U and E' U for V. XLA compiles only E: its CPU products are slow.
    """

    def __init__(self, score: Score, objective: Objective, precision: str) -> None:
        self._score, self._objective, self._precision = score, objective, precision
        self._compiled_residual = tf.function(self._residual, jit_compile=True, autograph=False)

    def gradients(self, tile: Tile) -> list[RowGradient]:
        for_left, for_right = self._factor_gradients(tile)
        dim = self._score.output_dim
        gradient = Factors(
            for_left[:, :dim], for_right[:, :dim], for_left[:, dim], for_right[:, dim + 1]
        )
        return self._score.weight_gradients(_ids(tile), gradient)

    def loss(self, tile: Tile) -> tf.Tensor:
        """The weighted mean over the tile's cells."""
        return tf.math.divide_no_nan(*self._loss_and_weight(tile))

    def _loss_and_weight(self, tile: Tile) -> tuple[tf.Tensor, tf.Tensor]:
        psi = tf.cast(tf.matmul(*self._padded_factors(tile), transpose_b=True), tf.float32)
        terms = self._terms(tile)
        return tf.reduce_sum(self._objective.loss(psi, *terms)), tf.reduce_sum(terms[0])

    def _terms(self, tile: Tile) -> tuple[tf.Tensor, ...]:
        return self._objective.terms(tile)

    def _factor_gradients(self, tile: Tile) -> list[tf.Tensor]:
        """For U and for V."""
        left, right = self._padded_factors(tile)
        residual = self._compiled_residual(tf.matmul(left, right, transpose_b=True), tile)
        products = tf.matmul(residual, right), tf.matmul(residual, left, transpose_a=True)
        return [tf.cast(product, tf.float32) for product in products]

    def _padded_factors(self, tile: Tile) -> tuple[tf.Tensor, tf.Tensor]:
        left, right = self._score.factors(_ids(tile)).with_biases(VECTOR_LANES)
        return tf.cast(left, self._precision), tf.cast(right, self._precision)

    def _residual(self, psi: tf.Tensor, tile: Tile) -> tf.Tensor:
        residual = self._objective.residual(tf.cast(psi, tf.float32), *self._terms(tile))
        return tf.cast(residual, psi.dtype)


def _ids(tile: Tile) -> Ids:
    return Ids(tile.context.ids, tile.focal.ids, tile.relation)
