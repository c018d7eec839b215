"""Dense blocks of a sparse shard, cut by compiled loops where numba is installed."""

import numpy as np
from scipy import sparse

from hilbert_tf.counts import cells
from hilbert_tf.runtime.kernels import can_compile, kernel

_SQUARE = 8  # cells a side that are transposed together, within the cache


def cut_block(
    shard: sparse.csr_array, triangular: bool, rows: np.ndarray, columns: np.ndarray
) -> np.ndarray:
    """shard[rows][:, columns] as a dense float32 array. No id may repeat on its side."""
    if triangular:
        return cut_both_ways(shard, rows, columns)[0]
    if not can_compile():
        return cells.cut_block(shard, False, rows, columns)
    # On a 64-byte boundary, TensorFlow takes an array without copying it.
    memory = np.empty(len(rows) * len(columns) + 16, np.float32)
    block = memory[-memory.ctypes.data % 64 // 4 :][: len(memory) - 16].reshape(len(rows), -1)
    # Unwanted columns land in a spare last place: a branch would be mispredicted.
    places = np.full(shard.shape[1], len(columns), np.uint16 if len(columns) < 2**16 else np.uint32)
    places[columns] = np.arange(len(columns))
    unsigned = shard.indices.view(f"u{shard.indices.itemsize}")  # so, no test for wrapping around
    _cut(shard.indptr[rows], shard.indptr[rows + 1], unsigned, shard.data, places, block)
    return block


def cut_both_ways(
    triangle: sparse.csr_array, rows: np.ndarray, columns: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """A block of a symmetric matrix, and for no more work its transpose."""
    block, mirror = (cut_block(triangle, False, *ids) for ids in ((rows, columns), (columns, rows)))
    if not can_compile():
        return (block := np.maximum(block, mirror.T)), block.T.copy()
    _merge(block, mirror)
    return block, mirror


@kernel
def _cut(
    starts: np.ndarray,
    ends: np.ndarray,
    indices: np.ndarray,
    data: np.ndarray,
    places: np.ndarray,
    block: np.ndarray,
) -> None:
    line = np.empty(block.shape[1] + 1, data.dtype)
    for row, target in enumerate(block):
        line[:] = 0
        for cell in range(np.uint64(starts[row]), np.uint64(ends[row])):
            line[places[indices[cell]]] = data[cell]
        for at in range(len(target)):
            target[at] = line[at]


@kernel
def _merge(block: np.ndarray, mirror: np.ndarray) -> None:
    """Each has some cells of the other's transpose, and gets all of them."""
    rows, columns = block.shape
    for top in range(0, rows, _SQUARE):
        for left in range(0, columns, _SQUARE):
            for i in range(np.uint64(top), np.uint64(min(rows, top + _SQUARE))):
                for j in range(np.uint64(left), np.uint64(min(columns, left + _SQUARE))):
                    block[i, j] = mirror[j, i] = max(block[i, j], mirror[j, i])
