"""Tagged sentences: CoNLL-U, or a token and its tags a line with a blank line after each."""

import collections
import contextlib
import itertools
import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from hilbert_tf.corpus.formats import conll
from hilbert_tf.downstream.examples import Example
from hilbert_tf.errors import HilbertError
from hilbert_tf.io import files
from hilbert_tf.io.finding import STANDARD_INPUT, find_files
from hilbert_tf.io.records import format_of
from hilbert_tf.io.rows import Row, read_rows
from hilbert_tf.io.tables.cells import filled, name_key

DOCUMENT_START = "-DOCSTART-"
TELLING_LINES = 1000
TAGGED_SHARE = 0.8  # of the lines of a tagged file: it may have a header, and tags that are new

_CONLL_COLUMNS = {"upos": 3, "xpos": 4}
_TOKEN_HEADS = ("token", "tokens", "word", "words", "form")
_TAG_HEADS = ("ner", "ner tag", "ner tags", "tag", "tags", "label", "labels", "upos", "pos", "xpos")
_SENTENCE_HEADS = ("sentence", "sentence #", "sentence id", "sent id")
_QUOTED = re.compile(r'"(?:[^"]|"")+"')
_COMMENT = re.compile(r"# ?[\w. -]+ = |# id ")  # "#" may be a token too


class _Entry(NamedTuple):
    line: int
    token: str
    tag: str
    starts_a_sentence: bool


class _Columns(NamedTuple):
    """Places in a row. A new value in the column `sentence` starts a sentence."""

    token: int
    tag: int
    sentence: int | None = None


def read_tagged(file: str, column: str | None = None) -> list[Example]:
    """Reads the tags of a `column`: its name, or its number from 1.

    Raises:
        HilbertError: If there is no such column, or a token has no tag.
    """
    with _rereadable(file) as path:
        read = _conll_entries if _is_conll(path) else _column_entries
        entries = list(read(path, column))
    for entry in entries:
        if not entry.tag:
            raise HilbertError(
                f"{file}, line {entry.line}: {entry.token!r} has no tag. Give every token one."
            )
    return list(_sentences(file, entries))


def read_sentences(source: str, tags: Collection[str]) -> Iterator[str | list[str]]:
    """Sentences to tag: lines of plain text, or the tokens of a file that could be trained on.

    Args:
        tags: The tagger's. They tell columns that spaces part from the words of a text.
    """
    for given in find_files(source):
        with _rereadable(given) as file:
            if _is_conll(file):
                yield from (each.tokens for each in _sentences(file, _conll_entries(file, None)))
            elif _has_columns(file, tags):
                yield from _column_tokens(file)
            else:
                yield from (line.text for line in files.read_lines(file))


def conll_rows(file: str) -> Iterator[tuple[int, list[str]]]:
    """The line's number and the ten cells of each word."""
    for number, line in files.read_lines(file):
        if line.startswith("#"):
            continue
        cells = line.strip().split("\t")
        if len(cells) != 10:
            raise HilbertError(
                f"{file}, line {number}: {line[:60]!r} does not have ten columns separated by "
                "tabs. Write _ in an empty one."
            )
        if cells[0].isdigit():
            yield number, cells


def _rereadable(file: str) -> contextlib.AbstractContextManager[str]:
    """A file is opened once to tell its layout, and again to read it. So a stream is copied."""
    if Path(file).is_fifo() or file == STANDARD_INPUT:
        return files.InputFile(file).on_disk()
    return contextlib.nullcontext(file)


def _is_conll(file: str) -> bool:
    """Two-column files are often named .conll too, so only .conllu is taken at its word."""
    start = files.InputFile(file).start
    return conll.is_conll("" if files.plain_name(file).suffix == ".conll" else file, start)


def _has_columns(file: str, tags: Collection[str]) -> bool:
    """Whether it is a token a line, as against a sentence a line.

    Raises:
        HilbertError: If it is a table of texts.
    """
    opened = files.InputFile(file)
    lines = [line.strip() for line in opened.start.split("\n")[:TELLING_LINES] if line.strip()]
    if not lines:
        return False
    if opened.suffix in (".conll", ".iob", ".iob2", ".bio") or lines[0].startswith(DOCUMENT_START):
        return True
    is_text = format_of(opened) == "delimited" and opened.suffix != ".csv"
    if is_text and not all("\t" in line for line in lines):
        return _has_a_column_of(tags, lines)
    cells = [cell for row in _token_rows(file) for cell in filled(row.cells)]
    if sum(" " in cell for cell in cells) > len(cells) / 10:
        raise HilbertError(
            f"{file} is a table of texts, but --input takes plain text. Give one text a line."
        )
    return True


def _column_tokens(file: str) -> Iterator[list[str]]:
    """The sentences of a file that may have no tags."""
    rows = _token_rows(file)
    if any(_width(row.cells) > 1 for row in rows):
        yield from (each.tokens for each in _sentences(file, _column_entries(file, None)))
        return
    for is_filled, run in itertools.groupby(rows, lambda row: bool(row.cells)):
        if is_filled:
            yield [row.cells[0] for row in run]


def _has_a_column_of(tags: Collection[str], lines: list[str]) -> bool:
    """Marks alone do not count: "." is a tag, and also ends every line of a tokenised text."""
    rows = [line.split() for line in lines if not _COMMENT.match(line)]
    columns = itertools.zip_longest(*(row[1:] for row in rows))
    for column in columns:
        found = [cell for cell in column if cell in tags]
        if len(found) > TAGGED_SHARE * len(rows) and any(map(str.isalpha, "".join(found))):
            return True
    return False


