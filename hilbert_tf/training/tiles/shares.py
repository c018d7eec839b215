"""The share of the tables that each replica holds."""

import functools
import math
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from hilbert_tf.model.scores.score import Array, Weight
from hilbert_tf.runtime.replicas import Replicas
from hilbert_tf.training.tiles.backends.backend import Backend

VALUES_AT_ONCE = 1 << 23
NO_SLOT = -1

Parts = list[Array]  # one array, as a part for each device of this process


class Held(NamedTuple):
    """One array of a weight's state: its values, or something that the optimiser keeps for them."""

    weight: Weight
    field: str
    parts: Parts

    @property
    def name(self) -> str:
        return f"{self.weight.name}-{self.field}"

    @property
    def sent_type(self) -> type:
        """Tables are nearly all the traffic, and their rounding is far below a step's noise."""
        is_table = self.field == "values" and len(self.parts[0].shape) > 1
        return np.float16 if is_table else np.float32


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

    def exchange(self, state: Sequence[Held], round: int) -> None:
        """Brings arrays to `round` from the one before. A weight that all share gets the mean."""
        shared = [held for held in state if not held.weight.by_word]
        means = self._sums([self._own_part_of_mean(held) for held in shared])
        for held, mean in zip(shared, means, strict=True):
            for part in held.parts:
                self._backend.put(part, mean, np.arange(len(mean)))

        by_axis: dict[str, list[Held]] = {}
        for held in state:
            if held.weight.by_word:
                by_axis.setdefault(self._follows[held.weight.axes[0]], []).append(held)
        for axis, arrays in by_axis.items():
            slots = self._traded_slots(axis, round)
            row_size = sum(math.prod(held.parts[0].shape[1:]) for held in arrays)
            for chunk in _chunks(slots.shape[2], self._replicas.count * row_size):
                self._trade(arrays, slots[:, :, chunk])

    def rows_of(self, state: Sequence[Held], round: int, words: np.ndarray) -> list[np.ndarray]:
        """Those of a few words in each array, or the mean of a weight that all share."""
        terms = []
        for held in state:
            if held.weight.by_word:  # there may be more contexts than words, or fewer
                ids = words.clip(max=self.sizes[held.weight.axes[0]] - 1)
                terms.append(self._own_rows(held, round, ids))
            else:
                terms.append(self._own_part_of_mean(held))
        return self._sums(terms)

    def collect(self, held: Held, round: int) -> np.ndarray:
        """The whole array, on the host of every process."""
        if held.weight.by_word:
            whole = self._own_rows(held, round, np.arange(self.sizes[held.weight.axes[0]]))
        else:
            whole = self._own_part_of_mean(held)
        self._replicas.add_up(whole.reshape(len(whole), -1))
        return whole

    def from_chief(self, array: np.ndarray) -> None:
        """Overwrites an array with the chief's, a few rows at a time."""
        for rows in _chunks(len(array), array[0].size):
            array[rows] = self._replicas.of_chief(array[rows])

    def _own_rows(self, held: Held, round: int, words: np.ndarray) -> np.ndarray:
        """Their rows, with zeros for the words that other processes hold."""
        layout = self.words(held.weight.axes[0], round)
        places = np.empty(layout.size, int)
        places[layout.ravel()] = np.arange(layout.size)
        holders, slots = np.divmod(places[words], layout.shape[1])
        rows = np.zeros((len(words), *held.parts[0].shape[1:]), np.float32)
        for part, number in zip(held.parts, self._replicas.numbers, strict=True):
            own = np.flatnonzero(holders == number)
            for chunk in _chunks(len(own), rows[0].size):
                rows[own[chunk]] = self._backend.take(part, slots[own[chunk]])
        return rows

    def _own_part_of_mean(self, held: Held) -> np.ndarray:
        every_row = np.arange(held.parts[0].shape[0])
        copies = [np.asarray(self._backend.take(part, every_row)) for part in held.parts]
        return np.asarray(np.sum(copies, axis=0) / self._replicas.count, np.float32)

    def _sums(self, terms: list[np.ndarray]) -> list[np.ndarray]:
        """Of each array over all processes, in one message, since each waits on the link."""
        if not terms:
            return []
        message = np.concatenate([term.ravel() for term in terms])
        self._replicas.add_up(message[:, None])
        sums = np.split(message, np.cumsum([term.size for term in terms[:-1]], dtype=int))
        return [found.reshape(term.shape) for found, term in zip(sums, terms, strict=True)]

    def _trade(self, arrays: list[Held], slots: np.ndarray) -> None:
        """In one message, replica r swaps its rows slots[r, s] for the rows slots[s, r] of s."""
        record = _record_type(arrays)
        messages = []
        for place, number in enumerate(self._replicas.numbers):
            is_sent = slots[number] != NO_SLOT
            message = np.zeros(is_sent.shape, record)
            for held in arrays:
                rows = self._backend.take(held.parts[place], slots[number][is_sent])
                message[held.name][is_sent] = np.asarray(rows).astype(held.sent_type)
            messages.append(message.view(np.int32))

        received = self._replicas.traded(messages)
        for place, number in enumerate(self._replicas.numbers):
            is_sent = slots[number] != NO_SLOT
            message = received[place].view(record)
            for held in arrays:
                rows = message[held.name][is_sent].astype(np.float32)
                self._backend.put(held.parts[place], rows, slots[number][is_sent])

    def _traded_slots(self, axis: str, round: int) -> np.ndarray:
        """What each replica swaps with each before a round, [replicas, replicas, n], or NO_SLOT."""
        count, size = self._layout(axis, round - 1).shape
        stream = 1 if axis == "word" else 0
        random = np.random.default_rng([self._seed, round, stream])
        slots = np.full((count, count, math.ceil(size / count)), NO_SLOT)
        places, turns = np.divmod(np.arange(size), count)
        turns += random.integers(count)
        for replica in range(count):
            partners = (turns - replica) % count  # whose partner in that turn is this replica
            slots[replica, partners, places] = random.permutation(size)
            slots[replica, replica] = NO_SLOT
        return slots

    def _new_layout(self, axis: str, round: int) -> np.ndarray:
        count = self._replicas.count
        if round == 0:
            padded_size = math.ceil(self.sizes[axis] / count) * count
            return np.arange(padded_size).reshape(-1, count).T
        held = self._layout(axis, round - 1).copy()
        slots = self._traded_slots(axis, round)
        replicas, partners, places = np.nonzero(slots != NO_SLOT)
        received = held[partners, slots[partners, replicas, places]]
        held[replicas, slots[replicas, partners, places]] = received
        return held


def _record_type(arrays: list[Held]) -> np.dtype:
    """A field for one row of each array, and a last one that makes it a whole number of int32."""
    fields = [(held.name, held.sent_type, tuple(held.parts[0].shape[1:])) for held in arrays]
    return np.dtype([*fields, ("padding", np.int32, ())], align=True)


def _chunks(rows: int, row_size: int) -> Iterator[np.ndarray]:
    """The numbers below `rows`, in runs that take little memory as rows of so many values."""
    size = max(1, VALUES_AT_ONCE // row_size)
    for first in range(0, rows, size):
        yield np.arange(first, min(rows, first + size))
