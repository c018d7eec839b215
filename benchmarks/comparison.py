"""The table and the plot of several tools' figures on one job."""

from pathlib import Path

import numpy as np
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from benchmarks.contenders import OURS
from benchmarks.measure import print_markdown

DEVELOPMENT = ("men-dev", "simlex999", "rare-words", "ws353-sim", "ws353-rel")
REPORTED = ("baker-verb143", "men-test", "mturk287", "semeval17-en", "yp130")
HEADLINES = {"mean": "Similarity", "questions-words": "Google analogies", "BATS": "BATS"}

Figures = dict[str, dict[str, float | None]]


def print_comparison(runs: Figures) -> None:
    """A column for each run. Coverage is the same for all, since the vocabulary is."""
    runs = {name: row | _means(row) for name, row in runs.items()}
    first = next(iter(runs.values()))
    keys = dict.fromkeys(key for row in runs.values() for key in row if "coverage" not in key)
    rows = [
        [
            HEADLINES.get(key, key),
            *(_cell(key, row.get(key)) for row in runs.values()),
            f"{first[f'{key} coverage']:.0%}" if f"{key} coverage" in first else "",
        ]
        for key in keys
    ]
    print_markdown(["", *runs, "coverage"], rows)


def plot_comparison(runs: Figures, path: Path) -> None:
    figure = Figure(figsize=(10, 3.2), layout="constrained")
    for axes, (key, title) in zip(figure.subplots(1, 3), HEADLINES.items(), strict=True):
        for name, row in runs.items():
            score = row.get(key)
            if score is not None:
                _mark(axes, name, (row["seconds"], score))
        axes.set(title=title, xscale="log", xlabel="seconds")
        axes.xaxis.set_major_locator(ticker.LogLocator(subs=(1, 3)))
        axes.xaxis.set_major_formatter("{x:g}")
        axes.xaxis.set_minor_formatter(ticker.NullFormatter())
        axes.margins(0.18)
        axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, dpi=100)


def _mark(axes: Axes, name: str, point: tuple) -> None:
    """Ours are blue dots named on the right, and the others grey squares named on the left."""
    if name in OURS:
        axes.plot(*point, "o", color="tab:blue")
        axes.annotate(name, point, (6, -3), textcoords="offset points", ha="left", c="tab:blue")
    else:
        axes.plot(*point, "s", color="tab:gray")
        axes.annotate(name, point, (-6, -3), textcoords="offset points", ha="right", c="tab:gray")


def _means(row: dict[str, float | None]) -> dict[str, float | None]:
    groups = {"Similarity, development sets": DEVELOPMENT, "Similarity, other sets": REPORTED}
    means: dict[str, float | None] = {}
    for head, names in groups.items():
        scores = [score for score in map(row.get, names) if score]
        if scores:
            means[head] = float(np.mean(scores))
    return means


def _cell(key: str, value: float | None) -> str:
    form = {"seconds": ".0f", "peak GB": ".2f", "words": ","}.get(key, ".3f")
    return "" if value is None else format(value, form)
