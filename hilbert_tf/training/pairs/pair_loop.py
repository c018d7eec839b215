"""The loop of the trainers that learn from one pair at a time."""

import math
from collections.abc import Callable

import numba
import numpy as np

from hilbert_tf.counts.table import Counts
from hilbert_tf.runtime.progress import progress_bar
from hilbert_tf.training.recipe import PAIRS_A_STEP, Recipe

FEWEST_ROUNDS, MOST_STEPS_A_ROUND = 40, 200

# From [pairs, 2] contexts and focal words, the share of the run that is done and a generator, to
# the mean loss.
Learn = Callable[[np.ndarray, float, np.random.Generator], float]


def learn_from_pairs(counts: Counts, recipe: Recipe, learn: Learn) -> list[list[float]]:
    """Returns the training curve."""
    random = np.random.default_rng([recipe.seed, 1])
    rounds = max(min(FEWEST_ROUNDS, recipe.steps), math.ceil(recipe.steps / MOST_STEPS_A_ROUND))
    curve = []
    with progress_bar("Training", rounds) as advance:
        for turn in range(rounds):
            pairs = draw_pairs(counts, recipe.steps * PAIRS_A_STEP // rounds, random)
            curve.append([(turn + 1) * recipe.steps // rounds, learn(pairs, turn / rounds, random)])
            advance(note=f"loss {curve[-1][1]:.4f}")
    return curve


def draw_pairs(counts: Counts, size: int, random: np.random.Generator) -> np.ndarray:
    """About `size` pairs in random order, each as often as its count says, give or take one."""
    shard = counts.shards[0]
    rate = size / (counts.total * counts.denominator)
    pairs = _draw(shard.indptr, shard.indices, shard.data, counts.triangular, rate, size, random)
    return pairs[random.permutation(len(pairs))]


@numba.njit(cache=True, nogil=True)
def _draw(
    offsets: np.ndarray,
    indices: np.ndarray,
    data: np.ndarray,
    triangular: bool,
    rate: float,
    size: int,
    random: np.random.Generator,
) -> np.ndarray:
    pairs = np.empty((size + 2, 2), np.int32)
    found, due = 0, random.random()
    for row in range(len(offsets) - 1):
        for at in range(offsets[row], offsets[row + 1]):
            twice = triangular and indices[at] != row
            due += rate * data[at] * (2 if twice else 1)
            while due >= 1 and found < len(pairs):
                side = int(twice and random.random() < 0.5)
                pairs[found, side], pairs[found, 1 - side] = row, indices[at]
                found, due = found + 1, due - 1
    return pairs[:found]
