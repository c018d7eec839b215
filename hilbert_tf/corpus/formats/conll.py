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

_TAB, _NEWLINE, _SPACE, _HASH, _BLANK, _ZERO, _DASH, _DOT = b"\t\n #_0-."
_FORM, _LEMMA, _HEAD, _RELATION, _COLUMNS = 1, 2, 6, 7, 10
_BAD_COLUMNS, _BAD_ID, _BAD_HEAD, _OUTSIDE, _UNPARSED, _NO_LEMMAS = range(1, 7)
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
        self._columns = [_Column(words), _Column(relations)]
        self._lemmas, self._need_heads = lemmas, need_heads
        self._lemmatised: set[str] = set()

    def __call__(self, piece: Conll) -> np.ndarray:
        text = (piece.text + "\n").encode(errors="replace")
        spans, heads, fault, at = _scan(
            np.frombuffer(text, np.uint8), self._lemmas, self._need_heads
        )
        if not fault and len(heads) > 1:
            self._lemmatised.add(piece.source)
        if fault and not (fault == _NO_LEMMAS and piece.source in self._lemmatised):
            before, after = text[:at], text[at:]
            line = piece.first_line and piece.first_line + before.count(b"\n")
            row = after.partition(b"\n")[0].decode()[:70]
            place = f"{piece.source}, line {line}" if line else piece.source
            raise HilbertError(f"{place}: {row!r} {_FAULTS[fault]}.")
        words, relations = self._columns
        return np.stack([words(text, spans[:2]), heads, relations(text, spans[2:])])


class _Column:
    """Spans of bytes to ids in a lexicon, which sees each distinct string once."""

    def __init__(self, lexicon: Lexicon) -> None:
        self._lexicon, self._interner = lexicon, Interner()
        self._ids = np.full(1, LINE_END, np.int32)

    def __call__(self, text: bytes, spans: np.ndarray) -> np.ndarray:
        numbers, new = self._interner.intern(text, spans.T.copy())
        ids = [self._lexicon[s] if s.strip() else LINE_END for s in new.split("\n")[:-1]]
        self._ids = np.append(self._ids, np.array(ids, np.int32))
        return self._ids[numbers]


@kernel
def _leading_number(data: np.ndarray, start: int, end: int) -> tuple[int, int]:
    """The value of up to nine leading digits, and where they stop."""
    value, at = 0, start
    while at < min(end, start + 9) and _ZERO <= data[at] <= _ZERO + 9:
        value = 10 * value + int(data[at]) - _ZERO
        at += 1
    return value, at


@kernel
def _scan(
    data: np.ndarray, lemmas: bool, need_heads: bool
) -> tuple[np.ndarray, np.ndarray, int, int]:
    """Spans [4, tokens] of word and relation, heads, and the first fault with its line's offset.

    A sentence starts at each id 1, so blank lines may be missing or doubled.
    """
    room = 2 * np.count_nonzero(data == _NEWLINE)  # at worst, every sentence is one word
    spans, heads = np.zeros((4, room), np.int64), np.full(room, NO_HEAD, np.int32)
    starts, ends = np.empty(_COLUMNS, np.int64), np.empty(_COLUMNS, np.int64)
    size = first = length = furthest = furthest_at = following = 0
    first_row, any_lemma = -1, False
    while following < len(data):
        line = end = following
        while data[end] != _NEWLINE:
            end += 1
        following = end + 1
        while end > line and (data[end - 1] == _SPACE or data[end - 1] == _TAB):
            end -= 1
        if end == line or data[line] == _HASH:
            continue
        columns, start = 0, line
        for at in range(line, end + 1):
            if at == end or data[at] == _TAB:
                if columns < _COLUMNS:
                    starts[columns], ends[columns] = start, at
                columns, start = columns + 1, at + 1
        if columns != _COLUMNS:
            return spans, heads, _BAD_COLUMNS, line

        number, stop = _leading_number(data, line, ends[0])
        if line < stop < ends[0] and (data[stop] == _DASH or data[stop] == _DOT):
            continue
        if number == 1 and length:
            if furthest > length:
                return spans, heads, _OUTSIDE, furthest_at
            size += 1  # an empty span, which is LINE_END
            first, length, furthest = size, 0, 0
        if stop < ends[0] or number != length + 1:
            return spans, heads, _BAD_ID, line

        head, stop = _leading_number(data, starts[_HEAD], ends[_HEAD])
        headless = _is_blank(data, starts[_HEAD], ends[_HEAD])
        if need_heads and (
            headless or head and _is_blank(data, starts[_RELATION], ends[_RELATION])
        ):
            return spans, heads, _UNPARSED, line
        if stop < ends[_HEAD] and not headless:
            return spans, heads, _BAD_HEAD, line
        if head == number:
            return spans, heads, _OUTSIDE, line
        if head > furthest:
            furthest, furthest_at = head, line

        has_lemma = not _is_blank(data, starts[_LEMMA], ends[_LEMMA])
        any_lemma |= has_lemma
        first_row = line if first_row < 0 else first_row
        word = _LEMMA if lemmas and has_lemma else _FORM
        spans[0, size], spans[1, size] = starts[word], ends[word]
        spans[2, size], spans[3, size] = starts[_RELATION], ends[_RELATION]
        heads[size] = first + head - 1 if head else NO_HEAD
        size, length = size + 1, length + 1
    if furthest > length:
        return spans, heads, _OUTSIDE, furthest_at
    fault = _NO_LEMMAS if lemmas and size and not any_lemma else 0
    return spans[:, : size + 1], heads[: size + 1], fault, first_row


@kernel
def _is_blank(data: np.ndarray, start: int, end: int) -> bool:
    return end == start or (end == start + 1 and data[start] == _BLANK)
