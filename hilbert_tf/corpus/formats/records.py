"""Records with named fields: JSON Lines, the rows of CSV, and mappings."""

import contextlib
import csv
import functools
import itertools
import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from hilbert_tf.errors import HilbertError
from hilbert_tf.io import files
from hilbert_tf.io.rows import Line, split_rows
from hilbert_tf.log import logger
from hilbert_tf.text.values import Text, as_text, plain

JSON_SUFFIXES = (".jsonl", ".ndjson")
TABLE_SUFFIXES = (".csv", ".tsv")
DEFAULT_FIELD = "text"
ROWS_ABOVE_A_HEADER = 5

_WHOLE_FLOAT = re.compile(r"(-?\d+)\.0")


class Record(NamedTuple):
    """Its text, the other fields that were asked for ("" where empty), and where it is."""

    text: Text
    values: tuple[str, ...]
    place: str


def holds_records(file: str, field: str | None) -> bool:
    """JSON Lines always does. With a field named, so does everything but plain text."""
    suffix = files.plain_name(file).suffix.lower()
    if suffix in (*TABLE_SUFFIXES, ".json") and not field:
        logger.warning("%s is read as plain text. To read one field, pass --text_field.", file)
    return suffix in JSON_SUFFIXES or (bool(field) and suffix != ".txt")


def file_records(
    blocks: Iterator[str], file: str, field: str | None, others: Sequence[str] = ()
) -> Iterator[Record]:
    """`field` may name several, with commas between them, whose texts are joined by a space."""
    lines = itertools.dropwhile(lambda line: not line[1].strip(), files.split_lines(blocks, file))
    if not (head := list(itertools.islice(lines, ROWS_ABOVE_A_HEADER))):
        return iter(())
    suffix = files.plain_name(file).suffix.lower()
    if suffix in (*JSON_SUFFIXES, ".json") or head[0][1].lstrip().startswith("{"):
        objects = json_objects(itertools.chain(head, lines), file)
        return (mapping_record(record, place, field, others) for place, record in objects)
    return _table_records(head, lines, file, field or DEFAULT_FIELD, tuple(others))


def json_objects(lines: Iterable[Line], file: str) -> Iterator[tuple[str, dict[str, Any]]]:
    """The place and content of each line of JSON Lines."""
    for number, line in lines:
        if not line.strip():
            continue
        try:
            record = json.loads(line)
        except (ValueError, RecursionError):
            record = None
        if not isinstance(record, dict):
            raise HilbertError(
                f"{file}, line {number}: {line[:60]!r} is not a JSON object. Give one whole "
                "object a line (JSON Lines)."
            )
        yield f"{file}, line {number}", record


def mapping_record(record: Mapping, place: str, field: str | None, others: Sequence[str]) -> Record:
    text_keys, other_keys = chosen_keys(tuple(record), place, field, tuple(others))
    texts = [as_text(record[key], f"{place}, field {key!r},") for key in text_keys]
    text = texts[0] if len(texts) == 1 else " ".join(filter(None, map(as_string, texts)))
    return Record(text, tuple(_value(record[key]) for key in other_keys), place)


def chosen_keys(
    keys: tuple, place: str, field: str | None, others: tuple[str, ...]
) -> tuple[list, list]:
    """The keys of the text, and those of the other fields."""
    field, found = field or DEFAULT_FIELD, [_named(name, keys) for name in others]
    if (text_keys := _named(field, keys)) and all(len(each) == 1 for each in found):
        return text_keys, [each[0] for each in found]
    listed = ", ".join(map(str, keys))[:200]
    if not text_keys:
        raise HilbertError(
            f"{place} has no text in a field {field!r}. Pass --text_field with one of: {listed}."
        )
    absent = next(name for name, each in zip(others, found, strict=True) if len(each) != 1)
    raise HilbertError(f"{place} has no field {absent!r}. Choose one of: {listed}.")


def as_string(text: Text) -> str:
    return text if isinstance(text, str) else " ".join(text)


def _table_records(
    head: list[Line], rest: Iterator[Line], file: str, field: str, others: tuple[str, ...]
) -> Iterator[Record]:
    at, separator = _header(head, file, field)
    rows = split_rows(itertools.chain(head[at:], rest), separator, file)
    _, header = next(rows)
    names = tuple(name.strip() for name in header)
    texts, values = ([*map(names.index, keys)] for keys in chosen_keys(names, file, field, others))
    for number, cells in rows:
        place = f"{file}, line {number}"
        if not any(map(str.strip, cells)):
            if len(cells) == len(names):  # else a blank line
                yield Record("", ("",) * len(values), place)
        elif len(cells) <= max(texts + values) or any(map(str.strip, cells[len(names) :])):
            raise HilbertError(
                f"{place} does not have the header's {len(names)} cells. Put a text that holds "
                "the separator in quotes, and write a quote inside it as two."
            )
        elif cells != header or len(cells) == 1:  # joined files repeat their header
            text = " ".join(filter(None, (cells[column] for column in texts)))
            yield Record(text, tuple(_value(cells[column]) for column in values), place)


def _header(head: list[Line], file: str, field: str) -> tuple[int, str]:
    """The header's place among the first lines, and its separator."""
    separators = "\t,;|" if files.plain_name(file).suffix.lower() == ".tsv" else ",;\t|"
    for (at, (_, line)), separator in itertools.product(enumerate(head), separators):
        with contextlib.suppress(csv.Error):
            if _named(field, tuple(next(csv.reader([line], delimiter=separator), ()))):
                return at, separator
    raise HilbertError(
        f"{file} has no header with a column {field!r}: it starts {head[0][1][:80]!r}. Check "
        "--text_field, or leave it out for plain text."
    )


@functools.lru_cache(maxsize=64)
def _named(field: str, keys: tuple) -> list:
    """The keys that `field` stands for, in any letter case. Empty unless all are there."""
    exact = {str(key): key for key in keys}
    known = {name.strip().lower(): key for name, key in reversed(exact.items())}
    for wanted in [field], [part.strip() for part in field.split(",")]:
        if all(name.strip().lower() in known for name in wanted):
            return [exact.get(name, known[name.strip().lower()]) for name in wanted]
    return []


def _value(value: Any) -> str:
    """pandas makes floats of a column of years once one is missing."""
    text = "" if (value := plain(value)) is None else str(value).strip()
    return whole[1] if (whole := _WHOLE_FLOAT.fullmatch(text)) else text
