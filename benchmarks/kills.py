"""Kills runs at random moments, and checks that nothing complete is lost and that each resumes."""

import collections
import multiprocessing
import os
import shutil
import tempfile
import time
from multiprocessing.context import ForkServerContext, ForkServerProcess
from pathlib import Path

import numpy as np
from absl import app, flags

import hilbert_tf as ht
from benchmarks.measure import print_markdown

_KILLS = flags.DEFINE_integer("kills", 50, "How many runs to kill.")
_SEED = flags.DEFINE_integer("seed", 0, "Seed of the corpus and of the moments.")

_SHARED = ["--corpus=corpus", "--tokenizer=whitespace", "--output=out", "--overwrite"]
COMMANDS = {
    "count": ["count", *_SHARED],
    "train": [
        "train",
        *_SHARED,
        "--resume",
        "--dim=16",
        "--steps=200",
        "--tile_size=64",
        "--checkpoint_seconds=0.02",
    ],
}
# A phase starts when its path appears.
MARKS = {
    "counting": "out.partial",
    "training": "out.partial/checkpoint.shard",
    "saving": ".hilbert-partial-out",
}
TARGETS = [
    ("train", "training"),
    ("train", "saving"),
    ("train", "counting"),
    ("count", "saving"),
    ("count", "counting"),
]


def _run(folder: Path, arguments: list[str]) -> None:
    from hilbert_tf.pipelines.main import main

    from hilbert_tf.corpus import sources

    sources.PART_BYTES = 1  # a shard a file, as in a large corpus
    os.chdir(folder)
    with (folder.parent / "log.txt").open("w") as log:
        for stream in 1, 2:
            os.dup2(log.fileno(), stream)
    main(arguments)


def phase_seconds(starts: dict[str, float], ended: float) -> dict[str, float]:
    """How long each phase lasted. One that was over between two looks took no time."""
    lengths = np.diff([*starts.values(), ended]).clip(0)
    return dict.fromkeys(MARKS, 0.0) | dict(zip(starts, lengths.tolist(), strict=True))


class Job:
    """A command that replaces an older output, and what it gives if it is left alone."""

    def __init__(self, root: Path, command: str, context: ForkServerContext) -> None:
        self._folder = root / "run"
        self._command = command
        self._context = context
        self._out = self._folder / "out"
        self._kept = root / f"old-{command}"
        shutil.rmtree(self._out, ignore_errors=True)
        self._finish("--window=2")
        self._old = self._contents()
        self._out.rename(self._kept)
        self._reset()
        process = self._start()
        starts = {}
        ended = time.monotonic()
        while process.is_alive():
            for phase, mark in MARKS.items():
                if phase not in starts and (self._folder / mark).exists():
                    starts[phase] = time.monotonic()
            if (self._folder / MARKS["counting"]).exists():
                ended = time.monotonic()
            time.sleep(0.0005)
        self._seconds = phase_seconds(starts, ended)
        self._new = self._contents()

    def kill_and_resume(self, phase: str, share: float) -> str | None:
        """Which output the kill left. None if the run ended first. Raises if anything is lost."""
        self._reset()
        process = self._start()
        while process.is_alive() and not (self._folder / MARKS[phase]).exists():
            time.sleep(0.0005)
        time.sleep(share * self._seconds[phase])
        process.kill()
        process.join()
        if not process.exitcode:
            return None
        left = self._contents()
        assert left in (self._old, self._new), "the output is neither the old one nor the new one"
        shards = len(list(self._folder.glob("out.partial/*.shard/0-types.json")))
        checkpoint = (self._folder / MARKS["training"]).exists()
        log = self._finish()
        if left == self._old:
            assert not shards or f"from {shards} finished shards" in log, log
            assert not checkpoint or "going on from step" in log, log
        assert self._contents() == self._new, "the resumed run gave another result"
        assert sorted(path.name for path in self._folder.iterdir()) == ["corpus", "out"]
        return "old" if left == self._old else "new"

    def _start(self, *more: str) -> ForkServerProcess:
        process = self._context.Process(
            target=_run, args=(self._folder, [*COMMANDS[self._command], *more])
        )
        process.start()
        return process

    def _finish(self, *more: str) -> str:
        process = self._start(*more)
        process.join()
        log = (self._folder.parent / "log.txt").read_text()
        assert not process.exitcode, log
        return log

    def _reset(self) -> None:
        shutil.rmtree(self._out, ignore_errors=True)
        shutil.copytree(self._kept, self._out)

    def _contents(self) -> bytes:
        if self._command == "count":
            return ht.load_counts(self._out, verify=True).shards[0].data.tobytes()
        return ht.load(self._out, verify=True).vectors.tobytes()


def main(argv: list[str]) -> None:
    random = np.random.default_rng(_SEED.value)
    tally = collections.Counter[tuple[str, ...]]()
    context = multiprocessing.get_context("forkserver")  # so that TensorFlow is imported once
    ours = ["hilbert_tf.counts.counting", "hilbert_tf.training.train"]
    context.set_forkserver_preload([*ours, "numba", "tensorflow", "keras"])
    with tempfile.TemporaryDirectory() as scratch:
        corpus = Path(scratch, "run", "corpus")
        corpus.mkdir(parents=True)
        for number in range(8):
            np.savetxt(corpus / f"{number}.txt", random.zipf(1.2, (8000, 12)) % 2000, "w%d")
        jobs: dict[str, Job] = {}
        while tally.total() < _KILLS.value:
            command, phase = TARGETS[tally.total() % len(TARGETS)]
            if command not in jobs:
                jobs[command] = Job(Path(scratch), command, context)
            left = jobs[command].kill_and_resume(phase, random.random())
            if left is not None:
                tally[command, phase, left] += 1
    rows = [[*key, str(times)] for key, times in sorted(tally.items())]
    print_markdown(["command", "killed while", "output left", "kills, each resumed"], rows)


if __name__ == "__main__":
    app.run(main)
