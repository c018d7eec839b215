"""Results on standard output."""

import json
import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

if TYPE_CHECKING:
    from hilbert_tf.evaluation.result import Result
    from hilbert_tf.evaluation.suite import Report


Value = TypeVar("Value")

PIPE_WIDTH = 10_000  # a pipe has no width, so there each row stays on one line
SHOWN_CHARACTERS = 160
CUT_MARK = " [...]"


def print_json(value: object) -> None:
    """Plain values, among which there may be the `Result`s of benchmarks."""
    print(json.dumps(value, indent=2, default=_result_fields))


def print_json_records(records: Iterable[Mapping[str, object]]) -> None:
    """An array with a record on each line, of which only one is held at a time."""
    print("[", end="")
    separator = ""
    for record in records:
        print(f"{separator}\n  {json.dumps(record)}", end="")
        separator = ","
    print("\n]")


def print_table(heads: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Users' words stay text: never rich's markup, and never a terminal's control codes."""
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for head in heads:
        table.add_column(Text(plain(head)), overflow="fold")
    for row in rows:
        cells = [Text(plain(cell)) for cell in row]
        table.add_row(*cells)
    console = Console(width=None if sys.stdout.isatty() else PIPE_WIDTH)
    with console.capture() as capture:
        console.print(table)
    print("\n".join(line.rstrip() for line in capture.get().splitlines()))


def print_selection(table: Mapping[str, Mapping[str, list[str]]], key: str = "word") -> None:
    """A row for each word or relation, with `key` as the head of their column."""
    rows = []
    for name, columns in table.items():
        cells = [", ".join(words) for words in columns.values()]
        rows.append([name, *cells])
    print_table([key, *_first_value(table)], rows)


def print_results(reports: Mapping[str, "Report"]) -> None:
    """A column for each model, and a row for each benchmark that any has a result on."""
    tasks: dict[str, dict[str, Result]] = {}
    for report in reports.values():
        for task, benchmarks in report.items():
            tasks[task] = tasks.get(task, {}) | benchmarks
    rows = []
    for task, benchmarks in tasks.items():
        for benchmark in benchmarks:
            results = [report.get(task, {}).get(benchmark) for report in reports.values()]
            rows.append([task, benchmark, *map(_result_text, results)])
    print_table(["task", "benchmark", *reports], rows)


def print_details(details: Mapping[str, Mapping[str, Any]]) -> None:
    """For each model: its intervals, its differences from the first, and its analogies by kind."""
    for name, parts in details.items():
        _print_figures(name, parts["intervals"])
        _print_figures(f"{name} against the first", parts["against_first"])
        for benchmark, categories in parts["categories"].items():
            scores = {}
            for category, results in categories.items():
                scores[category] = {rule: result.score for rule, result in results.items()}
            _print_figures(f"{name}, {benchmark}", scores)


def plain(text: str) -> str:
    """`text` with escapes for control codes, and for what standard output cannot encode."""
    shown = "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)
    encoding = sys.stdout.encoding or "utf-8"
    return shown.encode(encoding, "backslashreplace").decode(encoding)


def shortened(text: str) -> str:
    """On one line, and cut to a length that suits a table."""
    text = " ".join(text.split())
    if len(text) <= SHOWN_CHARACTERS:
        return text
    return text[: SHOWN_CHARACTERS - len(CUT_MARK)] + CUT_MARK


def _print_figures(title: str, figures: Mapping[str, Mapping[str, float | None]]) -> None:
    if not figures:
        return
    rows = [[name, *map(_figure_text, row.values())] for name, row in figures.items()]
    print()
    print_table([title, *_first_value(figures)], rows)


def _figure_text(value: float | None) -> str:
    if value is None:
        return ""
    if isinstance(value, int):
        return f"{value:,}"
    return f"{value:.3f}"


def _result_text(result: "Result | None") -> str:
    if result is None:
        return ""
    score = "no score" if result.score is None else f"{result.score:.3f}"
    return f"{score} (coverage {result.coverage:.0%})"


def _result_fields(result: "Result") -> dict[str, object]:
    return {**vars(result), "coverage": result.coverage}


def _first_value(mapping: Mapping[str, Value]) -> Value:
    return next(iter(mapping.values()))
