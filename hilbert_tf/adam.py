"""Adam in NumPy, for small fits that have their own gradients and need no Keras backend."""

import numpy as np

BETA_1 = 0.9
BETA_2 = 0.99
EPSILON = 1e-12


class Adam:
    """Moves one array in place (Kingma and Ba 2015). Use one instance for each array.

    Args:
        values: The array to fit.
        weight_decay: Decoupled from the gradient, as in AdamW.
        shared_second_moment: Whether the whole array has one second moment, so that an update
            keeps the direction of the mean gradient. Otherwise each element has its own.
    """

    def __init__(
        self, values: np.ndarray, *, weight_decay: float = 0.0, shared_second_moment: bool = False
    ) -> None:
        self._values = values
        self._weight_decay = weight_decay
        self._shared_second_moment = shared_second_moment
        self._count = 0
        self._first_moment = np.zeros_like(values)
        self._second_moment = np.zeros(() if shared_second_moment else values.shape, values.dtype)

    def step(self, gradient: np.ndarray, rate: float | np.ndarray) -> None:
        """One update. `rate` is a number, or an array that broadcasts against the values."""
        square = gradient**2
        if self._shared_second_moment:
            square = square.mean()
        self._count += 1
        self._first_moment += (1 - BETA_1) * (gradient - self._first_moment)
        self._second_moment += (1 - BETA_2) * (square - self._second_moment)

        mean = self._first_moment / (1 - BETA_1**self._count)
        size = np.sqrt(self._second_moment / (1 - BETA_2**self._count))
        if self._weight_decay:
            self._values *= 1 - rate * self._weight_decay
        self._values -= rate / (size + EPSILON) * mean


def linear_decay(peak: float, step: int, steps: int) -> float:
    """A learning rate that falls from `peak`, at step 0, to zero after the last step."""
    return peak * (1 - step / steps)
