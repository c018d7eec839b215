"""The reader of records: CSV, TSV, JSON Lines, JSON arrays, Parquet and workbooks, as one."""

import itertools
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Literal, NamedTuple

import more_itertools

from hilbert_tf.errors import HilbertError
from hilbert_tf.io.files import HEAD_BYTES, InputFile, Line
from hilbert_tf.io.tables import delimited, headers, json_values, parquet, workbooks
from hilbert_tf.io.tables.cells import Record, Row, filled, name_key

SAMPLE_RECORDS = 100
SAMPLE_LINES = 1000
SEPARATORS = "\t;,|"

Format = Literal["delimited", "workbook", "json lines", "json array", "parquet"]


class Layout(NamedTuple):
    """How a table was saved."""

    format: Format
    separator: str = ""
    has_header: bool = True


@dataclass(frozen=True)
class Table:
    """A table that is read once.

    Attributes:
        names: Those of the fields in `sample`, in order. A nested one is `outer.inner`. Where there
            is no header, they are "column 1" and so on.
        sample: The first records.
        records: All of them, from the first. A record may lack a field.
    """

    layout: Layout
    names: list[str]
    sample: list[Record]
    records: Iterator[Record]


class Grid(NamedTuple):
    """The cells of a format that does not say which row is the header."""

    layout: Layout
    rows: Iterator[Row]


def format_of(file: InputFile) -> Format:
    """By the file's first bytes and its suffix. Any other text is "delimited"."""
    if parquet.is_parquet(file):
        return "parquet"
    if workbooks.is_workbook(file):
        return "workbook"
    if json_values.is_json(file):
        return "json array" if json_values.is_array(file) else "json lines"
    return "delimited"


def is_plainly_table(file: InputFile) -> bool:
    """Whether a file of text starts with a header and its rows, whatever its name."""
    is_whole = len(file.head) < HEAD_BYTES
    texts = file.start.split("\n", SAMPLE_LINES)
    if len(texts) > SAMPLE_LINES or not is_whole:
        del texts[-1]  # the rest, or a line that is cut short
    lines = [Line(number, text) for number, text in enumerate(texts, 1) if text.strip()]
    first = lines[0].text if lines else ""
    for separator in SEPARATORS:
        # Prose has a space after a comma, and a program that writes a header puts none.
        if separator in first and f"{separator} " not in first:
            rows = delimited.lenient_rows(lines, separator)
            numbered = [Row(number, cells) for number, cells in enumerate(rows, 1)]
            # The lines may end inside a quoted cell, and so leave the last row short.
            if headers.is_plainly_table(numbered) or headers.is_plainly_table(numbered[:-1]):
                return True
    return False


def read_table(file: InputFile, expected: Iterable[str] = (), guess_header: bool = True) -> Table:
    """Opens a table of any format, and reads its records as they are used.

    Args:
        expected: Names by which a header is recognised.
        guess_header: Whether a first row with none of them may be a header too.

    Raises:
        HilbertError: If the file is damaged, or a row has more cells than the header.
    """
    format = format_of(file)
    if format in ("delimited", "workbook"):
        known = {name_key(name) for name in expected}
        return _grid_table(read_grid(file, SEPARATORS, known), file.name, known, guess_header)
    read = parquet.read_parquet if format == "parquet" else json_values.read_json
    sample, records = more_itertools.spy(read(file), SAMPLE_RECORDS)
    names = field_names(record.fields for record in sample)
    return Table(Layout(format), names, sample, records)


def read_grid(file: InputFile, separators: str, known: Collection[str] = ()) -> Grid:
    """Every row of a workbook, or of text with one of these separators."""
    if workbooks.is_workbook(file):
        return Grid(Layout("workbook"), workbooks.read_workbook(file, known))
    separator, rows = delimited.read_delimited(file.lines(), file.name, separators, known)
    return Grid(Layout("delimited", separator), rows)


