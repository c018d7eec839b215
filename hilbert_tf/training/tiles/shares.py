"""The share of the tables that each replica holds."""

import functools
import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from hilbert_tf.model.scores.score import Weight
from hilbert_tf.runtime.replicas import Replicas

VALUES_AT_ONCE = 1 << 22


class Shares:
    """In a round, each replica holds some of the words, and trains on their pairs alone.

    So tiles are disjoint, and rows move only between rounds, as in distributed SGD for matrix
    factorisation (Gemulla et al. 2011). Words change hands at random, so that with n replicas any
    two meet in one round of n. A table here is a list, with a part for each device of this process.
    """

    def __init__(
        self,
        replicas: Replicas,
        sizes: Mapping[str, int],
        own_contexts: bool,
        seed: int,
        backend: Any,
    ) -> None:
        self._replicas, self.sizes, self._seed, self._backend = replicas, sizes, seed, backend
        self._axes = {"word": "word", "context": "context" if own_contexts else "word"}
        self._layout = functools.lru_cache(maxsize=8)(self._new_layout)

    def words(self, axis: str, round: int) -> np.ndarray:
        """What each replica holds, [replicas, slots]. A word past the end is padding."""
        return self._layout(self._axes[axis], round if self._replicas.count > 1 else 0)

    def split(self, weight: Weight, whole: np.ndarray, round: int) -> list[np.ndarray]:
        """The parts of an array that this process has whole."""
        if self._replicas.count == 1 or not weight.by_word:
            return [whole] * len(self._replicas.numbers)
        for so_far in range(round + 1):  # each layout comes from the one before
            held = self.words(weight.axes[0], so_far)
        return [whole.take(held[number], axis=0, mode="clip") for number in self._replicas.numbers]

    def exchange(self, weight: Weight, table: list[Any], round: int) -> None:
        """Brings a table to `round` from the one before. A weight that all share gets the mean."""
        if not weight.by_word:
            mean = self.collect(weight, table, round)
            for part in table:
                self._backend.put(part, mean, np.arange(len(mean)))
            return
        slots, senders = self._trades(self._axes[weight.axes[0]], round)
        for some in _chunks(slots.shape[1], table[0].shape):
            rows = self._gathered(table, slots[:, some])
            for part, number in zip(table, self._replicas.numbers, strict=True):
                self._backend.put(
                    part, rows[senders[number, some], some - some[0]], slots[number, some]
                )

    def collect(
        self, weight: Weight, table: list[Any], round: int, words: np.ndarray | None = None
    ) -> np.ndarray:
        """Some rows of a table, or all of them, on the host of every process."""
        count, shape = self._replicas.count, table[0].shape
        if not weight.by_word:
            return self._gathered(table, np.tile(np.arange(shape[0]), (count, 1))).mean(axis=0)
        places = np.argsort(self.words(weight.axes[0], round), axis=None, kind="stable")
        places = places[: self.sizes[weight.axes[0]]]
        holders, slots = np.divmod(places if words is None else places[words], shape[0])
        found = np.empty((len(slots), *shape[1:]), np.float32)
        for some in _chunks(len(slots), shape):
            own = [some[holders[some] == number] for number in range(count)]
            longest = max(map(len, own))
            rows = self._gathered(table, np.stack([np.resize(slots[at], longest) for at in own]))
            for at, theirs in zip(own, rows, strict=True):
                found[at] = theirs[: len(at)]
        return found

    def from_chief(self, array: np.ndarray) -> None:
        """Overwrites an array with the chief's, a few rows at a time."""
        for rows in _chunks(len(array), array.shape):
            array[rows] = self._replicas.of_chief(array[rows])

    def _gathered(self, table: list[Any], slots: np.ndarray) -> np.ndarray:
        own = map(self._backend.take, table, slots[list(self._replicas.numbers)])
        return self._replicas.gathered(list(map(np.asarray, own)))

    def _trades(self, axis: str, round: int) -> tuple[np.ndarray, np.ndarray]:
        """In trade t, replica r fills slots[r, t] with what replica senders[r, t] puts up."""
        count, size = self._layout(axis, round - 1).shape
        random = np.random.default_rng([self._seed, round, axis == "word"])
        slots = np.stack([random.permutation(size)[: size - size // count] for _ in range(count)])
        turns = random.integers(1, count, slots.shape[1])
        return slots, (np.arange(count)[:, None] + turns) % count

    def _new_layout(self, axis: str, round: int) -> np.ndarray:
        count = self._replicas.count
        if not round:
            return np.arange(math.ceil(self.sizes[axis] / count) * count).reshape(-1, count).T
        held, (slots, senders) = self._layout(axis, round - 1).copy(), self._trades(axis, round)
        traded = np.take_along_axis(np.take_along_axis(held, slots, axis=1), senders, axis=0)
        np.put_along_axis(held, slots, traded, axis=1)
        return held


def _chunks(rows: int, shape: Sequence[int]) -> Iterator[np.ndarray]:
    size = max(1, VALUES_AT_ONCE // math.prod(shape[1:]))
    return (np.arange(at, min(rows, at + size)) for at in range(0, rows, size))
