"""Adam on the rows of a tile alone."""

from collections.abc import Mapping, Sequence

import keras
import tensorflow as tf

from hilbert_tf.layers.score import RowGradient

BETA_1, BETA_2, EPSILON = 0.9, 0.99, 1e-12

# A strong collocation is in few tiles, and there its gradient is huge. Unclipped, the score
# overshoots, and the exponential's answer swells the second moment so far that the row stops
# learning. So a row's gradient is cut to this many times its running size.
LARGEST_SURPRISE = 4.0

# Every word moves these weights, and each of their entries moves every score.
SHARED_WEIGHT_RATES = {"covector_map": 0.1, "relation_maps": 0.1}


class RowAdam:
    """Adam with one second moment and one step count a row. Other rows are left untouched.

    Keras's optimisers would update a whole table for each tile.

    Args:
        penalties: For each weight's name that has one, the L2 coefficient of its rows.
        momentum: Adam's first beta. At 0 no mean is kept, which halves the memory and the work.
    """

    def __init__(
        self,
        weights: Sequence[keras.Variable],
        penalties: Mapping[str, float],
        momentum: float = BETA_1,
    ) -> None:
        self._penalties, self._momentum = penalties, momentum
        self._slots = {
            weight.name: [
                tf.Variable(tf.zeros(shape), trainable=False)
                for shape in [weight.shape[:1], weight.shape[:1], *[weight.shape] * bool(momentum)]
            ]
            for weight in weights
        }

    @property
    def state(self) -> list[tf.Variable]:
        return [slot for slots in self._slots.values() for slot in slots]

    def apply(self, gradients: Sequence[RowGradient], learning_rate: tf.Tensor) -> None:
        for weight, rows, gradient in gradients:
            state = [weight.value, *self._slots[weight.name]]
            rate = learning_rate * SHARED_WEIGHT_RATES.get(weight.name, 1.0)
            penalty = tf.constant(self._penalties.get(weight.name, 0.0), tf.float32)
            parts = (tf.gather(part, rows) for part in state)
            updated = _adam(gradient, rate, penalty, self._momentum, *parts)
            for part, values in zip(state, updated, strict=True):
                part.scatter_update(tf.IndexedSlices(values, rows))


@tf.function(jit_compile=True, autograph=False)
def _adam(
    gradient: tf.Tensor,
    rate: tf.Tensor,
    penalty: tf.Tensor,
    momentum: float,
    value: tf.Tensor,
    square: tf.Tensor,
    count: tf.Tensor,
    mean: tf.Tensor | None = None,
) -> tuple[tf.Tensor, ...]:
    within_row = list(range(1, value.shape.rank))
    as_rows = [-1] + [1] * len(within_row)
    gradient += penalty * value
    usual = tf.sqrt(tf.math.divide_no_nan(square, 1 - BETA_2**count))
    length = tf.sqrt(tf.reduce_mean(gradient**2, within_row))
    kept = tf.where(usual > 0, tf.minimum(1.0, LARGEST_SURPRISE * usual / (length + EPSILON)), 1.0)
    count += 1
    square = BETA_2 * square + (1 - BETA_2) * (kept * length) ** 2
    size = rate / (tf.sqrt(square / (1 - BETA_2**count)) + EPSILON)
    if mean is None:
        return value - tf.reshape(size * kept, as_rows) * gradient, square, count
    mean = momentum * mean + (1 - momentum) * tf.reshape(kept, as_rows) * gradient
    return value - tf.reshape(size / (1 - momentum**count), as_rows) * mean, square, count, mean
