"""The records of a comparison as CSV: a row a record, and a column a field."""

import csv
import dataclasses
import math
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from hilbert_tf.analysis.axes import Association, Position
from hilbert_tf.analysis.word_table import as_text
from hilbert_tf.errors import HilbertError
from hilbert_tf.groups.changes import Change, Stage
from hilbert_tf.groups.usage import Usage
from hilbert_tf.io import storage

_HEADERS = {
    kind: [field.name for field in dataclasses.fields(kind)]
    for kind in (Change, Stage, Usage, Position, Association)
}
_LIKE_A_FORMULA = re.compile(r"(?!-[\d.]+$)\s*[-=+@]")


def write_csv(records: Sequence[Any], output: storage.PathLike, overwrite: bool = False) -> None:
    """Writes what `compare_groups`, `compare_usage`, `word_paths`, `semantic_axis` or `weat` gave.

    A list is joined by " | ", and NaN is left empty. Text that a spreadsheet might take for
    something else starts with an apostrophe.
    """
    if not records or type(records[0]) not in _HEADERS:
        raise HilbertError("write_csv needs the records of a comparison, and at least one.")
    check_csv_output(output, overwrite)
    heads = _HEADERS[type(records[0])]
    with (
        storage.staged(output) as file,
        file.open("w", encoding="utf-8-sig", errors="replace", newline="") as text,
    ):
        rows = ([_cell(head, getattr(record, head)) for head in heads] for record in records)
        csv.writer(text).writerows([heads, *rows])


def check_csv_output(output: storage.PathLike, overwrite: bool) -> None:
    def is_ours() -> bool:
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            return file.readline(1000).rstrip().split(",") in _HEADERS.values()

    path = Path(output).expanduser()
    storage.check_file_output(path, is_ours, "a comparison of ours", overwrite)


def _cell(head: str, value: Any) -> str:
    if isinstance(value, float):
        return "" if math.isnan(value) else f"{value:.6g}"
    text = " | ".join(value) if isinstance(value, tuple) else str(value)
    return as_text(text) if head == "word" else "'" * bool(_LIKE_A_FORMULA.match(text)) + text
