"""This checkout beside another installation, from raw text to a saved model, taking turns.

Run it with nothing else running. Flags after `--` go to both `hilbert train` commands.
"""

import statistics
import sys
from pathlib import Path
from typing import NamedTuple

from absl import app, flags

import hilbert_tf as ht
from benchmarks.comparison import HEADLINES
from benchmarks.measure import Cost, machine, print_markdown, run
from hilbert_tf.evaluation.suite import Suite

_DATA = flags.DEFINE_string(
    "data", None, "Folder that holds corpus/enwiki, similarity and analogy.", required=True
)
_OTHER = flags.DEFINE_string("other", None, "The other installation's `hilbert`.", required=True)
_WORK = flags.DEFINE_string("work", None, "Folder to keep the models in.", required=True)
_PARTS = flags.DEFINE_list("parts", "1,32", "For each job, its number of files, of 2M words each.")
_REPEATS = flags.DEFINE_integer("repeats", 1, "Runs of each. The median time is given.")

HEADS = ["words", "run", "seconds", "times as fast", "peak GB", *HEADLINES.values()]


class Contender(NamedTuple):
    name: str
    folder: str
    command: list[str]


def contenders(options: list[str]) -> list[Contender]:
    """The first is what the others are compared with."""
    ours = [str(Path(sys.executable).with_name("hilbert")), "train", *options]
    return [
        Contender("the other installation", "other", [_OTHER.value, "train", *options]),
        Contender("`--noorder`", "no-order", [*ours, "--noorder"]),
        Contender("all defaults", "defaults", ours),
    ]


def train(contender: Contender, files: list[Path], output: Path, *options: str) -> Cost:
    corpus = [f"--corpus={file}" for file in files]
    return run(*contender.command, *corpus, *options, f"--output={output}", "--overwrite")


def scores(model: Path, data: Path) -> list[str]:
    """Of the words' own vectors, by this checkout's code."""
    vectors = ht.load(model)
    plain = ht.WordVectors(vectors.vocabulary, vectors.word_vectors)
    report = Suite(data / "similarity", data / "analogy").run(plain)
    results = report["similarity"] | report["analogy"]
    return [f"{results[key].score:.3f}" for key in HEADLINES]


def job_rows(runs: list[Contender], files: list[Path], data: Path, work: Path) -> list[list[str]]:
    outputs = [work / f"{contender.folder}-{len(files)}" for contender in runs]
    costs: list[list[Cost]] = [[] for _ in runs]
    for _ in range(_REPEATS.value):
        for contender, output, own_costs in zip(runs, outputs, costs, strict=True):
            own_costs.append(train(contender, files, output))

    times = [statistics.median(cost.seconds for cost in own_costs) for own_costs in costs]
    rows = []
    for contender, output, own_costs, seconds in zip(runs, outputs, costs, times, strict=True):
        peak = max(cost.gigabytes for cost in own_costs)
        figures = [f"{seconds:.1f}", f"{times[0] / seconds:.2f}", f"{peak:.2f}"]
        rows.append([f"{2 * len(files)}M", contender.name, *figures, *scores(output, data)])
    return rows


def main(argv: list[str]) -> None:
    data = Path(_DATA.value)
    work = Path(_WORK.value)
    work.mkdir(parents=True, exist_ok=True)
    files = sorted((data / "corpus" / "enwiki").glob("part-*"))
    runs = contenders(argv[1:])

    other, _, with_defaults = runs
    for contender in other, with_defaults:  # so that numba's kernels are cached
        train(contender, files[:1], work / "warm-up", "--steps=40")

    rows = []
    for parts in map(int, _PARTS.value):
        rows += job_rows(runs, files[:parts], data, work)
    print(f"{machine()}\n")
    print_markdown(HEADS, rows)


if __name__ == "__main__":
    app.run(main)
