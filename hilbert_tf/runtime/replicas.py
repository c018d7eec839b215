"""The devices and machines that train together."""

from collections.abc import Sequence

import numpy as np


class Replicas:
    """One replica, on the backend's own choice of device. A backend extends this for more.

    Attributes:
        count: How many there are on all machines.
        devices: Those of this process.
        numbers: The number of each of them, among all.
    """

    count: int = 1
    devices: Sequence[str] = ("",)
    numbers: Sequence[int] = (0,)

    @property
    def is_chief(self) -> bool:
        return 0 in self.numbers

    def gathered(self, own: Sequence[np.ndarray]) -> np.ndarray:
        """From a float32 array for each of `devices`, those of all replicas: [count, ...]."""
        return np.stack(own, dtype=np.float32)

    def of_chief(self, array: np.ndarray) -> np.ndarray:
        return self.gathered([array] * len(self.devices))[0]
