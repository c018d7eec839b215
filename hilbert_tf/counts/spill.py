"""Sparse matrices that go to disk a few rows at a time, and their sum in bounded memory."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy import sparse

from hilbert_tf.counts.cells import as_csr, index_type, strip_bounds
from hilbert_tf.io import storage


@dataclass(frozen=True)
class Spill:
    """A CSR matrix as three .npy files, whose names start with `stem`."""

    stem: Path
    shape: tuple[int, int]
    dtype: type

    def write(self, strips: Iterable[sparse.csr_array]) -> None:
        """Stores consecutive strips of rows."""
        lengths = [np.zeros(1, np.int64)]
        with (
            storage.growing_array(self._file("data"), self.dtype) as append_data,
            storage.growing_array(
                self._file("indices"), index_type(self.shape[1])
            ) as append_indices,
        ):
            for strip in strips:
                append_data(strip.data)
                append_indices(strip.indices)
                lengths.append(np.diff(strip.indptr))
        storage.write_array(self._file("indptr"), np.cumsum(np.concatenate(lengths)))

    def offsets(self, first: int = 0, last: int | None = None) -> np.ndarray:
        return self._read("indptr", np.int64, first, (self.shape[0] if last is None else last) + 1)

    def rows(self, first: int, last: int) -> sparse.csr_array:
        """A copy of some rows. Only they take memory, and no file stays open."""
        offsets = self.offsets(first, last)
        span = offsets[0], offsets[-1]
        data = self._read("data", self.dtype, *span)
        ids = self._read("indices", index_type(self.shape[1]), *span)
        return as_csr(data, ids, offsets - offsets[0], self.shape[1])

    def whole(self, most_bytes: int) -> sparse.csr_array:
        """In memory if it is no larger than `most_bytes`, and else memory-mapped."""
        files = self._file("data"), self._file("indices")
        if sum(file.stat().st_size for file in files) <= most_bytes:
            return self.rows(0, self.shape[0])
        data, ids = map(storage.read_array, files)
        return as_csr(data, ids, self.offsets(), self.shape[1])

    def _file(self, array: str) -> Path:
        return Path(f"{self.stem}.{array}.npy")

    def _read(self, array: str, dtype: type, start: int, end: int) -> np.ndarray:
        skipped = storage.HEADER_BYTES + int(start) * np.dtype(dtype).itemsize
        return np.fromfile(self._file(array), dtype, end - start, offset=skipped)


def summed_strips(spills: Sequence[Spill], most_cells: int) -> Iterator[sparse.csr_array]:
    """The sum, in strips that each come from about `most_cells` stored cells."""
    offsets = sum((spill.offsets() for spill in spills[1:]), spills[0].offsets())
    for first, last in strip_bounds(offsets, most_cells):
        yield _sum(spills, first, last)


def _sum(spills: Sequence[Spill], first: int, last: int) -> sparse.csr_array:
    """By halves, so that a cell is copied about log2(len(spills)) times."""
    if len(spills) == 1:
        return spills[0].rows(first, last)
    half = len(spills) // 2
    return _sum(spills[:half], first, last) + _sum(spills[half:], first, last)
