"""Tables with a vector in each row."""

import numpy as np


def row_lengths(table: np.ndarray) -> np.ndarray:
    """[rows, 1], and never 0. Unlike `np.linalg.norm`, it makes no copy of the table."""
    return np.maximum(np.sqrt(np.einsum("ij,ij->i", table, table)), 1e-12)[:, None]


def row_blocks(rows: int, size: int = 4096) -> list[slice]:
    return [slice(first, min(rows, first + size)) for first in range(0, rows, size)]


def unit(vectors: np.ndarray) -> np.ndarray:
    """Each vector scaled to length 1. A zero vector stays zero."""
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)
