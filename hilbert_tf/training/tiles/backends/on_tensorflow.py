"""The `Backend` of TensorFlow: the state is variables, written in place, and tf.data feeds it."""

import contextlib
import types
from collections.abc import Callable, Sequence
from typing import Generic

import numpy as np
import tensorflow as tf

from hilbert_tf.arrays import row_blocks
from hilbert_tf.runtime.backend import has_onednn, untuned
from hilbert_tf.runtime.hardware import available_cores, multiplies_bfloat16_fast
from hilbert_tf.runtime.replicas import Replicas
from hilbert_tf.training.tiles.backends import tensorflow_devices
from hilbert_tf.training.tiles.backends.backend import Data, Function, State, Ticket, Tile, Tree

FEWEST_FUSED_CELLS = 100_000  # a smaller tile trains in less time than XLA takes to compile
TILES_AHEAD = 2


def replicas_of(strategy: tf.distribute.Strategy | None) -> Replicas:
    return tensorflow_devices.replicas_of(strategy)


def fastest_precision(replicas: Replicas) -> str:
    """A GPU multiplies float32 on its tensor cores. A processor reaches bfloat16 by oneDNN."""
    if replicas.accelerator is not None or not has_onednn():
        return "float32"
    return "bfloat16" if multiplies_bfloat16_fast() else "float32"


def on_device(name: str) -> contextlib.AbstractContextManager[object]:
    return tf.device(name)


def as_state(array: np.ndarray) -> tf.Variable:
    """A block of rows at a time, since converting a table whole would make two copies of it."""
    table = tf.Variable(tf.zeros(array.shape, array.dtype), trainable=False)
    for rows in row_blocks(len(array)):
        put(table, array[rows], np.arange(rows.start, rows.stop))
    return table


def as_tensors(arrays: Tree) -> Tree:
    return tf.nest.map_structure(tf.identity, arrays)


def to_host(table: tf.Variable) -> np.ndarray:
    """On a processor, the result is the table's very memory.

    TensorFlow never gives memory back, and `table.numpy()` would make two more copies.
    """
    tf.raw_ops.DisableCopyOnRead(resource=table.handle)
    values = tf.raw_ops.ReadVariableOp(resource=table.handle, dtype=table.dtype)
    with tf.device("CPU:0"):
        view = np.asarray(memoryview(tf.identity(values)))
    is_read_only = False
    writable = view.__array_interface__ | {"data": (view.ctypes.data, is_read_only)}
    return np.asarray(types.SimpleNamespace(__array_interface__=writable, owner=view))


def take(table: tf.Variable | tf.Tensor, ids: tf.Tensor) -> tf.Tensor:
    return tf.gather(table, ids)


def put(table: tf.Variable | tf.Tensor, rows: tf.Tensor, ids: tf.Tensor) -> tf.Variable | tf.Tensor:
    if isinstance(table, tf.Variable):
        table.scatter_update(tf.IndexedSlices(rows, ids))
        return table
    return tf.tensor_scatter_nd_update(table, ids[:, None], rows)


def uniform(size: int, seed: tf.Tensor) -> tf.Tensor:
    return tf.random.stateless_uniform([size], seed)


def pullback(
    function: Callable[..., object], arguments: list[tf.Tensor], gradients: Sequence[tf.Tensor]
) -> Sequence[tf.Tensor]:
    with tf.GradientTape() as tape:
        tape.watch(arguments)
        results = function(*arguments)
    return tape.gradient(tf.nest.flatten(results), arguments, list(gradients))


def compiled(function: Function) -> Function:
    return tf.function(function, autograph=False)


def fused(function: Function, cells: int) -> Function:
    """XLA compiles only what lies between the products, since its own are slow on a processor."""
    return _with_xla(function) if cells >= FEWEST_FUSED_CELLS else function


def streamed(
    step: Callable[[State, Tile], State],
    state: State,
    tile_at: Callable[[int], Tile],
    steps: range,
) -> Callable[[State, int], State]:
    tiles = _TileStream(tile_at, steps)

    @compiled
    def loop(count: tf.Tensor) -> None:
        _repeat(lambda _: step(state, tiles.next()), count)

    def run(state: State, count: int) -> State:
        loop(tf.constant(count))
        return state

    return run


def resident(
    step: Callable[[State, Tile], State], state: State, tile_at: Callable[[Data, Ticket], Tile]
) -> Callable[[State, Data, Ticket, int], State]:
    @_with_xla
    def loop(data: Data, tickets: Ticket, count: tf.Tensor) -> None:
        def one_step(at: tf.Tensor) -> None:
            ticket = tf.nest.map_structure(lambda field: field[at], tickets)
            step(state, tile_at(data, ticket))

        _repeat(one_step, count)

    def run(state: State, data: Data, tickets: Ticket, count: int) -> State:
        loop(data, tickets, tf.constant(count))
        return state

    return run


class _TileStream(Generic[Tile]):
    """The tiles of some steps, in order, each cut a little before it is wanted."""

    def __init__(self, tile_at: Callable[[int], Tile], steps: range) -> None:
        example = tile_at(steps.start)
        fields = [np.asarray(field) for field in tf.nest.flatten(example)]

        def cut(step: np.ndarray) -> list[np.ndarray]:
            return tf.nest.flatten(tile_at(int(step)))

        @tf.autograph.experimental.do_not_convert
        def fetch(step: tf.Tensor) -> Tile:
            found = tf.numpy_function(cut, [step], [field.dtype for field in fields])
            shaped = map(tf.ensure_shape, found, [field.shape for field in fields])
            return tf.nest.pack_sequence_as(example, list(shaped))

        # A GPU outruns one core.
        threads = available_cores() if tf.config.list_logical_devices("GPU") else None
        numbers = untuned(tf.data.Dataset.range(steps.start, steps.stop))
        # The iterator alone would not keep the data set's Python function alive.
        self._dataset = numbers.map(fetch, threads).prefetch(TILES_AHEAD)
        self._iterator = iter(self._dataset)

    def next(self) -> Tile:
        return next(self._iterator)


def _with_xla(function: Function) -> Function:
    """Compiled by XLA or, on a device that has none, as an ordinary graph."""
    return tf.function(function, autograph=False, jit_compile=tensorflow_devices.has_xla())


def _repeat(body: Callable[[tf.Tensor], object], count: tf.Tensor) -> None:
    def once(at: tf.Tensor) -> list[tf.Tensor]:
        body(at)
        return [at + 1]

    tf.while_loop(lambda at: at < count, once, [0], parallel_iterations=1)
