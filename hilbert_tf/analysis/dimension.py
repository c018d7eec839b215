"""The dimension at which counts give more noise than signal (Yin and Shen 2018)."""

from typing import NamedTuple

import numpy as np

from hilbert_tf.analysis.inputs import count_block
from hilbert_tf.counts.table import Counts, as_counts
from hilbert_tf.errors import HilbertError
from hilbert_tf.io.storage import PathLike

MOST_WORDS = 10_000  # the time grows with their cube


class Dimension(NamedTuple):
    """losses[k - 1] is the expected PIP distance from the noiseless vectors, with k dimensions."""

    best: int
    losses: np.ndarray
    noise: float


def recommend_dimension(counts: Counts | PathLike, words: int = 2000, seed: int = 0) -> Dimension:
    """The dimension of least PIP loss, for the positive PMI of the most frequent `words`.

    With more words it comes out higher. The noise is measured between random halves of the counts.

    Returns:
        The best dimension, the loss at every dimension, and the deviation of the noise.

    Raises:
        HilbertError: If `words` is above 10,000, or the counts are too few to show any signal.
    """
    counts = as_counts(counts)
    random = np.random.default_rng(seed)
    if not 2 <= words <= MOST_WORDS:
        raise HilbertError(f"words must be from 2 to {MOST_WORDS:,}, but got {words}.")
    rows, columns = (np.arange(min(words, size)) for size in counts.shards[0].shape)
    block = sum(count_block(counts, shard, rows, columns) for shard in range(len(counts.shards)))
    # Window weights are fractions, so a count stands for more than that many independent events.
    events = block * 3 * counts.denominator / (2 * counts.denominator + 1)
    events = np.floor(events + random.random(np.shape(block))).astype(np.int64)
    half = random.binomial(events, 0.5)
    noise = float(np.sqrt(np.mean((_ppmi(half) - _ppmi(events - half)) ** 2)) / 2)
    return dimension_of(_ppmi(np.asarray(block)), noise, seed)


def dimension_of(matrix: np.ndarray, noise: float, seed: int = 0) -> Dimension:
    """For vectors U sqrt(S) of a matrix whose cells have noise of that deviation.

    The true singular values are taken to be those above the noise's own, less that. Noise is then
    added to them again, and the vectors that result are compared with the true ones.
    """
    noise_edge = noise * (np.sqrt(matrix.shape[0]) + np.sqrt(matrix.shape[1]))
    signal = np.maximum(np.linalg.svd(matrix.astype(np.float32), compute_uv=False) - noise_edge, 0)
    if not signal.any():
        raise HilbertError("The counts are too few: nothing in them stands out from their noise.")
    noisy = noise * np.random.default_rng(seed).standard_normal(matrix.shape, np.float32)
    noisy[np.diag_indices(len(signal))] += signal
    left, values, _ = np.linalg.svd(noisy, full_matrices=False)
    # |E E' - F F'|^2 expands to these sums, since the true vectors lie along the axes.
    captured = signal.astype(np.float64) @ left[: len(signal)] ** 2
    squares = np.sum(signal.astype(np.float64) ** 2) + np.cumsum(values * (values - 2 * captured))
    losses = np.sqrt(squares.clip(0))
    return Dimension(int(losses.argmin()) + 1, losses, noise)


def _ppmi(block: np.ndarray) -> np.ndarray:
    """max(PMI, 0), by the block's own margins."""
    expected = np.outer(block.sum(axis=1), block.sum(axis=0) / max(block.sum(), 1e-30))
    return np.log(np.maximum(block / np.maximum(expected, 1e-30), 1))
