"""Files that are given as text but are none. Their first bytes tell a user what to do."""

import re
from typing import NamedTuple


class BinaryFormat(NamedTuple):
    name: str
    opening: bytes  # a regular expression
    remedy: str


_UNPACK = "Unpack it, and give the folder."
_SAVE_AS_TABLE = "Save its texts as CSV, JSON Lines or Parquet."
_FORMATS = [
    BinaryFormat("a tar archive", rb".{257}ustar[\0 ]", _UNPACK),
    BinaryFormat("a 7z archive", rb"7z\xbc\xaf", _UNPACK),
    BinaryFormat("a RAR archive", rb"Rar!\x1a", _UNPACK),
    BinaryFormat("compressed with gzip", rb"\x1f\x8b", "Unpack it, or add .gz to its name."),
    BinaryFormat("a pickle", rb"\x80[\x02-\x05]", _SAVE_AS_TABLE),
    BinaryFormat("an SQLite database", rb"SQLite format 3\0", _SAVE_AS_TABLE),
    BinaryFormat("a NumPy array", rb"\x93NUMPY", _SAVE_AS_TABLE),
]


def binary_format(head: bytes) -> BinaryFormat | None:
    """That of a file which starts with these bytes, if it is one of the above."""
    for format in _FORMATS:
        if re.match(format.opening, head, re.DOTALL):
            return format
    return None
