"""A table of any format as rows of strings, for files whose columns are told by their place."""

import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from hilbert_tf.io import records
from hilbert_tf.io.files import InputFile
from hilbert_tf.io.tables.cells import Row as Row
from hilbert_tf.io.tables.cells import cell_text


class Rows(NamedTuple):
    """`names` are those that JSON or Parquet gives. In other formats, a header is among `rows`."""

    names: list[str]
    rows: Iterator[Row]
    separator: str


def open_rows(file: InputFile, separators: str) -> Rows:
    """The rows, read as they are used. `separators` are those that a text file may have."""
    if records.format_of(file) in ("delimited", "workbook"):
        grid = records.read_grid(file, separators)
        return Rows([], grid.rows, grid.layout.separator)
    table = records.read_table(file)
    rows = (
        Row(number, [cell_text(records.field_value(record.fields, name)) for name in table.names])
        for number, record in enumerate(table.records, 1)
    )
    return Rows(table.names, rows, "")


def read_rows(file: str, separators: str = "\t;,") -> list[Row]:
    """Every row, any header first, with its cells stripped and in NFC. A blank row has none."""
    names, rows, _ = open_rows(InputFile(file), separators)
    tidy = [Row(0, names)] if names else []
    for row in rows:
        cells = [unicodedata.normalize("NFC", cell.strip()) for cell in row.cells]
        tidy.append(Row(row.line, cells if any(cells) else []))
    return tidy
