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
KINSHIP = 0.25  # the correlation of two occurrences in one document, for weighing documents
PLACES_AT_ONCE, OCCURRENCES_AT_ONCE = 1 << 23, 1 << 13
FIRST_CODE = 2  # of a word among `TokenIds.codes`; 0 ends a line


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
        self._text, self._most = (tokens.codes, grouping.ends, grouping.groups), most
        codes = 1 + max(int(tokens.codes.max()), FIRST_CODE + words.max())
        self._firsts = np.full(codes, -(2**62))  # each code's first cell
        self._firsts[FIRST_CODE + words] = np.arange(len(words)) * len(grouping.labels)
        self.frequencies = np.zeros((len(words), len(grouping.labels)), np.int64)
        _tally(*self._text, self._firsts, self.frequencies.ravel())

    def occurrences(self, least: int = 1) -> Iterator[Occurrences]:
        """Batches of whole words, in the groups that use them at least so often."""
        taken = np.minimum(self.frequencies, self._most) * (self.frequencies >= least)
        totals, groups = taken.sum(axis=1), taken.shape[1]
        for run in _runs(totals, PLACES_AT_ONCE):
            first, times = run.start * groups, self.frequencies[run].ravel()
            cells = np.repeat(first + np.arange(len(times)), taken[run].ravel())
            places, offsets = np.empty(len(cells), np.int64), np.append(0, np.cumsum(taken[run]))
            _find(*self._text, self._firsts - first, times, offsets, places)
            for some in _runs(totals[run], OCCURRENCES_AT_ONCE):
                span = slice(offsets[some.start * groups], offsets[some.stop * groups])
                yield Occurrences(cells[span], places[span])

    def around(self, places: np.ndarray, known: int) -> np.ndarray:
        """The rank of the word at each of GAPS from each place, [places, gaps].

        It is negative beyond the line, beyond the first `known` ranks, and for the word itself.
        """
        codes = self._text[0]
        found = codes.take(places[:, None] + GAPS, mode="wrap").astype(np.int32)
        for outwards in found[:, REACH - 1 :: -1], found[:, REACH:]:
            outwards *= np.logical_and.accumulate(outwards > 0, axis=1)
        found *= (found != codes[places, None]) & (found < known + FIRST_CODE)
        return found - FIRST_CODE

    def uses(self, found: Occurrences, terms: np.ndarray, slots: np.ndarray | int = 0) -> Uses:
        """An occurrence's vector is a sum of terms, at unit length. One with none is left out.

        Args:
            terms: What each word adds to the vector of one near it, [slots, vocabulary, dim].
            slots: Which of those tables serves each of GAPS.
        """
        _, known, dim = terms.shape
        ranks = self.around(found.places, known)
        sizes = np.count_nonzero(is_known := ranks >= 0, axis=1)
        cells, places = found.cells[sizes > 0], found.places[sizes > 0]
        weights, columns = (CLOSENESS * is_known)[is_known], (ranks + known * slots)[is_known]
        rows = weights, columns, np.append(0, np.cumsum(sizes[sizes > 0]))
        sums = sparse.csr_array(rows, (len(cells), len(terms) * known)) @ terms.reshape(-1, dim)
        documents = np.searchsorted(self._text[1], places, "right")
        is_first = (np.diff(cells, prepend=-1) | np.diff(documents, prepend=-1)) != 0
        starts = np.append(np.flatnonzero(is_first), len(cells))
        times = np.diff(starts).astype(np.float32)
        shares = 1 / (row_lengths(sums)[:, 0] * np.repeat(times, np.diff(starts)))
        rows = shares, np.arange(len(cells)), starts
        means = sparse.csr_array(rows, (len(times), len(cells))) @ sums
        return Uses(cells[is_first], times / (1 + KINSHIP * (times - 1)), means)


def weighted_means(owners: np.ndarray, size: int, weights: np.ndarray) -> sparse.csr_array:
    """What takes rows to the weighted mean of those of each owner, [size, rows]."""
    shares = (weights / np.bincount(owners, weights, size)[owners]).astype(np.float32)
    return sparse.csr_array((shares, (owners, np.arange(len(owners)))), (size, len(owners)))


def _runs(sizes: np.ndarray, most: int) -> list[slice]:
    """Consecutive runs, none empty, whose sizes add up to about `most`."""
    filled = np.flatnonzero(sizes)
    before = np.cumsum(sizes[filled]) - sizes[filled]
    starts = filled[np.diff(before // most, prepend=-1) > 0].tolist()
    return list(map(slice, starts, [*starts[1:], len(sizes)]))


@kernel
def _tally(
    codes: np.ndarray, ends: np.ndarray, groups: np.ndarray, firsts: np.ndarray, times: np.ndarray
) -> None:
    for document, group in enumerate(groups):
        for code in codes[ends[document - 1] if document else 0 : ends[document]]:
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
        for place in range(ends[document - 1] if document else 0, ends[document]):
            cell = firsts[codes[place]] + group
            if group >= 0 and 0 <= cell < len(times) and offsets[cell + 1] > offsets[cell]:
                room = offsets[cell + 1] - offsets[cell]
                places[offsets[cell] + seen[cell] * room // times[cell]] = place
                seen[cell] += 1
