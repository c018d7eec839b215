"""TensorFlow: the state is variables, which are written in place, and tf.data feeds the step."""

import contextlib
import functools
import os
import types
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import tensorflow as tf

from hilbert_tf.errors import HilbertError, LostWorkerError
from hilbert_tf.runtime.backend import silenced, untuned
from hilbert_tf.runtime.hardware import available_cores, multiplies_bfloat16_fast
from hilbert_tf.runtime.replicas import Replicas
from hilbert_tf.runtime.tf_config import cluster_size

FEWEST_FUSED_CELLS = 100_000  # a smaller tile trains in less time than XLA takes to compile
TILES_AHEAD = 2

on_device, take = tf.device, tf.gather
compiled = functools.partial(tf.function, autograph=False)


def device_bytes() -> int:
    """The memory of a GPU; 0 if there is none."""
    if not tf.config.list_physical_devices("GPU"):
        return 0
    from tensorflow.python.client import device_lib  # no public call gives it

    return min(d.memory_limit for d in device_lib.list_local_devices() if d.device_type == "GPU")


def fastest_precision() -> str:
    """A GPU multiplies float32 on its tensor cores. A processor reaches bfloat16 by oneDNN."""
    fast = os.environ.get("TF_ENABLE_ONEDNN_OPTS") == "1" and multiplies_bfloat16_fast()
    return "bfloat16" if fast and not device_bytes() else "float32"


def as_state(array: np.ndarray) -> tf.Variable:
    return tf.Variable(array, trainable=False)


def as_tensors(arrays: Any) -> Any:
    return tf.nest.map_structure(tf.identity, arrays)


def to_host(table: tf.Variable) -> np.ndarray:
    """The values of a table that is no longer needed: on a processor, in its very memory.

    TensorFlow never gives memory back, and `table.numpy()` would make two more copies.
    """
    tf.raw_ops.DisableCopyOnRead(resource=table.handle)
    values = tf.raw_ops.ReadVariableOp(resource=table.handle, dtype=table.dtype)
    with tf.device("CPU:0"):
        view = np.asarray(memoryview(tf.identity(values)))
    writable = view.__array_interface__ | {"data": (view.ctypes.data, False)}
    return np.asarray(types.SimpleNamespace(__array_interface__=writable, owner=view))


def put(table: Any, rows: Any, ids: Any) -> Any:
    if isinstance(table, tf.Variable):
        table.scatter_update(tf.IndexedSlices(rows, ids))
        return table
    return tf.tensor_scatter_nd_update(table, ids[:, None], rows)


def uniform(size: int, seed: tf.Tensor) -> tf.Tensor:
    return tf.random.stateless_uniform([size], seed)


def pullback(function: Callable, arguments: Sequence[Any], gradients: Sequence[Any]) -> Any:
    with tf.GradientTape() as tape:
        tape.watch(arguments)
        results = function(*arguments)
    return tape.gradient(list(results), arguments, list(gradients))


def fused(function: Callable, cells: int) -> Callable:
    """XLA compiles only what lies between the products, since its own are slow on a processor."""
    return compiled(function, jit_compile=True) if cells >= FEWEST_FUSED_CELLS else function


def streamed(step: Callable, state: Any, tile_at: Callable[[int], Any], steps: range) -> Callable:
    """(state, n) -> state, on the next n tiles, which tf.data cuts while the step runs."""
    first = tile_at(steps.start)
    parts = list(map(np.asarray, tf.nest.flatten(first)))

    def fetch(number: tf.Tensor) -> Any:
        found = tf.numpy_function(
            lambda at: tf.nest.flatten(tile_at(int(at))), [number], [part.dtype for part in parts]
        )
        shaped = map(tf.ensure_shape, found, (part.shape for part in parts))
        return tf.nest.pack_sequence_as(first, list(shaped))

    threads = available_cores() if device_bytes() else None  # a GPU outruns one core
    numbers = untuned(tf.data.Dataset.range(steps.start, steps.stop))
    tiles = numbers.map(tf.autograph.experimental.do_not_convert(fetch), threads)
    iterator = iter(tiles := tiles.prefetch(TILES_AHEAD))
    loop = compiled(lambda count: _repeat(lambda _: step(state, next(iterator)), count))

    def run(state: Any, count: int, keep_alive: Any = tiles) -> Any:  # the iterator does not
        loop(tf.constant(count))
        return state

    return run