def _sentences(file: str, entries: Iterable[_Entry]) -> Iterator[Example]:
    sentence = None
    for entry in entries:
        if sentence is None or entry.starts_a_sentence:
            if sentence is not None:
                yield sentence
            sentence = Example([], [], f"{file}, line {entry.line}")
        sentence.tokens.append(entry.token)
        sentence.labels.append(entry.tag)
    if sentence is not None:
        yield sentence


def _conll_entries(file: str, column: str | None) -> Iterator[_Entry]:
    place = _CONLL_COLUMNS.get(column or "upos")
    if place is None:
        raise HilbertError(f"{file} is CoNLL-U, so --column must be upos or xpos, not {column!r}.")
    for number, cells in conll_rows(file):
        tag = "" if cells[place] == "_" else cells[place]
        yield _Entry(number, cells[1], tag, starts_a_sentence=cells[0] == "1")


def _column_entries(file: str, column: str | None) -> Iterator[_Entry]:
    header, rows = _below_header(_token_rows(file))
    widths = collections.Counter(_width(row.cells) for row in rows if row.cells)
    width = max(widths, key=widths.__getitem__, default=0)
    if width:
        columns = _columns(file, header, rows, max(width, 2), column)
    is_new = True
    sentence = ""
    for number, cells in rows:
        if not cells:
            is_new = True
            continue
        if _width(cells) != max(width, 2) or not cells[columns.token]:
            raise HilbertError(
                f"{file}, line {number}: {' '.join(cells)[:60]!r} is not a token and its tags. "
                f"Give every line {max(width, 2)} columns, with tabs between them, and put a blank "
                "line after each sentence."
            )
        if columns.sentence is not None and cells[columns.sentence] not in ("", sentence):
            sentence = cells[columns.sentence]
            is_new = True
        yield _Entry(number, cells[columns.token], cells[columns.tag], is_new)
        is_new = False


def _token_rows(file: str) -> list[Row]:
    """The mark of a new document, and a comment, become blank rows."""
    opened = files.InputFile(file)
    lines = [line.strip() for line in opened.start.split("\n")[:TELLING_LINES]]
    times = {mark: sum(mark in line for line in lines if line[:1] != "#") for mark in "\t;, "}
    separator = max(times, key=times.__getitem__)
    if format_of(opened) == "delimited" and separator in "\t ":
        rows = [Row(line.number, _cells(line.text, separator)) for line in opened.lines()]
    else:
        rows = read_rows(file, ";,")
    return [
        Row(line, []) if cells and _is_no_token(cells) else Row(line, cells) for line, cells in rows
    ]


def _cells(line: str, separator: str) -> list[str]:
    """Not by the rules of CSV: here a quote is a token, unless a spreadsheet has doubled it."""
    line = unicodedata.normalize("NFC", line)
    cells = line.split("\t") if separator == "\t" else re.findall("[^ \t]+", line)
    cells = [cell.strip() for cell in cells]
    if not any(cells):
        return []
    all_are_quoted = all(map(_QUOTED.fullmatch, cells))
    for at, cell in enumerate(cells):
        if _QUOTED.fullmatch(cell) and (all_are_quoted or '""' in cell):
            cells[at] = cell[1:-1].replace('""', '"')
    return cells


def _is_no_token(cells: list[str]) -> bool:
    return cells[0].startswith(DOCUMENT_START) or _COMMENT.match(" ".join(cells)) is not None


def _width(cells: list[str]) -> int:
    """Without the empty cells at the end."""
    return len(list(itertools.dropwhile(lambda cell: not cell, reversed(cells))))


def _below_header(rows: list[Row]) -> tuple[list[str], list[Row]]:
    """The header's names, if there is one, and the rows below it."""
    wide = (at for at, row in enumerate(rows[:5]) if len(filled(row.cells)) > 1)
    at = next(wide, None)
    if at is None:
        return [], rows
    header = rows[at].cells
    names = list(map(name_key, header))
    if not set(names).intersection(_TOKEN_HEADS):
        return [], rows
    token = next(place for place, name in enumerate(names) if name in _TOKEN_HEADS)
    # A sentence may start with "Word", but then its tags come again.
    below = [row for row in rows[at + 1 :] if row.cells != header]
    tags = {(place, cell) for place, cell in enumerate(header) if place != token and cell}
    if any(tags.intersection(enumerate(row.cells)) for row in below):
        return [], rows
    return names, below


def _columns(
    file: str, header: list[str], rows: list[Row], width: int, column: str | None
) -> _Columns:
    def named(names: Iterable[str]) -> int | None:
        return next((header.index(name) for name in names if name in header[:width]), None)

    token = named(_TOKEN_HEADS)
    if token is None:
        is_numbered = width > 2 and all(row.cells[0].isdecimal() for row in rows if row.cells)
        token = 1 if is_numbered else 0
    others = [place for place in range(width) if place != token]
    tag = named([name_key(column)] if column else _TAG_HEADS)
    if tag is None and column and column.isdecimal():
        tag = int(column) - 1
    elif tag is None and (column is None or (column in _CONLL_COLUMNS and width == 2)):
        tag = others[-1]
    if tag is None or tag not in others:
        choices = [header[place] if header[place:] else str(place + 1) for place in others]
        raise HilbertError(
            f"{file} has no tags in --column={column}. Pass one of: {', '.join(choices)}."
        )
    return _Columns(token, tag, named(_SENTENCE_HEADS))
