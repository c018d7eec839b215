"""Finding the header among the first rows of a table, below any title."""

import collections
import re
from collections.abc import Collection

from hilbert_tf.errors import HilbertError
from hilbert_tf.io.tables.cells import Row, filled, is_prose, name_key
from hilbert_tf.io.tables.delimited import ROWS_ABOVE_A_HEADER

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
    first = rows[0]
    body = [row for row in rows if row.cells != first.cells]  # joined files repeat their header
    names = [cell.strip() for cell in first.cells]
    if not all(map(_NAME.fullmatch, names)) or _recurs(first, body):
        return False
    for at, name in enumerate(names):
        column = filled([row.cells[at] for row in body if at < len(row.cells)])
        if column and _stands_out(name, column):
            return True
    raise HilbertError(
        f"{file}, line {first.line} may be a header or data. If it is a header, pass --text_field "
        f"with one of: {', '.join(filled(names)):.200}. If not, add a header with a column `text`."
    )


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
