"""The `Backend` of JAX: the whole step is compiled, and the state's buffers are donated to it."""

import contextlib
from collections.abc import Callable, Sequence
from typing import cast

import jax
import numpy as np

from hilbert_tf.runtime.devices import Accelerator, Processor, idle_card
from hilbert_tf.runtime.read_ahead import read_ahead
from hilbert_tf.runtime.replicas import Replicas
from hilbert_tf.training.tiles.backends.backend import Data, Function, State, Ticket, Tile, Tree


def replicas_of(strategy: None) -> Replicas:
    return Replicas(_hardware())


def _hardware() -> Accelerator | Processor:
    device = jax.default_device.value or jax.devices()[0]
    if isinstance(device, str):  # the name of a platform
        device = jax.devices(device)[0]
    if device.platform != "cpu":
        statistics = device.memory_stats() or {}
        return Accelerator(device.device_kind, statistics.get("bytes_limit"), has_xla=True)
    if jax.config.values["jax_platforms"] == "cpu" or jax.default_backend() != "cpu":
        return Processor("JAX was told to use it")
    return idle_card('pip install "jax[cuda12]"') or Processor("JAX finds no GPU")


def fastest_precision(replicas: Replicas) -> str:
    return "float32"  # which a GPU multiplies on its tensor cores


def on_device(name: str) -> contextlib.AbstractContextManager[object]:
    return contextlib.nullcontext()


def as_state(array: np.ndarray) -> jax.Array:
    return jax.device_put(array)


def as_tensors(arrays: Tree) -> Tree:
    return jax.device_put(arrays)


def to_host(table: jax.Array) -> np.ndarray:
    values = np.array(table)
    table.delete()
    return values


def take(table: jax.Array, ids: jax.Array) -> jax.Array:
    return table[ids]


def put(table: jax.Array, rows: jax.Array, ids: jax.Array) -> jax.Array:
    return table.at[ids].set(rows, unique_indices=True)


def uniform(size: int, seed: jax.Array) -> jax.Array:
    stream, lap = seed
    return jax.random.uniform(jax.random.fold_in(jax.random.key(stream), lap), (size,))


def pullback(
    function: Callable[..., object], arguments: list[jax.Array], gradients: Sequence[jax.Array]
) -> Sequence[jax.Array]:
    _, backward = jax.vjp(function, *arguments)
    return backward(tuple(gradients))


def compiled(function: Function) -> Function:
    return cast(Function, jax.jit(function))


def fused(function: Function, cells: int) -> Function:
    return function  # as part of the compiled step, it is fused already


def streamed(
    step: Callable[[State, Tile], State],
    state: State,
    tile_at: Callable[[int], Tile],
    steps: range,
) -> Callable[[State, int], State]:
    tiles = read_ahead([map(tile_at, steps)], workers=1)
    compiled_step = jax.jit(step, donate_argnums=0)

    def run(state: State, count: int) -> State:
        for _ in range(count):
            state = compiled_step(state, next(tiles))
        return state

    return run


def resident(
    step: Callable[[State, Tile], State], state: State, tile_at: Callable[[Data, Ticket], Tile]
) -> Callable[[State, Data, Ticket, int], State]:
    def run(state: State, data: Data, tickets: Ticket, count: int) -> State:
        def one_step(at: jax.Array, state: State) -> State:
            ticket = jax.tree.map(lambda field: field[at], tickets)
            return step(state, tile_at(data, ticket))

        return jax.lax.fori_loop(0, count, one_step, state)

    return jax.jit(run, donate_argnums=0)
