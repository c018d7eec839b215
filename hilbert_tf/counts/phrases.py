"""Expressions of several tokens that become words: finding them, and joining their tokens."""

import math
import os
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from hilbert_tf.corpus.options import TokenOptions
from hilbert_tf.corpus.token_store import TokenShard
from hilbert_tf.counts.lexicons import Words, ranked_blocks
from hilbert_tf.counts.token_ids import END_OF_LINE, UNKNOWN
from hilbert_tf.errors import HilbertError
from hilbert_tf.io.files import read_lines
from hilbert_tf.io.finding import find_files
from hilbert_tf.runtime.kernels import kernel, prefetch
from hilbert_tf.runtime.memory import size_text
from hilbert_tf.runtime.read_ahead import read_ahead

SAMPLE_TOKENS = 1 << 24  # a larger corpus is searched in evenly spaced stretches
STRETCH_TOKENS = 256
BYTES_A_TOKEN = 14  # of the sample
LONGEST_FOUND = 32  # tokens; or a text that repeats itself would take quadratic time
SLOTS_AN_EDGE = 16  # nearly all are empty, so that a pair that starts no phrase is soon done with

_PREFETCH_DISTANCE = 24
# The columns of an edge of the trie.
_FROM = 0
_TOKEN = 1
_TO = 2


