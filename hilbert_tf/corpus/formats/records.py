"""The text of one field of JSON Lines or CSV, a record at a time."""

import csv
import itertools
import json
from collections.abc import Iterable, Iterator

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
    lines = itertools.dropwhile(lambda line: not line[1].strip(), files.split_lines(blocks, file))
    head = list(itertools.islice(lines, ROWS_ABOVE_A_HEADER))
    if not head:
        return
    suffix = files.plain_name(file).suffix.lower()
    is_json = suffix in (*JSON_SUFFIXES, ".json") or head[0][1].lstrip().startswith("{")
    texts = (_json_texts if is_json else _table_texts)(head, lines, file, field or DEFAULT_FIELD)
    held: list[str] = []
    size = 0
    for text in texts:
        held.append(text)
        size += len(text) + 1
        if size >= files.BLOCK_BYTES:
            yield files.as_block(held)
            held, size = [], 0
    yield files.as_block(held)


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
        key = _named(field, list(record))
        if key is None or not isinstance(record[key], str | None):
            raise HilbertError(
                f"{file}, line {number} has no text in a field {field!r}. Pass --text_field with "
                f"one of: {', '.join(record)[:200]}."
            )
        yield record[key] or ""


def _table_texts(head: list[tuple[int, str]], rest: Lines, file: str, field: str) -> Iterator[str]:
    csv.field_size_limit(max(csv.field_size_limit(), files.LONGEST_LINE))
    at, separator, names = _header(head, file, field)
    column = names.index(_named(field, names) or "")
    lines = (f"{line}\n" for _, line in itertools.chain(head[at + 1 :], rest))
    number = head[at][0] + 1
    for cells, length in streamed_rows(lines, separator):
        filled = cells and any(map(str.strip, cells))
        if cells is None or (filled and (len(cells) <= column or any(cells[len(names) :]))):
            raise HilbertError(
                f"{file}, line {number} does not have the header's {len(names)} cells. Put a text "
                "that holds the separator in quotes, and write a quote inside it as two."
            )
        yield "".join(cells[column : column + 1])
        number += length


def _header(head: list[tuple[int, str]], file: str, field: str) -> tuple[int, str, list[str]]:
    """The header's place among the first lines, its separator and its names."""
    for (at, (_, line)), separator in itertools.product(enumerate(head), ",;\t|"):
        names = [name.strip() for name in next(csv.reader([line], delimiter=separator), [])]
        if _named(field, names) is not None:
            return at, separator, names
    raise HilbertError(
        f"{file} has no header with a column {field!r}: it starts {head[0][1][:80]!r}. Check "
        "--text_field, or leave it out for plain text."
    )


def _named(field: str, names: list[str]) -> str | None:
    return field if field in names else next((n for n in names if n.lower() == field.lower()), None)
