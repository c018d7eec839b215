"""JAX: the whole step is compiled, and the state's buffers are donated to it."""

import contextlib
from collections.abc import Callable, Sequence
from typing import Any

import jax
import numpy as np

from hilbert_tf.runtime.read_ahead import read_ahead
from hilbert_tf.runtime.replicas import Replicas

on_device, compiled = contextlib.nullcontext, jax.jit
as_state = as_tensors = jax.device_put


def device_bytes() -> int:
    """The memory of an accelerator; 0 if there is none."""
    return int((jax.devices()[0].memory_stats() or {}).get("bytes_limit", 0))


def fastest_precision() -> str:
    return "float32"  # which a GPU multiplies on its tensor cores


def to_host(table: jax.Array) -> np.ndarray:
    """The values of a table that is no longer needed. Its own memory is freed at once."""
    values = np.array(table)
    table.delete()
    return values


def take(table: jax.Array, ids: jax.Array) -> jax.Array:
    return table[ids]


def put(table: jax.Array, rows: jax.Array, ids: jax.Array) -> jax.Array:
    return table.at[ids].set(rows, unique_indices=True)


def uniform(size: int, seed: jax.Array) -> jax.Array:
    return jax.random.uniform(jax.random.fold_in(jax.random.key(seed[0]), seed[1]), (size,))


def pullback(function: Callable, arguments: Sequence[Any], gradients: Sequence[Any]) -> Any:
    return jax.vjp(function, *arguments)[1](tuple(gradients))


def fused(function: Callable, cells: int) -> Callable:
    return function


def streamed(step: Callable, state: Any, tile_at: Callable[[int], Any], steps: range) -> Callable:
    """(state, n) -> state, on the next n tiles, which a thread cuts while the step runs."""
    tiles, step = read_ahead([map(tile_at, steps)], 1), jax.jit(step, donate_argnums=0)

    def run(state: Any, count: int) -> Any:
        for _ in range(count):
            state = step(state, next(tiles))
        return state

    return run


def resident(step: Callable, state: Any, tile_at: Callable) -> Callable:
    """(state, data, tickets, n) -> state, as one compiled call."""

    def run(state: Any, data: Any, tickets: Any, count: int) -> Any:
        def one(at: jax.Array, state: Any) -> Any:
            return step(state, tile_at(data, jax.tree.map(lambda part: part[at], tickets)))

        return jax.lax.fori_loop(0, count, one, state)

    return jax.jit(run, donate_argnums=0)


def replicas_of(strategy: None) -> Replicas:
    return Replicas()
