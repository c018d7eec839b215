"""CoNLL-U and CoNLL-X: ten columns, of which we read id, form, lemma, head and relation."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from hilbert_tf.corpus.interning import Interner
from hilbert_tf.corpus.lexicon import LINE_END, NO_HEAD, Lexicon
from hilbert_tf.errors import HilbertError
from hilbert_tf.io import files
from hilbert_tf.runtime.kernels import kernel

_SUFFIXES = (".conllu", ".conll", ".conllx")
_FIRST_ROW = re.compile(r"(?:[ \t]*\n|#.*\n)*1(?:-\d+)?(?:\t[^\t\n]+){9}")

_TAB = ord("\t")
_NEWLINE = ord("\n")
_SPACE = ord(" ")
_HASH = ord("#")
_BLANK = ord("_")
_ZERO = ord("0")
_DASH = ord("-")
_DOT = ord(".")

_COLUMNS = 10
_ID = 0
_FORM = 1
_LEMMA = 2
_HEAD = 6
_RELATION = 7

_NO_FAULT, _BAD_COLUMNS, _BAD_ID, _BAD_HEAD, _OUTSIDE, _UNPARSED, _NO_LEMMAS = range(7)
_FAULTS = {
    _BAD_COLUMNS: "does not have ten columns separated by tabs. Write _ in an empty one",
    _BAD_ID: "does not have the next id. Number each sentence's words 1, 2, 3 and so on",
    _BAD_HEAD: "has a head (column 7) that is not a number. Give a word's id, or 0 for the root",
    _OUTSIDE: "has a head (column 7) that is not another word of its sentence. Correct it",
    _UNPARSED: "has no head or no relation, which this --context needs. Give parsed sentences",
    _NO_LEMMAS: "has no lemma, nor has any word near it. Leave out --lemmas, or give lemmas",
}


class Conll(NamedTuple):
    """Whole sentences, and where they came from. `first_line` is None if that is not a file."""

    text: str
    source: str
    first_line: int | None = None


def is_conll(file: str, start: str) -> bool:
    """By the file's suffix or, failing that, by the text that it starts with."""
    return files.plain_name(file).suffix.lower() in _SUFFIXES or bool(_FIRST_ROW.match(start))


def conll_pieces(blocks: Iterator[str], file: str) -> Iterator[Conll]:
    """The same text, cut between sentences."""
    line = 1
    for text in files.cut_at(blocks, ["\n1\t"], file, "a sentence"):
        yield Conll(text, file, line)
        line += text.count("\n")


def sentence_texts(piece: Conll) -> Iterator[str]:
    """The forms of each sentence, with spaces between them."""
    for sentence in re.split(r"^(?=1\t)", piece.text, flags=re.M)[1:]:
        yield " ".join(re.findall(r"^\d+\t([^\t\n]*)", sentence, flags=re.M))


class ConllEncoder:
    """Turns sentences into [3, tokens] arrays of word ids, heads and relation ids.

    A head is a place in the same array, or NO_HEAD. LINE_END follows each sentence. Ranges (3-4)
    and empty nodes (8.1) are skipped. A word with no lemma keeps its form.
    """

    def __init__(self, words: Lexicon, relations: Lexicon, lemmas: bool, need_heads: bool) -> None:
        self._words = _Column(words)
        self._relations = _Column(relations)
        self._lemmas = lemmas
        self._need_heads = need_heads
        self._sources_with_lemmas: set[str] = set()

    def __call__(self, piece: Conll) -> np.ndarray:
        text = (piece.text + "\n").encode(errors="replace")
        data = np.frombuffer(text, np.uint8)
        room = 2 * text.count(b"\n")  # at worst, every sentence is one word
        tokens = _Tokens(
            word_spans=np.zeros((room, 2), np.int64),
            relation_spans=np.zeros((room, 2), np.int64),
            heads=np.full(room, NO_HEAD, np.int32),
        )
        size, fault, offset = _scan(data, self._lemmas, self._need_heads, *tokens)
        if fault == _NO_FAULT and size > 1:
            self._sources_with_lemmas.add(piece.source)
        if fault == _NO_LEMMAS and piece.source in self._sources_with_lemmas:
            fault = _NO_FAULT
        if fault != _NO_FAULT:
            raise _error(piece, text, offset, fault)
        words = self._words(text, tokens.word_spans[:size])
        relations = self._relations(text, tokens.relation_spans[:size])
        return np.stack([words, tokens.heads[:size], relations])


class _Tokens(NamedTuple):
    """What `_scan` fills in. A span is a start and an end in bytes; an empty one is LINE_END."""

    word_spans: np.ndarray
    relation_spans: np.ndarray
    heads: np.ndarray


def _error(piece: Conll, text: bytes, offset: int, fault: int) -> HilbertError:
    place = piece.source
    if piece.first_line is not None:
        line = piece.first_line + text.count(b"\n", 0, offset)
        place = f"{piece.source}, line {line}"
    row, _, _ = text[offset:].partition(b"\n")
    return HilbertError(f"{place}: {row.decode()[:70]!r} {_FAULTS[fault]}.")


