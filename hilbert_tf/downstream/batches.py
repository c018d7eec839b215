"""Sentences in padded batches."""

from collections.abc import Iterator, Sequence, Sized

import keras
import numpy as np

PREDICTION_BATCH = 256
NUMBERS_AT_ONCE = 1 << 26

# A sentence: its tokens, their labels' numbers, or an encoder's vectors of them.
Row = Sequence[str] | Sequence[int] | np.ndarray


def length_batches(
    rows: Sequence[Sized], size: int, random: np.random.Generator | None = None
) -> Iterator[list[int]]:
    """Indices of rows of similar length, which need little padding; shuffled if `random`."""
    lengths = np.array([len(row) for row in rows], float)
    starts = np.arange(0, len(rows), size)
    if random is not None:
        lengths *= random.uniform(0.9, 1.1, len(rows))  # so that each pass has other batches
        starts = random.permutation(starts)
    order = np.argsort(lengths)
    for start in starts:
        yield order[start : start + size].tolist()


def prediction_batches(rows: Sequence[Row]) -> Iterator[list[int]]:
    """As `length_batches`. Rows of vectors are large, so fewer of them go in a batch."""
    largest = max((row.size for row in rows if isinstance(row, np.ndarray)), default=1)
    size = min(PREDICTION_BATCH, 1 + NUMBERS_AT_ONCE // max(largest, 1))
    return length_batches(rows, size)


def padded(rows: Sequence[Row], batch: list[int], value: str | int = "") -> np.ndarray:
    """Some rows as [batch, time, ...]. `value` pads strings and integers, and zeros pad vectors."""
    chosen = [rows[at] for at in batch]
    if isinstance(chosen[0], np.ndarray):
        longest = max(map(len, chosen))
        whole = np.zeros((len(batch), longest, *chosen[0].shape[1:]), np.float16)
        for row, vectors in zip(whole, chosen, strict=True):
            row[: len(vectors)] = vectors
        return whole
    dtype = object if isinstance(value, str) else "int32"
    return keras.utils.pad_sequences(chosen, dtype=dtype, padding="post", value=value)
