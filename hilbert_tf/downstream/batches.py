"""Sentences in padded batches."""

from collections.abc import Iterator, Sequence, Sized

import keras
import numpy as np

PREDICTION_BATCH = 256
TOKENS_AT_ONCE = 1 << 14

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


def prediction_batches(rows: Sequence[Sized]) -> Iterator[list[int]]:
    """Indices of rows of similar length. Fewer long rows go in a batch."""
    batch: list[int] = []
    for at in sorted(range(len(rows)), key=lambda at: len(rows[at])):
        is_full = len(batch) == PREDICTION_BATCH or len(batch) * len(rows[at]) > TOKENS_AT_ONCE
        if is_full:
            yield batch
            batch = []
        batch.append(at)
    if batch:
        yield batch


def padded(rows: Sequence[Row], batch: list[int], value: str | int = "") -> np.ndarray:
    """Some rows as [batch, time, ...]. `value` pads strings and integers, and zeros pad vectors."""
    chosen = [rows[at] for at in batch]
    if isinstance(chosen[0], np.ndarray):
        longest = max(map(len, chosen))
        whole = np.zeros((len(batch), longest, *chosen[0].shape[1:]), chosen[0].dtype)
        for row, vectors in zip(whole, chosen, strict=True):
            row[: len(vectors)] = vectors
        return whole
    dtype = object if isinstance(value, str) else "int32"
    return keras.utils.pad_sequences(chosen, dtype=dtype, padding="post", value=value)
