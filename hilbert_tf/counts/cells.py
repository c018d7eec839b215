"""Compiled reads of a sparse shard."""

import numba
import numpy as np
from scipy import sparse

from hilbert_tf.io.storage import release

_STRIP_ROWS = 32  # few enough to be transposed within the cache
_CELLS_AT_ONCE = 1 << 22
_ROWS_AT_ONCE = 256


def as_csr(
    data: np.ndarray, indices: np.ndarray, offsets: np.ndarray, columns: int
) -> sparse.csr_array:
    """A matrix of these very arrays. SciPy's constructor would copy some memory-mapped ones."""
    matrix = sparse.csr_array((len(offsets) - 1, columns), dtype=data.dtype)
    small = offsets[-1] < 2**31 and indices.dtype == np.int32
    matrix.data, matrix.indices = data, indices
    matrix.indptr = offsets.astype(np.int32 if small else np.int64, copy=False)
    return matrix


def row_strip(shard: sparse.csr_array, first: int, last: int) -> sparse.csr_array:
    """shard[first:last], without a copy."""
    offsets = shard.indptr[first : last + 1]
    cells = slice(offsets[0], offsets[-1])
    return as_csr(shard.data[cells], shard.indices[cells], offsets - offsets[0], shard.shape[1])


def cell(shard: sparse.csr_array, row: int, column: int) -> float:
    strip = row_strip(shard, row, row + 1)
    return float(strip.data[strip.indices == column].sum())


def diagonal(shard: sparse.csr_array) -> np.ndarray:
    """A memory-mapped shard is never all in memory."""
    parts = []
    for first in range(0, shard.shape[0], _ROWS_AT_ONCE):
        parts.append(row_strip(shard, first, first + _ROWS_AT_ONCE).diagonal(first))
        release(shard.data, shard.indices)
    return np.concatenate(parts)


def margins(shard: sparse.csr_array, triangular: bool) -> tuple[np.ndarray, np.ndarray]:
    """Row sums and column sums, in float64. A memory-mapped shard is never all in memory."""
    rows, columns = np.zeros(shard.shape[0]), np.zeros(shard.shape[1])
    first = 0
    while first < len(rows):
        first = _add_margins(
            shard.indptr, shard.indices, shard.data, first, rows, columns, triangular
        )
        release(shard.data, shard.indices)
    return (rows + columns,) * 2 if triangular else (rows, columns)


def cut_block(
    shard: sparse.csr_array, triangular: bool, rows: np.ndarray, columns: np.ndarray
) -> np.ndarray:
    """shard[rows][:, columns] as a dense float32 array. No id may repeat on its side."""
    block = _aligned(len(rows), len(columns))
    arrays = shard.indptr, shard.indices, shard.data, shard.shape[1]
    _cut(*arrays, rows, columns, block, False)
    if triangular:
        _cut(*arrays, columns, rows, block, True)
    return block


def transposed(block: np.ndarray) -> np.ndarray:
    """A copy of block.T, made in strips, which is several times as fast as NumPy's."""
    copy = _aligned(*block.shape[::-1])
    _transpose(block, copy)
    return copy


def _aligned(rows: int, columns: int) -> np.ndarray:
    """On a 64-byte boundary, TensorFlow takes an array without copying it."""
    memory = np.empty(rows * columns + 16, np.float32)
    return memory[-memory.ctypes.data % 64 // 4 :][: rows * columns].reshape(rows, columns)


@numba.njit(cache=True, nogil=True)
def _transpose(block: np.ndarray, copy: np.ndarray) -> None:
    for first in range(0, len(block), _STRIP_ROWS):
        strip = block[first : first + _STRIP_ROWS]
        for column in range(len(copy)):
            target = copy[column, first : first + _STRIP_ROWS]
            for line in range(len(strip)):
                target[line] = strip[line, column]


@numba.njit(cache=True, nogil=True)
def _add_margins(
    offsets: np.ndarray,
    indices: np.ndarray,
    data: np.ndarray,
    first: int,
    rows: np.ndarray,
    columns: np.ndarray,
    triangular: bool,
) -> int:
    """Adds the cells of some rows from `first` on, and returns the row to go on from."""
    for row in range(first, len(rows)):
        if offsets[row] - offsets[first] >= _CELLS_AT_ONCE:
            return row
        for at in range(offsets[row], offsets[row + 1]):
            rows[row] += data[at]
            if not (triangular and indices[at] == row):
                columns[indices[at]] += data[at]
    return len(rows)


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
