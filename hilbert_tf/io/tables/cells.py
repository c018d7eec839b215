"""Rows and cells, whatever format they came from."""

import datetime
import math
import re
from collections.abc import Mapping
from typing import NamedTuple

_WHOLE_NUMBER = re.compile(r"(-?\d+)\.0+")
# Two words, or a run in a script that has no spaces: Thai, Lao, Burmese, Khmer, kana or Chinese.
_PROSE = re.compile(
    r"[^\W\d_][^\w\s]*\s+[^\w\s]*[^\W\d_]"
    r"|[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]{5}"
)


class Row(NamedTuple):
    line: int  # on which it starts
    cells: list[str]


class Record(NamedTuple):
    """Values by name, as the file has them, and where they are: "a.csv, line 3"."""

    fields: Mapping[str, object]
    place: str


def cell_text(value: object) -> str:
    """A value as a spreadsheet shows it. A date is in ISO 8601, and a missing value is ""."""
    if isinstance(value, str):
        return value
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, datetime.date):
        return value.isoformat().removesuffix("T00:00:00")
    return str(value)


def cell_label(value: object) -> str:
    """A value as a name. 1.0 is "1", since pandas makes floats of a column that has a gap."""
    text = cell_text(value).strip()
    whole = _WHOLE_NUMBER.fullmatch(text)
    return whole[1] if whole else text


def name_key(name: object) -> str:
    """Names of fields match whatever their letter case, and a space matches _ and -."""
    return re.sub(r"[\s_-]+", " ", str(name).strip().casefold())


def filled(cells: list[str]) -> list[str]:
    return [cell for cell in cells if cell.strip()]


def is_prose(text: str) -> bool:
    """Whether a cell holds running text, as against an id, a number or a one-word label."""
    return _PROSE.search(text) is not None
