"""Dense blocks of a sparse shard, cut by compiled loops."""

import functools

import numpy as np
from scipy import sparse

from hilbert_tf.counts import cells
from hilbert_tf.runtime.kernels import kernel

_STRIP_ROWS = 32  # few enough to be transposed within the cache


def cut_block(
    shard: sparse.csr_array, triangular: bool, rows: np.ndarray, columns: np.ndarray
) -> np.ndarray:
    """shard[rows][:, columns] as a dense float32 array. No id may repeat on its side."""
    if not _can_compile():
        return cells.cut_block(shard, triangular, rows, columns)
    block = _aligned(len(rows), len(columns))
    arrays = shard.indptr, shard.indices, shard.data, shard.shape[1]
    _cut(*arrays, rows, columns, block, False)
    if triangular:
        _cut(*arrays, columns, rows, block, True)
    return block


def transposed(block: np.ndarray) -> np.ndarray:
    """A copy of block.T, made in strips, which is several times as fast as NumPy's."""
    if not _can_compile():
        return block.T.copy()
    copy = _aligned(*block.shape[::-1])
    _transpose(block, copy)
    return copy


@functools.cache
def _can_compile() -> bool:
    """A machine that only trains from stored counts need not have numba."""
    try:
        import numba  # noqa: F401
    except ImportError:
        return False
    return True


def _aligned(rows: int, columns: int) -> np.ndarray:
    """On a 64-byte boundary, TensorFlow takes an array without copying it."""
    memory = np.empty(rows * columns + 16, np.float32)
    return memory[-memory.ctypes.data % 64 // 4 :][: rows * columns].reshape(rows, columns)


@kernel
def _transpose(block: np.ndarray, copy: np.ndarray) -> None:
    for first in range(0, len(block), _STRIP_ROWS):
        strip = block[first : first + _STRIP_ROWS]
        for column in range(len(copy)):
            target = copy[column, first : first + _STRIP_ROWS]
            for line in range(len(strip)):
                target[line] = strip[line, column]


@kernel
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
