"""Window contexts: a word m places from the focal word adds 1 - (m - 1) / window."""

import dataclasses
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

import numba
import numpy as np
from scipy import sparse

from hilbert_tf.corpus.lexicon import LINE_END
from hilbert_tf.corpus.sources import Corpus
from hilbert_tf.corpus.tokens import Tokens, read_tokens
from hilbert_tf.corpus.vocabulary import most_frequent
from hilbert_tf.counts.options import CountOptions
from hilbert_tf.counts.subsampling import default_threshold, keep_probabilities, uniform
from hilbert_tf.counts.table import Counts
from hilbert_tf.progress import progress_bar

SEGMENT_TOKENS = 1 << 26  # counted at once, at 8 bytes a token
TASKS_A_CORE = 8

_BREAK = -1


def count_windows(corpus: Corpus, options: CountOptions) -> Counts:
    with read_tokens(corpus, options) as tokens:
        words, frequencies, ranks = most_frequent(
            tokens.types, tokens.frequencies, options.vocab_size, options.min_count
        )
        if options.subsample is None:
            options = dataclasses.replace(options, subsample=default_threshold(frequencies))
        keep = keep_probabilities(frequencies, options.subsample or 0)

        # Counts are whole multiples of 1 / window, so integers keep them exact.
        largest_cell = int(frequencies[0]) * options.window * (options.window + 1)
        dtype = np.uint32 if largest_cell < 2**32 else np.uint64
        cells = sparse.csr_array((len(words), len(words)), dtype=dtype)
        with progress_bar("Counting", None) as advance:
            for segment, counted in _segments(tokens, ranks, keep, options):
                more = _count_segment(segment, counted, len(words), dtype, options)
                cells = cells + more if cells.nnz else more
                advance(note=f"{len(words):,} words, {cells.nnz:,} cells")
    return Counts(
        words=words,
        frequencies=frequencies,
        shards=[cells],
        denominator=options.window,
        triangular=options.context == "symmetric",
        options=options,
    )


def _segments(
    tokens: Tokens, ranks: np.ndarray, keep: np.ndarray, options: CountOptions
) -> Iterator[tuple[np.ndarray, int]]:
    """Runs of word ranks, each with the number of its first tokens that repeat the last run's."""
    held: list[np.ndarray] = []
    size = repeated = place = 0
    for number, block in enumerate(tokens.blocks, 1):
        kept, place = _thin(block, ranks, keep, options.seed, place)
        held.append(kept)
        size += len(kept)
        if size >= SEGMENT_TOKENS or number == len(tokens.blocks):
            segment = np.concatenate(held)
            held = [segment[-options.window :].copy()]
            yield segment, repeated
            size = repeated = len(held[0])


@numba.njit(cache=True, nogil=True)
def _thin(
    block: np.ndarray, ranks: np.ndarray, keep: np.ndarray, seed: int, place: int
) -> tuple[np.ndarray, int]:
    """The ranks of the tokens that are in the vocabulary and survive subsampling."""
    kept = np.empty(len(block), np.int32)
    size = 0
    for token in block:
        if token == LINE_END:
            kept[size] = _BREAK
            size += 1
            continue
        rank = ranks[token]
        if rank >= 0 and uniform(seed, place) < keep[rank]:
            kept[size] = rank
            size += 1
        place += 1
    return kept[:size].copy(), place


def _count_segment(
    segment: np.ndarray, counted: int, size: int, dtype: type, options: CountOptions
) -> sparse.csr_array:
    """Counts a row at a time, from each word's list of places, so that threads share nothing."""
    starts, places = _places_by_word(segment, size)
    shares = np.linspace(0, len(places), TASKS_A_CORE * options.cores + 1)[1:-1]
    cuts = np.unique([0, *np.searchsorted(starts, shares), size])
    # A right context lies after its focal word, so its row looks back.
    sides = {"right": (-1,), "left": (1,), "symmetric": (-1, 1)}[options.context]

    def count_rows(first: int, last: int) -> tuple[np.ndarray, ...]:
        return _count_rows(
            segment,
            counted,
            starts[first : last + 1],
            places,
            first,
            np.array(sides),
            options.window,
            np.zeros(size, dtype),
        )

    with ThreadPoolExecutor(options.cores) as pool:
        parts = list(pool.map(count_rows, cuts, cuts[1:]))
    lengths, columns, values = (np.concatenate(part) for part in zip(*parts, strict=True))
    offsets = np.concatenate([[0], np.cumsum(lengths)])
    offsets = offsets.astype(np.int32 if len(values) < 2**31 else np.int64)
    return sparse.csr_array((values, columns, offsets), shape=(size, size))


@numba.njit(cache=True, nogil=True)
def _places_by_word(segment: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
    """Word w stands at places[starts[w] : starts[w + 1]]."""
    starts = np.zeros(size + 1, np.int64)
    for word in segment:
        if word != _BREAK:
            starts[word + 1] += 1
    for word in range(size):
        starts[word + 1] += starts[word]
    places = np.empty(starts[size], np.int32)
    free = starts.copy()
    for place, word in enumerate(segment):
        if word != _BREAK:
            places[free[word]] = place
            free[word] += 1
    return starts, places


@numba.njit(cache=True, nogil=True)
def _count_rows(
    segment: np.ndarray,
    counted: int,
    starts: np.ndarray,
    places: np.ndarray,
    first_row: int,
    sides: np.ndarray,
    window: int,
    totals: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Row lengths, columns and values. With both sides, only cells up to the diagonal."""
    size, rows = len(totals), len(starts) - 1
    room = min(rows * size, (starts[rows] - starts[0]) * window * len(sides))
    lengths = np.zeros(rows, np.int64)
    columns, values = np.empty(room, np.int32), np.empty(room, totals.dtype)
    filled = 0
    for row in range(rows):
        width = first_row + row + 1 if len(sides) == 2 else size
        seen = 0
        for place in places[starts[row] : starts[row + 1]]:
            for side in sides:
                for distance in range(1, window + 1):
                    other = place + side * distance
                    if other < 0 or other >= len(segment) or segment[other] == _BREAK:
                        break
                    focal = segment[other]
                    if focal < width and max(place, other) >= counted:
                        if totals[focal] == 0:
                            columns[filled + seen] = focal
                            seen += 1
                        totals[focal] += window + 1 - distance
        if seen * 50 < width:
            columns[filled : filled + seen].sort()
        else:  # a scan beats a sort
            at = filled
            for focal in range(width):
                if totals[focal]:
                    columns[at] = focal
                    at += 1
        for at in range(filled, filled + seen):
            values[at] = totals[columns[at]]
            totals[columns[at]] = 0
        lengths[row] = seen
        filled += seen
    return lengths, columns[:filled], values[:filled]
