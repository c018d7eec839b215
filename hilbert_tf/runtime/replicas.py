"""The devices and machines that train together."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from hilbert_tf.runtime.devices import Accelerator, Processor

# TensorFlow's `tf.distribute.Strategy`, or None. It cannot be named without importing TensorFlow.
Strategy = Any
Task = TypeVar("Task")


@dataclass
class Replicas:
    """By default one replica, on the backend's own choice of device.

    A backend extends this for replicas in other processes.

    Attributes:
        count: How many there are on all machines.
        devices: The names of those of this process.
        numbers: The number of each of them, among all.
    """

    hardware: Accelerator | Processor = Processor("this method uses no GPU")
    count: int = 1
    devices: Sequence[str] = ("",)
    numbers: Sequence[int] = (0,)

    @property
    def accelerator(self) -> Accelerator | None:
        return self.hardware if isinstance(self.hardware, Accelerator) else None

    @property
    def is_chief(self) -> bool:
        return 0 in self.numbers

    @property
    def processes(self) -> int:
        return self.count // len(self.devices)

    @property
    def process(self) -> int:
        """The number of this one, among all."""
        return self.numbers[0] // len(self.devices)

    def own_share(self, tasks: Sequence[Task]) -> Sequence[Task]:
        """Those that fall to this process, of tasks that all processes have."""
        return tasks[self.process :: self.processes]

    def add_up(self, table: np.ndarray) -> None:
        """Makes each process's table the sum of all of theirs. Every process must call this."""

    def traded(self, own: Sequence[np.ndarray]) -> np.ndarray:
        """Each of `devices` gives an int32 array, [count, n], with a row for each replica.

        Returns:
            For each of `devices`, the rows that were meant for it, [devices, count, n].
        """
        return np.stack(own, axis=1)

    def of_chief(self, array: np.ndarray) -> np.ndarray:
        """The array that the chief passes, as float32. Every process must call this."""
        found = np.zeros(array.shape, np.float32)
        if self.is_chief:
            found[...] = array
        self.add_up(found.reshape(-1, 1))
        return found


ALONE = Replicas()