def resident(step: Callable, state: Any, tile_at: Callable) -> Callable:
    """(state, data, tickets, n) -> state, as one compiled call."""

    @compiled(jit_compile=True)
    def loop(data: Any, tickets: Any, count: tf.Tensor) -> None:
        def one(at: tf.Tensor) -> None:
            step(state, tile_at(data, tf.nest.map_structure(lambda part: part[at], tickets)))

        _repeat(one, count)

    def run(state: Any, data: Any, tickets: Any, count: int) -> Any:
        loop(data, tickets, tf.constant(count))
        return state

    return run


def _repeat(body: Callable[[tf.Tensor], Any], count: tf.Tensor) -> None:
    def once(at: tf.Tensor) -> list[tf.Tensor]:
        body(at)
        return [at + 1]

    tf.while_loop(lambda at: at < count, once, [0], parallel_iterations=1)


class StrategyReplicas(Replicas):
    def __init__(self, strategy: tf.distribute.Strategy) -> None:
        self.count, self.devices = strategy.num_replicas_in_sync, strategy.extended.worker_devices
        numbers = strategy.experimental_distribute_values_from_function(
            lambda context: context.replica_id_in_sync_group
        )
        self.numbers = list(map(int, strategy.experimental_local_results(numbers)))

        def all_gather(own: tf.Tensor) -> tf.Tensor:
            def on_replica() -> tf.Tensor:
                context = tf.distribute.get_replica_context()
                place = self.numbers.index(
                    int(tf.get_static_value(context.replica_id_in_sync_group))
                )
                return context.all_gather(own[place : place + 1], axis=0)

            return strategy.experimental_local_results(strategy.run(on_replica))[0]

        self._all_gather = compiled(all_gather, input_signature=[tf.TensorSpec([None, None])])

    def gathered(self, own: Sequence[np.ndarray]) -> np.ndarray:
        stacked = super().gathered(own)
        if self.count == len(own) or not stacked.size:
            return np.resize(stacked, (self.count, *own[0].shape))
        with _watching():
            joined = self._all_gather(stacked.reshape(len(own), -1))
        return joined.numpy().reshape(self.count, *own[0].shape)


def replicas_of(strategy: tf.distribute.Strategy | None) -> Replicas:
    strategy = strategy or _default_strategy()
    return StrategyReplicas(strategy) if strategy else Replicas()


@functools.cache
def _default_strategy() -> tf.distribute.Strategy | None:
    """The workers of TF_CONFIG, or else this machine's GPUs if it has several."""
    with silenced():
        strategy = None
        if cluster_size() > 1:
            try:
                # No timeout: each exchange would hold a thread for all of it, until none were
                # left. TensorFlow's heartbeats notice a lost worker.
                strategy = tf.distribute.MultiWorkerMirroredStrategy()
            except (RuntimeError, ValueError, tf.errors.OpError) as error:
                raise HilbertError(
                    "The workers of TF_CONFIG could not be joined. Check its addresses, and train "
                    f"on stored counts before anything else uses TensorFlow. It says: {error}"
                ) from None
        elif len(tf.config.list_logical_devices("GPU")) > 1:
            strategy = tf.distribute.MirroredStrategy()
        compiled(tf.exp, jit_compile=True)(tf.zeros([]))  # XLA's greeting
    return strategy


@contextlib.contextmanager
def _watching() -> Iterator[None]:
    try:
        yield
    except tf.errors.OpError as error:
        raise LostWorkerError(
            "A worker of TF_CONFIG has stopped or cannot be reached. Start all of them again "
            f"with --resume. TensorFlow says: {error.message.strip().splitlines()[-1][:200]}"
        ) from None
