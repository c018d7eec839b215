"""The records of a comparison as CSV: a row a record, and a column a field."""

import csv
import dataclasses
import math
from collections.abc import Sequence
from pathlib import Path

from hilbert_tf.analysis.word_table import as_text
from hilbert_tf.errors import HilbertError
from hilbert_tf.groups.association import Association
from hilbert_tf.groups.axes import Position
from hilbert_tf.groups.changes import Change
from hilbert_tf.groups.paths import Stage
from hilbert_tf.groups.usage import Usage
from hilbert_tf.io import storage
from hilbert_tf.io.spreadsheets import without_formula

Record = Change | Stage | Usage | Position | Association
Value = str | int | float | tuple[str, ...]

_HEADERS = {
    kind: [field.name for field in dataclasses.fields(kind)]
    for kind in (Change, Stage, Usage, Position, Association)
}
_TELLING_COLUMNS = 8  # a file whose header starts as one of ours does is taken for ours


def write_csv(records: Sequence[Record], output: storage.PathLike, overwrite: bool = False) -> None:
    """Writes what `compare_groups`, `compare_usage`, `word_paths`, `semantic_axis` or `weat` gave.

    A list is joined by " | ", and NaN is left empty. Text that a spreadsheet might take for
    something else starts with an apostrophe.

    Raises:
        HilbertError: If there are no such records, or `output` exists and may not be replaced.
    """
    if not records or type(records[0]) not in _HEADERS:
        raise HilbertError("write_csv needs the records of a comparison, and at least one.")
    check_csv_output(output, overwrite)
    header = _HEADERS[type(records[0])]
    with (
        storage.staged(output) as file,
        file.open("w", encoding="utf-8-sig", errors="replace", newline="") as text,
    ):
        writer = csv.writer(text)
        writer.writerow(header)
        for record in records:
            writer.writerow([_cell(column, getattr(record, column)) for column in header])


def check_csv_output(output: storage.PathLike, overwrite: bool) -> None:
    """Raises unless the file is new, or is a comparison that may be overwritten."""
    path = Path(output).expanduser()

    def is_ours() -> bool:
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            columns = file.readline(1000).rstrip().split(",")[:_TELLING_COLUMNS]
        return any(columns == header[:_TELLING_COLUMNS] for header in _HEADERS.values())

    storage.check_file_output(path, is_ours, "a comparison of ours", overwrite)


def _cell(column: str, value: Value) -> str:
    if isinstance(value, float):
        return "" if math.isnan(value) else f"{value:.6g}"
    text = " | ".join(value) if isinstance(value, tuple) else str(value)
    if column == "word":
        return as_text(text)
    return without_formula(text)
