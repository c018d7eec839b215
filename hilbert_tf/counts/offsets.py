"""The pairs at each offset, and a sample of passages on which to test what is learnt from them.

Both hold the codes of `TokenIds`: EDGE for either end of a line, OTHER for any word outside the
vocabulary, and then the words in order. Nothing is subsampled.
"""

import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from scipy import sparse

from hilbert_tf.counts import cells
from hilbert_tf.counts.codes import DISTANCES, EDGE, FIRST_WORD, OTHER, REACH
from hilbert_tf.io import array_files, storage

OFFSETS = "offsets"  # the folder, within stored counts
MOST_PASSAGES = 4000
LEAST_IN_A_BAG = 100  # occurrences; a rarer word could tell whose passage it is

_CELL_ARRAYS = ("data", "indices", "indptr")


@dataclass(frozen=True, eq=False)
class OffsetCounts:
    """N_ijk: how often i comes exactly k places after j. Offset -k is the transpose.

    Attributes:
        stacked: The matrix of each of DISTANCES, one above the other, [distances * codes, codes].
        passages: Known words from random places, each amid the REACH tokens on either side of
            it, [passages, 2 * REACH + 1]. All that lies past an end of the line is EDGE. They are
            `veiled`, since people share counts.
    """

    stacked: sparse.csr_array
    passages: np.ndarray

    @property
    def codes(self) -> int:
        """How many there are."""
        return int(self.stacked.shape[1])

    def matrices(self) -> list[sparse.csr_array]:
        """[later code, earlier code] for each distance, without a copy."""
        starts = range(0, self.stacked.shape[0], self.codes)
        return [cells.row_range(self.stacked, start, start + self.codes) for start in starts]

    def without_passages(self) -> Self:
        """A copy that lacks the pairs of each passage's middle word, which is then held out."""
        stacked = self.stacked
        data = np.array(stacked.data)
        self.release()
        passages = self.passages.astype(np.int64)
        for number, distance in enumerate(DISTANCES):
            for first in REACH - distance, REACH:
                spans = passages[:, first : first + distance + 1]
                spans = spans[(spans[:, 1:-1] != EDGE).all(axis=1)]
                rows = number * self.codes + spans[:, -1]
                np.subtract.at(data, _cell_places(stacked, rows, spans[:, 0]), 1)
        return type(self)(cells.as_csr(data, stacked.indices, stacked.indptr, self.codes), passages)

    def fingerprint(self) -> list[str | int]:
        return [cells.fingerprint(self.stacked), zlib.crc32(self.passages.astype("<i4").tobytes())]

    def release(self) -> None:
        """Gives back the memory of memory-mapped cells."""
        storage.release(self.stacked.data, self.stacked.indices)

    def verify(self) -> None:
        """Raises if the file of a memory-mapped array has changed since it was written."""
        array_files.verify(self.stacked.data, self.stacked.indices, self.passages)

    def write(self, counts_folder: Path) -> None:
        folder = counts_folder / OFFSETS
        folder.mkdir()
        for name in _CELL_ARRAYS:
            storage.write_array(folder / f"{name}.npy", getattr(self.stacked, name))
        storage.write_array(folder / "passages.npy", self.passages)

    @classmethod
    def read(cls, counts_folder: storage.StoredFolder) -> Self | None:
        """None if the counts have no order."""
        passages = f"{OFFSETS}/passages.npy"
        if passages not in counts_folder.files:
            return None
        data, indices, starts = (counts_folder.array(f"{OFFSETS}/{n}.npy") for n in _CELL_ARRAYS)
        array_files.verify(starts)  # they may be copied to another type, which could not be checked
        codes = (len(starts) - 1) // len(DISTANCES)
        return cls(cells.as_csr(data, indices, starts, codes), counts_folder.array(passages))


def veiled(passages: np.ndarray, frequencies: np.ndarray) -> np.ndarray:
    """A copy with no more of the text than fitting a blank's weights needs.

    The middle word and the neighbours that it is paired with stay in place, so that those pairs can
    be held out. The rest of each side becomes a sorted bag, in which a rare word is OTHER unless it
    repeats the middle one. The passages are sorted too, by their middle words first.
    """
    passages = passages.astype(np.int32)
    is_rare = np.pad(frequencies < LEAST_IN_A_BAG, (FIRST_WORD, 0))
    middles = passages[:, [REACH]]
    for side in passages[:, REACH:], passages[:, REACH::-1]:
        bags = side[:, max(DISTANCES) + 1 :]
        bags[is_rare[bags] & (bags != middles)] = OTHER
        bags[:, ::-1].sort(axis=1)  # which leaves EDGE outermost
    return passages[np.lexsort([*passages.T, middles[:, 0]])]


def _cell_places(matrix: sparse.csr_array, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Where these cells, which are all stored, stand in `matrix.data`. It bisects all at once."""
    low = matrix.indptr[rows].astype(np.int64)
    high = matrix.indptr[rows + 1].astype(np.int64) - 1
    while (low < high).any():
        middle = (low + high) // 2
        is_later = matrix.indices[middle] < columns
        low = np.where(is_later, middle + 1, low)
        high = np.where(is_later, high, middle)
    return low
