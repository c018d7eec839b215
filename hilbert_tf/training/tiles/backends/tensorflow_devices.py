"""The devices and workers on which TensorFlow trains."""

import contextlib
import functools
import itertools
from collections.abc import Iterator, Sequence

import numpy as np
import tensorflow as tf

from hilbert_tf.arrays import row_blocks
from hilbert_tf.errors import HilbertError, LostWorkerError
from hilbert_tf.runtime.devices import Accelerator, Processor, idle_card
from hilbert_tf.runtime.process import quietly
from hilbert_tf.runtime.replicas import Replicas
from hilbert_tf.runtime.tf_config import cluster_size

# Far past the keys that a strategy gives to its own collectives.
HOSTS_GROUP = 1 << 20
_INSTANCE_KEYS = itertools.count(1 << 24)

SUMMED_AT_ONCE = 1 << 22


def replicas_of(strategy: tf.distribute.Strategy | None) -> Replicas:
    with quietly():  # TensorFlow announces each device, and its first use of XLA
        strategy = strategy or _default_strategy()
        has_xla()
        hardware = _hardware(strategy)
    if strategy is None:
        return Replicas(hardware)
    return StrategyReplicas(hardware, strategy)


@functools.cache
def has_xla() -> bool:
    """Whether XLA compiles for the default device. For Apple's GPUs it does not."""
    try:
        with tf.init_scope():
            tf.function(tf.exp, autograph=False, jit_compile=True)(tf.zeros([]))
    except tf.errors.OpError:
        return False
    return True


class StrategyReplicas(Replicas):
    """Those of a `tf.distribute` strategy."""

    def __init__(self, hardware: Accelerator | Processor, strategy: tf.distribute.Strategy) -> None:
        numbers = strategy.experimental_distribute_values_from_function(
            lambda context: context.replica_id_in_sync_group
        )
        super().__init__(
            hardware,
            count=strategy.num_replicas_in_sync,
            devices=strategy.extended.worker_devices,
            numbers=[int(number) for number in strategy.experimental_local_results(numbers)],
        )

    def traded(self, own: Sequence[np.ndarray]) -> np.ndarray:
        """Each process sends every other one only what that one is to have."""
        if self.count == len(own):
            return super().traded(own)
        local = len(own)
        # The axes are the receiving process, its device, and the sending device.
        sent = np.stack(own, axis=1).reshape(self.processes, local, local, -1)
        received = np.empty_like(sent)
        received[self._process_of_rank] = self._all_to_all(sent[self._process_of_rank])
        return received.transpose(1, 0, 2, 3).reshape(local, self.count, -1)

    def add_up(self, table: np.ndarray) -> None:
        if self.processes == 1:
            return
        for rows in row_blocks(len(table), max(1, SUMMED_AT_ONCE // table.shape[1])):
            with self._among_processes() as group:
                block = tf.convert_to_tensor(table[rows].astype(np.float32))
                table[rows] = tf.raw_ops.CollectiveReduceV2(
                    input=block, merge_op="Add", final_op="Id", **group
                )

    @functools.cached_property
    def _process_of_rank(self) -> np.ndarray:
        """TensorFlow orders the members of a group by their names, and so not as replicas are."""
        return self._all_to_all(np.full(self.processes, self.process, np.int32))

    def _all_to_all(self, rows: np.ndarray) -> np.ndarray:
        """Row r goes to the process of rank r."""
        with self._among_processes() as group:
            return np.asarray(tf.raw_ops.CollectiveAllToAllV2(input=rows, **group))

    @contextlib.contextmanager
    def _among_processes(self) -> Iterator[dict[str, object]]:
        """Places one collective on this process's host, and yields the arguments that name it."""
        host = tf.DeviceSpec.from_string(self.devices[0]).replace(device_type="CPU", device_index=0)
        with _noticing_lost_workers(), tf.device(host.to_string()):
            yield {
                "group_size": self.processes,
                "group_key": HOSTS_GROUP,
                "instance_key": next(_INSTANCE_KEYS),
                "ordering_token": [],
            }


@contextlib.contextmanager
def _noticing_lost_workers() -> Iterator[None]:
    try:
        yield
    except tf.errors.OpError as error:
        raise LostWorkerError(
            "A worker of TF_CONFIG has stopped or cannot be reached. Start all of them again "
            f"with --resume. TensorFlow says: {error.message.strip().splitlines()[-1][:200]}"
        ) from None


@functools.cache
def _default_strategy() -> tf.distribute.Strategy | None:
    """The workers of TF_CONFIG, or else this machine's visible GPUs if it has several."""
    if cluster_size() > 1:
        try:
            # No timeout: each exchange would hold a thread for all of it, until none were
            # left. TensorFlow's heartbeats notice a lost worker.
            return tf.distribute.MultiWorkerMirroredStrategy()
        except (RuntimeError, ValueError, tf.errors.OpError) as error:
            raise HilbertError(
                "The workers of TF_CONFIG could not be joined. Check its addresses, and train "
                f"on stored counts before anything else uses TensorFlow. It says: {error}"
            ) from None
    if len(tf.config.list_logical_devices("GPU")) > 1:
        return tf.distribute.MirroredStrategy()
    return None


def _hardware(strategy: tf.distribute.Strategy | None) -> Accelerator | Processor:
    visible = tf.config.get_visible_devices("GPU")
    if not visible:
        if tf.config.list_physical_devices("GPU"):
            return Processor("this program has hidden its GPUs from TensorFlow")
        remedy = 'pip install "hilbert-tf[gpu]" (on Windows, under WSL2)'
        return idle_card(remedy) or Processor("TensorFlow finds no GPU")

    limits = _gpu_memory_limits()
    if strategy is not None:
        specs = map(tf.DeviceSpec.from_string, strategy.extended.worker_devices)
        used = {spec.device_index for spec in specs if spec.device_type == "GPU"}
        if not used:
            return Processor("the strategy has no GPU")
        limits = {index: limit for index, limit in limits.items() if index in used}
    name = tf.config.experimental.get_device_details(visible[0]).get("device_name", "a GPU")
    memory = min(limits.values()) or None  # Apple's GPUs share the host's, and report 0
    return Accelerator(name, memory, has_xla())


def _gpu_memory_limits() -> dict[int, int]:
    """The bytes that each logical GPU may use, by its index."""
    # No public call gives them. Without this program's own configuration, the listing would open
    # the hidden cards too, and take their memory.
    from tensorflow.python.client import device_lib
    from tensorflow.python.eager import context

    devices = device_lib.list_local_devices(session_config=context.context().config)
    return {
        tf.DeviceSpec.from_string(device.name).device_index: device.memory_limit
        for device in devices
        if device.device_type == "GPU"
    }
