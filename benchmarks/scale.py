"""Counting many varied copies of the reference corpus in bounded memory, and training on them."""

import tempfile
from pathlib import Path

import numpy as np
from absl import app, flags

import hilbert_tf as ht
from benchmarks.measure import machine, print_markdown, run_hilbert
from hilbert_tf.corpus.lexicon import LINE_END
from hilbert_tf.corpus.token_store import read_tokens
from hilbert_tf.counts.options import CountOptions

_CORPUS = flags.DEFINE_string("corpus", None, "The corpus to copy.", required=True)
_WORK = flags.DEFINE_string("work", None, "Folder with room for 50 times its text.", required=True)
_COPIES = flags.DEFINE_integer("copies", 10, "How many copies to make.")
_MEMORY = flags.DEFINE_string("memory", "2G", "The limit of counting.")
_TRAINING_MEMORY = flags.DEFINE_string("training_memory", "3.5G", "The limit of training.")
JITTER = 0.1


def write_copies(folder: Path) -> None:
    """After the first, words trade places with others of about their frequency."""
    folder.mkdir(parents=True)
    random = np.random.default_rng(0)
    with tempfile.TemporaryDirectory(dir=folder.parent) as work:
        for shard in read_tokens(_CORPUS.value, CountOptions(), Path(work)).shards:
            for run in shard.runs:
                texts = np.array(run.types(), object) + " "
                texts[LINE_END] = "\n"
                order = np.argsort(-run.frequencies())
                order = order[order != LINE_END]
                for copy in range(_COPIES.value):
                    noise = np.exp(random.normal(0, JITTER * bool(copy), len(order)))
                    traded = texts.copy()
                    traded[order] = texts[order[np.argsort(np.arange(1, len(order) + 1) * noise)]]
                    with (folder / f"copy-{copy:02d}.txt").open("a", encoding="utf-8") as file:
                        file.writelines("".join(traded[block].tolist()) for block in run.blocks())


def main(argv: list[str]) -> None:
    work = Path(_WORK.value)
    rows = []
    copies = work / "copies"
    if not copies.exists():
        write_copies(copies)
    counts = [f"--output={work / 'counts'}", "--overwrite"]
    for name, corpus, memory in [
        ("the corpus", _CORPUS.value, "1G"),
        ("the corpus", _CORPUS.value, _MEMORY.value),
        ("one copy, as plain tokens", copies / "copy-00.txt", _MEMORY.value),
        (f"{_COPIES.value} copies", copies, _MEMORY.value),
    ]:
        cost = run_hilbert("count", f"--corpus={corpus}", f"--memory={memory}", *counts)
        cells = ht.load_counts(work / "counts").shards[0].nnz
        rows.append(
            [f"count {name}", memory, f"{cells:,}", f"{cost.seconds:.0f}", f"{cost.gigabytes:.2f}"]
        )
    model = [f"--output={work / 'model'}", "--overwrite", f"--memory={_TRAINING_MEMORY.value}"]
    cost = run_hilbert("train", f"--counts={work / 'counts'}", *model)
    rows.append(
        [
            "train on those",
            _TRAINING_MEMORY.value,
            "",
            f"{cost.seconds:.0f}",
            f"{cost.gigabytes:.2f}",
        ]
    )
    print(f"{machine()}\n")
    print_markdown(["", "`--memory`", "cells", "seconds", "peak GB"], rows)


if __name__ == "__main__":
    app.run(main)
