"""Expressions of several tokens that become words: finding them, and joining their tokens."""

import math
import os
from collections.abc import Iterable, Iterator, Sequence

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
from hilbert_tf.text.tokenizer import Tokenizer

SAMPLE_TOKENS = 1 << 24  # a larger corpus is searched in evenly spaced stretches
STRETCH_TOKENS = 256
BYTES_A_TOKEN = 14  # of the sample
LONGEST_FOUND = 32  # tokens; or a text that repeats itself would take quadratic time


class Joiner:
    """Joins phrases as `Tokenizer.join` does, on ids, with a trie whose edges are in a hash table.

    Attributes:
        names: What each id stands for: the given words, then the phrases and their other tokens.
    """

    def __init__(self, words: Sequence[str], phrases: Iterable[str]) -> None:
        self.phrases = sorted(phrases)
        runs = [phrase.split(" ") for phrase in self.phrases]
        self.names = list(dict.fromkeys([*words, *self.phrases, *(t for r in runs for t in r)]))
        ids, size = dict(zip(self.names, range(len(self.names)), strict=True)), len(self.names)
        self.phrase_ids = np.array([ids[phrase] for phrase in self.phrases], np.int64)
        edges: dict[tuple[int, int], int] = {}  # a node is a token's id, or a longer run
        ends = []
        for first, *rest in runs:
            node = ids[first]
            for token in rest:
                node = edges.setdefault((node, ids[token]), size + len(edges))
            ends.append(node)
        self._phrase_at = np.full(size + len(edges), UNKNOWN, np.int32)
        self._phrase_at[ends] = self.phrase_ids
        # Nearly empty, so that the look-up for a pair that starts no phrase ends at once.
        self._slots = np.zeros(2 ** (16 * len(edges) + 1).bit_length(), np.int32)
        self._edges = np.array([(0, 0, 0), *((*edge, to) for edge, to in edges.items())], np.int32)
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


def listed_phrases(options: TokenOptions) -> set[str]:
    """The user's list or file, with each phrase split as the corpus is."""
    texts = options.phrases
    if isinstance(texts, str | os.PathLike):
        texts = [line for file in find_files(texts) for _, line in read_lines(file)]
    if isinstance(texts, bool):
        return set()
    return set(map(" ".join, Tokenizer.from_options(vars(options)).split(texts))) - {""}


def find_phrases(shards: Sequence[TokenShard], chosen: Words, options: TokenOptions) -> list[str]:
    """The runs of words that are frequent enough for the vocabulary, and hold together.

    A run holds together if, wherever it is cut into x and y, the normalised PMI
    ln(p(xy) / (p(x) p(y))) / -ln p(xy) (Bouma 2009) reaches the threshold.
    """
    words, frequencies = chosen[0][: options.vocab_size], chosen[1][: options.vocab_size]
    total = sum(shard.size for shard in shards)
    stride = math.ceil(total / SAMPLE_TOKENS)
    sample = _sample(shards, words, total, stride, options)

    def least(*others: np.ndarray) -> int:
        """How often a phrase must be in the sample to win a place in the vocabulary."""
        rivals = np.sort(np.concatenate([frequencies / stride, *others]))[::-1]
        return max(2, options.min_count, *np.ceil(rivals[options.vocab_size - 1 :][:1]).astype(int))

    runs = _cohesive_runs(sample, len(words), total / stride, least(), options.phrase_threshold)
    phrases = {" ".join(words[rank] for rank in run) for run in runs}
    while True:  # a run that is mostly part of longer phrases is left with too few occurrences
        joiner = Joiner(words, phrases)
        times = joiner.tally(joiner.joined([sample]))[joiner.phrase_ids]
        if (common := times >= least(times)).all():
            return joiner.phrases
        phrases = {phrase for phrase, kept in zip(joiner.phrases, common, strict=True) if kept}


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
    is_word = np.array([False, False, *(any(map(str.isalnum, word)) for word in words)])
    sample, filled, place = np.full(2 * size + 2, UNKNOWN, np.int32), 1, 0
    for block in (block for shard in shards for block in ranked_blocks(shard, words)):
        filled, place = _take_stretches(
            block, is_word, STRETCH_TOKENS, stride, sample, filled, place
        )
    return sample[: filled + 1].copy()


