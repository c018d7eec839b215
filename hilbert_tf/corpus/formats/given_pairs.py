"""Tables of a context, a focal word and, if wanted, a count and a relation."""

import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import more_itertools

from hilbert_tf.corpus.formats.objects import as_mapping, object_rows
from hilbert_tf.corpus.options import SourceOptions
from hilbert_tf.corpus.sources import Corpus, split_corpus
from hilbert_tf.errors import HilbertError
from hilbert_tf.io.files import Line
from hilbert_tf.io.rows import Row, open_rows
from hilbert_tf.io.tables.delimited import ROWS_ABOVE_A_HEADER, read_delimited
from hilbert_tf.text.values import as_word, plain

SEPARATORS = "\t;,| "
LARGEST_COUNT = 2**53

_CONTEXT_NAMES = ("context", "cue", "hyponym", "child", "source", "word1", "item1")
_FOCAL_NAMES = ("focal", "response", "hypernym", "parent", "target", "word2", "item2")
_COUNT_NAMES = ("count", "counts", "weight", "frequency", "freq", "times", "strength", "n")
_RELATION_NAMES = ("relation", "rel", "label", "type")
_REMEDY = (
    "A row is context, focal, count, relation; the last two may be left out. For other columns, "
    "name them so in a header."
)


class GivenPair(NamedTuple):
    context: str
    focal: str
    times: float
    relation: str  # empty if there is none
    place: str


class _Entry(NamedTuple):
    """A row of a file or an item of a program, without the empty cells at its end."""

    place: str
    cells: list[object]
    separator: str = ""


class _Columns(NamedTuple):
    """The place of each in a row, and how many cells a row may have."""

    context: int = 0
    focal: int = 1
    times: int | None = 2
    relation: int | None = 3
    width: int = 4


class _DecimalMarks:
    """In a table that has a count of 2,5, one of 1.200 may well be twelve hundred."""

    def __init__(self) -> None:
        self._has_comma = False
        self._doubt: HilbertError | None = None

    def check(self, cell: object, place: str) -> None:
        if not isinstance(cell, str):
            return
        if "," in cell:
            self._has_comma = True
        elif self._doubt is None and _has_thousands(cell, "."):
            self._doubt = _ambiguous(cell, place)
        if self._has_comma and self._doubt is not None:
            raise self._doubt


def read_pairs(corpus: Corpus, options: SourceOptions) -> Iterator[GivenPair]:
    """From files, a data frame, a Counter of pairs, or an iterable of tuples, dicts or lines.

    Raises:
        HilbertError: At a row that is not a pair, or whose count is not clear.
    """
    for part in split_corpus(corpus, options):
        for source in part.sources:
            names, rows, separator = open_rows(source.open(), SEPARATORS)
            yield from _pairs(_row_entries(rows, source.name, separator), names)
        if part.items is not None:
            yield from _object_pairs(part.items)


def _object_pairs(table: object) -> Iterator[GivenPair]:
    names, rows = object_rows(table)
    first, items = more_itertools.spy(rows)
    record = as_mapping(first[0]) if first else None
    if record:
        names = [name for name in record if name != "Index"]  # which itertuples adds
    return _pairs(_item_entries(items, names), names)


def _item_entries(items: Iterable[object], names: Sequence[object]) -> Iterator[_Entry]:
    numbers = itertools.count(1)
    for are_lines, run in itertools.groupby(map(plain, items), lambda item: isinstance(item, str)):
        if are_lines:
            lines = (Line(next(numbers), text.rstrip("\r\n")) for text in run)
            separator, rows = read_delimited(lines, "The pairs", SEPARATORS)
            yield from _row_entries(rows, "The pairs", separator)
            continue
        for item in run:
            record = as_mapping(item) if names else None
            if record is not None:
                cells = [record.get(name) for name in names]
            else:
                cells = list(item) if isinstance(item, Iterable) else [item]
            yield _Entry(f"Item {next(numbers)}", _trimmed(map(plain, cells)))


def _row_entries(rows: Iterable[Row], file: str, separator: str) -> Iterator[_Entry]:
    for line, cells in rows:
        if any("\n" in cell for cell in cells):
            raise HilbertError(f"{file}, line {line}: a word spans lines. Write a quote as two.")
        if separator == " ":  # several spaces are one separator
            cells = [cell for cell in cells if cell]
        yield _Entry(f"{file}, line {line}", _trimmed(cells), separator)


