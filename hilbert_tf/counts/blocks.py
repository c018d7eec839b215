"""Dense blocks of a sparse shard, cut by compiled loops where numba is installed."""

import numpy as np
from scipy import sparse

from hilbert_tf.counts import cells
from hilbert_tf.runtime.kernels import can_compile, kernel, prefetch

ALIGNMENT = 64  # bytes; on such a boundary, TensorFlow takes an array without copying it


def cut_block(
    shard: sparse.csr_array, triangular: bool, rows: np.ndarray, columns: np.ndarray
) -> np.ndarray:
    """shard[rows][:, columns] as a dense float32 array. No id may repeat on its side."""
    if triangular:
        block, _ = cut_both_ways(shard, rows, columns)
        return block
    if not can_compile():
        return cells.cut_block(shard, False, rows, columns)
    block = _aligned_zeros(len(rows), len(columns))
    _write_cells(shard, rows, columns, block, mirror=None)
    return block


def cut_both_ways(
    triangle: sparse.csr_array, rows: np.ndarray, columns: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """A block of a symmetric matrix, and for no more work its transpose."""
    if not can_compile():
        block = cells.cut_block(triangle, True, rows, columns)
        return block, block.T.copy()
    block = _aligned_zeros(len(rows), len(columns))
    transpose = _aligned_zeros(len(columns), len(rows))
    _write_cells(triangle, rows, columns, block, mirror=transpose)
    _write_cells(triangle, columns, rows, transpose, mirror=block)
    return block, transpose


def _aligned_zeros(rows: int, columns: int) -> np.ndarray:
    size = rows * columns
    memory = np.zeros(size + ALIGNMENT, np.float32)
    first = -memory.ctypes.data % ALIGNMENT // memory.itemsize
    return memory[first : first + size].reshape(rows, columns)


def _write_cells(
    shard: sparse.csr_array,
    rows: np.ndarray,
    columns: np.ndarray,
    block: np.ndarray,
    mirror: np.ndarray | None,
) -> None:
    """Writes the stored cells of shard[rows][:, columns] to `block`, and transposed to `mirror`."""
    is_wanted = np.zeros(shard.shape[1], np.uint8)
    is_wanted[columns] = 1
    places = np.empty(shard.shape[1], np.uint32)
    places[columns] = np.arange(len(columns))
    starts = shard.indptr[rows].astype(np.uint64)
    ends = shard.indptr[rows + 1].astype(np.uint64)
    unsigned = shard.indices.view(f"u{shard.indices.itemsize}")  # so, no test for wrapping around
    if mirror is None:
        mirror = np.zeros((0, 0), np.float32)
    _write(starts, ends, unsigned, shard.data, is_wanted, places, block, mirror)


@kernel
def _write(
    starts: np.ndarray,
    ends: np.ndarray,
    indices: np.ndarray,
    data: np.ndarray,
    is_wanted: np.ndarray,
    places: np.ndarray,
    block: np.ndarray,
    mirror: np.ndarray,
) -> None:
    """A row's wanted cells are listed with no branch, which would be mispredicted.

    A row's values are fetched while the next row is searched, and only then written.
    """
    listed = np.empty((2, block.shape[1] + 1), np.uint64)
    waiting = np.uint64(0)
    for row in range(len(starts) + 1):
        found = np.uint64(0)
        if row < len(starts):
            wanted = listed[row % 2]
            for cell in range(starts[row], ends[row]):
                wanted[found] = cell
                found += is_wanted[indices[cell]]
            for cell in wanted[:found]:
                prefetch(data, cell)
        for cell in listed[(row + 1) % 2, :waiting]:
            column = places[indices[cell]]
            block[row - 1, column] = data[cell]
            if len(mirror):
                mirror[column, row - 1] = data[cell]
        waiting = found
