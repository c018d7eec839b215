"""CSV, TSV and their like, split by the standard csv module."""

import collections
import contextlib
import csv
import itertools
import re
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from hilbert_tf.errors import HilbertError
from hilbert_tf.io import files
from hilbert_tf.io.files import Line
from hilbert_tf.io.tables.cells import Row, filled, name_key

SAMPLE_CHARACTERS = 200_000
ROWS_ABOVE_A_HEADER = 10
ONE_COLUMN = "\x1f"  # as a separator, it splits nothing

# These follow RFC 4180. Between other separators, programs often write a quote as it is.
_ALWAYS_QUOTED = ",;"
_STATED_SEPARATOR = re.compile(r'"?sep=([^\w"])"?[,;\t ]*', re.I)  # a first line that Excel heeds


class Delimited(NamedTuple):
    separator: str
    rows: Iterator[Row]


class _Shape(NamedTuple):
    width: int  # the commonest number of cells above one
    share: float  # of the rows, that have so many


def read_delimited(
    lines: Iterable[Line], file: str, separators: str, known: Collection[str] = ()
) -> Delimited:
    """Finds the separator, and splits the lines as they are used.

    Args:
        separators: The candidates. That which makes the most rows alike wins, or else the earlier.
        known: Names that a header may hold, as `name_key` gives them. Such a header decides.
    """
    rest = iter(lines)
    sample = _first_lines(rest)
    stated = _STATED_SEPARATOR.fullmatch(sample[0].text) if sample else None
    csv.field_size_limit(max(csv.field_size_limit(), 2 * files.LONGEST_LINE))
    if stated:
        separator = stated[1]
        del sample[0]
    else:
        candidates = _separators_of_header(sample, separators, known) or separators
        separator = max(candidates, key=lambda mark: round(_shape(sample, mark).share, 1))
    width = 1 if separator == ONE_COLUMN else _shape(sample, separator).width
    return Delimited(separator, _rows(itertools.chain(sample, rest), file, separator, width))


def _first_lines(lines: Iterator[Line]) -> list[Line]:
    sample = []
    size = 0
    for line in lines:
        sample.append(line)
        size += len(line.text) + 1
        if size >= SAMPLE_CHARACTERS:
            break
    return sample


def _separators_of_header(sample: list[Line], separators: str, known: Collection[str]) -> str:
    """Those that split a known name from a line near the top. Empty if there is no such line."""
    top = [line for line in sample if line.text.strip()][:ROWS_ABOVE_A_HEADER]
    found = ""
    for separator in separators:
        for line in top:
            names = [name_key(cell) for row in lenient_rows([line], separator) for cell in row]
            if len(names) > 1 and any(name in known for name in names):
                found += separator
                break
    if not found and any(name_key(line.text.strip('" ')) in known for line in top):
        return ONE_COLUMN
    return found


def _shape(sample: list[Line], separator: str) -> _Shape:
    rows = lenient_rows(sample, separator)
    widths = collections.Counter(len(cells) for cells in rows if filled(cells))
    usual = max((width for width in widths if width > 1), key=widths.__getitem__, default=2)
    return _Shape(usual, widths[usual] / max(widths.total(), 1))


def lenient_rows(lines: list[Line], separator: str) -> Iterator[list[str]]:
    """The cells of a sample of lines, as far as they can be split."""
    texts = (f"{line.text}\n" for line in lines)
    with contextlib.suppress(csv.Error):
        yield from csv.reader(texts, delimiter=separator, skipinitialspace=_skips_space(separator))


def _skips_space(separator: str) -> bool:
    """People type a space after a comma, and a quoted cell may follow it."""
    return separator in _ALWAYS_QUOTED


class _Feed:
    """Gives lines to a csv.reader, and keeps those that the current row took."""

    def __init__(self, lines: Iterator[Line]) -> None:
        self._lines = lines
        self.start_row()

    def start_row(self) -> None:
        self.taken: list[Line] = []
        self._size = 0
        self._quotes = 0

    def __iter__(self) -> "_Feed":
        return self

    def __next__(self) -> str:
        if self._size > files.LONGEST_LINE:
            raise csv.Error("The row has no end.")
        line = next(self._lines)
        self.taken.append(line)
        self._size += len(line.text) + 1
        self._quotes += line.text.count('"')
        if self._quotes % 2 == 0:  # spaces after a closing quote would be an error
            return line.text.rstrip(" ") + "\n"
        return line.text + "\n"


def _rows(lines: Iterator[Line], file: str, separator: str, width: int) -> Iterator[Row]:
    feed = _Feed(lines)
    is_standard = separator in _ALWAYS_QUOTED
    reader = csv.reader(
        feed, delimiter=separator, strict=True, skipinitialspace=_skips_space(separator)
    )
    while True:
        feed.start_row()
        try:
            cells = next(reader)
            quotes_are_text = not is_standard and _joins_cells(feed.taken, cells, separator, width)
        except StopIteration:
            return
        except csv.Error:
            if is_standard:
                raise HilbertError(
                    f"{file}, line {feed.taken[0].number}: a quoted cell does not end at a "
                    "separator or a line's end. Close it, and write a quote inside it as two."
                ) from None
            quotes_are_text = True
        if quotes_are_text:
            yield from (Row(line.number, line.text.split(separator)) for line in feed.taken)
        else:
            yield Row(feed.taken[0].number, cells)


def _joins_cells(taken: list[Line], cells: list[str], separator: str, width: int) -> bool:
    """Whether quotes join what are whole rows without them, or leave one such row short."""
    if width == 1 or (len(taken) == 1 and len(cells) >= width):
        return False
    rows = [line.text.split(separator) for line in taken if line.text.strip()]
    # A line that starts with a tab is more likely an indented line of a text.
    return bool(rows) and all(len(row) >= width and row[0] for row in rows)
