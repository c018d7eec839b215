"""Drawing a fixed number of distinct words, each with a chance of its own."""

import functools
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hilbert_tf.training.tiles.tile import Draw


class Lap(NamedTuple):
    """One shuffle of the words.

    Attributes:
        edges: Where each word of `order` ends, as they lie end to end.
        starts: The first point of each of the lap's draws, in (0, 1).
    """

    order: np.ndarray
    edges: np.ndarray
    starts: np.ndarray


class Sampler:
    """Systematic sampling: the words lie end to end, each as long as its chance, and a draw takes
    those under points that are 1 apart.

    The words are shuffled once a lap, so a draw's cost does not grow with the vocabulary. A lap's
    draws start at evenly spread points, so that each word gets close to its due of them.

    Attributes:
        chances: That of each word to be in a draw.
        factors: What makes up for them: the chance under uniform sampling, over the word's own.
    """

    def __init__(self, weight: np.ndarray, size: int, seed: Sequence[int]) -> None:
        self._seed = seed
        self._size = min(size, len(weight))
        self._lap_turns = math.ceil(len(weight) / size)
        self._lap = functools.lru_cache(maxsize=2)(self._new_lap)
        self.chances = inclusion_chances(weight, size)
        self.factors = self._size / len(weight) / self.chances

    def __call__(self, turn: int) -> Draw:
        lap_number, turn_in_lap = divmod(turn, self._lap_turns)
        lap = self._lap(lap_number)
        points = lap.starts[turn_in_lap] + np.arange(self._size)
        ids = np.sort(lap.order[np.searchsorted(lap.edges, points)])
        return Draw(ids, self.factors[ids])

    def _new_lap(self, number: int) -> Lap:
        random = np.random.default_rng([*self._seed, number])
        order = random.permutation(len(self.chances))
        starts = (random.permutation(self._lap_turns) + random.random()) / self._lap_turns
        starts = starts.clip(1e-6, 1 - 1e-6)  # clear of rounding in the edges
        return Lap(order, np.cumsum(self.chances[order]), starts)


def inclusion_chances(weight: np.ndarray, size: int) -> np.ndarray:
    """min(1, c * weight), with c such that the chances add up to `size`."""
    if size >= len(weight):
        return np.ones(len(weight))
    lightest_first = np.sort(weight)
    heaviest_first = lightest_first[::-1]
    # If the k heaviest words are certain, c = (size - k) / (the weight of the others).
    weight_of_others = np.cumsum(lightest_first)[::-1][:size]
    scales = (size - np.arange(size)) / weight_of_others
    certain = np.argmax(scales * heaviest_first[:size] <= 1)
    return np.minimum(1, scales[certain] * weight)
