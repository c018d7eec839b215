"""The share of the tables that each replica holds."""

import functools
import math
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from hilbert_tf.model.scores.score import Array, Weight
from hilbert_tf.runtime.replicas import Replicas
from hilbert_tf.training.tiles.backends.backend import Backend

VALUES_AT_ONCE = 1 << 22

Parts = list[Array]  # one array, as a part for each device of this process


class Trades(NamedTuple):
    """In trade t, replica r fills its slots[r, t] with the row that senders[r, t] gives up."""

    slots: np.ndarray
    senders: np.ndarray


class Shares:
    """In a round, each replica holds some of the words, and trains on their pairs alone.

    So tiles are disjoint, and rows move only between rounds, as in distributed SGD for matrix
    factorisation (Gemulla et al. 2011). Words change hands at random, so that with n replicas any
    two meet in one round of n.

    Args:
        sizes: The length of each axis of the weights.
        own_contexts: Whether the contexts are not the words, and so are shared out apart.
    """

    def __init__(
        self,
        replicas: Replicas,
        sizes: Mapping[str, int],
        own_contexts: bool,
        seed: int,
        backend: Backend,
    ) -> None:
        self.sizes = sizes
        self._replicas = replicas
        self._seed = seed
        self._backend = backend
        self._follows = {"word": "word", "context": "context" if own_contexts else "word"}
        self._layout = functools.lru_cache(maxsize=8)(self._new_layout)

    @property
    def are_split(self) -> bool:
        return self._replicas.count > 1

    def layout_of(self, round: int) -> int:
        """The first round in which the replicas held the words that they hold in this one."""
        return round if self.are_split else 0

    def words(self, axis: str, round: int) -> np.ndarray:
        """What each replica holds, [replicas, slots]. A word past the end is padding."""
        return self._layout(self._follows[axis], self.layout_of(round))

    def split(self, weight: Weight, whole: np.ndarray, round: int) -> list[np.ndarray]:
        """The parts of an array that this process has whole."""
        if not (self.are_split and weight.by_word):
            return [whole] * len(self._replicas.numbers)
        for so_far in range(round + 1):  # in order, since each layout comes from the one before
            held = self.words(weight.axes[0], so_far)
        return [whole.take(held[number], axis=0, mode="clip") for number in self._replicas.numbers]

    def exchange(self, weight: Weight, parts: Parts, round: int) -> None:
        """Brings an array to `round` from the one before. A weight that all share gets the mean."""
        if not weight.by_word:
            mean = self.collect(weight, parts, round)
            for part in parts:
                self._backend.put(part, mean, np.arange(len(mean)))
            return
        slots, senders = self._trades(self._follows[weight.axes[0]], round)
        for trades in _chunks(slots.shape[1], parts[0].shape):
            given_up = self._gathered(parts, slots[:, trades])
            for part, number in zip(parts, self._replicas.numbers, strict=True):
                received = given_up[senders[number, trades], np.arange(len(trades))]
                self._backend.put(part, received, slots[number, trades])

    def collect(
        self, weight: Weight, parts: Parts, round: int, words: np.ndarray | None = None
    ) -> np.ndarray:
        """The rows of some words, or all the rows, on the host of every process."""
        count = self._replicas.count
        part_rows, *row_shape = parts[0].shape
        if not weight.by_word:
            every_slot = np.tile(np.arange(part_rows), (count, 1))
            return self._gathered(parts, every_slot).mean(axis=0)

        axis = weight.axes[0]
        places = np.argsort(self.words(axis, round), axis=None, kind="stable")[: self.sizes[axis]]
        if words is not None:
            places = places[words]
        holders, slots = np.divmod(places, part_rows)
        found = np.empty((len(slots), *row_shape), np.float32)
        for chunk in _chunks(len(slots), parts[0].shape):
            by_holder = [chunk[holders[chunk] == number] for number in range(count)]
            longest = max(map(len, by_holder))
            padded_slots = np.stack([np.resize(slots[held], longest) for held in by_holder])
            for held, rows in zip(by_holder, self._gathered(parts, padded_slots), strict=True):
                found[held] = rows[: len(held)]
        return found

    def from_chief(self, array: np.ndarray) -> None:
        """Overwrites an array with the chief's, a few rows at a time."""
        for rows in _chunks(len(array), array.shape):
            array[rows] = self._replicas.of_chief(array[rows])

    def _gathered(self, parts: Parts, slots: np.ndarray) -> np.ndarray:
        """For each replica r, on whatever machine, its rows slots[r]."""
        own = [
            np.asarray(self._backend.take(part, slots[number]))
            for part, number in zip(parts, self._replicas.numbers, strict=True)
        ]
        return self._replicas.gathered(own)

    def _trades(self, axis: str, round: int) -> Trades:
        """Those that lead to a round. Each of n replicas keeps one in n of its rows."""
        count, size = self._layout(axis, round - 1).shape
        stream = 1 if axis == "word" else 0
        random = np.random.default_rng([self._seed, round, stream])
        traded = size - size // count
        slots = np.stack([random.permutation(size)[:traded] for _ in range(count)])
        shifts = random.integers(1, count, traded)
        return Trades(slots, senders=(np.arange(count)[:, None] + shifts) % count)

    def _new_layout(self, axis: str, round: int) -> np.ndarray:
        count = self._replicas.count
        if round == 0:
            padded_size = math.ceil(self.sizes[axis] / count) * count
            return np.arange(padded_size).reshape(-1, count).T
        held = self._layout(axis, round - 1).copy()
        slots, senders = self._trades(axis, round)
        given_up = np.take_along_axis(held, slots, axis=1)
        received = np.take_along_axis(given_up, senders, axis=0)
        np.put_along_axis(held, slots, received, axis=1)
        return held


def _chunks(rows: int, table_shape: Sequence[int]) -> Iterator[np.ndarray]:
    """The numbers below `rows`, in runs whose rows of such a table take little memory."""
    size = max(1, VALUES_AT_ONCE // math.prod(table_shape[1:]))
    for first in range(0, rows, size):
        yield np.arange(first, min(rows, first + size))