def _cohesive_runs(
    sample: np.ndarray, words: int, total: float, least: int, threshold: float
) -> Iterator[list[int]]:
    """Frequent runs grow a token at a time. Each knows its run less the last or the first token."""
    places, starts = np.arange(len(sample) - 1, dtype=np.int32), np.array([0, len(sample) - 1])
    levels: list[dict[str, np.ndarray]] = []
    while len(places) and len(levels) < LONGEST_FOUND:
        found, longer = np.empty((3, len(places) // least), np.int64), np.empty_like(places)
        scratch = np.zeros((2, words), np.int32)
        size = _extend(sample[len(levels) :], starts, places, least, *scratch, found, longer)
        prefix, last, times = found[:, :size]
        starts = np.append(0, np.cumsum(times))
        places, suffix = longer[: starts[-1]], np.zeros(size, np.int64)
        if levels:
            keys = levels[-1]["prefix"] * words + levels[-1]["last"]
            order, wanted = np.argsort(keys), levels[-1]["suffix"][prefix] * words + last
            suffix = order[np.searchsorted(keys[order], wanted)]
        levels.append({"prefix": prefix, "suffix": suffix, "log_p": np.log(times / total)})
        levels[-1]["last"] = last
        if len(levels) > 1:
            apart = np.max(_parts(levels, "prefix") + _parts(levels, "suffix")[::-1], axis=0)
            together = levels[-1]["log_p"]
            firsts = places[starts[:-1][together - apart >= threshold * -together]]
            yield from sample[firsts[:, None] + np.arange(len(levels))].tolist()


def _parts(levels: list[dict[str, np.ndarray]], side: str) -> np.ndarray:
    """ln p of the prefixes or suffixes of the longest runs, [length - 1, runs], longest first."""
    at, parts = levels[-1][side], []
    for level in levels[-2::-1]:
        parts.append(level["log_p"][at])
        at = level[side][at]
    return np.array(parts)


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
        place += rank != END_OF_LINE
        if place == stretch * stride:
            place = 0
    return filled, place


@kernel
def _extend(
    following: np.ndarray,
    starts: np.ndarray,
    places: np.ndarray,
    least: int,
    tally: np.ndarray,
    seen: np.ndarray,
    found: np.ndarray,
    longer: np.ndarray,
) -> int:
    """Divides the places of each run by the token that follows, and keeps the frequent groups.

    Fills `found` with each group's run, token and size, and `longer` with their places.
    """
    size = filled = 0
    for run in range(len(starts) - 1):
        kinds = 0
        for at in range(starts[run], starts[run + 1]):
            prefetch(following, places[min(at + 24, len(places) - 1)])
            token = following[places[at]]
            if token >= 0:
                if not tally[token]:
                    seen[kinds] = token
                    kinds += 1
                tally[token] += 1
        for kind in range(kinds):  # the tally becomes 1 + the next free place, or 0
            token = seen[kind]
            times, tally[token] = tally[token], 0
            if times >= least:
                found[0, size], found[1, size], found[2, size] = run, token, times
                tally[token], size, filled = filled + 1, size + 1, filled + times
        for at in range(starts[run], starts[run + 1]):
            token = following[places[at]]
            if token >= 0 and tally[token]:
                longer[tally[token] - 1] = places[at]
                tally[token] += 1
        for kind in range(kinds):
            tally[seen[kind]] = 0
    return size


@kernel
def _home(node: int, token: int, slots: int) -> np.uint64:
    mixed = np.uint64(np.int64(node) << 32 ^ token) * np.uint64(0x9E3779B97F4A7C15)
    return mixed >> np.uint64(32) & np.uint64(slots - 1)


@kernel
def _place_edges(edges: np.ndarray, slots: np.ndarray) -> None:
    for edge in range(1, len(edges)):
        slot = _home(edges[edge, 0], edges[edge, 1], len(slots))
        while slots[slot]:
            slot = (slot + np.uint64(1)) & np.uint64(len(slots) - 1)
        slots[slot] = edge


@kernel
def _join(
    tokens: np.ndarray, edges: np.ndarray, slots: np.ndarray, phrase_at: np.ndarray
) -> tuple[int, int]:
    """Joins in place. Returns how many words it wrote, and how many tokens it could settle."""
    size = start = 0
    while start < len(tokens):
        word = node = tokens[np.uint64(start)]
        end = after = start + 1
        while end < len(tokens):
            token = tokens[np.uint64(end)]
            slot = _home(node, token, len(slots))
            while slots[slot] and (edges[slots[slot], 0] != node or edges[slots[slot], 1] != token):
                slot = (slot + np.uint64(1)) & np.uint64(len(slots) - 1)
            if not slots[slot]:
                break
            node, end = edges[slots[slot], 2], end + 1
            if phrase_at[node] != UNKNOWN:
                word, after = phrase_at[node], end
        if end == len(tokens) and node >= 0:  # the next block may go on with it
            break
        tokens[np.uint64(size)] = word
        size, start = size + 1, after
    return size, start
