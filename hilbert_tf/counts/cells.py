"""Reads of a sparse shard that need no compiler. A memory-mapped shard is never all in memory."""

import hashlib
from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import sparse

from hilbert_tf.io.storage import release

CELLS_AT_ONCE = 1 << 19


class NarrowCsr(sparse.csr_array):
    """Its indices may have 16 bits. SciPy widens them itself, except in these methods."""

    def check_format(self, full_check: bool = True) -> None:
        self.indices: np.ndarray = self.indices.astype(self.indptr.dtype, copy=False)
        super().check_format(full_check)

    def __getitem__(self, key: Any) -> Any:
        return sparse.csr_array((self.data, self.indices, self.indptr), self.shape)[key]

    def tocoo(self, copy: bool = True) -> sparse.coo_array:
        return sparse.csr_array((self.data, self.indices, self.indptr), self.shape).tocoo(copy)


def index_type(columns: int) -> type:
    """What holds the numbers from 0 to `columns`."""
    return np.uint16 if columns < 2**16 else np.int32


def as_csr(
    data: np.ndarray, indices: np.ndarray, offsets: np.ndarray, columns: int
) -> sparse.csr_array:
    """A matrix of these very arrays. SciPy's constructor would copy narrow or mapped ones."""
    kind = NarrowCsr if indices.itemsize < 4 else sparse.csr_array
    matrix = kind((len(offsets) - 1, columns), dtype=data.dtype)
    small = offsets[-1] < 2**31 and indices.itemsize <= 4
    matrix.data, matrix.indices = data, indices
    matrix.indptr = offsets.astype(np.int32 if small else np.int64, copy=False)
    return matrix


def row_range(shard: sparse.csr_array, first: int, last: int) -> sparse.csr_array:
    """shard[first:last], without a copy."""
    offsets = shard.indptr[first : last + 1]
    cells = slice(offsets[0], offsets[-1])
    return as_csr(shard.data[cells], shard.indices[cells], offsets - offsets[0], shard.shape[1])


def row_strip(shard: sparse.csr_array, first: int, last: int) -> sparse.csr_array:
    """The same, with indices as wide as SciPy's own, which it would else convert at each use."""
    strip = row_range(shard, first, last)
    indices = strip.indices.astype(strip.indptr.dtype, copy=False)
    return as_csr(strip.data, indices, strip.indptr, shard.shape[1])


def strip_bounds(offsets: np.ndarray, most: int) -> list[tuple[int, int]]:
    """Runs of rows that cost about `most` each, if the rows before row r cost offsets[r]."""
    cuts = np.searchsorted(offsets, np.arange(most, offsets[-1], most))
    bounds = np.unique([0, *cuts, len(offsets) - 1]).tolist()
    return list(zip(bounds, bounds[1:], strict=False))


def strips(
    shard: sparse.csr_array, cells: int = CELLS_AT_ONCE
) -> Iterator[tuple[slice, sparse.csr_array]]:
    """The whole shard as runs of rows, with about so many cells in each."""
    for first, last in strip_bounds(shard.indptr, cells):
        yield slice(first, last), row_strip(shard, first, last)
        release(shard.data, shard.indices)


def cell(shard: sparse.csr_array, row: int, column: int) -> float:
    strip = row_range(shard, row, row + 1)
    return float(strip.data[strip.indices == column].sum())


def diagonal(shard: sparse.csr_array, triangular: bool) -> np.ndarray:
    if triangular:
        return _triangle_diagonal(shard)
    return np.concatenate([strip.diagonal(rows.start) for rows, strip in strips(shard)])


def _triangle_diagonal(triangle: sparse.csr_array) -> np.ndarray:
    """It needs no search: in a lower triangle, such a cell is the last of its row."""
    found = np.zeros(triangle.shape[0], triangle.dtype)
    for first, last in strip_bounds(triangle.indptr, 16 * CELLS_AT_ONCE):
        rows = first + np.flatnonzero(np.diff(triangle.indptr[first : last + 1]))
        ends = triangle.indptr[rows + 1] - 1
        found[rows] = triangle.data[ends] * (triangle.indices[ends] == rows)
        release(triangle.data, triangle.indices)
    return found


def margins(shard: sparse.csr_array, triangular: bool) -> tuple[np.ndarray, np.ndarray]:
    """Row sums and column sums, in float64."""
    by_row, by_column = np.zeros(shard.shape[0]), np.zeros(shard.shape[1])
    for rows, strip in strips(shard, max(CELLS_AT_ONCE, shard.shape[1])):
        strip.data = strip.data.astype(np.float64)
        filled = np.flatnonzero(np.diff(strip.indptr))
        by_row[rows][filled] = np.add.reduceat(strip.data, strip.indptr[filled])
        by_column += strip.T @ np.ones(strip.shape[0])
        if triangular:  # a row's cell on the diagonal is its last
            last = strip.indptr[filled + 1] - 1
            by_column[rows][filled] -= strip.data[last] * (
                strip.indices[last] == rows.start + filled
            )
    return (by_row + by_column,) * 2 if triangular else (by_row, by_column)


def fingerprint(shard: sparse.csr_array) -> str:
    """Changes with any cell, but not with the width of the integers.

    Each row is first reduced to its product with fixed odd numbers, modulo 2^64.
    """
    factors = np.frombuffer(hashlib.shake_128().digest(8 * shard.shape[1]), "<u8") | np.uint64(1)
    digest = hashlib.sha256()
    for _, strip in strips(shard):
        if strip.dtype.kind == "f":  # the low bits of a float are often zero, so fold them in
            bits = strip.data.astype(np.float64).view(np.uint64)
            strip.data = bits ^ bits >> np.uint64(32)
        strip.data = strip.data.astype(np.uint64, copy=False)
        digest.update(strip @ factors)
    return digest.hexdigest()


def cut_block(
    shard: sparse.csr_array, triangular: bool, rows: np.ndarray, columns: np.ndarray
) -> np.ndarray:
    """shard[rows][:, columns] as a dense float32 array. `blocks.cut_block` is the compiled one."""

    def stored(rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        block, line = np.empty((len(rows), len(columns)), np.float32), np.zeros(shard.shape[1])
        for at, row in enumerate(rows):
            cells = slice(shard.indptr[row], shard.indptr[row + 1])
            filled = shard.indices[cells].astype(np.intp)
            line[filled] = shard.data[cells]
            block[at] = line[columns]
            line[filled] = 0
        return block

    block = stored(rows, columns)
    return np.maximum(block, stored(columns, rows).T, out=block) if triangular else block
