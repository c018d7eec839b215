"""The few things that training needs from a backend, and `keras.ops` does not give."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from typing import Protocol, TypeVar

import numpy as np

from hilbert_tf.model.scores.score import Array
from hilbert_tf.runtime.replicas import Replicas, Strategy

Function = TypeVar("Function", bound=Callable[..., object])
# Each of these is arrays in nested tuples, lists and dicts.
Tree = TypeVar("Tree")
State = TypeVar("State")
Tile = TypeVar("Tile")
Data = TypeVar("Data")
Ticket = TypeVar("Ticket")


class Backend(Protocol):
    """The modules `on_tensorflow` and `on_jax` have these as functions."""

    def replicas_of(self, strategy: Strategy) -> Replicas:
        """The devices that train: those of a strategy, or else the backend's own choice."""

    def fastest_precision(self, replicas: Replicas) -> str:
        """The number type for the matrix products."""

    def on_device(self, name: str) -> AbstractContextManager[object]:
        """Places the arrays and the work of a block on one of `Replicas.devices`."""

    def as_state(self, array: np.ndarray) -> Array:
        """A table on the device, which `put` can write."""

    def as_tensors(self, arrays: Tree) -> Tree:
        """The same arrays on the device, to be read."""

    def to_host(self, table: Array) -> np.ndarray:
        """The values of a table that is no longer needed, without holding them twice."""

    def take(self, table: Array, ids: Array) -> Array:
        """table[ids]"""

    def put(self, table: Array, rows: Array, ids: Array) -> Array:
        """The table with these distinct rows replaced. It may be written in place."""

    def uniform(self, size: int, seed: Array) -> Array:
        """Random numbers in [0, 1), which depend on the two integers of `seed` alone."""

    def pullback(
        self, function: Callable[..., object], arguments: list[Array], gradients: Sequence[Array]
    ) -> Sequence[Array]:
        """The gradients for a function's arguments, from those for its results."""

    def compiled(self, function: Function) -> Function:
        """The function, traced once."""

    def fused(self, function: Function, cells: int) -> Function:
        """An element-wise function, as one kernel if that pays for a tile of so many cells."""

    def streamed(
        self,
        step: Callable[[State, Tile], State],
        state: State,
        tile_at: Callable[[int], Tile],
        steps: range,
    ) -> Callable[[State, int], State]:
        """(state, n) -> state, on the next n tiles, which the host cuts while the step runs."""

    def resident(
        self,
        step: Callable[[State, Tile], State],
        state: State,
        tile_at: Callable[[Data, Ticket], Tile],
    ) -> Callable[[State, Data, Ticket, int], State]:
        """(state, data, tickets, n) -> state, on the tiles of the first n tickets, in one call."""
