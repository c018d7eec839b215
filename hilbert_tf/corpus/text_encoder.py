"""Plain text to token ids."""

import collections
import functools
import gc
import multiprocessing
import sys
import types
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any

import numpy as np

from hilbert_tf.corpus.interning import Interner, with_room
from hilbert_tf.corpus.lexicon import LINE_END, Lexicon
from hilbert_tf.runtime.kernels import kernel
from hilbert_tf.runtime.workers import map_in_new_processes
from hilbert_tf.text.inner_spaces import GLUE, InnerSpaces, inner_spaces
from hilbert_tf.text.tokenizer import Tokenizer

SMALL_CORPUS = 1 << 21  # bytes; it is done before a process could start
BLOCKS_AHEAD = 48  # of the tokeniser, which is slow to start, and whose first blocks are hardest

_NEWLINE, _SPACE, _TAB, _RETURN = b"\n \t\r"


class TextEncoder:
    """Tokenises each distinct chunk once, and every later occurrence by table look-up."""

    def __init__(self, lexicon: Lexicon, tokenizer: Tokenizer, processes: int) -> None:
        self._lexicon, self._tokenizer = lexicon, tokenizer
        self._spaces = inner_spaces(tokenizer.kind, tokenizer.language)
        # English gains more from the shapes that one process remembers than from several.
        self._processes = (
            1 if (tokenizer.kind, tokenizer.language) == ("spacy", "en") else processes
        )
        is_alone = processes == 1 or multiprocessing.current_process().daemon
        if is_alone or tokenizer.kind == "whitespace":
            self._processes = 0
        self._chunks, self._forms = Interner(), Interner()
        self._form_ids = np.full(1, LINE_END, np.int32)
        # For a chunk of one token, its id. Else ~p, where _tokens[p:] are its ids and LINE_END.
        self._entries, self._known = np.full(1, LINE_END, np.int32), 1
        self._tokens, self._used = np.zeros(0, np.int32), 0

    def __len__(self) -> int:
        """How many distinct chunks it has seen."""
        return len(self._chunks)

    def __call__(self, texts: Iterable[bytes]) -> Iterator[np.ndarray]:
        """The ids of each text's tokens, with LINE_END for each newline."""
        waiting: collections.deque[np.ndarray] = collections.deque()

        def new_chunks(text: bytes) -> str:
            chunk_ids, new = _intern_words(self._chunks, text, self._spaces)
            waiting.append(chunk_ids)
            return new

        texts, first, size = iter(texts), [], 0
        while size < SMALL_CORPUS and (text := next(texts, None)) is not None:
            first.append(text)
            size += len(text)
        tasks = map(new_chunks, chain(first, texts))
        if size < SMALL_CORPUS or not self._processes:
            results: Iterator[str] = map(self._tokenizer.split_lines, tasks)
        else:  # the first task is empty, so that spaCy is imported there while numba is here
            split = functools.partial(_split_apart, self._tokenizer)
            results = map_in_new_processes(split, chain([""], tasks), self._processes, BLOCKS_AHEAD)
            results = islice(results, 1, None)
        for lines in results:
            self._learn(lines)
            yield _expand(waiting.popleft(), self._entries, self._tokens)

    def _learn(self, lines: str) -> None:
        """Takes in the tokens of the next chunks, a chunk a line."""
        known = len(self._forms)
        forms, new = _intern_words(self._forms, lines.encode())
        if self._spaces:
            new = new.replace(GLUE, " ")
        self._form_ids = with_room(self._form_ids, len(self._forms))
        self._form_ids[known : len(self._forms)] = self._lexicon.form_ids(new.split("\n")[:-1])
        ids = self._form_ids[forms]
        ends = np.flatnonzero(ids == LINE_END)
        starts = np.append(0, ends + 1)[:-1]
        entries = np.where(ends == starts + 1, ids[starts], ~(self._used + starts))
        self._entries, self._known = _appended(self._entries, self._known, entries)
        self._tokens, self._used = _appended(self._tokens, self._used, ids)


def _split_apart(tokenizer: Tokenizer, lines: str) -> str:
    """In a process of its own, spaCy need not spend seconds on importing what it never uses."""
    unused: dict[str, Any] = {"torch": None, "spacy.cli.info": types.SimpleNamespace(info=None)}
    sys.modules.update(unused)
    gc.set_threshold(100_000)  # nor on searching its own objects for garbage
    return tokenizer.split_lines(lines)


def _appended(array: np.ndarray, size: int, more: np.ndarray) -> tuple[np.ndarray, int]:
    array = with_room(array, size + len(more))
    array[size : size + len(more)] = more
    return array, size + len(more)


def _intern_words(
    interner: Interner, text: bytes, spaces: InnerSpaces | None = None
) -> tuple[np.ndarray, str]:
    data = text + b" "
    codes = np.frombuffer(data, np.uint8)
    gaps = np.flatnonzero(codes <= _SPACE)
    if spaces:
        spaces.glue(glued := codes.copy(), gaps)
        codes = np.frombuffer(data := glued.tobytes(), np.uint8)
    spans = np.empty((2 * len(gaps), 2), np.int64)
    return interner.intern(data, spans[: _find_spans(codes, gaps, spans)])


@kernel
def _find_spans(codes: np.ndarray, gaps: np.ndarray, spans: np.ndarray) -> int:
    """The runs between white space, which is among the `gaps`. A newline is an empty run."""
    found = start = 0
    for at in gaps:
        code = codes[np.uint64(at)]
        if code == _SPACE or _TAB <= code <= _RETURN:
            if at > start:
                spans[found, 0], spans[found, 1] = start, at
                found += 1
            if code == _NEWLINE:
                spans[found, 0] = spans[found, 1] = at
                found += 1
            start = at + 1
    return found


def _expand(chunk_ids: np.ndarray, entries: np.ndarray, tokens: np.ndarray) -> np.ndarray:
    found, room = entries.take(chunk_ids), 2 * len(chunk_ids)
    while (size := _fill(found, tokens, ids := np.empty(room, np.int32))) > room:
        room = size
    return ids[:size]


@kernel
def _fill(entries: np.ndarray, tokens: np.ndarray, ids: np.ndarray) -> int:
    """Returns how many ids there are, though they may not all fit."""
    size, last = 0, len(ids) - 1
    for entry in entries:
        if entry >= 0:
            ids[np.uint64(min(size, last))] = entry
            size += 1
            continue
        at = np.uint64(~entry)
        while tokens[at] != LINE_END:
            ids[np.uint64(min(size, last))] = tokens[at]
            size, at = size + 1, at + np.uint64(1)
    return size
