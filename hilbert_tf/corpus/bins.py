"""The bins of `--group_width`, for numbers and for dates."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from hilbert_tf.corpus import dates
from hilbert_tf.corpus.dates import Order
from hilbert_tf.corpus.labels import AS_ISO, NUMBER, check_century
from hilbert_tf.errors import HilbertError

WIDEST_IN_YEARS = 100  # a wider bin is one of plain numbers, however like dates they look
SPREADSHEET_DAYS = range(18_000, 55_000)  # the serial numbers of 1949 to 2050


@dataclass(frozen=True)
class Bins:
    """How to bin a column of labels. One label seldom shows that, so it is found from a sample.

    Attributes:
        orders: Those of day and month that the sample leaves possible.
        digits_are_dates: Whether a number such as 19950301 is a date.
    """

    width: float
    orders: tuple[Order, ...]
    digits_are_dates: bool

    @classmethod
    def suiting(cls, sample: Sequence[str], width: float) -> Self:
        """Raises if the labels might be either numbers or dates."""
        labels = list(dict.fromkeys(sample))
        numbers = [label for label in labels if NUMBER.fullmatch(label)]
        could_be_years = bool(numbers) and width <= WIDEST_IN_YEARS
        if could_be_years and all(int(float(label)) in SPREADSHEET_DAYS for label in numbers):
            raise HilbertError(
                f"The labels, such as {numbers[0]!r}, may be a spreadsheet's serial numbers of "
                f"days. If they are dates, {AS_ISO}. If they are plain numbers, give a "
                f"--group_width over {WIDEST_IN_YEARS}."
            )
        like_dates = [label for label in numbers if dates.from_digits(label)]
        digits_are_dates = could_be_years and 2 * len(like_dates) > len(numbers)
        names = [label for label in labels if not NUMBER.fullmatch(label)]
        dated = [name for name in names if any(_date_place(name, order) for order in Order)]
        orders = [order for order in Order if all(_date_place(name, order) for name in dated)]
        if not orders:
            raise HilbertError(
                f"Some of the labels have the day first, and others the month: {AS_ISO}."
            )
        return cls(width, tuple(orders), digits_are_dates)

    def start(self, label: str) -> str:
        """The start of the label's bin, which is its name. Raises if that is in doubt."""
        starts = {
            math.floor(round(place / self.width, 9)) * self.width for place in self._places(label)
        }
        if len(starts) > 1:
            raise HilbertError(
                f"{label[:60]!r} can be read as different dates, in different bins: {AS_ISO}."
            )
        return f"{starts.pop():.15g}"

    def _places(self, label: str) -> Sequence[float]:
        """Every place that the label may mean."""
        if NUMBER.fullmatch(label):
            return [self._place_of_digits(label)]
        check_century(label)
        found = [_date_place(label, order) for order in self.orders]
        if any(found):
            return [place for place in found if place is not None]
        years = dates.years_within(label)
        if not years:
            raise HilbertError(
                f"{label[:60]!r} is not a number or a date, so --group_width cannot bin it. "
                "Correct it, or leave --group_width out."
            )
        if self.width != int(self.width):
            raise HilbertError(
                f"Only the year of {label[:60]!r} can be read, which is too little for "
                f"--group_width={self.width:g}: {AS_ISO}."
            )
        return years

    def _place_of_digits(self, label: str) -> float:
        is_year = re.fullmatch(r"\d{4}(\.0+)?", label) is not None
        if is_year or not self.digits_are_dates:
            return float(label)
        moment = dates.from_digits(re.sub(r"\.0+$", "", label))
        if moment is None:
            raise HilbertError(f"{label!r} is not a date, as the other labels are. Correct it.")
        return dates.place_of(moment)


def _date_place(label: str, order: Order) -> float | None:
    moment = dates.read_date(label, order) or dates.date_within(label, order)
    return None if moment is None else dates.place_of(moment)