class _Column:
    """Spans of bytes to ids in a lexicon, which sees each distinct string once."""

    def __init__(self, lexicon: Lexicon) -> None:
        self._lexicon = lexicon
        self._interner = Interner()
        self._ids = np.full(1, LINE_END, np.int32)

    def __call__(self, text: bytes, spans: np.ndarray) -> np.ndarray:
        numbers, new = self._interner.intern(text, spans)
        strings = new.split("\n")[:-1]
        ids = [self._lexicon[string] if string.strip() else LINE_END for string in strings]
        self._ids = np.append(self._ids, np.array(ids, np.int32))
        return self._ids[numbers]


@kernel
def _leading_number(data: np.ndarray, start: int, end: int) -> tuple[int, int]:
    """The value of up to nine leading digits, and where they stop."""
    value = 0
    at = start
    while at < min(end, start + 9) and _ZERO <= data[at] <= _ZERO + 9:
        value = 10 * value + int(data[at]) - _ZERO
        at += 1
    return value, at


@kernel
def _split_row(data: np.ndarray, start: int, end: int, starts: np.ndarray, ends: np.ndarray) -> int:
    """Notes where each of the first ten cells starts and ends. Returns the number of cells."""
    cells = 0
    cell_start = start
    for at in range(start, end + 1):
        if at == end or data[at] == _TAB:
            if cells < _COLUMNS:
                starts[cells] = cell_start
                ends[cells] = at
            cells += 1
            cell_start = at + 1
    return cells


@kernel
def _scan(
    data: np.ndarray,
    lemmas: bool,
    need_heads: bool,
    word_spans: np.ndarray,
    relation_spans: np.ndarray,
    heads: np.ndarray,
) -> tuple[int, int, int]:
    """Fills the arrays. Returns how many places it took, the first fault, and its line's offset.

    A sentence starts at each id 1, so blank lines may be missing or doubled.
    """
    starts = np.empty(_COLUMNS, np.int64)
    ends = np.empty(_COLUMNS, np.int64)
    size = 0
    sentence_start = 0  # in the arrays
    sentence_length = 0
    furthest_head = 0  # of this sentence
    furthest_head_line = 0
    first_word_line = -1
    any_lemma = False
    next_line = 0
    while next_line < len(data):
        line = next_line
        end = line
        while data[end] != _NEWLINE:
            end += 1
        next_line = end + 1
        while end > line and (data[end - 1] == _SPACE or data[end - 1] == _TAB):
            end -= 1
        if end == line or data[line] == _HASH:
            continue
        if _split_row(data, line, end, starts, ends) != _COLUMNS:
            return size, _BAD_COLUMNS, line

        number, stop = _leading_number(data, line, ends[_ID])
        if line < stop < ends[_ID] and (data[stop] == _DASH or data[stop] == _DOT):
            continue  # a range or an empty node
        if number == 1 and sentence_length > 0:
            if furthest_head > sentence_length:
                return size, _OUTSIDE, furthest_head_line
            size += 1  # an empty span, which is LINE_END
            sentence_start = size
            sentence_length = 0
            furthest_head = 0
        if stop < ends[_ID] or number != sentence_length + 1:
            return size, _BAD_ID, line

        head, stop = _leading_number(data, starts[_HEAD], ends[_HEAD])
        lacks_head = _is_blank(data, starts[_HEAD], ends[_HEAD])
        lacks_relation = head > 0 and _is_blank(data, starts[_RELATION], ends[_RELATION])
        if need_heads and (lacks_head or lacks_relation):
            return size, _UNPARSED, line
        if stop < ends[_HEAD] and not lacks_head:
            return size, _BAD_HEAD, line
        if head == number:
            return size, _OUTSIDE, line
        if head > furthest_head:
            furthest_head = head
            furthest_head_line = line

        has_lemma = not _is_blank(data, starts[_LEMMA], ends[_LEMMA])
        any_lemma = any_lemma or has_lemma
        if first_word_line < 0:
            first_word_line = line
        word = _LEMMA if lemmas and has_lemma else _FORM
        _set_span(word_spans, size, starts[word], ends[word])
        _set_span(relation_spans, size, starts[_RELATION], ends[_RELATION])
        heads[size] = sentence_start + head - 1 if head > 0 else NO_HEAD
        size += 1
        sentence_length += 1
    if furthest_head > sentence_length:
        return size, _OUTSIDE, furthest_head_line
    fault = _NO_LEMMAS if lemmas and size > 0 and not any_lemma else _NO_FAULT
    return size + 1, fault, first_word_line


@kernel
def _set_span(spans: np.ndarray, token: int, start: int, end: int) -> None:
    spans[token, 0] = start
    spans[token, 1] = end


@kernel
def _is_blank(data: np.ndarray, start: int, end: int) -> bool:
    return end == start or (end == start + 1 and data[start] == _BLANK)