def _trimmed(given: Iterable[object]) -> list[object]:
    cells = [cell.strip() if isinstance(cell, str) else cell for cell in given]
    while cells and cells[-1] in ("", None):
        cells.pop()
    return cells


def _pairs(entries: Iterator[_Entry], names: Sequence[object]) -> Iterator[GivenPair]:
    """`names` are those of a header that is not among the entries."""
    wanted = (entry for entry in entries if entry.cells and not _is_comment(entry))
    top, rest = more_itertools.spy(wanted, ROWS_ABOVE_A_HEADER)
    columns = _named_columns(names)
    start = 0
    if columns is None:
        start, columns = _layout(top)
    marks = _DecimalMarks()
    for entry in itertools.islice(rest, start, None):
        yield _pair(entry, columns)
        marks.check(_cell(entry, columns.times), entry.place)


def _is_comment(entry: _Entry) -> bool:
    return len(entry.cells) == 1 and str(entry.cells[0]).startswith("#")


def _layout(top: list[_Entry]) -> tuple[int, _Columns]:
    """The place of the first pair, below any title and header, and the columns."""
    for at, entry in enumerate(top):
        columns = _named_columns(entry.cells)
        if columns:
            return at + 1, columns
        if len(entry.cells) > 2 and _is_count(entry.cells[2]):
            break  # the pairs have begun
        if len(entry.cells) == 2 and all(len(later.cells) <= 2 for later in top):
            break
    below_titles = next((at for at, entry in enumerate(top) if len(entry.cells) > 1), 0)
    return below_titles, _Columns()


def _named_columns(cells: Sequence[object]) -> _Columns | None:
    """None unless the row is a header."""
    names = [re.sub(r"[\s_#]", "", str(cell).lower()) for cell in cells]

    def place(known: Sequence[str]) -> int | None:
        return next((at for at, name in enumerate(names) if name in known), None)

    context = place(_CONTEXT_NAMES)
    focal = place(_FOCAL_NAMES)
    times = place(_COUNT_NAMES)
    relation = place(_RELATION_NAMES)
    has_a_count = len(cells) > 2 and _is_count(cells[2])
    if context is not None and focal is not None and not has_a_count:
        return _Columns(context, focal, times, relation, len(cells))
    if 2 in (times, relation):  # as in `user, item, count`
        return _Columns(0, 1, times, relation, len(cells))
    return None


def _cell(entry: _Entry, at: int | None) -> object:
    return entry.cells[at] if at is not None and at < len(entry.cells) else ""


def _pair(entry: _Entry, columns: _Columns) -> GivenPair:
    context = as_word(_cell(entry, columns.context))
    focal = as_word(_cell(entry, columns.focal))
    relation = as_word(_cell(entry, columns.relation))
    if not context or not focal or relation is None or len(entry.cells) > columns.width:
        raise HilbertError(f"{entry.place}: {entry.cells!r:.80} is not a pair. {_REMEDY}")
    times = _times(_cell(entry, columns.times), entry)
    return GivenPair(context, focal, times, relation, entry.place)


def _has_thousands(cell: str, marks: str) -> bool:
    return re.fullmatch(rf"[1-9]\d{{0,2}}([{marks}]\d{{3}})+", cell) is not None


def _ambiguous(cell: str, place: str) -> HilbertError:
    return HilbertError(
        f"{place}: the count {cell!r} is ambiguous. Write thousands with no mark between them, and "
        "a fraction with other than three decimals."
    )


def _times(cell: object, entry: _Entry) -> float:
    if cell == "":
        return 1.0
    # Spreadsheets use semicolons where a comma is the decimal mark, and a point groups thousands.
    marks = ",." if entry.separator == ";" else ","
    if isinstance(cell, str) and _has_thousands(cell, marks):
        raise _ambiguous(cell, entry.place)
    if not _is_count(cell):
        raise HilbertError(
            f"{entry.place}: the count {cell!r:.40} is not a number from 0 to 2^53. {_REMEDY}"
        )
    return _number(cell)


def _is_count(cell: object) -> bool:
    try:
        return 0 <= _number(cell) < LARGEST_COUNT
    except (ValueError, TypeError, OverflowError):
        return False


def _number(cell: object) -> float:
    if isinstance(cell, str):
        return float(cell.replace(",", "."))
    return float(cell)  # type: ignore[arg-type]
