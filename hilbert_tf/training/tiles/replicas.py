"""Training on several devices or machines, each with a whole copy of the tables.

In a round every replica works out the gradient of a tile of its own. They exchange those rows
alone, and all make the same update, so the copies stay equal.
"""

import contextlib
import functools
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import tensorflow as tf

from hilbert_tf.errors import HilbertError, LostWorkerError
from hilbert_tf.layers.score import RowGradient
from hilbert_tf.runtime.tf_config import cluster_size


@functools.cache
def default_strategy() -> tf.distribute.Strategy | None:
    """The workers of TF_CONFIG, or else this machine's GPUs if it has several."""
    if cluster_size() > 1:
        try:
            # No timeout: each exchange would hold a thread for all of it, until none were left.
            # TensorFlow's heartbeats notice a lost worker.
            return tf.distribute.MultiWorkerMirroredStrategy()
        except (RuntimeError, ValueError, tf.errors.OpError) as error:
            raise HilbertError(
                "The workers of TF_CONFIG could not be joined. Check its addresses, and train on "
                f"stored counts before anything else uses TensorFlow. TensorFlow says: {error}"
            ) from None
    several = len(tf.config.list_logical_devices("GPU")) > 1
    return tf.distribute.MirroredStrategy() if several else None


class Replicas:
    """The replicas of a strategy. With no strategy there is one, on TensorFlow's own choice.

    Attributes:
        count: How many there are on all machines.
        devices: Those of this process.
        numbers: The number of each of them, among all.
    """

    def __init__(self, strategy: tf.distribute.Strategy | None) -> None:
        self._strategy = strategy
        self.count: int = strategy.num_replicas_in_sync if strategy else 1
        self.devices = list(strategy.extended.worker_devices) if strategy else [""]
        self.numbers = [0]
        if strategy:
            numbers = strategy.experimental_distribute_values_from_function(
                lambda context: context.replica_id_in_sync_group
            )
            self.numbers = list(map(int, strategy.experimental_local_results(numbers)))

    @property
    def is_chief(self) -> bool:
        return 0 in self.numbers

    def run(self, work: Callable[[int], Any]) -> Any:
        """Calls work(place in `devices`) on each of them, and returns the first result."""
        if not self._strategy:
            return work(0)

        def on_replica() -> Any:
            number = tf.distribute.get_replica_context().replica_id_in_sync_group
            return work(self.numbers.index(int(tf.get_static_value(number))))

        return self._strategy.experimental_local_results(self._strategy.run(on_replica))[0]

    def pooled(self, gradient: RowGradient) -> RowGradient:
        """Within `run`, the rows of all replicas. A row that several have gets their mean."""
        if self.count == 1:
            return gradient
        rows, values = map(self._gathered, (gradient.rows, gradient.values))
        # Repeated rows stay, with equal values, so that the shapes never change.
        _, slots = tf.unique(rows)
        means = tf.gather(tf.math.unsorted_segment_mean(values, slots, tf.size(rows)), slots)
        return RowGradient(gradient.weight, rows, tf.ensure_shape(means, values.shape))

    def of_chief(self, arrays: Sequence[np.ndarray]) -> list[np.ndarray]:
        """The chief's values of arrays that have the same shapes on every machine."""
        if self.count == len(self.devices):
            return list(arrays)

        @tf.function(autograph=False)
        def shared(array: tf.Tensor) -> tf.Tensor:
            def total(place: int) -> tf.Tensor:
                own = tf.zeros_like(array) if self.numbers[place] else tf.identity(array)
                return tf.distribute.get_replica_context().all_reduce("sum", own)

            return self.run(total)

        return [shared(tf.constant(array)).numpy() for array in arrays]

    @contextlib.contextmanager
    def watching(self) -> Iterator[None]:
        """Names the loss of another machine for what it is."""
        try:
            yield
        except tf.errors.OpError as error:
            if self.count == len(self.devices):
                raise
            raise LostWorkerError(
                "A worker of TF_CONFIG has stopped or cannot be reached. Start all of them again "
                f"with --resume. TensorFlow says: {error.message.strip().splitlines()[-1][:200]}"
            ) from None

    def _gathered(self, tensor: tf.Tensor) -> tf.Tensor:
        placed = tf.identity(tensor)  # an input has no device, and a collective needs one
        joined = tf.distribute.get_replica_context().all_gather(placed, axis=0)
        return tf.ensure_shape(joined, [tensor.shape[0] * self.count, *tensor.shape[1:]])
