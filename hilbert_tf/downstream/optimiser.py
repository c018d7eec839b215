"""Adam that moves only those rows of a table that a batch used. Keras's moves them all."""

from collections.abc import Sequence

import tensorflow as tf

BETA_1 = 0.9
BETA_2 = 0.99
EPSILON = 1e-8


class RowwiseAdam:
    def __init__(self, variables: Sequence[tf.Variable]) -> None:
        self._variables = variables
        self._count = tf.Variable(0.0)
        self._first_moments = [tf.Variable(tf.zeros_like(each)) for each in variables]
        self._second_moments = [tf.Variable(tf.zeros_like(each)) for each in variables]

    def step(self, gradients: Sequence[tf.Tensor | tf.IndexedSlices], rate: tf.Tensor) -> None:
        count = self._count.assign_add(1.0)
        rate *= tf.sqrt(1 - BETA_2**count) / (1 - BETA_1**count)
        for variable, gradient, first, second in zip(
            self._variables, gradients, self._first_moments, self._second_moments, strict=True
        ):
            if isinstance(gradient, tf.IndexedSlices):
                _move_rows(variable, gradient, first, second, rate)
            else:
                mean, square = _moments(first, second, gradient)
                first.assign(mean)
                second.assign(square)
                variable.assign_sub(rate * mean / (tf.sqrt(square) + EPSILON))


def _move_rows(
    table: tf.Variable,
    gradient: tf.IndexedSlices,
    first: tf.Variable,
    second: tf.Variable,
    rate: tf.Tensor,
) -> None:
    rows, slots = tf.unique(gradient.indices)
    summed = tf.math.unsorted_segment_sum(gradient.values, slots, tf.size(rows))
    mean, square = _moments(tf.gather(first, rows), tf.gather(second, rows), summed)
    first.scatter_update(tf.IndexedSlices(mean, rows))
    second.scatter_update(tf.IndexedSlices(square, rows))
    table.scatter_sub(tf.IndexedSlices(rate * mean / (tf.sqrt(square) + EPSILON), rows))


def _moments(
    first: tf.Tensor, second: tf.Tensor, gradient: tf.Tensor
) -> tuple[tf.Tensor, tf.Tensor]:
    mean = BETA_1 * first + (1 - BETA_1) * gradient
    square = BETA_2 * second + (1 - BETA_2) * tf.square(gradient)
    return mean, square
