"""How often each document holds each word: a sparse matrix that may be larger than memory."""

import collections
import itertools
import shutil
import tempfile
import weakref
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np
from scipy import sparse


def count_matrix(rows: Sequence[Sequence[int]], width: int) -> sparse.csr_array:
    """[rows, width], float32: how often each row lists each column."""
    ends = np.cumsum([0, *map(len, rows)], dtype=np.int32)
    columns = np.fromiter((column for row in rows for column in row), np.int32, ends[-1])
    ones = np.ones(len(columns), np.float32)
    matrix = sparse.csr_array((ones, columns, ends), shape=(len(rows), width))
    matrix.sum_duplicates()
    return matrix.copy()  # lets go of the room that the repeats took


class DocumentCounts:
    """Blocks of [documents, words], each in memory or in a temporary folder.

    Attributes:
        columns: Each word's column, in the order in which the words were first seen.
        documents: How many have been added.
    """

    def __init__(self) -> None:
        self.columns: dict[str, int] = {}
        self.documents = 0
        self._held_bytes = 0
        self._files: list[Path] = []  # the first blocks
        self._held: collections.deque[sparse.csr_array] = collections.deque()  # the others
        self._folder: Path | None = None

    def add(self, documents: Iterable[list[str]]) -> None:
        """Counts the words of some documents, as one block."""
        columns = self.columns
        rows = [[columns.setdefault(word, len(columns)) for word in words] for words in documents]
        block = count_matrix(rows, len(columns))
        self.documents += len(rows)
        self._held.append(block)
        self._held_bytes += _size(block)

    def hold_at_most(self, size: int) -> None:
        """Moves blocks to disk until those in memory take no more than `size` bytes."""
        while self._held and self._held_bytes > size:
            block = self._held.popleft()
            self._held_bytes -= _size(block)
            self._write(block)

    def __iter__(self) -> Iterator[sparse.csr_array]:
        """The blocks in order, each with a column for every word."""
        for block in itertools.chain(map(sparse.load_npz, self._files), self._held):
            shape = (block.shape[0], len(self.columns))
            yield sparse.csr_array((block.data, block.indices, block.indptr), shape=shape)

    def __getstate__(self) -> dict[str, object]:
        """A pickle holds every block, since it may outlive the temporary folder."""
        held = collections.deque(self)
        size = sum(map(_size, held))
        return vars(self) | {"_held": held, "_held_bytes": size, "_files": [], "_folder": None}

    def _write(self, block: sparse.csr_array) -> None:
        if self._folder is None:
            self._folder = Path(tempfile.mkdtemp(prefix="hilbert-search-"))
            weakref.finalize(self, shutil.rmtree, self._folder, ignore_errors=True)
        file = self._folder / f"{len(self._files)}.npz"
        sparse.save_npz(file, block, compressed=False)
        self._files.append(file)


def _size(block: sparse.csr_array) -> int:
    return int(block.data.nbytes + block.indices.nbytes + block.indptr.nbytes)
