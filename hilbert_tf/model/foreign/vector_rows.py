"""The rows of word2vec's and GloVe's files, as text and in binary.

Bytes are split, not characters, since a word may hold a no-break space or not be UTF-8 at all.
"""

import collections
import itertools
import re
from collections.abc import Iterator
from typing import NamedTuple

import more_itertools
import numpy as np

from hilbert_tf.errors import HilbertError
from hilbert_tf.io import files
from hilbert_tf.log import logger

# Letters and misplaced bytes, read as floats, nearly always give some values outside these.
SMALLEST_VALUE = 1e-12
LARGEST_VALUE = 1e10
LONGEST_WORD = 1 << 12  # bytes, in a binary file
MOST_SPACES_IN_A_WORD = 50
TELLING_LINES = 10

TEXT_REMEDY = "Each line must be a word and then its numbers, separated by spaces, in UTF-8."
DAMAGE_REMEDY = "Copy it again, or save it as text."

_NUMBER = re.compile(rb"[-+]?(\d+(\.\d*)?|\.\d+)([eE][-+]?\d+)?")
_DECIMAL = re.compile(rb"[-+]?\d*\.\d")
_CONTROL_BYTE = re.compile(rb"[\x00-\x08\x0e-\x1f]")
_MORE_OF_A_WORD = re.compile(rb"[^\x00-\x1f ]{0,200} ")


class VectorRow(NamedTuple):
    word: bytes
    vector: bytes  # little-endian float32


class _Line(NamedTuple):
    number: int
    content: bytes


def is_binary(body: bytes, dim: int, suffix: str) -> bool:
    """Both word2vec formats have one header. Only the text one has lines that end in numbers."""
    lines = list(itertools.islice(filter(bytes.strip, body.splitlines()), TELLING_LINES))
    rows = [line for line in lines if _trailing_numbers(line) >= min(dim, 2)]
    if dim > 1:
        is_text = len(rows) >= len(lines) / 2
    else:  # one number may come by chance
        is_text = len(rows) > len(lines) / 2 and all(map(_is_legible, rows))
    if is_text:
        return False
    return suffix == ".bin" or not all(map(_is_legible, lines))


def text_rows(file: str, blocks: Iterator[bytes], stated_dim: int | None) -> Iterator[VectorRow]:
    """If there is a `stated_dim`, the first line is the header that states it."""
    lines = _filled_lines(file, blocks)
    if stated_dim:
        next(lines)
    top, lines = more_itertools.spy(lines, TELLING_LINES)
    widths = collections.Counter(_trailing_numbers(line.content) for line in top)
    dim = stated_dim or max(widths, key=widths.__getitem__, default=0)
    # "web 2.0" may be a word, or a row that is too long. Only a header can vouch for it.
    doubtful: list[_Line] = []
    sure = 0
    for line in lines:
        row = _text_row(file, line, dim)
        if _word_ends_in_a_value(row.word, line.content):
            doubtful.append(line)
            if not stated_dim or len(doubtful) > sure + 1:
                raise _not_a_row(file, line, dim)
        else:
            sure += 1
        yield row
    if doubtful and not sure:
        raise _not_a_row(file, doubtful[0], dim)
    if doubtful:
        message = "%s: on %d lines, such as line %d, a spare number is taken as part of the word."
        logger.warning(message, file, len(doubtful), doubtful[0].number)


def binary_rows(file: str, blocks: Iterator[bytes], dim: int) -> Iterator[VectorRow]:
    """Some tools end every row with a newline, and others none."""
    size = 4 * dim
    data = b""
    at = 0
    rows = 0
    rows_with_newline = 0
    while True:
        while len(data) - at < size + 3 * LONGEST_WORD:
            block = next(blocks, None)
            if block is None:
                break
            data = data[at:] + block
            at = 0
        space = data.find(b" ", at, at + LONGEST_WORD)
        if not 0 <= space < len(data) - size:
            break
        if _MORE_OF_A_WORD.match(data, space + 1):
            space = _end_of_word(data, at, space, size)
        end = space + 1 + size
        row = VectorRow(word=data[at:space].lstrip(b"\n"), vector=data[space + 1 : end])
        at = end
        rows += 1
        if data[at : at + 1] in (b"\n", b""):
            rows_with_newline += 1
        lacks_its_newline = rows > 2 and rows / 2 < rows_with_newline < rows
        if lacks_its_newline or _is_damaged(row):
            raise HilbertError(
                f"{file} is damaged at or before row {rows:,} ({shown(row.word)}), or a vector "
                f"there is not finite. {DAMAGE_REMEDY}"
            )
        yield row
    if data[at:].strip():
        raise HilbertError(
            f"{file} is truncated or damaged after {rows:,} words of {dim} numbers. {DAMAGE_REMEDY}"
        )


