"""Adam on the rows of a tile alone, as a pair of pure functions."""

from dataclasses import dataclass

import numpy as np

from hilbert_tf.model.scores.score import Array
from hilbert_tf.runtime.backend import ops

BETA_2, EPSILON = 0.99, 1e-12

# A strong collocation is in few tiles, and there its gradient is huge. Unclipped, the score
# overshoots, and the exponential's answer swells the second moment so far that the row stops
# learning. So a row's gradient is cut to this many times its running size.
LARGEST_SURPRISE = 4.0

# A weight and then the optimiser's own arrays, all with the same first axis.
Rows = tuple[Array, ...]


@dataclass(frozen=True)
class RowAdam:
    """Adam with one second moment and one step count a row, so other rows are left untouched.

    Keras's optimisers would update a whole table for each tile.

    Attributes:
        momentum: Adam's first beta. At 0 no mean is kept, which halves the memory and the work.
    """

    momentum: float

    def init(self, values: np.ndarray) -> Rows:
        mean = [np.zeros_like(values)] if self.momentum else []
        return values, np.zeros((len(values), 2), np.float32), *mean

    def update(self, rows: Rows, gradient: Array, rate: Array) -> Rows:
        values, moments, *mean = rows
        square, count = moments[:, 0], moments[:, 1]
        as_rows = (-1,) + (1,) * (len(values.shape) - 1)
        length = ops.sqrt(ops.mean(ops.reshape(gradient * gradient, (values.shape[0], -1)), 1))
        usual = ops.sqrt(square / (1 - BETA_2 ** ops.maximum(count, 1.0)))
        kept = ops.where(
            usual > 0, ops.minimum(1.0, LARGEST_SURPRISE * usual / (length + EPSILON)), 1.0
        )
        square, count = BETA_2 * square + (1 - BETA_2) * (kept * length) ** 2, count + 1
        size = rate / (ops.sqrt(square / (1 - BETA_2**count)) + EPSILON)
        moments = ops.stack([square, count], axis=1)
        if not mean:
            return values - ops.reshape(size * kept, as_rows) * gradient, moments
        beta = self.momentum
        moved = beta * mean[0] + (1 - beta) * ops.reshape(kept, as_rows) * gradient
        return values - ops.reshape(size / (1 - beta**count), as_rows) * moved, moments, moved
