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

from hilbert_tf.corpus.interning import END, START, Interned, Interner, with_room
from hilbert_tf.corpus.lexicon import LINE_END, Lexicon
from hilbert_tf.runtime.background import start_offered_work
from hilbert_tf.runtime.kernels import kernel
from hilbert_tf.runtime.workers import map_in_new_processes
from hilbert_tf.text.inner_spaces import GLUE, InnerSpaces
from hilbert_tf.text.tokenizer import Tokenizer

SMALL_CORPUS = 1 << 21  # bytes; it is done before a process could start
BLOCKS_AHEAD = 48  # of the tokeniser, which is slow to start, and whose first blocks are hardest

_NEWLINE = ord("\n")
_SPACE = ord(" ")
_TAB = ord("\t")
_RETURN = ord("\r")


class TextEncoder:
    """Tokenises each distinct chunk once, and every later occurrence by table look-up."""

    def __init__(self, lexicon: Lexicon, tokenizer: Tokenizer, processes: int) -> None:
        self._lexicon = lexicon
        self._tokenizer = tokenizer
        self._spaces = tokenizer.inner_spaces
        self._processes = _other_processes(tokenizer, processes)
        self._chunks = Interner()
        self._forms = Interner()
        self._form_ids = _IdList([LINE_END])  # each form's id in the lexicon
        # For a chunk of one token, its id. Else ~p, where _tokens[p:] are its ids and LINE_END.
        self._entries = _IdList([LINE_END])
        self._tokens = _IdList([])

    def __len__(self) -> int:
        """How many distinct chunks it has seen."""
        return len(self._chunks)

    def __call__(self, texts: Iterable[bytes]) -> Iterator[np.ndarray]:
        """The ids of each text's tokens, with LINE_END for each newline."""
        waiting: collections.deque[np.ndarray] = collections.deque()  # the chunks of each text

        def new_chunks(text: bytes) -> str:
            chunks = _intern_words(self._chunks, text, self._spaces)
            waiting.append(chunks.ids)
            return chunks.new_lines

        texts = iter(texts)
        first = _take_bytes(texts, SMALL_CORPUS)
        tasks = map(new_chunks, chain(first, texts))
        if self._processes and sum(map(len, first)) >= SMALL_CORPUS:
            results = self._split_in_other_processes(tasks)
        else:
            results = map(self._tokenizer.split_lines, tasks)
        for lines in results:
            self._learn(lines)
            yield _expand(self._entries.array.take(waiting.popleft()), self._tokens.array)

    def _split_in_other_processes(self, tasks: Iterator[str]) -> Iterator[str]:
        """The first task is empty, so that spaCy is imported there while numba is here."""
        split = functools.partial(_split_apart, self._tokenizer)
        tasks = chain([""], _then_offered_work(tasks))
        results = map_in_new_processes(split, tasks, self._processes, BLOCKS_AHEAD)
        return islice(results, 1, None)

    def _learn(self, lines: str) -> None:
        """Takes in the tokens of the next chunks, a chunk a line."""
        forms = _intern_words(self._forms, lines.encode())
        new_lines = forms.new_lines.replace(GLUE, " ") if self._spaces else forms.new_lines
        self._form_ids.extend(self._lexicon.form_ids(new_lines.split("\n")[:-1]))
        ids = self._form_ids.array[forms.ids]
        ends = np.flatnonzero(ids == LINE_END)
        starts = np.append(0, ends + 1)[:-1]
        is_one_token = ends == starts + 1
        self._entries.extend(np.where(is_one_token, ids[starts], ~(self._tokens.size + starts)))
        self._tokens.extend(ids)


class _IdList:
    """A list of int32 that grows. It is the first `size` values of `array`."""

    def __init__(self, ids: list[int]) -> None:
        self.array: np.ndarray = np.array(ids, np.int32)
        self.size = len(ids)

    def extend(self, ids: np.ndarray | list[int]) -> None:
        end = self.size + len(ids)
        self.array = with_room(self.array, end)
        self.array[self.size : end] = ids
        self.size = end


def _other_processes(tokenizer: Tokenizer, allowed: int) -> int:
    """How many processes tokenise a large corpus. With 0, this one does."""
    can_start_any = allowed > 1 and not multiprocessing.current_process().daemon
    if not can_start_any or tokenizer.kind == "whitespace":
        return 0
    if tokenizer.kind == "spacy" and tokenizer.language == "en":
        return 1  # it gains more from the shapes that one process remembers than from several
    return allowed


def _then_offered_work(tasks: Iterator[str]) -> Iterator[str]:
    """Once the first is made, numba is imported, and this process has only to wait for spaCy."""
    for task in tasks:
        start_offered_work()
        yield task


def _take_bytes(texts: Iterator[bytes], least: int) -> list[bytes]:
    """The next texts, until they have so many bytes or there are no more."""
    taken = []
    size = 0
    for text in texts:
        taken.append(text)
        size += len(text)
        if size >= least:
            break
    return taken


def _split_apart(tokenizer: Tokenizer, lines: str) -> str:
    """In a process of its own, spaCy need not spend seconds on importing what it never uses."""
    unused: dict[str, Any] = {"torch": None, "spacy.cli.info": types.SimpleNamespace(info=None)}
    sys.modules.update(unused)
    gc.set_threshold(100_000)  # nor on searching its own objects for garbage
    return tokenizer.split_lines(lines)


def _intern_words(interner: Interner, text: bytes, spaces: InnerSpaces | None = None) -> Interned:
    """Numbers the runs between white space. A newline is the empty string."""
    data = text + b" "
    codes = np.frombuffer(data, np.uint8)
    gaps = np.flatnonzero(codes <= _SPACE)
    if spaces:
        glued = codes.copy()
        spaces.glue(glued, gaps)
        data = glued.tobytes()
        codes = np.frombuffer(data, np.uint8)
    spans = np.empty((2 * len(gaps), 2), np.int64)
    found = _find_spans(codes, gaps, spans)
    return interner.intern(data, spans[:found])


@kernel
def _find_spans(codes: np.ndarray, gaps: np.ndarray, spans: np.ndarray) -> int:
    """The runs between white space, which is among the `gaps`. Returns how many there are."""
    found = 0
    start = 0
    for at in gaps:
        code = codes[np.uint64(at)]
        if code == _SPACE or _TAB <= code <= _RETURN:
            if at > start:
                spans[found, START] = start
                spans[found, END] = at
                found += 1
            if code == _NEWLINE:
                spans[found, START] = at
                spans[found, END] = at
                found += 1
            start = at + 1
    return found


def _expand(entries: np.ndarray, tokens: np.ndarray) -> np.ndarray:
    """The ids of the tokens of some chunks, from their entries."""
    ids = np.empty(2 * len(entries), np.int32)
    size = _fill(entries, tokens, ids)
    if size > len(ids):
        ids = np.empty(size, np.int32)
        _fill(entries, tokens, ids)
    return ids[:size]


@kernel
def _fill(entries: np.ndarray, tokens: np.ndarray, ids: np.ndarray) -> int:
    """Returns how many ids there are, though they may not all fit."""
    size = 0
    last = len(ids) - 1
    for entry in entries:
        if entry >= 0:
            ids[np.uint64(min(size, last))] = entry
            size += 1
            continue
        at = np.uint64(~entry)
        while tokens[at] != LINE_END:
            ids[np.uint64(min(size, last))] = tokens[at]
            size += 1
            at += np.uint64(1)
    return size
