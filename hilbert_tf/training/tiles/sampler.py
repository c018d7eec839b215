"""Drawing a fixed number of distinct words, each with a chance of its own."""

import functools
import math
from collections.abc import Sequence

import numpy as np


class Sampler:
    """Systematic sampling: the words lie end to end, each as long as its chance, and a draw takes
    those under points that are 1 apart.

    The words are shuffled once a lap, so a draw's cost does not grow with the vocabulary. A lap's
    draws start at evenly spread points, so that each word gets close to its due of them.
    """

    def __init__(self, weight: np.ndarray, size: int, seed: Sequence[int]) -> None:
        self.chances, self._seed = inclusion_chances(weight, size), seed
        self._size, self._lap_steps = min(size, len(weight)), math.ceil(len(weight) / size)
        self.factors = self._size / len(weight) / self.chances  # they make up for the chances
        self._lap = functools.lru_cache(maxsize=2)(self._new_lap)

    def __call__(self, step: int) -> np.ndarray:
        lap, turn = divmod(step, self._lap_steps)
        order, edges, starts = self._lap(lap)
        return np.sort(order[np.searchsorted(edges, starts[turn] + np.arange(self._size))])

    def _new_lap(self, lap: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        random = np.random.default_rng([*self._seed, lap])
        order = random.permutation(len(self.chances))
        starts = (random.permutation(self._lap_steps) + random.random()) / self._lap_steps
        # Clear of rounding in the edges.
        return order, np.cumsum(self.chances[order]), starts.clip(1e-6, 1 - 1e-6)


def inclusion_chances(weight: np.ndarray, size: int) -> np.ndarray:
    """min(1, c * weight), with c such that the chances add up to `size`."""
    if size >= len(weight):
        return np.ones(len(weight))
    ordered = np.sort(weight)[::-1]
    # If the k heaviest words are certain, c = (size - k) / (the weight of the others).
    scales = (size - np.arange(size)) / np.cumsum(ordered[::-1])[::-1][:size]
    return np.minimum(1, scales[np.argmax(scales * ordered[:size] <= 1)] * weight)
