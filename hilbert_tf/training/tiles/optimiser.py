"""Adam on the rows of a tile alone, as a pair of pure functions."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hilbert_tf.model.scores.score import Array
from hilbert_tf.runtime.backend import ops

BETA_2 = 0.99
EPSILON = 1e-12

# A strong collocation is in few tiles, and there its gradient is huge. Unclipped, the score
# overshoots, and the exponential's answer swells the second moment so far that the row stops
# learning. So a row's gradient is clipped at this many times its running size.
CLIP_RATIO = 4.0


class Rows(NamedTuple):
    """All or some rows of a weight, with the optimiser's state for them.

    Attributes:
        second_moment: The running mean square of a row's gradient, [rows].
        updates: How many each row has had, [rows].
        first_moment: The running mean of the gradient, like `values`. None without momentum.
    """

    values: Array
    second_moment: Array
    updates: Array
    first_moment: Array | None = None

    def arrays(self) -> dict[str, Array]:
        """The fields that it has, by name."""
        return {name: array for name, array in self._asdict().items() if array is not None}

    def map(self, function: Callable[[Array], Array]) -> "Rows":
        return Rows(**{name: function(array) for name, array in self.arrays().items()})


@dataclass(frozen=True)
class RowAdam:
    """Adam with one second moment and one step count a row, so other rows are left untouched.

    Keras's optimisers would update a whole table for each tile.

    Attributes:
        momentum: Adam's first beta. At 0 no mean is kept, which halves the memory and the work.
    """

    momentum: float

    def init(self, values: np.ndarray) -> Rows:
        return Rows(
            values=values,
            second_moment=np.zeros(len(values), np.float32),
            updates=np.zeros(len(values), np.float32),
            first_moment=np.zeros_like(values) if self.momentum else None,
        )

    def update(self, rows: Rows, gradient: Array, rate: Array) -> Rows:
        squares = ops.reshape(gradient * gradient, (rows.values.shape[0], -1))
        size = ops.sqrt(ops.mean(squares, axis=1))
        kept = _share_after_clipping(rows, size)

        second_moment = BETA_2 * rows.second_moment + (1 - BETA_2) * (kept * size) ** 2
        updates = rows.updates + 1
        step = rate / (ops.sqrt(second_moment / (1 - BETA_2**updates)) + EPSILON)
        if rows.first_moment is None:
            values = rows.values - _times(step * kept, gradient)
            return Rows(values, second_moment, updates)

        beta = self.momentum
        first_moment = beta * rows.first_moment + _times((1 - beta) * kept, gradient)
        values = rows.values - _times(step / (1 - beta**updates), first_moment)
        return Rows(values, second_moment, updates, first_moment)


def _share_after_clipping(rows: Rows, size: Array) -> Array:
    """What is kept of each row's gradient, whose root mean square is `size`. At first, all."""
    usual = ops.sqrt(rows.second_moment / (1 - BETA_2 ** ops.maximum(rows.updates, 1.0)))
    return ops.where(usual > 0, ops.minimum(1.0, CLIP_RATIO * usual / (size + EPSILON)), 1.0)


def _times(factors: Array, array: Array) -> Array:
    """Each row of `array`, of whatever shape, times its factor."""
    other_axes = len(array.shape) - 1
    return ops.reshape(factors, (-1,) + (1,) * other_axes) * array
