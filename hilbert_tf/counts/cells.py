"""Compiled reads of a sparse shard."""

import numba
import numpy as np
from scipy import sparse

_STRIP_ROWS = 32  # few enough to be transposed within the cache


def margins(shard: sparse.csr_array, triangular: bool) -> tuple[np.ndarray, np.ndarray]:
    """Row sums and column sums, in float64, without a copy of the shard."""
    rows, columns = _margins(shard.indptr, shard.indices, shard.data, shard.shape[1])
    if triangular:
        rows = columns = rows + columns - shard.diagonal()
    return rows, columns


def cut_block(
    shard: sparse.csr_array, triangular: bool, rows: np.ndarray, columns: np.ndarray
) -> np.ndarray:
    """shard[rows][:, columns] as a dense float32 array. No id may repeat on its side."""
    size = len(rows) * len(columns)
    # On a 64-byte boundary, TensorFlow takes the array without copying it.
    memory = np.empty(size + 16, np.float32)
    block = memory[-memory.ctypes.data % 64 // 4 :][:size].reshape(len(rows), len(columns))
    arrays = shard.indptr, shard.indices, shard.data, shard.shape[1]
    _cut(*arrays, rows, columns, block, False)
    if triangular:
        _cut(*arrays, columns, rows, block, True)
    return block


@numba.njit(cache=True, nogil=True)
def _margins(
    offsets: np.ndarray, indices: np.ndarray, data: np.ndarray, width: int
) -> tuple[np.ndarray, np.ndarray]:
    rows, columns = np.zeros(len(offsets) - 1), np.zeros(width)
    for row in range(len(rows)):
        for at in range(offsets[row], offsets[row + 1]):
            rows[row] += data[at]
            columns[indices[at]] += data[at]
    return rows, columns


@numba.njit(cache=True, nogil=True)
def _cut(
    offsets: np.ndarray,
    indices: np.ndarray,
    data: np.ndarray,
    width: int,
    rows: np.ndarray,
    columns: np.ndarray,
    block: np.ndarray,
    mirror: bool,
) -> None:
    """Fills `block` or, with `mirror`, adds the cells below the diagonal to its transpose."""
    # Unwanted columns land in a spare last place: a branch here would be mispredicted.
    place = np.full(width, len(columns), np.uint32)
    for at, column in enumerate(columns):
        place[column] = at
    strip = np.empty((_STRIP_ROWS, len(columns) + 1), np.float32)
    for first in range(0, len(rows), _STRIP_ROWS):
        height = min(_STRIP_ROWS, len(rows) - first)
        strip[:] = 0
        for line in range(height):
            row = rows[first + line]
            start, end = offsets[row], offsets[row + 1]
            if mirror and end > start and indices[end - 1] == row:
                end -= 1
            for cell in range(np.uint64(start), np.uint64(end)):  # unsigned: no wrap-around test
                strip[line, place[np.uint32(indices[cell])]] = data[cell]
        if mirror:
            for at in range(len(columns)):
                target = block[at, first : first + height]
                for line in range(height):
                    target[line] += strip[line, at]
        else:
            for line in range(height):
                target = block[first + line]
                for at in range(len(columns)):
                    target[at] = strip[line, at]
