"""Embeddings in the paper's networks, under one budget. Finished runs are not repeated."""

import collections
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from absl import app, flags

from benchmarks.measure import print_markdown
from hilbert_tf.corpus.options import CorpusOptions

BUDGET = ["--hidden=64", "--epochs=4", "--learning_rate=0.006"]
PAPERS_NETWORK = {
    "tag": ["--vectors_only"],
    "classify": ["--classifier=bilstm", "--max_tokens=150"],
}

# The command, and the files to train, stop and test on.
TASKS = {
    "EWT": (
        "tag",
        "ud/en_ewt-ud-train.conllu.xz",
        "ud/en_ewt-ud-dev.conllu",
        "ud/en_ewt-ud-test.conllu.xz",
    ),
    "SemCor": ("tag", "tagging/semcor-train.tsv.xz", None, "tagging/senseval3-test.tsv"),
    "AG": (
        "classify",
        "classification/ag_news-train.tsv.xz",
        None,
        "classification/ag_news-test.csv.xz",
    ),
    "IMDB": (
        "classify",
        "classification/imdb-train.tsv.xz",
        None,
        "classification/imdb-test.tsv.xz",
    ),
}

_DATA = flags.DEFINE_string(
    "data", None, "Folder with ud, tagging and classification.", required=True
)
_WORK = flags.DEFINE_string("work", None, "Folder to keep each run's metrics in.", required=True)
_STARTS = flags.DEFINE_multi_string(
    "start", None, "NAME=PATH[,FLAG...]: a --model_dir, and any further flags.", required=True
)
_TASKS = flags.DEFINE_list("tasks", list(TASKS), "Which tasks to run.")
_SEEDS = flags.DEFINE_integer("seeds", 3, "Runs of each start on each task.")


def run(start: str, task: str, seed: int) -> tuple[float, float]:
    """The main metric on the development data and on the test data."""
    name, _, settings = start.partition("=")
    result = Path(_WORK.value, f"{name}-{task}-{seed}.json")
    if not result.exists():
        command, *files = TASKS[task]
        model, *more = settings.split(",")
        roles = zip(("train", "dev", "test"), files, strict=True)
        arguments = [f"--{role}={Path(_DATA.value, file)}" for role, file in roles if file]
        arguments += BUDGET
        arguments += PAPERS_NETWORK[command]
        arguments += [*more, f"--seed={seed}"]
        hilbert = [sys.executable, "-m", "hilbert_tf.pipelines.main", command, "--json"]
        # A run to a core is faster than all cores on each run.
        threads = dict.fromkeys(["TF_NUM_INTRAOP_THREADS", "TF_NUM_INTEROP_THREADS"], "1")
        command_line = [*hilbert, f"--model_dir={model}", *arguments]
        result.write_bytes(subprocess.check_output(command_line, env=os.environ | threads))
    metrics = json.loads(result.read_bytes())
    dev, test = (next(iter(metrics[split].values())) for split in ("dev", "test"))
    return dev, test


def main(argv: list[str]) -> None:
    Path(_WORK.value).mkdir(parents=True, exist_ok=True)
    jobs = [
        (s, t, seed) for seed in range(_SEEDS.value) for t in _TASKS.value for s in _STARTS.value
    ]
    scores = collections.defaultdict(list)
    with ThreadPoolExecutor(CorpusOptions().cores) as pool:
        for (start, task, _), pair in zip(jobs, pool.map(lambda job: run(*job), jobs), strict=True):
            scores[start, task].append(pair)
    for column, split in enumerate(["development", "test"]):
        rows = [
            [start.partition("=")[0]]
            + [_summary([pair[column] for pair in scores[start, task]]) for task in _TASKS.value]
            for start in _STARTS.value
        ]
        print_markdown([split, *_TASKS.value], rows)
        print()


def _summary(values: list[float]) -> str:
    spread = f" ± {100 * np.std(values, ddof=1):.1f}" if len(values) > 1 else ""
    return f"{100 * np.mean(values):.1f}{spread}"


if __name__ == "__main__":
    app.run(main)
