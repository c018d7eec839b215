"""Finding the header among the first rows of a table, below any title."""

import collections
import re
from collections.abc import Collection

from hilbert_tf.errors import HilbertError
from hilbert_tf.io.tables.cells import Row, filled, is_prose, name_key
from hilbert_tf.io.tables.delimited import ROWS_ABOVE_A_HEADER

FEWEST_TELLING_ROWS = 3

_NAME = re.compile(r"(?=.{0,40}\Z)\W?[^\W\d]\S*( \S+){0,3}(?<![.!。])|_\w+|")


def named_header(rows: list[Row], known: Collection[str]) -> int | None:
    """The place of the row near the top that has a `known` name as a cell."""
    top = [at for at, row in enumerate(rows) if filled(row.cells)][:ROWS_ABOVE_A_HEADER]
    naming = [at for at in top if _known_names(rows[at], known)]
    # A title may be one such name, so a row of several cells comes first.
    for at in sorted(naming, key=lambda at: len(filled(rows[at].cells)) == 1):
        if len(_known_names(rows[at], known)) > 1:
            return at
        # One name might be a label, such as "review", in a table that has no header.
        follows_data = at > 0 and _is_as_wide(rows[at - 1], rows[at])
        if not (follows_data or _recurs(rows[at], rows[at + 1 :])):
            return at
    return None


def below_title(rows: list[Row]) -> int:
    """The place of the first row that is not a title, a comment or blank."""
    widths = collections.Counter(len(filled(row.cells)) for row in rows if filled(row.cells))
    if max(widths, key=lambda width: (widths[width], width), default=1) == 1:
        return 0
    for at, row in enumerate(rows[:ROWS_ABOVE_A_HEADER]):
        width = len(filled(row.cells))
        is_set_apart = at + 1 < len(rows) and not filled(rows[at + 1].cells)
        is_title = width == 1 and (len(row.cells) == 1 or is_set_apart)
        if width and not is_title:
            return at
    return 0


def starts_with_header(rows: list[Row], file: str) -> bool:
    """Whether the first row names the columns, going by how it differs from those below.

    Raises:
        HilbertError: If it could as well be data.
    """
    rows = [row for row in rows if filled(row.cells)]
    if not rows:
        return False
    first, *below = rows
    if not _may_be_header(first, below):
        return False
    if _differs_from_data(first, below):
        return True
    names = ", ".join(cell.strip() for cell in filled(first.cells))
    raise HilbertError(
        f"{file}, line {first.line} may be a header or data. If it is a header, pass --text_field "
        f"with one of: {names:.200}. If not, add a header with a column `text`."
    )


def is_plainly_table(rows: list[Row]) -> bool:
    """Whether a header stands above rows of its width with running text, as in no plain text."""
    if len(rows) < FEWEST_TELLING_ROWS:
        return False
    first, *below = rows
    if len(filled(first.cells)) < 2:
        return False
    if any(len(row.cells) != len(first.cells) for row in below):
        return False
    has_text = any(is_prose(cell) for row in below for cell in row.cells)
    return has_text and _may_be_header(first, below) and _differs_from_data(first, below)


def _may_be_header(row: Row, below: list[Row]) -> bool:
    return all(_NAME.fullmatch(cell.strip()) for cell in row.cells) and not _recurs(row, below)


def _differs_from_data(header: Row, below: list[Row]) -> bool:
    body = [row for row in below if row.cells != header.cells]  # joined files repeat their header
    for at, name in enumerate(header.cells):
        column = filled([row.cells[at] for row in body if at < len(row.cells)])
        if column and _stands_out(name.strip(), column):
            return True
    return False


def _known_names(row: Row, known: Collection[str]) -> set[str]:
    return {name for name in map(name_key, row.cells) if name in known}


def _is_as_wide(above: Row, row: Row) -> bool:
    return len(filled(above.cells)) >= max(2, len(filled(row.cells)))


def _recurs(row: Row, below: list[Row]) -> bool:
    """Whether a cell comes again in its column, as a label does. Joined files repeat a header."""
    return any(
        cell.strip() and cell == other_cell
        for other in below
        if other.cells != row.cells
        for cell, other_cell in zip(row.cells, other.cells, strict=False)
    )


def _stands_out(name: str, column: list[str]) -> bool:
    """Whether it is a word above numbers, above running text, or above a few repeated labels."""
    if not re.search(r"\d", name) and all(re.search(r"\d", cell) for cell in column):
        return True
    if not is_prose(name) and name.isidentifier() and all(map(is_prose, column[:5])):
        return True
    return len(column) >= 10 and len(set(column)) <= len(column) / 4
