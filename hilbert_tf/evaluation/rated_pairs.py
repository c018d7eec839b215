"""Files of word pairs with a rating: word, word, number."""

import csv
import math
import re
from typing import NamedTuple

from hilbert_tf.errors import HilbertError
from hilbert_tf.io.files import read_lines

_SEPARATORS = "\t;,| "
_SPOILT_RATING = re.compile(r"\d[.,．]\d|^(-?inf(inity)?|nan|n/?a|null|none|[-?]|#.*)$", re.I)


class RatedPair(NamedTuple):
    """One row of such a file."""

    first: str
    second: str
    rating: float


def read_rated_pairs(file: str) -> list[RatedPair]:
    """Reads rows split by tabs, semicolons, commas, bars or spaces.

    Comments (#), empty rows, and a title and header above the first pair are passed over.
    """
    lines = [(n, line) for n, line in read_lines(file) if not line.lstrip('" ').startswith("#")]
    separator = max(
        _SEPARATORS, key=lambda mark: sum(bool(_pair(_split(line, mark))) for _, line in lines[:50])
    )
    pairs: list[RatedPair] = []
    for number, line in lines:
        fields = _split(line, separator)
        if pair := _pair(fields):
            pairs.append(pair)
        elif fields and (pairs or not _is_heading(fields, separator)):
            raise _malformed(file, number, line)
    if not pairs:
        raise _malformed(file, *lines[-1]) if lines else HilbertError(f"{file} is empty.")
    return pairs


def _is_heading(fields: list[str], separator: str) -> bool:
    """A title or a header, as against a first pair whose rating is missing or spoilt."""
    if len(fields) == 2 and separator == "\t":
        return False
    return len(fields) != 3 or not _SPOILT_RATING.search(fields[2]) or "1" in fields[0]


def _split(line: str, separator: str) -> list[str]:
    reader = csv.reader([line[:10_000].strip(" ")], delimiter=separator, skipinitialspace=True)
    return [text for field in next(reader) if (text := field.strip())]


def _pair(fields: list[str]) -> RatedPair | None:
    try:
        first, second, rating = fields
        # Ratings are small, so a comma in one is a decimal comma.
        value = float(rating.replace(",", "."))
    except ValueError:
        return None
    return RatedPair(first, second, value) if math.isfinite(value) else None


def _malformed(file: str, number: int, line: str) -> HilbertError:
    return HilbertError(
        f"{file}, line {number}: {line[:60]!r} is not a rated pair. Each row must be two words "
        "and a number, and nothing else, separated by tabs or commas."
    )
