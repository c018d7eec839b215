"""A sparse matrix times a table, in a compiled loop that is twice as fast as SciPy's."""

import functools
from collections.abc import Callable

import numpy as np
from scipy import sparse

from hilbert_tf.runtime.kernels import can_compile, compiled, prefetch

CACHED_BYTES = 1 << 19  # of the table, which every row of the matrix reads before more is read
FEWEST_COMPILED_TERMS = 1 << 20  # a smaller product is not worth loading numba for
CELLS_AHEAD = 24  # their rows of the table are fetched early
WIDEST_FETCHED = 64  # the processor itself fetches a longer row in time
FEWEST_BLOCK_CELLS = 16  # of the average row in a block, or reloading its sum would cost more


def product(matrix: sparse.csr_array, table: np.ndarray) -> np.ndarray:
    """matrix @ table, in float32."""
    sums = np.zeros((matrix.shape[0], table.shape[1]), np.float32)
    add_product(sums, matrix, table)
    return sums


def add_product(sums: np.ndarray, matrix: sparse.csr_array, table: np.ndarray) -> None:
    """sums += matrix @ table.

    Args:
        sums: Float32, and contiguous.
        matrix: It is fastest if the columns of each row are in order.

    Raises:
        ValueError: The shapes do not agree.
    """
    if sums.shape != (matrix.shape[0], table.shape[1]) or len(table) != matrix.shape[1]:
        raise ValueError(f"Cannot add {matrix.shape} times {table.shape} to {sums.shape}.")
    table = np.ascontiguousarray(table, np.float32)
    if matrix.nnz * table.shape[1] < FEWEST_COMPILED_TERMS or not can_compile():
        sums += matrix @ table
        return
    most_blocks = max(1, matrix.nnz // max(1, FEWEST_BLOCK_CELLS * matrix.shape[0]))
    blocks = min(most_blocks, 1 + table.nbytes // CACHED_BYTES)
    _compiled_loop()(
        sums,
        matrix.indptr[:-1].astype(np.uint64),
        matrix.indptr[1:].astype(np.uint64),
        _read_only(matrix.indices.astype(np.int32, copy=False).view(np.uint32)),
        _read_only(matrix.data.astype(np.float32, copy=False)),
        _read_only(table),
        len(table) // blocks + 1,
    )


def _read_only(array: np.ndarray) -> np.ndarray:
    """Or numba would compile the loop again for each array that is memory-mapped."""
    view = array.view()
    view.flags.writeable = False
    return view


@functools.cache
def _compiled_loop() -> Callable[..., None]:
    return compiled(fastmath={"contract"})(_add_blocks)


def _add_blocks(
    sums: np.ndarray,
    cursors: np.ndarray,
    ends: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
    table: np.ndarray,
    block: int,
) -> None:
    """Takes the table a `block` of rows at a time, and a row's cells four at a time.

    Indices are unsigned, which spares the test for wrapping around. A cursor is a row's next cell.
    """
    one, two, three, four = np.uint64(1), np.uint64(2), np.uint64(3), np.uint64(4)
    dim = table.shape[1]
    ahead = np.uint64(CELLS_AHEAD)
    for limit in range(block, len(table) + block, block):
        for row in range(len(sums)):
            at = cursors[row]
            while at + four <= ends[row] and columns[at] < limit:
                if dim <= WIDEST_FETCHED:
                    for soon in columns[at + ahead : at + ahead + four]:
                        prefetch(table, soon)
                i, j = columns[at], columns[at + one]
                k, m = columns[at + two], columns[at + three]
                a, b = values[at], values[at + one]
                c, d = values[at + two], values[at + three]
                for axis in range(dim):
                    first_two = a * table[i, axis] + b * table[j, axis]
                    sums[row, axis] += first_two + c * table[k, axis] + d * table[m, axis]
                at += four
            cursors[row] = at
    for row in range(len(sums)):  # the last cells of a row, which are fewer than four
        for at in range(cursors[row], ends[row]):
            if at + ahead < len(columns):
                prefetch(table, columns[at + ahead])
            i, a = columns[at], values[at]
            for axis in range(dim):
                sums[row, axis] += a * table[i, axis]
