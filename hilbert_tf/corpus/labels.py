"""The labels that put documents into groups: their options, their spellings and their order."""

import datetime
import functools
import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from hilbert_tf.corpus import dates
from hilbert_tf.corpus.dates import Order
from hilbert_tf.corpus.options import SourceOptions
from hilbert_tf.errors import HilbertError, UnknownNameError
from hilbert_tf.options import option

MOST_GROUPS = 1000
GIVEN_LABELS = "(labels)"  # what is stored of labels that came from Python
AS_ISO = "write them as year-month-day, such as 1995-03-01"
NUMBER = re.compile(r"[-+]?\d{1,18}(\.\d+)?")

_DIGITS = re.compile(r"\d{1,18}")
_MISSING = ("nan", "NaT", "<NA>")  # as NumPy and pandas print them

Label = str | float | datetime.date
GroupBy = str | Iterable[object] | None


@dataclass(frozen=True)
class GroupOptions(SourceOptions):
    group_by: str | Iterable[object] | None = option(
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
        # Labels from Python can be read only once, so the checks of options must not see them.
        given = self.group_by
        if isinstance(given, Iterable) and not isinstance(given, str):
            object.__setattr__(self, "group_by", GIVEN_LABELS)
        super().__post_init__()
        object.__setattr__(self, "group_by", given)
        if self.group_width and given is None:
            raise HilbertError("--group_width needs --group_by, such as --group_by=year.")


def as_label(value: object) -> str:
    """1960 and 1960.0 are "1960", and a date is "1960-03-01". A missing value is ""."""
    if isinstance(value, str):
        return unicodedata.normalize("NFC", value.strip())
    if value is None or str(value) in _MISSING:
        return ""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return re.sub(r"[T ]00:00:00(\.0+)?$", "", as_label(str(value)))


@functools.lru_cache(maxsize=1 << 14)
def label_key(label: str) -> str:
    """What all spellings of one label share, whatever their case, spacing or form of date."""
    label = unicodedata.normalize("NFKC", label).removesuffix(".")
    if NUMBER.fullmatch(label):
        return re.sub(r"\.0+$", "", label)
    moments = {dates.read_date(label, order) for order in Order} - {None}
    if len(moments) == 1:
        return str(moments.pop())
    return " ".join(label.casefold().split())


def places(labels: Sequence[str]) -> list[float] | None:
    """Where groups lie in time or on another scale; None unless they have one, and are in order."""
    for reading in _readings(labels):
        if reading == sorted(reading):
            return reading
    years = _years(labels)
    if years and years == sorted(set(years)):
        return list(map(float, years))
    return None


def in_order(labels: Iterable[str]) -> list[str]:
    """As numbers or as dates; or else by the numbers in them, or by the alphabet.

    Raises:
        HilbertError: If they are dates whose order is in doubt.
    """
    by_alphabet = sorted(labels)
    if by_alphabet and all(map(dates.has_short_year, by_alphabet)):
        check_century(by_alphabet[0])
    orderings = {
        tuple(label for _, label in sorted(zip(reading, by_alphabet, strict=True)))
        for reading in _readings(by_alphabet)
    }
    if len(orderings) > 1:
        raise HilbertError(
            f"The order of {listed(by_alphabet, 4)} depends on whether the day or the month is "
            f"first: {AS_ISO}."
        )
    if orderings:
        return list(orderings.pop())
    if len(by_alphabet) > 1 and all(map(_is_date, by_alphabet)):
        raise HilbertError(
            f"Some of {listed(by_alphabet, 4)} have the day first, and others the month: {AS_ISO}."
        )
    return _by_numbers_within(by_alphabet)


def check_century(label: str) -> None:
    """Raises for a date such as 3/1/95."""
    if dates.has_short_year(label):
        raise HilbertError(f"Dates such as {label!r} do not say their century: {AS_ISO}.")


def group_number(labels: Sequence[str], group: object) -> int:
    """The place of a group among the labels, in any spelling."""
    label = as_label(group)
    if label in labels:
        return labels.index(label)
    keys = [label_key(known) for known in labels]
    if label_key(label) in keys:
        return keys.index(label_key(label))
    remedy = f"The groups are {listed(labels)}" if labels else "Make groups with --group_by"
    raise UnknownNameError(f"There is no group {label!r}. {remedy}.")


def listed(labels: Sequence[str], most: int = 20) -> str:
    """For a message."""
    shown = ", ".join(map(repr, labels[:most]))
    if len(labels) > most:
        return f"{shown} and {len(labels) - most} more"
    return shown


def _by_numbers_within(labels: list[str]) -> list[str]:
    """By year if each has one, as "1. März 1995" does; and "week 9" before "week 10"."""
    patterns = {_DIGITS.sub("0", label) for label in labels}
    if len(patterns) == 1:
        labels = sorted(labels, key=lambda label: list(map(int, _DIGITS.findall(label))))
    if _years(labels):
        labels = sorted(labels, key=dates.years_within)
    return labels


def _years(labels: Sequence[str]) -> list[int]:
    """The one year in each label. Empty unless all have one."""
    found = [dates.years_within(label) for label in labels]
    if all(len(years) == 1 and years[0] in dates.USUAL_YEARS for years in found):
        return [year for [year] in found]
    return []


def _is_date(label: str) -> bool:
    return any(dates.read_date(label, order) for order in Order)


def _readings(labels: Sequence[str]) -> list[list[float]]:
    """The places of the labels, in each way of reading that suits them all."""
    candidates: list[Sequence[float | None]] = [[dates.month_number(label) for label in labels]]
    for order in Order:
        candidates.append([_place(label, order) for label in labels])
    readings = []
    for candidate in candidates:
        known = [float(place) for place in candidate if place is not None]
        if len(known) == len(labels):
            readings.append(known)
    return readings


def _place(label: str, order: Order) -> float | None:
    if NUMBER.fullmatch(label):
        return float(label)
    moment = dates.read_date(label, order)
    return None if moment is None else dates.place_of(moment)
