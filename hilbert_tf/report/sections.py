"""What a section of the report is, and what it is made from."""

import dataclasses
import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

from hilbert_tf.counts.table import Counts
from hilbert_tf.errors import HilbertError
from hilbert_tf.evaluation.details import Answers
from hilbert_tf.evaluation.suite import Suite
from hilbert_tf.model.word_vectors import WordVectors
from hilbert_tf.report.pictures import chart

Found = TypeVar("Found")


class Table(NamedTuple):
    """A table with a `summary` is folded under it."""

    heads: Sequence[str]
    rows: Sequence[Sequence[Any]]
    summary: str = ""


@dataclass
class Section:
    """`left_out` gives the reasons for whatever is missing."""

    title: str
    reading: str
    pictures: list[str] = dataclasses.field(default_factory=list)
    tables: list[Table] = dataclasses.field(default_factory=list)
    left_out: list[str] = dataclasses.field(default_factory=list)

    def __post_init__(self) -> None:
        self.chart = functools.partial(chart, self.pictures)

    @property
    def is_empty(self) -> bool:
        return not self.pictures and not self.tables


Fill = Callable[["Subject", Section], None]


class Plan(NamedTuple):
    """A section to come: the function that fills it, its title, and how to read it."""

    fill: Fill
    title: str
    reading: str


class Outline(list[Plan]):
    """Sections in their order. `add` decorates the function that fills the next one."""

    def add(self, title: str, reading: str) -> Callable[[Fill], None]:
        return lambda fill: self.append(Plan(fill, title, reading))


@dataclass(frozen=True)
class Subject:
    """The models of a report by name, and the data that the user gave."""

    models: dict[str, WordVectors]
    counts: Counts | None
    held_out: Counts | None
    suite: Suite | None

    @property
    def first(self) -> WordVectors:
        return next(iter(self.models.values()))

    @functools.cached_property
    def answers(self) -> dict[str, Answers]:
        suite = needed(self.suite, "benchmark files", "--similarity or --analogy")
        return {name: Answers(model, suite) for name, model in self.models.items()}

    @property
    def analogies(self) -> dict[str, Any]:
        categories = self.suite.categories if self.suite else {}
        return needed(categories or None, "analogies", "--analogy")

    def each(self, section: Section, analyse: Callable[[WordVectors], Found]) -> dict[str, Found]:
        """The result for each model that has one. If none has, it raises the last reason."""
        results = {}
        reasons = {}
        for name, model in self.models.items():
            try:
                results[name] = analyse(model)
            except HilbertError as error:
                reasons[name] = error
        if not results:
            raise list(reasons.values())[-1]
        section.left_out += [f"{name}: {reason}" for name, reason in reasons.items()]
        return results


def needed(given: Found | None, what: str, flag: str) -> Found:
    if given is None:
        raise HilbertError(f"It needs {what}. Pass {flag}.")
    return given
