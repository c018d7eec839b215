"""Drawing single pairs from the counts."""

import numpy as np

from hilbert_tf.counts.table import Counts
from hilbert_tf.runtime.kernels import kernel


def draw_pairs(counts: Counts, size: int, random: np.random.Generator) -> np.ndarray:
    """About `size` pairs in random order, each as often as its count says, give or take one."""
    shard = counts.shards[0]
    rate = size / (counts.total * counts.denominator)
    pairs = _draw(shard.indptr, shard.indices, shard.data, counts.triangular, rate, size, random)
    random.shuffle(pairs.view(np.int64)[:, 0])  # each pair as one number
    return pairs


def draw_noise(weights: np.ndarray, size: int, random: np.random.Generator) -> np.ndarray:
    """`size` words in random order, drawn by their `weights`."""
    times = random.multinomial(size, weights / weights.sum())
    return random.permutation(np.repeat(np.arange(len(weights), dtype=np.int32), times))


@kernel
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
    found = 0
    due = random.random()
    for row in range(len(offsets) - 1):
        for at in range(offsets[row], offsets[row + 1]):
            twice = triangular and indices[at] != row  # the cell stands for its mirror image too
            due += rate * data[at] * (2 if twice else 1)
            while due >= 1 and found < len(pairs):
                if twice and random.random() < 0.5:
                    pairs[found, 0], pairs[found, 1] = indices[at], row
                else:
                    pairs[found, 0], pairs[found, 1] = row, indices[at]
                found += 1
                due -= 1
    return pairs[:found]
