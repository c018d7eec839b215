"""hilbert evaluate"""

import dataclasses
import functools
from typing import TYPE_CHECKING, Any

import hilbert_tf as ht
from hilbert_tf.errors import HilbertError

from .command import Command
from .printing import print_json, print_table

if TYPE_CHECKING:
    from hilbert_tf.evaluation.result import Result

COMMAND = Command(
    "evaluate",
    "Score models on benchmarks, side by side.",
    "hilbert evaluate --model_dir=saved_models/news,glove.txt --similarity=simlex999.tsv",
)
COMMAND.paths_flag("model_dir", "Model folders, or word2vec or GloVe files, separated by commas.")
COMMAND.paths_flag("similarity", "Files, folders or globs of rated word pairs.")
COMMAND.paths_flag("analogy", "Files, folders or globs of analogies, laid out as Google's or BATS.")
COMMAND.paths_flag("preference", "Files, folders or globs of rated (head, dependent) pairs.")
COMMAND.flag("counts", None, "Stored counts, as a baseline for --preference.", str)
COMMAND.flag("json", False, "Print JSON.")


def run(arguments: list[str]) -> None:
    benchmarks = {task: COMMAND.paths(task) for task in ("similarity", "analogy", "preference")}
    models = {path: ht.load_vectors(path) for path in COMMAND.paths("model_dir", required=True)}
    counts = ht.load_counts(COMMAND.flags.counts) if COMMAND.flags.counts else None
    if counts and not benchmarks["preference"]:
        raise HilbertError("--counts is a baseline for --preference. Pass both, or neither.")
    reports = {path: ht.evaluate(model, **benchmarks) for path, model in models.items()}
    if counts:
        from hilbert_tf.evaluation.suite import evaluate_preference

        baseline = evaluate_preference(counts, benchmarks["preference"])
        reports["raw counts"] = {"preference": baseline}
    if COMMAND.flags.json:
        print_json(_as_json(reports))
        return
    first = next(iter(reports.values()))
    rows = (
        [task, name, *(_cell(report.get(task, {}).get(name)) for report in reports.values())]
        for task, results in first.items()
        for name in results
    )
    print_table(["task", "benchmark", *reports], rows)


def _as_json(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _as_json(part) for key, part in value.items()}
    return {**dataclasses.asdict(value), "coverage": value.coverage}


def _cell(result: "Result | None") -> str:
    if result is None:
        return ""
    score = "no score" if result.score is None else f"{result.score:.3f}"
    return f"{score} (coverage {result.coverage:.0%})"


main = functools.partial(COMMAND.main, run)

if __name__ == "__main__":
    main()
