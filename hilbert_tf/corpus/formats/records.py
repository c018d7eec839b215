"""The text of one field of JSON Lines or CSV, a record at a time."""

import csv
import itertools
import json
from collections.abc import Iterable, Iterator

import more_itertools

from hilbert_tf.errors import HilbertError
from hilbert_tf.io import files
from hilbert_tf.io.rows import streamed_rows
from hilbert_tf.log import logger

JSON_SUFFIXES = (".jsonl", ".ndjson")
TABLE_SUFFIXES = (".csv", ".tsv")
DEFAULT_FIELD = "text"
ROWS_ABOVE_A_HEADER = 5

Lines = Iterable[tuple[int, str]]


def holds_records(file: str, field: str | None) -> bool:
    """JSON Lines always does. With a field named, so does everything but plain text."""
    suffix = files.plain_name(file).suffix.lower()
    if suffix in (*TABLE_SUFFIXES, ".json") and not field:
        logger.warning("%s is read as plain text. To read one field, pass --text_field.", file)
    return suffix in JSON_SUFFIXES or (bool(field) and suffix != ".txt")


def record_blocks(blocks: Iterator[str], file: str, field: str | None) -> Iterator[str]:
    """Blocks of plain text, in which each record ends a line."""
    texts = record_texts(blocks, file, field)
    batches = more_itertools.constrained_batches(
        texts, files.BLOCK_BYTES, get_len=lambda text: len(text) + 1, strict=False
    )
    return map(files.as_block, batches)


def record_texts(blocks: Iterator[str], file: str, field: str | None) -> Iterator[str]:
    """The text of each record. Several fields, with commas between them, are joined by a space."""
    lines = itertools.dropwhile(lambda line: not line[1].strip(), files.split_lines(blocks, file))
    head = list(itertools.islice(lines, ROWS_ABOVE_A_HEADER))
    if not head:
        return
    suffix = files.plain_name(file).suffix.lower()
    is_json = suffix in (*JSON_SUFFIXES, ".json") or head[0][1].lstrip().startswith("{")
    yield from (_json_texts if is_json else _table_texts)(head, lines, file, field or DEFAULT_FIELD)


def _json_texts(head: list[tuple[int, str]], rest: Lines, file: str, field: str) -> Iterator[str]:
    for number, line in itertools.chain(head, rest):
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
        keys = _named(field, list(record))
        if not (keys and all(isinstance(record[key], str | None) for key in keys)):
            raise HilbertError(
                f"{file}, line {number} has no text in a field {field!r}. Pass --text_field with "
                f"one of: {', '.join(record)[:200]}."
            )
        yield " ".join(filter(None, map(record.get, keys)))


def _table_texts(head: list[tuple[int, str]], rest: Lines, file: str, field: str) -> Iterator[str]:
    csv.field_size_limit(max(csv.field_size_limit(), files.LONGEST_LINE))
    at, separator, names = _header(head, file, field)
    columns = list(map(names.index, _named(field, names)))
    lines = (f"{line}\n" for _, line in itertools.chain(head[at + 1 :], rest))
    number = head[at][0] + 1
    for cells, length in streamed_rows(lines, separator):
        filled = cells and any(map(str.strip, cells))
        if cells is None or (filled and (len(cells) <= max(columns) or any(cells[len(names) :]))):
            raise HilbertError(
                f"{file}, line {number} does not have the header's {len(names)} cells. Put a text "
                "that holds the separator in quotes, and write a quote inside it as two."
            )
        if filled or len(cells) == len(names):  # else a blank line
            yield " ".join(filter(None, (cells[column] for column in columns)))
        number += length


def _header(head: list[tuple[int, str]], file: str, field: str) -> tuple[int, str, list[str]]:
    """The header's place among the first lines, its separator and its names."""
    for (at, (_, line)), separator in itertools.product(enumerate(head), ",;\t|"):
        names = [name.strip() for name in next(csv.reader([line], delimiter=separator), [])]
        if _named(field, names):
            return at, separator, names
    raise HilbertError(
        f"{file} has no header with a column {field!r}: it starts {head[0][1][:80]!r}. Check "
        "--text_field, or leave it out for plain text."
    )


def _named(field: str, names: list[str]) -> list[str]:
    """The names that `field` stands for, in any letter case. Empty unless all are there."""
    known = {name.lower(): name for name in reversed(names)}
    for wanted in [field], [part.strip() for part in field.split(",")]:
        if all(name.lower() in known for name in wanted):
            return [name if name in names else known[name.lower()] for name in wanted]
    return []
