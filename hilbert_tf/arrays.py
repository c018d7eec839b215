"""Tables with a vector in each row."""

import numpy as np

LARGEST_INT8 = 127


def row_lengths(table: np.ndarray) -> np.ndarray:
    """[rows, 1], and never 0. Unlike `np.linalg.norm`, it makes no copy of the table."""
    return np.maximum(np.sqrt(np.einsum("ij,ij->i", table, table)), 1e-12)[:, None]


def row_blocks(rows: int, size: int = 4096) -> list[slice]:
    return [slice(first, min(rows, first + size)) for first in range(0, rows, size)]


def unit(vectors: np.ndarray) -> np.ndarray:
    """Each vector scaled to length 1. A zero vector stays zero."""
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)


def quantised(table: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Rows of int8, and the float32 that each must be multiplied by."""
    scales = np.maximum(np.abs(table).max(axis=1), 1e-12).astype(np.float32) / LARGEST_INT8
    return np.rint(table / scales[:, None]).astype(np.int8), scales
