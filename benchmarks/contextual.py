"""Static and contextual models on EWT: tags, trees and cost. Finished runs are not repeated."""

import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

import numpy as np
from absl import app, flags

from benchmarks.measure import machine, print_markdown

# That of benchmarks.downstream.
BUDGET = ["--hidden=64", "--epochs=4", "--learning_rate=0.006", "--vectors_only"]
FILES = {"train": "train.conllu.xz", "dev": "dev.conllu", "test": "test.conllu.xz"}

_DATA = flags.DEFINE_string("data", None, "Folder with ud.", required=True)
_WORK = flags.DEFINE_string("work", None, "Folder for each run's results.", required=True)
_STARTS = flags.DEFINE_multi_string(
    "start", None, "NAME=MODEL[,FLAG...]: a --model_dir, and flags for both tasks.", required=True
)
_TASKS = flags.DEFINE_list("tasks", ["tag", "probe"], "Which tasks to run.")
_SEEDS = flags.DEFINE_integer("seeds", 3, "Taggers for each start.")


def run(name: str, *arguments: str) -> tuple[Any, float]:
    """What a command prints, and its processor seconds on one thread."""
    result = Path(_WORK.value, f"{name}.json")
    if not result.exists():
        threads = ["TF_NUM_INTRAOP_THREADS", "TF_NUM_INTEROP_THREADS", "OPENBLAS_NUM_THREADS"]
        environment = os.environ | dict.fromkeys([*threads, "LOKY_MAX_CPU_COUNT"], "1")
        hilbert = [sys.executable, "-m", "hilbert_tf.pipelines.main"]
        before = _seconds()
        printed = subprocess.check_output([*hilbert, *arguments, "--json"], env=environment)
        result.write_text(json.dumps([json.loads(printed), _seconds() - before]))
    return tuple(json.loads(result.read_bytes()))


def tagging(name: str, given: list[str]) -> list[str]:
    """Seed 0 runs first, so it pays for what an encoder puts in the cache."""
    tagger = Path(_WORK.value, f"{name}-tagger")
    runs = []
    for seed in range(_SEEDS.value):
        saving = [f"--output={tagger}", "--overwrite"] if seed == 0 else []
        runs.append(run(f"{name}-tag-{seed}", "tag", *given, *BUDGET, f"--seed={seed}", *saving))
    _, training = runs[0]
    _, applying = run(f"{name}-apply", "tag", f"--model_dir={tagger}", f"--input={_file('test')}")
    size = sum(file.stat().st_size for file in tagger.rglob("*"))
    scores = ([100 * found[split]["accuracy"] for found, _ in runs] for split in ("dev", "test"))
    means = (f"{np.mean(each):.2f} ({min(each):.2f} to {max(each):.2f})" for each in scores)
    return [name, *means, f"{training:.0f}", f"{applying:.0f}", f"{size / 1e6:.0f}"]


def print_probe(name: str, given: list[str]) -> None:
    found, seconds = run(f"{name}-probe", "probe", *given)
    best = found["best_layer"]
    results = {f"layer {layer}": result for layer, result in found["layers"].items()}
    results |= {f"layer {best}, rank {rank}": result for rank, result in found["ranks"].items()}
    metrics = list(found["layers"][str(best)]["test"])
    rows = [
        [row, *(f"{value:.3f}" for value in (result["dev"]["uuas"], *result["test"].values()))]
        for row, result in (results | found["baselines"]).items()
    ]
    print_markdown([f"{name}, {seconds:.0f} s", "dev uuas", *metrics], rows)
    print()


def main(argv: list[str]) -> None:
    Path(_WORK.value).mkdir(parents=True, exist_ok=True)
    print(machine(), end="\n\n")
    rows = []
    for start in _STARTS.value:
        name, _, settings = start.partition("=")
        model, *more = settings.split(",")
        given = [f"--model_dir={model}", *more, *(f"--{split}={_file(split)}" for split in FILES)]
        if model.startswith("hf:"):
            given.append(f"--cache={Path(_WORK.value, 'cache')}")
        if "tag" in _TASKS.value:
            rows.append(tagging(name, given))
        if "probe" in _TASKS.value:
            print_probe(name, given)
    print_markdown(["tagger", "dev", "test", "training, s", "tagging test, s", "stored, MB"], rows)


def _file(split: str) -> Path:
    return Path(_DATA.value, "ud", f"en_ewt-ud-{FILES[split]}")


def _seconds() -> float:
    return os.times().children_user + os.times().children_system


if __name__ == "__main__":
    app.run(main)
