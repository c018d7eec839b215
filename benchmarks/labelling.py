"""The default tagger and classifier beside spaCy and an SVM. Finished runs are not repeated."""

import json
import os
import statistics
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

from absl import app, flags

from benchmarks.measure import machine, print_markdown


class Task(NamedTuple):
    command: str
    files: dict[str, str]  # by flag


class Run(NamedTuple):
    score: float
    seconds: float  # of the processor, for the whole process
    megabytes: float


def _tagging(pattern: str, train_and_test_suffix: str = "") -> Task:
    files = {split: pattern.format(split) + train_and_test_suffix for split in ("train", "test")}
    return Task("tag", files | {"dev": pattern.format("dev")})


def _classifying(train: str, test: str) -> Task:
    return Task("classify", {"train": f"classification/{train}", "test": f"classification/{test}"})


TASKS = {
    "EWT": _tagging("ud/en_ewt-ud-{}.conllu", ".xz"),
    "WNUT-17": _tagging("tagging/wnut17-{}.conll"),
    "Banking77": _classifying("banking77-train.tsv.xz", "banking77-test.tsv.xz"),
    "AG": _classifying("ag_news-train.tsv.xz", "ag_news-test.csv.xz"),
    "IMDB": _classifying("imdb-train.tsv.xz", "imdb-test.tsv.xz"),
}
OURS = "hilbert"
# For each command, its peers' modules and flags.
PEERS = {
    "tag": {"spaCy": ["benchmarks.spacy_tagger"]},
    "classify": {
        "SVM": ["benchmarks.tfidf_svm"],
        "SVM+characters": ["benchmarks.tfidf_svm", "--characters"],
    },
}

_DATA = flags.DEFINE_string("data", None, "Has ud, tagging and classification.", required=True)
_WORK = flags.DEFINE_string("work", None, "Folder for each run's results.", required=True)
_MODEL = flags.DEFINE_string("model_dir", None, "The model that ours start from.", required=True)
_TASKS = flags.DEFINE_list("tasks", list(TASKS), "Which tasks to run.")
_SYSTEMS = flags.DEFINE_list("systems", None, "Which systems to run. Default: all.")
_SEEDS = flags.DEFINE_integer("seeds", 3, "Runs of ours on each task. A peer runs once.")
_SPACY_SECONDS = flags.DEFINE_float("spacy_seconds", None, "Stop spaCy at this processor time.")


def measured(name: str, system: str, seed: int) -> Run:
    output = Path(_WORK.value, f"{name}-{system}-{seed}")
    result = output.with_suffix(".json")
    if result.exists():
        return Run(**json.loads(result.read_bytes())["run"])

    task = TASKS[name]
    if system == OURS:
        arguments = ["hilbert_tf.pipelines.main", task.command, f"--model_dir={_MODEL.value}"]
        arguments += ["--json", f"--seed={seed}", f"--output={output}", "--overwrite"]
    else:
        arguments = list(PEERS[task.command][system])
    if system == "spaCy" and _SPACY_SECONDS.value:
        arguments.append(f"--seconds={_SPACY_SECONDS.value}")
    arguments += [f"--{flag}={Path(_DATA.value, file)}" for flag, file in task.files.items()]

    before = _seconds_of_children()
    scores = json.loads(subprocess.check_output([sys.executable, "-m", *arguments]))
    seconds = _seconds_of_children() - before
    size = sum(file.stat().st_size for file in output.rglob("*") if file.is_file())
    run = Run(next(iter(scores["test"].values())), seconds, size / 1e6)
    result.write_text(json.dumps({"run": run._asdict(), "scores": scores}))
    return run


def _seconds_of_children() -> float:
    times = os.times()
    return times.children_user + times.children_system


def main(argv: list[str]) -> None:
    Path(_WORK.value).mkdir(parents=True, exist_ok=True)
    rows = []
    for name in _TASKS.value:
        for system in OURS, *PEERS[TASKS[name].command]:
            if _SYSTEMS.value and system not in _SYSTEMS.value:
                continue
            seeds = range(_SEEDS.value if system == OURS else 1)
            runs = [measured(name, system, seed) for seed in seeds]
            scores = [100 * run.score for run in runs]
            spread = f" ± {statistics.stdev(scores):.2f}" if len(runs) > 1 else ""
            seconds = statistics.mean(run.seconds for run in runs)
            size = f"{runs[0].megabytes:.0f}" if system == OURS else ""
            rows.append(
                [name, system, f"{statistics.mean(scores):.2f}{spread}", f"{seconds:.0f}", size]
            )
    print(machine())
    print_markdown(["Task", "System", "Test score", "Processor seconds", "MB"], rows)


if __name__ == "__main__":
    app.run(main)
