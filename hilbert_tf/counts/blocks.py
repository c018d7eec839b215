"""Dense blocks of a sparse shard, cut by compiled loops where numba is installed."""

import numpy as np
from scipy import sparse

from hilbert_tf.counts import cells
from hilbert_tf.runtime.kernels import can_compile, kernel, lowest_bit, prefetch

ALIGNMENT = 64  # bytes; on such a boundary, TensorFlow takes an array without copying it
RUN = 64  # cells, with a bit for each in a mask


def cut_block(
    shard: sparse.csr_array, triangular: bool, rows: np.ndarray, columns: np.ndarray
) -> np.ndarray:
    """shard[rows][:, columns] as a dense float32 array. No id may repeat on its side."""
    if not can_compile():
        return cells.cut_block(shard, triangular, rows, columns)
    block = _aligned_zeros(len(rows), len(columns))
    _write_cells(shard, rows, columns, block)
    if triangular:
        _write_cells(shard, columns, rows, block.T)
    return block


def _aligned_zeros(rows: int, columns: int) -> np.ndarray:
    size = rows * columns
    memory = np.zeros(size + ALIGNMENT, np.float32)
    first = -memory.ctypes.data % ALIGNMENT // memory.itemsize
    return memory[first : first + size].reshape(rows, columns)


def _write_cells(
    shard: sparse.csr_array, rows: np.ndarray, columns: np.ndarray, block: np.ndarray
) -> None:
    """Writes the stored cells of shard[rows][:, columns] to `block`, which may be a transpose."""
    row_step, column_step = (stride // block.itemsize for stride in block.strides)
    is_wanted = np.zeros(shard.shape[1], np.uint8)
    is_wanted[columns] = 1
    places = np.empty(shard.shape[1], np.uint32)
    places[columns] = column_step * np.arange(len(columns))
    starts = shard.indptr[rows].astype(np.int64)
    ends = shard.indptr[rows + 1].astype(np.int64)
    unsigned = shard.indices.view(f"u{shard.indices.itemsize}")  # so, no test for wrapping around
    _write(starts, ends, unsigned, shard.data, is_wanted, places, row_step, block.ravel(order="K"))


@kernel
def _write(
    starts: np.ndarray,
    ends: np.ndarray,
    indices: np.ndarray,
    data: np.ndarray,
    is_wanted: np.ndarray,
    places: np.ndarray,
    row_step: int,
    block: np.ndarray,
) -> None:
    """The cell of a row r and a column c goes to block[r * row_step + places[c]].

    The wanted cells of a run are found as the bits of a mask, with no branch and no store.
    Meanwhile the same run of the next row is fetched.
    """
    one = np.uint64(1)
    for row in range(len(starts)):
        line = block[row * row_step :]
        following = starts[min(row + 1, len(starts) - 1)] - starts[row]
        for first in range(starts[row], ends[row], RUN):
            prefetch(indices, first + following)
            prefetch(indices, first + following + RUN // 2)
            for part in range(0, RUN, RUN // 4):
                prefetch(data, first + following + part)
            start = np.uint64(first)
            mask = np.uint64(0)
            if first + RUN <= ends[row]:  # a loop of a fixed length is unrolled
                for at in range(RUN):
                    mask |= np.uint64(is_wanted[indices[start + np.uint64(at)]]) << np.uint64(at)
            else:
                for at in range(ends[row] - first):
                    mask |= np.uint64(is_wanted[indices[start + np.uint64(at)]]) << np.uint64(at)
            while mask:
                cell = start + lowest_bit(mask)
                line[places[indices[cell]]] = data[cell]
                mask &= mask - one
