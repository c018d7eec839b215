"""Tables of a context, a focal word and, if wanted, a count and a relation."""

import contextlib
import itertools
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import more_itertools

from hilbert_tf.corpus.formats.objects import as_mapping, object_rows
from hilbert_tf.corpus.options import SourceOptions
from hilbert_tf.corpus.sources import ENCODING_REMEDY, Corpus, split_corpus
from hilbert_tf.errors import HilbertError
from hilbert_tf.io import files
from hilbert_tf.io.rows import Line, sniffed_rows
from hilbert_tf.text.values import as_word, plain

COLUMN_NAMES = {
    "context": ("context", "cue", "hyponym", "child", "source", "word1", "item1"),
    "focal": ("focal", "response", "hypernym", "parent", "target", "word2", "item2"),
    "count": ("count", "counts", "weight", "frequency", "freq", "times", "strength", "n"),
    "relation": ("relation", "rel", "label", "type"),
}
_REMEDY = (
    "A row is context, focal, count, relation; the last two may be left out. For other columns, "
    "name them so in a header."
)

Rows = Iterator[tuple[str, Sequence[Any], str]]  # where each is, its cells, and their separator
Columns = list[int | None]  # the place of each of COLUMN_NAMES


class GivenPair(NamedTuple):
    context: str
    focal: str
    times: float
    relation: str  # empty if there is none
    place: str


def read_pairs(corpus: Corpus, options: SourceOptions) -> Iterator[GivenPair]:
    """From files, a data frame, a Counter of pairs, or an iterable of tuples, dicts or lines."""
    for part in split_corpus(corpus, options):
        for source in part.sources:
            blocks = files.read_blocks(source.name, source.encoding, ENCODING_REMEDY)
            yield from _pairs(_rows(files.split_lines(blocks, source.name), source.name))
        if part.items is not None:
            yield from _object_pairs(part.items)


def _object_pairs(table: Any) -> Iterator[GivenPair]:
    names, rows = object_rows(table)
    first, items = more_itertools.spy(rows)
    if first and (record := as_mapping(first[0])):
        names = [name for name in record if name != "Index"]  # which itertuples adds
    return _pairs(_item_rows(items, names), _header(names) if names else None, len(names))


def _item_rows(items: Iterable[Any], names: Sequence[Any]) -> Rows:
    numbered = enumerate(map(plain, items), 1)
    for is_text, run in itertools.groupby(numbered, lambda item: isinstance(item[1], str)):
        if is_text:
            yield from _rows(((number, line.rstrip("\r\n")) for number, line in run), "The pairs")
            continue
        for number, item in run:
            record = as_mapping(item) if names else None
            cells = item if record is None else map(record.get, names)
            yield (
                f"Item {number}",
                [*map(plain, cells if isinstance(cells, Iterable) else [item])],
                "",
            )


def _rows(lines: Iterable[Line], file: str) -> Rows:
    separator, rows = sniffed_rows(lines, "\t;,| ", file)
    for line, cells in rows:
        if any("\n" in cell for cell in cells):  # no word spans lines
            raise HilbertError(f"{file}, line {line}: a word spans lines. Write a quote as two.")
        cells = list(filter(None, cells)) if separator == " " else cells
        yield f"{file}, line {line}", cells, separator


def _pairs(rows: Rows, columns: Columns | None = None, width: int = 0) -> Iterator[GivenPair]:
    """`columns` and `width` are those of a header that is not among the rows."""
    widest = width if columns else len(COLUMN_NAMES)
    title = None
    for place, given, separator in rows:
        cells = [cell.strip() if isinstance(cell, str) else cell for cell in given]
        while cells and cells[-1] in ("", None):
            cells.pop()
        if not cells or (len(cells) == 1 and (columns is None or str(cells[0]).startswith("#"))):
            title = title or (cells and (place, cells))
            continue
        if columns is None:
            header = _header(cells)
            columns = header or list(range(widest))
            if header:
                widest = len(cells)
                continue
        context, focal, count, relation = (
            cells[at] if at is not None and at < len(cells) else "" for at in columns
        )
        context, focal, relation = map(as_word, (context, focal, relation))
        if not (context and focal and relation is not None and len(cells) <= widest):
            raise HilbertError(f"{place}: {cells!r:.80} is not a pair. {_REMEDY}")
        yield GivenPair(context, focal, _number(count, place, separator), relation, place)
    if columns is None and title:
        raise HilbertError(f"{title[0]}: {title[1]!r:.80} is not a pair. {_REMEDY}")


def _header(cells: Sequence[Any]) -> Columns | None:
    """The place of each of our columns, if the row names them."""
    names = [re.sub(r"[\s_#]", "", str(cell).lower()) for cell in cells]
    places = [
        next((at for at, name in enumerate(names) if name in known), None)
        for known in COLUMN_NAMES.values()
    ]
    if None not in places[:2] and (len(cells) == 2 or not _is_number(cells[2])):
        return places
    return [0, 1, *places[2:]] if 2 in places[2:] else None


def _is_number(cell: Any) -> bool:
    with contextlib.suppress(HilbertError):
        return _number(cell, "") >= 0 and cell != ""
    return False


def _number(cell: Any, place: str, separator: str = "") -> float:
    # Spreadsheets use semicolons where a comma is the decimal mark, and a point groups thousands.
    marks = ",." if separator == ";" else ","
    if isinstance(cell, str) and re.fullmatch(rf"[1-9]\d{{0,2}}([{marks}]\d{{3}})+", cell):
        raise HilbertError(
            f"{place}: the count {cell!r} is ambiguous. Write thousands with no mark between them, "
            "and a fraction with other than three decimals."
        )
    with contextlib.suppress(ValueError, TypeError):
        value = float(cell.replace(",", ".") or 1 if isinstance(cell, str) else cell)
        if 0 <= value < 2**53 and not math.isnan(value):
            return value
    raise HilbertError(f"{place}: the count {cell!r:.40} is not a number from 0 to 2^53. {_REMEDY}")
