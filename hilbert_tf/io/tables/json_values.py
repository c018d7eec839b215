"""JSON Lines and JSON arrays, decoded a record at a time by the standard json module."""

import json
import re
from collections.abc import Iterator

from hilbert_tf.errors import HilbertError
from hilbert_tf.io import files
from hilbert_tf.io.files import InputFile
from hilbert_tf.io.tables.cells import Record

SUFFIXES = (".json", ".jsonl", ".ndjson")

_OPENING = re.compile(r'\s*(\[\s*)?\{\s*"[^"\n]*"\s*:')
_GAP = re.compile(r"[\s,]*")
_REMEDY = "Give one whole object a line (JSON Lines), or an array of objects."

Fields = dict[str, object]


def is_json(file: InputFile) -> bool:
    return file.suffix in SUFFIXES or _OPENING.match(file.start) is not None


def is_array(file: InputFile) -> bool:
    return file.start.lstrip().startswith("[")


def read_json(file: InputFile) -> Iterator[Record]:
    """Objects that follow each other or are in an array. A string in an array is a "text"."""
    scanner = _Scanner(file)
    if is_array(file):
        yield from _array(scanner, file.name)
        return
    is_first = True
    while scanner.peek():
        place = f"{file.name}, line {scanner.line}"
        fields = scanner.take_object()
        if is_first and file.suffix == ".json" and not scanner.peek():
            for number, inner in enumerate(_unpacked(fields), 1):
                yield Record(inner, f"{file.name}, record {number}")
        else:
            yield Record(fields, place)
        is_first = False


class _Scanner:
    """Steps through the values of a file, and holds only the blocks that the current one needs."""

    def __init__(self, file: InputFile) -> None:
        self._file = file.name
        self._blocks = file.text_blocks()
        self._decoder = json.JSONDecoder()
        self._text = ""
        self._at = 0
        self.line = 1

    def peek(self) -> str:
        """Passes over white space and commas. Returns the next character, or "" at the end."""
        while True:
            gap = _GAP.match(self._text, self._at)
            assert gap is not None
            self._move_to(gap.end())
            if self._at < len(self._text) or not self._read_more():
                return self._text[self._at : self._at + 1]

    def skip_bracket(self) -> None:
        self._at += 1

    def take_object(self, or_string: bool = False) -> Fields:
        while True:
            try:
                value, end = self._decoder.raw_decode(self._text, self._at)
                break
            except (ValueError, RecursionError):
                if len(self._text) - self._at > files.LONGEST_LINE:
                    raise self.error(f" of at most {files.LONGEST_LINE:,} characters") from None
                if not self._read_more():
                    raise self.error() from None
        if or_string and isinstance(value, str | None):
            value = {"text": value}
        if not isinstance(value, dict):
            raise self.error()
        self._move_to(end)
        return value

    def error(self, limit: str = "") -> HilbertError:
        shown = self._text[self._at : self._at + 60].partition("\n")[0]
        return HilbertError(
            f"{self._file}, line {self.line}: {shown!r} is not a JSON object{limit}. {_REMEDY}"
        )

    def _move_to(self, at: int) -> None:
        self.line += self._text.count("\n", self._at, at)
        self._at = at

    def _read_more(self) -> bool:
        block = next(self._blocks, None)
        if block is None:
            return False
        self._text = self._text[self._at :] + block
        self._at = 0
        return True


def _array(scanner: _Scanner, file: str) -> Iterator[Record]:
    scanner.peek()
    scanner.skip_bracket()
    number = 0
    while scanner.peek() not in ("]", ""):
        number += 1
        yield Record(scanner.take_object(or_string=True), f"{file}, record {number}")
    if not scanner.peek():
        raise HilbertError(
            f"{file} ends inside its array, after {number:,} records. Copy it again."
        )
    scanner.skip_bracket()
    if scanner.peek():
        raise HilbertError(f"{file}, line {scanner.line}: more follows the array. {_REMEDY}")


def _unpacked(whole: Fields) -> list[Fields]:
    """The records of a file that is one object. Failing every other layout, it is itself one."""
    for layout in _of_split_table, _of_one_array, _of_listed_columns, _of_keyed_table:
        records = layout(whole)
        if records:
            return records
    return [whole]


def _of_split_table(whole: Fields) -> list[Fields]:
    """{"columns": ["id", "text"], "data": [[1, "a b"], ...]}"""
    names = whole.get("columns")
    rows = whole.get("data")
    if not (isinstance(names, list) and isinstance(rows, list)):
        return []
    if not all(isinstance(row, list) and len(row) == len(names) for row in rows):
        return []
    return [dict(zip(map(str, names), row, strict=True)) for row in rows]


def _of_one_array(whole: Fields) -> list[Fields]:
    """{"version": 1, "data": [{"text": "a b"}, ...]}"""
    arrays = [value for value in whole.values() if isinstance(value, list) and value]
    of_objects = [array for array in arrays if all(isinstance(item, dict) for item in array)]
    if len(of_objects) != 1 or "text" in whole:
        return []
    return of_objects[0]


def _of_listed_columns(whole: Fields) -> list[Fields]:
    """{"id": [1, 2], "text": ["a b", "c d"]}"""
    columns = [value for value in whole.values() if isinstance(value, list)]
    if len(columns) < len(whole) or len(set(map(len, columns))) != 1:
        return []
    return [dict(zip(whole, row, strict=True)) for row in zip(*columns, strict=True)]


def _of_keyed_table(whole: Fields) -> list[Fields]:
    """{"text": {"0": "a b", "1": "c d"}}, or by row: {"0": {"text": "a b"}, "1": ...}"""
    outer = {key: value for key, value in whole.items() if isinstance(value, dict)}
    if len(outer) < len(whole):
        return []
    inner_keys = dict.fromkeys(key for inner in outer.values() for key in inner)
    if all(map(str.isdecimal, outer)) or "text" in inner_keys:
        return list(outer.values())
    if all(map(str.isdecimal, inner_keys)) or "text" in outer:
        return [{name: column.get(row) for name, column in outer.items()} for row in inner_keys]
    return []
