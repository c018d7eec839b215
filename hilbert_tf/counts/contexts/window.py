"""Window contexts: a word m places from the focal word adds 1 - (m - 1) / window."""

import functools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

import numpy as np
from numpy.typing import DTypeLike

from hilbert_tf.counts.contexts.context import Cells, Context
from hilbert_tf.counts.token_ids import UNKNOWN
from hilbert_tf.options import option
from hilbert_tf.runtime.kernels import kernel, lowest_bit, prefetch

if TYPE_CHECKING:
    from scipy import sparse

    from hilbert_tf.corpus.token_store import TokenShard
    from hilbert_tf.counts.text import Text

SEGMENT_TOKENS = 1 << 26  # counted at once
BYTES_A_TOKEN = 20  # of a segment; half is for its tokens and places, half for the strips in hand
STRIP_PAIRS = 1 << 22

PLACES_AHEAD = 16

Strips = Iterator["sparse.csr_array"]  # runs of rows, from the first to the last


@dataclass(frozen=True)
class Window(Context):
    """`sides` says where a context looks for its focal words: -1 is back, and 1 ahead."""

    window: int = option(5, "Width of the window, in words.", between=(1, 1000))
    order: bool = option(
        True, "Also count the pairs one and two places apart, and learn word order from them."
    )

    sides: ClassVar[tuple[int, ...]]
    subsampled = True

    @property
    def weight_a_token(self) -> float:
        """What a token adds to its row of the counts, away from the ends of its line."""
        return len(self.sides) * (self.window + 1) / 2

    def count(self, text: "Text") -> Cells:
        # Counts are whole multiples of 1 / window, so integers keep them exact.
        most_a_token = self.window * (self.window + 1)
        terms = functools.partial(self._terms, text, text.cell_type(most_a_token))
        cells = text.add_up(terms, len(text.words), most_a_token)
        return Cells([cells], self.window, triangular=self.symmetric)

    def warm_up(self) -> None:
        segment = np.array([1, 0, 1], np.uint16)
        self._rows(segment, 1, *_places_by_word(segment, 1), np.uint32, 0, 1)

    def _terms(self, text: "Text", dtype: DTypeLike, shard: "TokenShard") -> Iterator[Strips]:
        """The counts of each segment. One starts with the last tokens of the one before."""
        most = min(SEGMENT_TOKENS, text.options.spare_bytes // BYTES_A_TOKEN)
        stop = len(text.words)  # stands for a line's end, and at both ends of a segment
        held: np.ndarray = np.full(1, stop, text.rank_type)
        size = 1
        repeated = 1

        def segment() -> Strips:
            held[size] = stop
            return self._strips(text, dtype, held[: size + 1], repeated)

        for block in text.thinned(shard):
            if size + len(block) >= len(held):  # pages that are never written take no memory
                longer = np.empty(max(most, size) + 2 * len(block) + 1, held.dtype)
                longer[:size] = held[:size]
                held = longer
            size = _append_known(block, held, size, stop)
            if size - repeated >= most:
                yield segment()
                repeated = min(size, self.window + 1)
                held[1:repeated] = held[size - repeated + 1 : size]
                size = repeated
        if size > repeated:
            yield segment()

    def _strips(self, text: "Text", dtype: DTypeLike, segment: np.ndarray, counted: int) -> Strips:
        """Counts a row at a time, from each word's list of places, so threads share nothing."""
        from hilbert_tf.counts.cells import as_csr, strip_bounds
        from hilbert_tf.runtime.workers import map_in_threads

        size = len(text.words)
        reach = self.window * len(self.sides)
        cores = text.task_cores
        starts, places = _places_by_word(segment, size)

        def strip(bounds: tuple[int, int]) -> "sparse.csr_array":
            return as_csr(*self._rows(segment, counted, starts, places, dtype, *bounds), size)

        pairs = min(STRIP_PAIRS, text.options.spare_bytes // 2 // (2 * cores + 2) // 12)
        return map_in_threads(strip, strip_bounds(starts[:-1] * reach, pairs), cores)

    def _rows(
        self,
        segment: np.ndarray,
        counted: int,
        starts: np.ndarray,
        places: np.ndarray,
        dtype: DTypeLike,
        first: int,
        last: int,
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The values, columns and offsets of the rows from `first` to `last`."""
        size = len(starts) - 2
        pairs = (starts[last] - starts[first]) * self.window * len(self.sides)
        room = min((last - first) * size, pairs) + 1
        values = np.empty(room, dtype)
        columns = np.empty(room, segment.dtype)
        offsets = np.zeros(last - first + 1, np.int64)
        filled = _count_rows(
            segment,
            counted,
            starts,
            places,
            first_row=first,
            sides=np.array(self.sides),
            window=self.window,
            totals=np.zeros(size + 1, dtype),
            marks=np.zeros(size // 64 + 1, np.uint64),
            marks_of_marks=np.zeros(size // 4096 + 1, np.uint64),
            offsets=offsets,
            columns=columns,
            values=values,
        )
        return values[:filled], columns[:filled], offsets


@dataclass(frozen=True)
class Symmetric(Window):
    heads = ("occurs near (context)", "occurs near (focal)")
    sides = (-1, 1)
    symmetric = True


@dataclass(frozen=True)
class Left(Window):
    heads = ("comes before", "comes after")
    sides = (1,)


@dataclass(frozen=True)
class Right(Window):
    heads = ("comes after", "comes before")
    sides = (-1,)


def _places_by_word(segment: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
    """Word w stands at places[starts[w] : starts[w + 1]]."""
    starts = np.zeros(size + 2, np.int64)
    places = np.empty(len(segment), np.uint32)
    _sort_places(segment, starts, places)
    return starts, places


# The kernels avoid branches that cannot be predicted, and signed indices, which numba must test.


@kernel
def _append_known(block: np.ndarray, held: np.ndarray, size: int, stop: int) -> int:
    for rank in block:
        held[np.uint64(size)] = min(np.uint32(rank), np.uint32(stop))
        size += rank != UNKNOWN
    return size


@kernel
def _sort_places(segment: np.ndarray, starts: np.ndarray, places: np.ndarray) -> None:
    for word in segment:
        starts[word] += 1
    for word in range(1, len(starts)):
        starts[word] += starts[word - 1]
    for place in range(len(segment) - 1, -1, -1):
        word = segment[np.uint64(place)]
        starts[word] -= 1
        places[np.uint64(starts[word])] = place


@kernel
def _count_rows(
    segment: np.ndarray,
    counted: int,
    starts: np.ndarray,
    places: np.ndarray,
    first_row: int,
    sides: np.ndarray,
    window: int,
    totals: np.ndarray,
    marks: np.ndarray,
    marks_of_marks: np.ndarray,
    offsets: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
) -> int:
    """Fills the last three with rows; with both sides, only up to the diagonal.

    Pairs that lie wholly before the place `counted` are left out. Returns the number of cells.
    """
    stop, filled = len(totals) - 1, 0
    for row in range(first_row, first_row + len(offsets) - 1):
        width = np.uint32(row + 1 if len(sides) == 2 else stop)  # totals[width] takes the rest
        totals[width], seen = 1, filled
        for entry in range(starts[row], starts[row + 1]):
            place = np.int64(places[np.uint64(entry)])
            soon = np.int64(places[np.uint64(min(entry + PLACES_AHEAD, len(places) - 1))])
            prefetch(segment, soon - window)
            prefetch(segment, soon + window)
            for turn in range(len(sides)):
                other, side = place, sides[turn]
                for weight in range(window, 0, -1):
                    other += side
                    word = segment[np.uint64(other)]
                    if word == stop:
                        break
                    if max(place, other) >= counted:
                        focal = min(np.uint32(word), width)
                        columns[np.uint64(seen)] = focal
                        seen += totals[focal] == 0
                        totals[focal] += np.uint32(weight)
        totals[width] = 0
        _sort_distinct(columns[filled:seen], marks, marks_of_marks)
        for cell in range(np.uint64(filled), np.uint64(seen)):
            values[cell], totals[columns[cell]] = totals[columns[cell]], 0
        offsets[row - first_row + 1] = filled = seen
    return filled


@kernel
def _sort_distinct(numbers: np.ndarray, marks: np.ndarray, marks_of_marks: np.ndarray) -> None:
    """Sets a bit for each number and reads the bits in order, which beats comparing."""
    one, six, low = np.uint64(1), np.uint64(6), np.uint64(63)
    for number in numbers:
        at = np.uint64(number) >> six
        marks[at] |= one << (np.uint64(number) & low)
        marks_of_marks[at >> six] |= one << (at & low)
    filled = np.uint64(0)
    for top in range(len(marks_of_marks)):
        groups, marks_of_marks[top] = marks_of_marks[top], 0
        while groups:
            group = np.uint64(top) << six | lowest_bit(groups)
            bits, marks[group], groups = marks[group], 0, groups & (groups - one)
            while bits:
                numbers[filled] = group << six | lowest_bit(bits)
                bits, filled = bits & (bits - one), filled + one
