"""Window contexts: a word m places from the focal word adds 1 - (m - 1) / window."""

import collections
import dataclasses
import functools
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

import numba
import numpy as np
from scipy import sparse

from hilbert_tf.corpus.lexicon import LINE_END
from hilbert_tf.corpus.sources import Corpus
from hilbert_tf.corpus.token_store import TokenShard, read_tokens
from hilbert_tf.counts.adding_up import Strips, Tally, add_up
from hilbert_tf.counts.cells import as_csr
from hilbert_tf.counts.lexicons import Words, choose_words
from hilbert_tf.counts.options import CountOptions
from hilbert_tf.counts.spill import strip_bounds
from hilbert_tf.counts.subsampling import default_threshold, keep_probabilities, uniform
from hilbert_tf.counts.table import Counts

SEGMENT_TOKENS = 1 << 26  # counted at once
BYTES_A_TOKEN = 20  # of a segment; half is for its tokens and places, half for the strips in hand
STRIP_PAIRS = 1 << 23

_BREAK = -1


def count_windows(
    corpus: Corpus, options: CountOptions, work: Path, vocabulary: Sequence[str] | None
) -> Counts:
    shards = read_tokens(corpus, options, work)
    chosen = choose_words(shards, options, vocabulary)
    words, frequencies = chosen
    if options.subsample is None:
        options = dataclasses.replace(options, subsample=default_threshold(frequencies))
    # Counts are whole multiples of 1 / window, so integers keep them exact.
    largest_cell = int(frequencies[0]) * options.window * (options.window + 1)
    dtype = np.uint32 if largest_cell < 2**32 else np.uint64
    local = options.for_a_worker() if options.scheduler else options
    terms = functools.partial(_terms, chosen, local, dtype)
    tally = Tally(terms, (len(words),) * 2, dtype, [words, frequencies.tolist()])
    return Counts(
        words=words,
        frequencies=frequencies,
        shards=[add_up(tally, shards, options, work)],
        denominator=options.window,
        triangular=options.context == "symmetric",
        options=options,
    )


def _terms(words: Words, options: CountOptions, dtype: type, shard: TokenShard) -> Iterator[Strips]:
    """The counts of each segment. One starts with the last tokens of the one before."""
    keep = keep_probabilities(words.frequencies, options.subsample or 0)
    most = min(SEGMENT_TOKENS, options.spare_bytes // BYTES_A_TOKEN)
    held = np.empty(0, np.int32)
    size = repeated = 0
    place = shard.start
    for run in shard.runs:
        ranks = words.ranks(run.types())
        for block in run.blocks():
            kept, place = _thin(block, ranks, keep, options.seed, place)
            if size + len(kept) > len(held):  # pages that are never written take no memory
                held, before = np.empty(max(most, size) + 2 * len(block), np.int32), held[:size]
                held[:size] = before
            held[size : size + len(kept)] = kept
            size += len(kept)
            if size - repeated >= most:
                yield _count_segment(held[:size], repeated, len(keep), dtype, options)
                repeated = min(size, options.window)
                held[:repeated] = held[size - repeated : size]
                size = repeated
    if size > repeated:
        yield _count_segment(held[:size], repeated, len(keep), dtype, options)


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
) -> Iterator[sparse.csr_array]:
    """Counts a row at a time, from each word's list of places, so that threads share nothing."""
    starts, places = _places_by_word(segment, size)
    # A right context lies after its focal word, so its row looks back.
    sides = np.array({"right": (-1,), "left": (1,), "symmetric": (-1, 1)}[options.context])
    in_hand = options.cores + 2
    pairs = min(STRIP_PAIRS, options.spare_bytes // 2 // in_hand // 12)

    def strip(first: int, last: int) -> sparse.csr_array:
        spans = starts[first : last + 1]
        totals: np.ndarray = np.zeros(size, dtype)
        offsets, columns, values = _count_rows(
            segment, counted, spans, places, first, sides, options.window, totals
        )
        return as_csr(values, columns, offsets, size)

    with ThreadPoolExecutor(options.cores) as pool:
        pending: collections.deque[Future[sparse.csr_array]] = collections.deque()
        for bounds in strip_bounds(starts * (options.window * len(sides)), pairs):
            pending.append(pool.submit(strip, *bounds))
            if len(pending) == in_hand:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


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
    """Row offsets, columns and values. With both sides, only cells up to the diagonal."""
    size, rows = len(totals), len(starts) - 1
    room = min(rows * size, (starts[rows] - starts[0]) * window * len(sides))
    offsets = np.zeros(rows + 1, np.int64)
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
        filled += seen
        offsets[row + 1] = filled
    return offsets, columns[:filled], values[:filled]
