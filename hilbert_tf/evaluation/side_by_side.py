"""Several models on one suite."""

from collections.abc import Sequence
from typing import TypedDict

from hilbert_tf.counts.table import Counts, as_counts
from hilbert_tf.errors import HilbertError
from hilbert_tf.evaluation.details import Answers, bootstrap_intervals, paired_test
from hilbert_tf.evaluation.result import Result
from hilbert_tf.evaluation.suite import Report, Suite
from hilbert_tf.io.storage import PathLike
from hilbert_tf.model.foreign.loading import load_vectors


class Details(TypedDict):
    """By benchmark: the fields of an `Interval` and a `Difference`, and `Answers.by_category`."""

    intervals: dict[str, dict[str, float]]
    against_first: dict[str, dict[str, float]]
    categories: dict[str, dict[str, dict[str, Result]]]


def side_by_side(
    paths: Sequence[PathLike],
    suite: Suite,
    counts: Counts | PathLike | None = None,
    details: bool = False,
) -> tuple[dict[str, Report], dict[str, Details]]:
    """Each model's report, and its details, under its path.

    Args:
        counts: A baseline for selectional preference, reported as "raw counts".
        details: Whether to find "intervals", "categories", and paired tests "against_first".

    Raises:
        HilbertError: If the suite has no benchmark that `counts` or `details` is for.
    """
    if counts and not suite.plausible:
        raise HilbertError("--counts is a baseline for --preference. Pass both, or neither.")
    if details and not (suite.rated or suite.questions):
        raise HilbertError("--details is for --similarity and --analogy. Pass one of them.")
    models = {str(path): load_vectors(path) for path in paths}
    baselines = {}
    if counts:
        baselines["raw counts"] = {"preference": suite.preference(as_counts(counts))}
    reports = {name: suite.run(model) for name, model in models.items()} | baselines
    if not details:
        return reports, {}
    answers = {name: Answers(model, suite) for name, model in models.items()}
    first = answers[str(paths[0])]
    return reports, {name: _details(own, first) for name, own in answers.items()}


def _details(own: Answers, first: Answers) -> Details:
    tests = {} if own is first else paired_test(own, first)
    return {
        "intervals": {name: each._asdict() for name, each in bootstrap_intervals(own).items()},
        "against_first": {name: difference._asdict() for name, difference in tests.items()},
        "categories": own.by_category(),
    }
