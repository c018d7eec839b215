"""The dates in labels. A date's place is its year, with the rest as a fraction."""

import datetime
import enum
import functools
import re

from dateutil import parser

EPOCH = datetime.datetime(1970, 1, 1)
USUAL_YEARS = range(1500, 2100)  # of several numbers in a name, those that may be its year

_YEAR = re.compile(r"(?<!\d)\d{4}(?!\d)")
_DAY_AND_MONTH = re.compile(r"(?<![\d:/.-])(\d\d?)([-/._ ])(\d\d?)\2(\d{4})(?!\d)")
_YEAR_FIRST = re.compile(r"(?<!\d)\d{4}([-/._])\d\d?(?:\1\d\d?)?(?!\d)|(?<!\d)\d{8}(?!\d)")
_SHORT_YEAR = re.compile(
    r"\d\d?/\d\d?/\d\d(?: .*)?|\d\d([-.])\d\d\1\d\d|(?:\d\d?-)?(?P<month>[^\W\d]{3})-\d\d"
)
_SPAN = re.compile(r"(?<!\d)(\d{4}) ?[-–] ?(\d{4})(?!\d)")
_QUARTER = re.compile(r"(?:\d{4}[-/ ]?)?Q([1-4])(?:[-/ ]\d{4})?", re.IGNORECASE)
_EAST_ASIAN = re.compile(r"(\d{4}) ?[年년] ?(\d\d?) ?[月월](?: ?(\d\d?) ?[日일])?")
_ENGLISH = parser.parserinfo()


class Order(enum.Enum):
    """Of the two numbers before the year in 6/1/2005."""

    MONTH_FIRST = enum.auto()
    DAY_FIRST = enum.auto()


def place_of(moment: datetime.datetime) -> float:
    """Every month is a twelfth of a year, so that bins of 0.25 are quarters."""
    hours = moment.hour + moment.minute / 60 + moment.second / 3600
    return moment.year + (moment.month - 1) / 12 + (moment.day - 1 + hours / 24) / 372


@functools.lru_cache(maxsize=1 << 14)
def read_date(label: str, order: Order) -> datetime.datetime | None:
    """The date that the whole label spells, with four digits of year. A time zone is ignored."""
    year = _YEAR.search(label)
    if year is None or _SPAN.fullmatch(label):
        return None
    quarter = _QUARTER.fullmatch(label)
    if quarter:
        return _parsed(f"{year.group()}-{3 * int(quarter.group(1)) - 2}")
    east_asian = _EAST_ASIAN.fullmatch(label)
    if east_asian:
        return _parsed("-".join(east_asian.groups(default="1")))
    numeric = _DAY_AND_MONTH.search(label)
    if numeric is None:
        return _parsed(label)
    # The library would swap the two where this order gives no date, so it gets the year first.
    before, _, after, full_year = numeric.groups()
    month, day = (before, after) if order is Order.MONTH_FIRST else (after, before)
    if int(month) > 12:
        return None
    return _parsed(label.replace(numeric.group(), f"{full_year}-{month:0>2}-{day:0>2}"))


def date_within(name: str, order: Order) -> datetime.datetime | None:
    """A date in figures inside a name, such as speech_2020-03-04."""
    found = _DAY_AND_MONTH.search(name) or _YEAR_FIRST.search(name)
    if found is None:
        return None
    figures = re.sub(r"[._]", "-", found.group())
    moment = from_digits(figures) if figures.isdigit() else read_date(figures, order)
    if moment is None or moment.year not in USUAL_YEARS:
        return None
    # In 1850_3_speech_1907, the number that looks like a date may be an identifier.
    rest = name.replace(found.group(), " ")
    is_whole_date = not re.fullmatch(r"\d{4}-\d\d?", figures)
    return moment if is_whole_date or not years_within(rest) else None


def years_within(name: str) -> list[int]:
    """The numbers in a name that may be its year. A span, such as 1914-1918, has its start."""
    span = _SPAN.search(name)
    if span and int(span.group(1)) in USUAL_YEARS and span.group(1) < span.group(2):
        name = name.replace(span.group(), span.group(1))
    numbers = sorted({int(digits) for digits in _YEAR.findall(name)})
    return [number for number in numbers if number in USUAL_YEARS] or numbers


def from_digits(label: str) -> datetime.datetime | None:
    """19950301, 199503, 19950301103000, or a Unix time in seconds or milliseconds."""
    if re.fullmatch(r"(?:1[5-9]|20)\d\d(?:\d\d){1,2}|(?:19|20)\d{12}", label):
        return _parsed(label + "01" if len(label) == len("YYYYMM") else label)
    if re.fullmatch(r"-?(?:\d{8,9}|[0-3]\d{9})(?:\.\d+)?", label):
        return EPOCH + datetime.timedelta(seconds=float(label))
    if re.fullmatch(r"-?(?:\d{11,12}|[0-3]\d{12})", label):
        return EPOCH + datetime.timedelta(milliseconds=int(label))
    return None


def has_short_year(label: str) -> bool:
    """Whether it is like 3/1/95 or Mar-95, whose century is unknown."""
    found = _SHORT_YEAR.fullmatch(label)
    if found is None:
        return False
    return found["month"] is None or month_number(found["month"]) is not None


def month_number(label: str) -> int | None:
    """Of an English name of a month, whole or short."""
    return _ENGLISH.month(label)


def _parsed(text: str) -> datetime.datetime | None:
    try:
        return datetime.datetime.fromisoformat(text).replace(tzinfo=None)  # far the faster
    except ValueError:
        pass
    try:
        moment = parser.parse(text, default=datetime.datetime(1, 1, 1), ignoretz=True)
    except (ValueError, OverflowError):
        return None
    return moment if f"{moment.year:04}" in text else None
