"""Plain text to token ids."""

import collections
import functools
import itertools
from collections.abc import Iterable, Iterator

import numpy as np

from hilbert_tf.corpus.interning import Interner, with_room
from hilbert_tf.corpus.lexicon import LINE_END, Lexicon
from hilbert_tf.runtime.kernels import kernel
from hilbert_tf.runtime.workers import map_in_processes
from hilbert_tf.text.tokenizer import Tokenizer

BLOCKS_BEFORE_WORKERS = 2  # a small corpus is done before processes could start

_NEWLINE, _SPACE, _TAB, _RETURN = b"\n \t\r"

# Distinct normal forms; each token's index among them; where each chunk's tokens end.
Split = tuple[list[str], np.ndarray, np.ndarray]


class TextEncoder:
    """Tokenises each distinct chunk once, and every later occurrence by table look-up."""

    def __init__(self, lexicon: Lexicon, tokenizer: Tokenizer, workers: int) -> None:
        self._lexicon, self._workers = lexicon, workers
        self._split = functools.partial(_split, tokenizer, lexicon.lowercase)
        self._chunks = Interner()
        self._known = 0
        # Chunk c is the tokens _tokens[_offsets[c] : _offsets[c + 1]].
        self._tokens = np.zeros(0, np.int32)
        self._offsets = np.zeros(1, np.int64)

    def __len__(self) -> int:
        """How many distinct chunks it has seen."""
        return self._known

    def __call__(self, texts: Iterable[str]) -> Iterator[np.ndarray]:
        """The ids of each text's tokens, with LINE_END for each newline."""
        waiting: collections.deque[np.ndarray] = collections.deque()

        def new_chunks(text: str) -> list[str]:
            data = np.frombuffer(text.encode(errors="replace"), np.uint8)
            chunk_ids, new = self._chunks.intern(data, *_chunk_spans(data))
            waiting.append(chunk_ids)
            return new

        tasks = map(new_chunks, texts)
        first = map(self._split, itertools.islice(tasks, BLOCKS_BEFORE_WORKERS))
        for split in itertools.chain(first, map_in_processes(self._split, tasks, self._workers)):
            self._learn(*split)
            yield _expand(waiting.popleft(), self._tokens, self._offsets)

    def _learn(self, forms: list[str], tokens: np.ndarray, ends: np.ndarray) -> None:
        ids = np.array([self._lexicon.form_id(form) for form in forms], np.int32)
        first, used = self._known + 1, self._offsets[self._known]
        self._known += len(ends)
        self._offsets = with_room(self._offsets, self._known + 1)
        self._offsets[first : self._known + 1] = used + ends
        self._tokens = with_room(self._tokens, used + len(tokens))
        self._tokens[used : used + len(tokens)] = ids[tokens]


def _split(tokenizer: Tokenizer, lowercase: bool, chunks: list[str]) -> Split:
    local = Lexicon(lowercase)
    ids: list[int] = []
    ends = []
    for chunk, tokens in zip(chunks, tokenizer.split_chunks(chunks), strict=True):
        ids += [LINE_END] if chunk == "\n" else map(local.__getitem__, tokens)
        ends.append(len(ids))
    return local.types, np.array(ids, np.int32), np.array(ends, np.int64)


@kernel
def _chunk_spans(data: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where chunks start and end. A newline is a chunk of its own."""
    starts, ends = np.empty(len(data), np.int64), np.empty(len(data), np.int64)
    found = start = 0
    for at in range(len(data) + 1):
        byte = data[at] if at < len(data) else _SPACE
        if byte == _SPACE or _TAB <= byte <= _RETURN:
            if at > start:
                starts[found], ends[found] = start, at
                found += 1
            if byte == _NEWLINE:
                starts[found], ends[found] = at, at + 1
                found += 1
            start = at + 1
    return starts[:found], ends[:found]


@kernel
def _expand(chunk_ids: np.ndarray, tokens: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    total = 0
    for chunk in chunk_ids:
        total += offsets[chunk + 1] - offsets[chunk]
    ids = np.empty(total, np.int32)
    filled = 0
    for chunk in chunk_ids:
        for at in range(offsets[chunk], offsets[chunk + 1]):
            ids[filled] = tokens[at]
            filled += 1
    return ids
