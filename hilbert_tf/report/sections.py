"""What a section of the report is made of. The page's scripts draw these."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, TypeVar

import numpy as np

from hilbert_tf.errors import HilbertError
from hilbert_tf.report.subject import Subject

Found = TypeVar("Found")
Range = tuple[float, float]
Kind = Literal["line", "bars", "dots", "marks", "cloud", "range"]


class Words(tuple[str, ...]):
    """A cell whose words each lead to their page."""


Cell = str | int | float | Words | None


@dataclass
class Table:
    """A table that `is_folded` shows only its title, until it is opened or printed."""

    title: str
    heads: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    is_folded: bool = False
    kinds: list[str] = field(init=False)

    def __post_init__(self) -> None:
        self.kinds = [_kind([row[at] for row in self.rows]) for at in range(len(self.heads))]


@dataclass
class Series:
    """A "range" joins each two points. "marks" are reference values, and "cloud" many dots."""

    name: str
    kind: Kind
    points: list[list[float]]

    @classmethod
    def of(
        cls,
        name: str,
        kind: Kind,
        x: Sequence[float] | np.ndarray,
        y: Sequence[float] | np.ndarray,
    ) -> "Series":
        return cls(name, kind, np.column_stack([x, y]).astype(float).round(5).tolist())


@dataclass
class Figure:
    """With `rows`, a point's y is the number of its row. `rules` name values of x."""

    title: str
    x: str
    y: str = ""
    series: list[Series] = field(default_factory=list)
    rows: Sequence[str] = ()
    rules: dict[str, float] = field(default_factory=dict)
    x_range: Range | None = None
    y_range: Range | None = None
    is_logarithmic: bool = False


class Check(NamedTuple):
    """One line of the first screen."""

    title: str
    is_sound: bool
    finding: str


@dataclass
class Section:
    """`reading` holds for any model, and `verdicts` for these. `left_out` gives reasons."""

    title: str
    reading: str
    verdicts: list[str] = field(default_factory=list)
    figures: list[Figure] = field(default_factory=list)
    tables: list[Table] = field(default_factory=list)
    checks: list[Check] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)

    def attempt(self, analyse: Callable[[], Found]) -> Found | None:
        """If the analysis is refused, the section keeps the reason."""
        try:
            return analyse()
        except HilbertError as error:
            self.left_out.append(str(error))
            return None


Fill = Callable[[Subject, Section], None]


class Plan(NamedTuple):
    """A section to come: the function that fills it, its title, and how to read it."""

    fill: Fill
    title: str
    reading: str

    def carried_out(self, subject: Subject) -> Section:
        section = Section(self.title, self.reading)
        section.attempt(lambda: self.fill(subject, section))
        return section


class Outline(list[Plan]):
    """Sections in their order. `add` decorates the function that fills the next one."""

    def add(self, title: str, reading: str) -> Callable[[Fill], None]:
        return lambda fill: self.append(Plan(fill, title, reading))


def _kind(cells: list[Cell]) -> str:
    for kind, name in (Words, "words"), (str, "text"), (float, "number"):
        if any(isinstance(cell, kind) for cell in cells):
            return name
    return "count"
