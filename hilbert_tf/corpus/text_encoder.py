"""Plain text to token ids."""

import numba
import numpy as np

from hilbert_tf.corpus.interning import Interner, with_room
from hilbert_tf.corpus.lexicon import LINE_END, Lexicon
from hilbert_tf.corpus.tokenizers import Tokenizer

_NEWLINE, _SPACE, _TAB, _RETURN = b"\n \t\r"


class TextEncoder:
    """Tokenises each distinct chunk once, and every later occurrence by table look-up."""

    def __init__(self, lexicon: Lexicon, tokenizer: Tokenizer) -> None:
        self._lexicon = lexicon
        self._tokenizer = tokenizer
        self._chunks = Interner()
        self._known = 0
        # Chunk c is the tokens _tokens[_offsets[c] : _offsets[c + 1]].
        self._tokens = np.zeros(0, np.int32)
        self._offsets = np.zeros(1, np.int64)

    def __call__(self, text: str) -> np.ndarray:
        """The ids of `text`'s tokens, with LINE_END for each newline."""
        data = np.frombuffer(text.encode(errors="replace"), np.uint8)
        chunk_ids, new_chunks = self._chunks.intern(data, *_chunk_spans(data))
        self._learn(new_chunks)
        return _expand(chunk_ids, self._tokens, self._offsets)

    def _learn(self, chunks: list[str]) -> None:
        ids: list[int] = []
        ends = []
        for chunk, tokens in zip(chunks, self._tokenizer(chunks), strict=True):
            ids += [LINE_END] if chunk == "\n" else map(self._lexicon.__getitem__, tokens)
            ends.append(len(ids))
        first, used = self._known + 1, self._offsets[self._known]
        self._known += len(chunks)
        self._offsets = with_room(self._offsets, self._known + 1)
        self._offsets[first : self._known + 1] = used + np.array(ends, np.int64)
        self._tokens = with_room(self._tokens, used + len(ids))
        self._tokens[used : used + len(ids)] = ids


@numba.njit(cache=True, nogil=True)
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


@numba.njit(cache=True, nogil=True)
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
