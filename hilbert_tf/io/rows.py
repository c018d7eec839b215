"""Rows of a delimited file, as programs and spreadsheets write them."""

import csv
import io
import itertools
import unicodedata
from collections.abc import Iterator

from hilbert_tf.errors import HilbertError
from hilbert_tf.io.files import read_blocks

Row = tuple[int, list[str]]  # its first line, and its cells

_SAMPLE_CHARACTERS = 200_000


def read_rows(file: str, separators: str = "\t;,") -> list[Row]:
    """Every row, split by whichever separator makes the most of them alike. Empty rows are []."""
    text = "".join(read_blocks(file))
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    separator = likeliest_separator(text, separators)
    try:
        rows = list(_quoted_rows(file, text, separator, strict=True))
        # A stray quote in an unquoted file would swallow the rows that follow it.
        if separator in ";," or not any(separator in c and "\n" in c for _, r in rows for c in r):
            return rows
    except HilbertError:
        if separator in ";,":
            raise
    # Tab-separated files from programs have no quoting: a quote there is text.
    return [_tidy(number, line.split(separator)) for number, line in enumerate(text.split("\n"), 1)]


def likeliest_separator(text: str, separators: str) -> str:
    return max(separators, key=lambda mark: _regularity(text[:_SAMPLE_CHARACTERS], mark))


def streamed_rows(lines: Iterator[str], separator: str) -> Iterator[tuple[list[str] | None, int]]:
    """Each row, or None if its quoting is broken, and how many lines it takes."""
    for line in lines:
        reader = csv.reader(itertools.chain([line], lines), delimiter=separator, strict=True)
        try:
            yield next(reader), reader.line_num
        except csv.Error:
            # Programs write tabs with no quoting, so a quote there may be text.
            bare = separator == "\t" and reader.line_num == 1
            yield line.rstrip("\n").split(separator) if bare else None, 1


def _quoted_rows(file: str, text: str, separator: str, strict: bool) -> Iterator[Row]:
    reader = csv.reader(io.StringIO(text), delimiter=separator, strict=strict)
    line = 1
    try:
        for cells in reader:
            yield _tidy(line, cells)
            line = reader.line_num + 1
    except csv.Error as error:
        raise HilbertError(
            f"{file}, line {line}: {error}. Inside a quoted cell, write a quote as two."
        ) from None


def _tidy(line: int, cells: list[str]) -> Row:
    cells = [unicodedata.normalize("NFC", cell.strip()) for cell in cells]
    return line, cells if any(cells) else []


def _regularity(sample: str, separator: str) -> float:
    """The share of rows that have several cells, to the nearest tenth, so that ties go by order."""
    rows = [cells for _, cells in _quoted_rows("", sample, separator, strict=False) if cells]
    widths = [len(cells) for cells in rows if len(cells) > 1]
    return round(max(map(widths.count, set(widths)), default=0) / max(len(rows), 1), 1)
