"""How each document uses each word: the mean of the vectors of its occurrences there.

Occurrences in one document are alike, so the document is the unit of every estimate of noise.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import sparse

from hilbert_tf.arrays import row_lengths
from hilbert_tf.counts.grouping import Grouping
from hilbert_tf.counts.token_ids import TokenIds
from hilbert_tf.runtime.kernels import kernel
from hilbert_tf.texts.inducing import HALF_WEIGHT_DISTANCE

REACH = 6
GAPS = np.r_[-REACH:0, 1 : REACH + 1]  # from a word to each place around it
CLOSENESS = np.float32(1 / (1 + np.abs(GAPS) / HALF_WEIGHT_DISTANCE))
INTRACLASS_CORRELATION = 0.25  # of two occurrences in one document; it only weighs documents
PLACES_AT_ONCE = 1 << 23
OCCURRENCES_AT_ONCE = 1 << 13
FIRST_CODE = 2  # of a word among `TokenIds.codes`; 0 ends a line
NO_CELL = -(2**62)


class Uses(NamedTuple):
    """A row for each document that uses a word, in order of their cells.

    Attributes:
        cells: The word's place among those asked for, times the number of groups, plus the group.
        weights: How many independent occurrences the document is worth.
        vectors: [rows, dim].
    """

    cells: np.ndarray
    weights: np.ndarray
    vectors: np.ndarray


class Occurrences(NamedTuple):
    """Where some words stand, in order of their cells."""

    cells: np.ndarray
    places: np.ndarray


class Concordance:
    """Finds some words in a grouped corpus, in bounded memory.

    Args:
        words: Distinct ranks in the vocabulary.
        most: Of a word's occurrences in a group, no more than this many are taken, evenly spaced.

    Attributes:
        frequencies: Of all occurrences, [words, groups].
    """

    def __init__(self, tokens: TokenIds, grouping: Grouping, words: np.ndarray, most: int) -> None:
        self._codes = tokens.codes
        self._ends = grouping.ends
        self._groups = grouping.groups
        self._most = most
        last_code = max(int(tokens.codes.max()), FIRST_CODE + words.max())
        self._first_cells = np.full(last_code + 1, NO_CELL)
        self._first_cells[FIRST_CODE + words] = np.arange(len(words)) * len(grouping.labels)
        self.frequencies = np.zeros((len(words), len(grouping.labels)), np.int64)
        _tally(self._codes, self._ends, self._groups, self._first_cells, self.frequencies.ravel())

    def occurrences(self, least: int = 1) -> Iterator[Occurrences]:
        """Batches of whole words, in the groups that use them at least so often."""
        taken = np.where(self.frequencies >= least, np.minimum(self.frequencies, self._most), 0)
        totals = taken.sum(axis=1)
        group_count = taken.shape[1]
        for run in _runs(totals, PLACES_AT_ONCE):
            first_cell = run.start * group_count
            times = self.frequencies[run].ravel()
            cells = np.repeat(first_cell + np.arange(len(times)), taken[run].ravel())
            offsets = np.append(0, np.cumsum(taken[run]))
            places = np.empty(len(cells), np.int64)
            firsts = self._first_cells - first_cell
            _find(self._codes, self._ends, self._groups, firsts, times, offsets, places)
            for batch in _runs(totals[run], OCCURRENCES_AT_ONCE):
                span = slice(offsets[batch.start * group_count], offsets[batch.stop * group_count])
                yield Occurrences(cells[span], places[span])

    def all_occurrences(self) -> Occurrences:
        cells = [np.zeros(0, np.int64)]
        places = [np.zeros(0, np.int64)]
        for batch in self.occurrences():
            cells.append(batch.cells)
            places.append(batch.places)
        return Occurrences(np.concatenate(cells), np.concatenate(places))

    def around(self, places: np.ndarray, known: int) -> np.ndarray:
        """The rank of the word at each of GAPS from each place, [places, gaps].

        It is negative beyond the line, beyond the first `known` ranks, and for the word itself.
        """
        found = self._codes.take(places[:, None] + GAPS, mode="wrap").astype(np.int32)
        leftwards = found[:, REACH - 1 :: -1]
        rightwards = found[:, REACH:]
        for side in leftwards, rightwards:
            side[np.logical_or.accumulate(side == 0, axis=1)] = 0
        found[found == self._codes[places, None]] = 0
        found[found >= known + FIRST_CODE] = 0
        return found - FIRST_CODE

    def uses(self, found: Occurrences, terms: np.ndarray, slots: np.ndarray | int = 0) -> Uses:
        """An occurrence's vector is a sum of terms, at unit length. One with none is left out.

        Args:
            terms: What each word adds to the vector of one near it, [slots, vocabulary, dim].
            slots: Which of those tables serves each of GAPS.
        """
        ranks = self.around(found.places, known=terms.shape[1])
        has_context = np.any(ranks >= 0, axis=1)
        cells = found.cells[has_context]
        sums = _context_sums(ranks[has_context], terms, slots)
        documents = np.searchsorted(self._ends, found.places[has_context], "right")
        is_first = (np.diff(cells, prepend=-1) != 0) | (np.diff(documents, prepend=-1) != 0)
        starts = np.append(np.flatnonzero(is_first), len(cells))
        times = np.diff(starts).astype(np.float32)
        shares = 1 / (row_lengths(sums)[:, 0] * np.repeat(times, np.diff(starts)))
        to_documents = sparse.csr_array(
            (shares, np.arange(len(cells)), starts), shape=(len(times), len(cells))
        )
        design_effect = 1 + INTRACLASS_CORRELATION * (times - 1)
        return Uses(cells[is_first], times / design_effect, to_documents @ sums)


def weighted_means(owners: np.ndarray, size: int, weights: np.ndarray) -> sparse.csr_array:
    """What takes rows to the weighted mean of those of each owner, [size, rows]."""
    shares = (weights / np.bincount(owners, weights, size)[owners]).astype(np.float32)
    return sparse.csr_array((shares, (owners, np.arange(len(owners)))), (size, len(owners)))


def row_products(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """The inner product of each row of one with the same row of the other."""
    return np.einsum("...j,...j->...", one, other)


def _context_sums(ranks: np.ndarray, terms: np.ndarray, slots: np.ndarray | int) -> np.ndarray:
    """The weighted sum of the terms of each row of `Concordance.around`, [rows, dim]."""
    slot_count, known, dim = terms.shape
    is_known = ranks >= 0
    weights = np.broadcast_to(CLOSENESS, ranks.shape)[is_known]
    columns = (ranks + known * slots)[is_known]
    starts = np.append(0, np.cumsum(np.count_nonzero(is_known, axis=1)))
    contexts = sparse.csr_array((weights, columns, starts), (len(ranks), slot_count * known))
    return contexts @ terms.reshape(-1, dim)


def _runs(sizes: np.ndarray, most: int) -> list[slice]:
    """Consecutive runs, none empty, whose sizes add up to about `most`."""
    filled = np.flatnonzero(sizes)
    before = np.cumsum(sizes[filled]) - sizes[filled]
    starts = filled[np.diff(before // most, prepend=-1) > 0].tolist()
    stops = [*starts[1:], len(sizes)]
    return list(map(slice, starts, stops))


@kernel
def _tally(
    codes: np.ndarray, ends: np.ndarray, groups: np.ndarray, firsts: np.ndarray, times: np.ndarray
) -> None:
    """Adds each cell's occurrences to `times`. `firsts` has each code's first cell."""
    for document, group in enumerate(groups):
        start = ends[document - 1] if document else 0
        for code in codes[start : ends[document]]:
            if group >= 0 and firsts[code] >= 0:
                times[firsts[code] + group] += 1


@kernel
def _find(
    codes: np.ndarray,
    ends: np.ndarray,
    groups: np.ndarray,
    firsts: np.ndarray,
    times: np.ndarray,
    offsets: np.ndarray,
    places: np.ndarray,
) -> None:
    """Fills places[offsets[cell] : offsets[cell + 1]] from the cell's `times` occurrences."""
    seen = np.zeros(len(times), np.int64)
    for document, group in enumerate(groups):
        start = ends[document - 1] if document else 0
        for place in range(start, ends[document]):
            cell = firsts[codes[place]] + group
            if group >= 0 and 0 <= cell < len(times) and offsets[cell + 1] > offsets[cell]:
                room = offsets[cell + 1] - offsets[cell]
                places[offsets[cell] + seen[cell] * room // times[cell]] = place
                seen[cell] += 1