class Joiner:
    """Joins phrases as `Tokenizer.join` does, on ids, with a trie whose edges are in a hash table.

    Attributes:
        names: What each id stands for: the given words, then the phrases and their other tokens.
    """

    def __init__(self, words: Sequence[str], phrases: Iterable[str]) -> None:
        self.phrases = sorted(phrases)
        runs = [phrase.split(" ") for phrase in self.phrases]
        tokens = [token for run in runs for token in run]
        self.names = list(dict.fromkeys([*words, *self.phrases, *tokens]))
        ids = {name: number for number, name in enumerate(self.names)}
        self.phrase_ids = np.array([ids[phrase] for phrase in self.phrases], np.int64)

        # A node is a token's id, or a later number for a longer run.
        next_nodes: dict[tuple[int, int], int] = {}
        last_nodes = []
        for first, *rest in runs:
            node = ids[first]
            for token in rest:
                node = next_nodes.setdefault((node, ids[token]), len(ids) + len(next_nodes))
            last_nodes.append(node)
        self._phrase_at = np.full(len(ids) + len(next_nodes), UNKNOWN, np.int32)
        self._phrase_at[last_nodes] = self.phrase_ids

        edges = [(node, token, to) for (node, token), to in next_nodes.items()]
        self._edges = np.array([(0, 0, 0), *edges], np.int32)  # a slot that holds 0 is empty
        self._slots = np.zeros(2 ** (SLOTS_AN_EDGE * len(edges) + 1).bit_length(), np.int32)
        _place_edges(self._edges, self._slots)

    def joined(self, blocks: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
        """The last block must end with something that is no word."""
        rest = np.zeros(0, np.int32)
        for block in blocks:
            tokens = np.concatenate([rest, block])
            size, read = _join(tokens, self._edges, self._slots, self._phrase_at)
            rest = tokens[read:]
            yield tokens[:size]

    def blocks(self, shard: TokenShard) -> Iterator[np.ndarray]:
        return read_ahead([self.joined(ranked_blocks(shard, self.names))], 1)

    def tally(self, joined: Iterable[np.ndarray]) -> np.ndarray:
        """How often each id occurs; then END_OF_LINE and UNKNOWN, so that they too are indices."""
        times = np.zeros(len(self.names) - END_OF_LINE, np.int64)
        for block in joined:
            np.add.at(times, block, 1)
        return times


class _Level(NamedTuple):
    """The frequent runs of one length.

    Attributes:
        prefix, suffix: Each run less its last or its first token, as a run of the level before.
        last: Its last token.
    """

    prefix: np.ndarray
    suffix: np.ndarray
    last: np.ndarray
    log_p: np.ndarray


def listed_phrases(options: TokenOptions) -> list[str]:
    """The user's list, or the lines of their file."""
    given = options.phrases
    if isinstance(given, str | os.PathLike):
        return [line for file in find_files(given) for _, line in read_lines(file)]
    if isinstance(given, bool | None):
        return []
    return list(given)


def find_phrases(shards: Sequence[TokenShard], chosen: Words, options: TokenOptions) -> list[str]:
    """The runs of words that are frequent enough for the vocabulary, and hold together.

    A run holds together if, wherever it is cut into x and y, the normalised PMI
    ln(p(xy) / (p(x) p(y))) / -ln p(xy) (Bouma 2009) reaches the threshold.
    """
    words = chosen.words[: options.vocab_size]
    total = sum(shard.size for shard in shards)
    stride = math.ceil(total / SAMPLE_TOKENS)
    sample = _sample(shards, words, total, stride, options)
    word_times = chosen.frequencies[: options.vocab_size] / stride  # as if in the sample

    least = _least_for_a_place(word_times, options)
    runs = _cohesive_runs(sample, len(words), total / stride, least, options.phrase_threshold)
    phrases = {" ".join(words[rank] for rank in run) for run in runs}
    while True:  # a run that is mostly part of longer phrases is left with too few occurrences
        joiner = Joiner(words, phrases)
        times = joiner.tally(joiner.joined([sample]))[joiner.phrase_ids]
        is_common = times >= _least_for_a_place(np.append(word_times, times), options)
        if is_common.all():
            return joiner.phrases
        phrases = {phrase for phrase, kept in zip(joiner.phrases, is_common, strict=True) if kept}


def _least_for_a_place(rivals: np.ndarray, options: TokenOptions) -> int:
    """How often a phrase must occur to be in the vocabulary, beside words of these frequencies."""
    least = max(2, options.min_count)
    if len(rivals) < options.vocab_size:
        return least
    return max(least, math.ceil(np.sort(rivals)[-options.vocab_size]))


def _sample(
    shards: Sequence[TokenShard], words: list[str], total: int, stride: int, options: TokenOptions
) -> np.ndarray:
    """Ranks, with one UNKNOWN for whatever no phrase can cross, such as punctuation."""
    size = total // stride + STRETCH_TOKENS
    if size * BYTES_A_TOKEN > options.spare_bytes:
        raise HilbertError(
            f"Finding phrases needs {size_text(size * BYTES_A_TOKEN)} beside the program, but only "
            f"{size_text(options.spare_bytes)} is left. Raise --memory, or give --phrases a list."
        )
    # The first two are END_OF_LINE and UNKNOWN.
    is_word = np.array([False, False, *(any(map(str.isalnum, word)) for word in words)])
    sample = np.full(2 * size + 2, UNKNOWN, np.int32)
    filled = 1
    place = 0
    for shard in shards:
        for block in ranked_blocks(shard, words):
            filled, place = _take_stretches(
                block, is_word, STRETCH_TOKENS, stride, sample, filled, place
            )
    return sample[: filled + 1].copy()


def _cohesive_runs(
    sample: np.ndarray, words: int, total: float, least: int, threshold: float
) -> Iterator[list[int]]:
    """Frequent runs grow a token at a time, from the empty run, which is everywhere."""
    # Run r occurs at places[starts[r] : starts[r + 1]].
    places = np.arange(len(sample) - 1, dtype=np.int32)
    starts = np.array([0, len(places)])
    levels: list[_Level] = []
    while len(places) and len(levels) < LONGEST_FOUND:
        following = sample[len(levels) :]
        prefix, last, times, places = _extend(following, starts, places, least, words)
        starts = np.append(0, np.cumsum(times))
        suffix = _suffixes(levels[-1], prefix, last, words) if levels else np.zeros_like(prefix)
        levels.append(_Level(prefix, suffix, last, np.log(times / total)))
        if len(levels) > 1:
            together = levels[-1].log_p
            holds = together - _likeliest_cut(levels) >= threshold * -together
            firsts = places[starts[:-1][holds]]
            yield from sample[firsts[:, None] + np.arange(len(levels))].tolist()


def _suffixes(before: _Level, prefix: np.ndarray, last: np.ndarray, words: int) -> np.ndarray:
    """A run's suffix is its prefix's suffix, followed by its last token."""
    keys = before.prefix * words + before.last
    order = np.argsort(keys)
    wanted = before.suffix[prefix] * words + last
    return order[np.searchsorted(keys[order], wanted)]


def _likeliest_cut(levels: list[_Level]) -> np.ndarray:
    """The greatest ln p(x) + ln p(y) over the cuts of each longest run into x and y."""
    prefix = levels[-1].prefix
    suffix = levels[-1].suffix
    of_prefixes = []
    of_suffixes = []
    for level in reversed(levels[:-1]):
        of_prefixes.append(level.log_p[prefix])
        of_suffixes.append(level.log_p[suffix])
        prefix = level.prefix[prefix]
        suffix = level.suffix[suffix]
    of_suffixes.reverse()  # the longest prefix goes with the shortest suffix
    return np.max(np.add(of_prefixes, of_suffixes), axis=0)


@kernel
def _take_stretches(
    block: np.ndarray,
    is_word: np.ndarray,
    stretch: int,
    stride: int,
    sample: np.ndarray,
    filled: int,
    place: int,
) -> tuple[int, int]:
    """Appends the first of every `stride` stretches, in which `place` is the next token's."""
    for rank in block:
        if place < stretch and is_word[rank - END_OF_LINE]:
            sample[filled] = rank
            filled += 1
        elif sample[filled - 1] != UNKNOWN:
            filled += 1
        if rank != END_OF_LINE:
            place += 1
        if place == stretch * stride:
            place = 0
    return filled, place


@kernel
def _extend(
    following: np.ndarray, starts: np.ndarray, places: np.ndarray, least: int, words: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Divides the places of each run by the token that follows, and keeps the frequent groups.

    Returns each group's run, token and size, and then the places of one group after another.
    """
    runs = np.empty(len(places) // least, np.int64)
    tokens = np.empty_like(runs)
    sizes = np.empty_like(runs)
    grouped = np.empty_like(places)
    tally = np.zeros(words, np.int32)
    seen = np.zeros(words, np.int32)  # the distinct tokens that follow one run
    groups = 0
    filled = 0
    for run in range(len(starts) - 1):
        kinds = 0
        for at in range(starts[run], starts[run + 1]):
            prefetch(following, places[min(at + _PREFETCH_DISTANCE, len(places) - 1)])
            token = following[places[at]]
            if token >= 0:
                if not tally[token]:
                    seen[kinds] = token
                    kinds += 1
                tally[token] += 1
        for token in seen[:kinds]:  # the tally becomes 1 + the next free place, or 0
            times = tally[token]
            tally[token] = 0
            if times >= least:
                runs[groups] = run
                tokens[groups] = token
                sizes[groups] = times
                groups += 1
                tally[token] = filled + 1
                filled += times
        for at in range(starts[run], starts[run + 1]):
            token = following[places[at]]
            if token >= 0 and tally[token]:
                grouped[tally[token] - 1] = places[at]
                tally[token] += 1
        for token in seen[:kinds]:
            tally[token] = 0
    return runs[:groups], tokens[:groups], sizes[:groups], grouped[:filled]


@kernel
def _home(node: int, token: int, slots: int) -> np.uint64:
    """The slot at which the search for an edge starts."""
    mixed = np.uint64(np.int64(node) << 32 ^ token) * np.uint64(0x9E3779B97F4A7C15)
    return mixed >> np.uint64(32) & np.uint64(slots - 1)


@kernel
def _place_edges(edges: np.ndarray, slots: np.ndarray) -> None:
    for edge in range(1, len(edges)):
        slot = _home(edges[edge, _FROM], edges[edge, _TOKEN], len(slots))
        while slots[slot]:
            slot = (slot + np.uint64(1)) & np.uint64(len(slots) - 1)
        slots[slot] = edge


@kernel
def _join(
    tokens: np.ndarray, edges: np.ndarray, slots: np.ndarray, phrase_at: np.ndarray
) -> tuple[int, int]:
    """Joins in place. Returns how many words it wrote, and how many tokens it could settle."""
    size = 0
    start = 0
    while start < len(tokens):
        word = node = tokens[np.uint64(start)]
        word_end = run_end = start + 1
        while run_end < len(tokens):
            token = tokens[np.uint64(run_end)]
            slot = _home(node, token, len(slots))
            edge = slots[slot]
            while edge and (edges[edge, _FROM] != node or edges[edge, _TOKEN] != token):
                slot = (slot + np.uint64(1)) & np.uint64(len(slots) - 1)
                edge = slots[slot]
            if not edge:
                break
            node = edges[edge, _TO]
            run_end += 1
            if phrase_at[node] != UNKNOWN:
                word = phrase_at[node]
                word_end = run_end
        if run_end == len(tokens) and node >= 0:  # the next block may go on with it
            break
        tokens[np.uint64(size)] = word
        size += 1
        start = word_end
    return size, start
