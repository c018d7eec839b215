"""Sentences in padded batches."""

from collections.abc import Iterator, Sequence

import keras
import numpy as np

PREDICTION_BATCH, NUMBERS_AT_ONCE = 256, 1 << 26


def length_batches(
    rows: Sequence, size: int, random: np.random.Generator | None = None
) -> Iterator[list[int]]:
    """Indices of rows of similar length, which need little padding; shuffled if `random`."""
    lengths = np.array(list(map(len, rows)), float)
    order = np.argsort(lengths * random.uniform(0.9, 1.1, len(rows)) if random else lengths)
    starts = np.arange(0, len(rows), size)
    for start in random.permutation(starts) if random else starts:
        yield order[start : start + size].tolist()


def prediction_batches(rows: Sequence) -> Iterator[list[int]]:
    largest = max((getattr(row, "size", 1) for row in rows), default=1)
    return length_batches(rows, min(PREDICTION_BATCH, 1 + NUMBERS_AT_ONCE // max(largest, 1)))


def padded(rows: Sequence, batch: list[int], value: str | int = "") -> np.ndarray:
    """Some rows of strings, integers or vectors, as [batch, time, ...]."""
    chosen = [rows[at] for at in batch]
    if isinstance(chosen[0], np.ndarray):
        whole = np.zeros((len(batch), max(map(len, chosen)), *chosen[0].shape[1:]), np.float16)
        for row, vectors in zip(whole, chosen, strict=True):
            row[: len(vectors)] = vectors
        return whole
    kind = object if value == "" else "int32"
    return keras.utils.pad_sequences(chosen, None, kind, "post", value=value)
