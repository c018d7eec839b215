"""Objectives, each given by its residual: the derivative of its loss by the score."""

from dataclasses import dataclass

import tensorflow as tf

MAX_SCORE = 20.0


@dataclass(frozen=True)
class HilbertMLE:
    """Tempered multinomial likelihood (Tsiolis 2019, eqs. 9 and 11).

    All arguments are [rows, columns]: `weight` is (p_i p_j)^(1/tau), and `observed` is
    weight * exp(PMI), which is zero for a pair that never occurs.
    """

    def residual(self, score: tf.Tensor, weight: tf.Tensor, observed: tf.Tensor) -> tf.Tensor:
        # Capped, or one early outlier overflows float32.
        return weight * tf.exp(tf.minimum(score, MAX_SCORE)) - observed

    def loss(self, score: tf.Tensor, weight: tf.Tensor, observed: tf.Tensor) -> tf.Tensor:
        """The negative of eq. 9, shifted to be zero where the score equals PMI."""
        misfit = tf.math.xlogy(observed, tf.math.divide_no_nan(observed, weight)) - observed * score
        return self.residual(score, weight, observed) + misfit


OBJECTIVES = {"hilbert": HilbertMLE}
