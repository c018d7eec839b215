"""The labels that put documents into groups: their options, their bins and their order."""

import math
import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from hilbert_tf.corpus.options import SourceOptions
from hilbert_tf.errors import HilbertError, UnknownNameError
from hilbert_tf.options import option

MOST_GROUPS = 1000
GIVEN_LABELS = "(labels)"  # what is stored of labels that came from Python

_MISSING = ("nan", "NaT", "<NA>")  # as NumPy and pandas print them
_NUMBER = re.compile(r"[-+]?\d{1,18}(\.\d+)?")
_DATE = re.compile(r"(\d{4})[-/](0?[1-9]|1[0-2])(?:[-/](\d\d?))?(?!\d)")
_YEAR = re.compile(r"(?<!\d)\d{4}(?!\d)")


@dataclass(frozen=True)
class GroupOptions(SourceOptions):
    group_by: str | Iterable[Any] | None = option(
        None,
        "What puts a document in a group: a field of JSON Lines or CSV, or the name of its `file` "
        "or `folder`. In Python, also a label for each text.",
    )
    group_width: float | None = option(
        None, "Put numbers, or dates by their years, in bins of this width.", between=(1e-6, 1e15)
    )
    min_group_size: int = option(
        500, "Leave out a group with fewer tokens than this.", between=(1, 2**62)
    )

    def __post_init__(self) -> None:
        if isinstance(given := self.group_by, Iterable) and not isinstance(given, str):
            object.__setattr__(self, "group_by", GIVEN_LABELS)
        super().__post_init__()
        object.__setattr__(self, "group_by", given)
        if self.group_width and given is None:
            raise HilbertError("--group_width needs --group_by, such as --group_by=year.")


def as_label(value: object) -> str:
    """1960 and 1960.0 are "1960". A missing value is ""."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    is_missing = value is None or (not isinstance(value, str) and str(value) in _MISSING)
    return "" if is_missing else unicodedata.normalize("NFC", str(value).strip())


def binned(label: str, width: float) -> str | None:
    """The start of the label's bin, or None if it holds no number, date or year."""
    if (place := _place(label)) is None:
        if not (year := _YEAR.search(label)):
            return None
        place = int(year[0])
    return f"{math.floor(round(place / width, 9)) * width:.15g}"


def places(labels: Sequence[str]) -> list[float] | None:
    """Where groups lie in time, or on another scale. None unless all are numbers or dates."""
    found = [place for place in map(_place, labels) if place is not None]
    return found if len(found) == len(labels) else None


def in_order(labels: Iterable[str]) -> list[str]:
    """By their places, or else by the alphabet."""
    labels = sorted(labels)
    return [label for _, label in sorted(zip(places(labels) or labels, labels, strict=True))]


def group_number(labels: Sequence[str], group: object) -> int:
    if (label := as_label(group)) not in labels:
        known = f"The groups are {listed(labels)}" if labels else "Make groups with --group_by"
        raise UnknownNameError(f"There is no group {label!r}. {known}.")
    return labels.index(label)


def listed(labels: Sequence[str], most: int = 20) -> str:
    more = f" and {len(labels) - most} more" * (len(labels) > most)
    return ", ".join(map(repr, labels[:most])) + more


def _place(label: str) -> float | None:
    if date := _DATE.match(label):
        year, month, day = (int(part or 1) for part in date.groups())
        return year + (month - 1) / 12 + (day - 1) / 372
    return float(label) if _NUMBER.fullmatch(label) else None
