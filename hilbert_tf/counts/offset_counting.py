"""Counting the pairs at each offset, from the token ids that the windows are counted from."""

import functools
import itertools
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy import sparse

from hilbert_tf.corpus.token_store import TokenShard
from hilbert_tf.counts import adding_up
from hilbert_tf.counts.cells import as_csr, index_type
from hilbert_tf.counts.codes import DISTANCES, EDGE, FIRST_WORD, REACH
from hilbert_tf.counts.offsets import MOST_PASSAGES, OFFSETS, OffsetCounts, veiled
from hilbert_tf.counts.text import Text
from hilbert_tf.io.staging import SHARD_SUFFIX
from hilbert_tf.runtime.background import started
from hilbert_tf.runtime.cluster import map_on_cluster
from hilbert_tf.runtime.workers import map_in_threads

SEGMENT_TOKENS = 1 << 23  # sorted at once
BYTES_A_TOKEN = 60

TOKENS_A_PASSAGE = 50  # at least, so that a small corpus keeps nearly all its pairs for training


def count_offsets(text: Text, work: Path) -> OffsetCounts:
    """The same however the corpus is divided among shards, workers and segments."""
    codes = len(text.words) + FIRST_WORD
    most_in_a_cell = 2 * sum(shard.size for shard in text.shards)
    tally = adding_up.Tally(
        terms=functools.partial(_terms, text),
        shape=(len(DISTANCES) * codes, codes),
        dtype=np.uint32 if most_in_a_cell < 2**32 else np.uint64,
        made_of=[OFFSETS, text.words, text.frequencies.tolist()],
    )
    folder = work / f"{OFFSETS}{SHARD_SUFFIX}"
    folder.mkdir(exist_ok=True)
    passages = started(functools.partial(_passages, text), text.options.has_room_for_a_thread)
    stacked = adding_up.add_up(tally, text.shards, text.options, folder, title="Counting order")
    return OffsetCounts(stacked, passages())


def _terms(text: Text, shard: TokenShard) -> Iterator[adding_up.Strips]:
    """The counts of each segment. One starts with the last tokens of the one before."""
    codes = len(text.words) + FIRST_WORD
    most = min(SEGMENT_TOKENS, text.options.spare_bytes // BYTES_A_TOKEN)
    overlap = max(DISTANCES)
    held: list[np.ndarray] = [np.full(overlap, EDGE, index_type(codes))]

    def term() -> adding_up.Strips:
        segment = np.concatenate(held)
        held[:] = [segment[-overlap:].copy()]

        def at(distance: int) -> sparse.csr_array:
            return _pairs(segment[overlap - distance :], distance, codes)

        return map_in_threads(at, DISTANCES, text.task_cores)

    waiting = 0
    for block in text.ranks(shard):
        held.append((block + FIRST_WORD).astype(index_type(codes)))
        waiting += len(block)
        if waiting >= most:
            yield term()
            waiting = 0
    if waiting:
        yield term()


def _pairs(segment: np.ndarray, distance: int, codes: int) -> sparse.csr_array:
    """How often each code comes so many places after each other one, on one line."""
    key_type: type = np.uint32 if segment.itemsize == 2 else np.uint64
    shift = key_type(8 * segment.itemsize)
    keys: np.ndarray = segment[distance:].astype(key_type)  # the later code, then the earlier
    keys <<= shift
    keys |= segment[:-distance].view(f"u{segment.itemsize}")
    for between in range(1, distance):
        keys *= segment[between : between + len(keys)] != EDGE
    keys.sort()

    # The key 0 is that of two edges, or of two codes with one between them. Neither is a pair.
    keys = keys[np.searchsorted(keys, key_type(1)) :]
    is_last = np.ones(len(keys), bool)
    np.not_equal(keys[:-1], keys[1:], out=is_last[:-1])
    lasts = np.flatnonzero(is_last)
    keys = keys.take(lasts)
    starts = np.searchsorted(keys, np.arange(codes + 1, dtype=key_type) << shift)
    return as_csr(np.diff(lasts, prepend=-1), keys.astype(segment.dtype), starts, codes)


def _passages(text: Text) -> np.ndarray:
    """Their middle words lie too far apart to share a neighbour, by which they could be chained."""
    tokens = sum(shard.size for shard in text.shards)
    mean_gap = max(TOKENS_A_PASSAGE, int(text.frequencies.sum()) // MOST_PASSAGES)
    random = np.random.default_rng(text.options.seed)
    gaps = 2 * max(DISTANCES) + random.geometric(1 / mean_gap, 2 * tokens // mean_gap)
    task = functools.partial(_shard_passages, text, np.cumsum(gaps))
    scheduler = text.options.scheduler
    found = map_on_cluster(task, text.shards, scheduler) if scheduler else map(task, text.shards)
    passages = np.concatenate(list(found))

    for side in passages[:, REACH:], passages[:, REACH::-1]:
        side[np.logical_or.accumulate(side == EDGE, axis=1)] = EDGE
    return veiled(passages[passages[:, REACH] >= FIRST_WORD], text.frequencies)


def _shard_passages(text: Text, places: np.ndarray, shard: TokenShard) -> np.ndarray:
    """The codes around those of these places, among the corpus's tokens, that the shard has."""
    margin = np.full(REACH, EDGE, np.int32)
    blocks = (block + FIRST_WORD for block in text.ranks(shard))
    around = np.arange(-REACH, REACH + 1)
    found = [np.zeros((0, len(around)), np.int32)]
    held = margin
    start = shard.start
    for block in itertools.chain(blocks, [margin]):
        held = np.concatenate([held[-2 * REACH :], block])
        middles = REACH + np.flatnonzero(held[REACH:-REACH] != EDGE)
        first, last = np.searchsorted(places, [start, start + len(middles)])
        found.append(held[middles[places[first:last] - start, None] + around])
        start += len(middles)
    return np.concatenate(found)
