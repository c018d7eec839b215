"""What a report is about."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from hilbert_tf.counts.table import Counts
from hilbert_tf.errors import HilbertError
from hilbert_tf.evaluation.analogy_files import Analogy
from hilbert_tf.evaluation.details import Answers, Interval, bootstrap_intervals
from hilbert_tf.evaluation.suite import Suite
from hilbert_tf.model.word_vectors import WordVectors

Found = TypeVar("Found")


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

    @functools.cached_property
    def intervals(self) -> dict[str, dict[str, Interval]]:
        """By model, and then by benchmark."""
        return {name: bootstrap_intervals(answers) for name, answers in self.answers.items()}

    @property
    def analogies(self) -> dict[str, dict[str, list[Analogy]]]:
        categories = self.suite.categories if self.suite else {}
        return needed(categories or None, "analogies", "--analogy")

    def each(
        self, analyse: Callable[[WordVectors], Found], left_out: list[str]
    ) -> dict[str, Found]:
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
        left_out += [f"{name}: {reason}" for name, reason in reasons.items()]
        return results

    def about(self, model: str, text: str) -> str:
        """A text about one of the models. Where there are two, it says which."""
        return text if len(self.models) == 1 else f"{model}: {text}"


def needed(given: Found | None, what: str, flag: str) -> Found:
    if given is None:
        raise HilbertError(f"It needs {what}. Pass {flag}.")
    return given