def is_utf8(data: bytes) -> bool:
    try:
        data.decode()
    except UnicodeDecodeError:
        return False
    return True


def shown(data: bytes) -> str:
    """The start of a word or a line, for a message."""
    return repr(data.strip()[:40].decode(errors="replace"))


def _filled_lines(file: str, blocks: Iterator[bytes]) -> Iterator[_Line]:
    whole = files.cut_at(blocks, [b"\n"], file, "a line")
    contents = (content for block in whole for content in block.split(b"\n")[:-1])
    return (_Line(number, content) for number, content in enumerate(contents, 1) if content.strip())


def _text_row(file: str, line: _Line, dim: int) -> VectorRow:
    fields = line.content.rsplit(None, dim)
    word = b""
    if len(fields) > dim:
        word = fields.pop(0).strip(b" \t")
    has_word = bool(word) or line.content[:1].isspace()  # white space may be the word
    if not dim or len(fields) != dim or not has_word:
        raise _not_a_row(file, line, dim)
    try:
        values = list(map(float, fields))
    except ValueError:
        raise _not_a_row(file, line, dim) from None
    with np.errstate(over="ignore"):
        return VectorRow(word, np.array(values, "<f4").tobytes())


def _word_ends_in_a_value(word: bytes, line: bytes) -> bool:
    """Whether a later part of the word is written as the line's values are."""
    value = _DECIMAL if b"." in line[len(word) :] else _NUMBER
    return any(map(value.match, word.split()[1:]))


def _trailing_numbers(line: bytes) -> int:
    backwards = reversed(line.split()[1:])
    return more_itertools.ilen(itertools.takewhile(_NUMBER.fullmatch, backwards))


def _not_a_row(file: str, line: _Line, dim: int) -> HilbertError:
    expected = f"a word and {dim} numbers" if dim else "a word and its numbers"
    return HilbertError(
        f"{file}, line {line.number}: {shown(line.content)} is not {expected}. {TEXT_REMEDY}"
    )


def _is_damaged(row: VectorRow) -> bool:
    if not _magnitudes(row.vector).max() < LARGEST_VALUE:  # NaN too
        return True
    if _CONTROL_BYTE.search(row.word):  # the word may be the end of a vector
        return not is_utf8(row.word) or _unlikely_values(row.vector) > 0
    return False


def _end_of_word(data: bytes, start: int, first_space: int, size: int) -> int:
    """gensim writes a word's own spaces as they are. Finds the one that a vector follows."""

    def faults(space: int) -> int:
        """How much speaks against a vector after this space, and a word after that."""
        end = space + 1 + size
        found = _unlikely_values(data[space + 1 : end])
        next_word, gap, _ = data[end : end + LONGEST_WORD].partition(b" ")
        goes_on = _is_legible(next_word) if gap else not next_word.strip()
        return found if goes_on else found + 1

    spaces = [first_space]
    last = min(start + LONGEST_WORD, len(data) - size)
    while len(spaces) < MOST_SPACES_IN_A_WORD:
        more = _MORE_OF_A_WORD.match(data, spaces[-1] + 1, last)
        if more is None or not is_utf8(more.group()):
            break
        spaces.append(more.end() - 1)
    return min(spaces, key=faults)


def _unlikely_values(vector: bytes) -> int:
    sizes = _magnitudes(vector)
    likely = (sizes == 0) | ((sizes > SMALLEST_VALUE) & (sizes < LARGEST_VALUE))
    return int(np.count_nonzero(~likely))


def _magnitudes(vector: bytes) -> np.ndarray:
    return np.abs(np.frombuffer(vector, "<f4"))


def _is_legible(data: bytes) -> bool:
    return is_utf8(data) and not _CONTROL_BYTE.search(data)
