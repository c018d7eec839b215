"""CSV files of results, in which a spreadsheet never takes a user's text for a formula."""

import contextlib
import csv
import re
from collections.abc import Callable, Iterable, Iterator, Sequence

from hilbert_tf.errors import HilbertError
from hilbert_tf.io import storage

ENCODING = "utf-8-sig"  # with a BOM, Excel reads it as UTF-8

Cell = str | int | float

_LIKE_A_FORMULA = re.compile(r"(?!-[\d.,]+(?:[eE][-+]?\d+)?$)\s*[-=+@]")  # but not a number


def without_formula(text: str) -> str:
    """The text, after an apostrophe if it starts as a formula does."""
    return f"'{text}" if _LIKE_A_FORMULA.match(text) else text


def starts_with_columns(output: storage.PathLike, columns: Sequence[str]) -> bool:
    """Whether `writing_csv` could have written this file, with a header that starts so."""
    start = ",".join([*columns, ""]).encode(ENCODING)
    path = storage.local(output)
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(start)) == start


def check_csv_output(output: storage.PathLike, columns: Sequence[str], overwrite: bool) -> None:
    """Raises unless a .csv file is new, or starts with these columns and may be overwritten."""
    path = storage.local(output)
    if path.suffix.lower() != ".csv":
        raise HilbertError(f"--output must name a .csv file, but got {output}.")
    kind = "a table of such results"
    storage.check_file_output(path, lambda: starts_with_columns(path, columns), kind, overwrite)


@contextlib.contextmanager
def writing_csv(
    output: storage.PathLike, header: Sequence[str]
) -> Iterator[Callable[[Iterable[Sequence[Cell]]], None]]:
    """Yields a function that adds rows. The file appears whole, or not at all."""
    with (
        storage.staged(output) as staged,
        staged.open("w", encoding=ENCODING, errors="replace", newline="") as file,
    ):
        writer = csv.writer(file)

        def add_rows(rows: Iterable[Sequence[Cell]]) -> None:
            writer.writerows(map(_written, row) for row in rows)

        add_rows([header])
        yield add_rows


def _written(cell: Cell) -> str:
    if isinstance(cell, float):
        return f"{cell:.6g}"
    return without_formula(str(cell))