def field_names(records: Iterable[Mapping]) -> list[str]:
    """Each name once, in order. A nested field is `outer.inner`."""
    return list(dict.fromkeys(name for fields in records for name in _names(fields)))


def find_name(wanted: str, names: Collection[str]) -> str | None:
    """The one of `names` that a user means, who may spell it in another letter case."""
    if wanted in names:
        return wanted
    return next((name for name in names if name_key(name) == name_key(wanted)), None)


def field_value(fields: Mapping, name: str) -> object:
    """The value of a field, which may be nested, or None if the record lacks it.

    Through a list of objects, `outer.inner` gives the list of their `inner` fields.
    """
    if name in fields:
        return fields[name]
    keys = {str(key): key for key in fields}
    found = find_name(name, keys)
    if found is not None:
        return fields[keys[found]]
    for outer, key in keys.items():
        if name.startswith(f"{outer}."):
            inner_name = name.removeprefix(f"{outer}.")
            inner = fields[key]
            if isinstance(inner, Mapping):
                return field_value(inner, inner_name)
            if _is_list_of_objects(inner):
                values = (field_value(item, inner_name) for item in inner)
                return [value for value in values if value is not None]
    return None


def _names(fields: Mapping) -> Iterator[str]:
    for key, value in fields.items():
        if isinstance(value, Mapping):
            yield from (f"{key}.{inner}" for inner in _names(value))
        elif _is_list_of_objects(value):
            yield from (f"{key}.{inner}" for inner in field_names(value))
        else:
            yield str(key)


def _is_list_of_objects(value: object) -> bool:
    if not (isinstance(value, list) and value):
        return False
    return all(isinstance(item, Mapping) for item in value)


def _grid_table(grid: Grid, file: str, known: Collection[str], guess_header: bool) -> Table:
    top, rows = more_itertools.spy(grid.rows, SAMPLE_RECORDS)
    start = headers.named_header(top, known)
    has_header = start is not None
    if start is None:
        start = headers.below_title(top)
        has_header = guess_header and headers.starts_with_header(top[start:], file)
    rows = itertools.islice(rows, start, None)
    if has_header:
        header = next(row for row in rows if filled(row.cells)).cells
        names = _column_names(header)
        records = _records_below(header, rows, file, grid.layout)
    else:
        names = _column_names([""] * max((len(row.cells) for row in top), default=0))
        records = _numbered_records(rows, file)
    sample, records = more_itertools.spy(records, SAMPLE_RECORDS)
    return Table(grid.layout._replace(has_header=has_header), names, sample, records)


def _column_names(header: list[str]) -> list[str]:
    """A column whose name is blank or taken goes by its number."""
    names: dict[str, None] = {}
    for number, cell in enumerate(header, 1):
        name = cell.strip()
        names[name if name and name not in names else f"column {number}"] = None
    return list(names)


def _records_below(
    header: list[str], rows: Iterator[Row], file: str, layout: Layout
) -> Iterator[Record]:
    names = _column_names(header)
    for line, cells in rows:
        if len(names) == 1:
            # pandas writes a missing text as "", so that its line is not blank.
            is_record = bool(cells) if layout.format == "delimited" else bool(filled(cells))
        else:
            is_comment = len(cells) == 1 and cells[0].startswith("#")
            is_record = bool(filled(cells)) and cells != header and not is_comment
        if not is_record:
            continue
        if len(cells) > len(names) and filled(cells[len(names) :]):
            raise HilbertError(
                f"{file}, line {line} has more cells than the header's {len(names)}. Put a text "
                "that holds the separator in quotes, and write a quote inside it as two."
            )
        yield Record(dict(zip(names, cells, strict=False)), f"{file}, line {line}")


def _numbered_records(rows: Iterator[Row], file: str) -> Iterator[Record]:
    for line, cells in rows:
        if filled(cells):
            fields = {f"column {number}": cell for number, cell in enumerate(cells, 1)}
            yield Record(fields, f"{file}, line {line}")
