"""The time of a training step, beside the fastest that this machine multiplies matrices."""

import itertools
import time
import timeit
from typing import Any

from absl import app, flags

import hilbert_tf as ht
from benchmarks.measure import machine, print_markdown
from hilbert_tf.runtime.backend import ops
from hilbert_tf.training.checkpoint import Checkpoints
from hilbert_tf.training.config import TrainConfig
from hilbert_tf.training.defaults import resolve
from hilbert_tf.training.tiles.trainer import TileTrainer

PEAK_SIZE = 3000


def timed_rounds(counts: ht.Counts, **options: Any) -> tuple[float, float, int]:
    """Seconds until the first round ends, which compiles; seconds a later step; and the steps.

    A step's time includes drawing and cutting its tile, and its share of taking the loss.
    """
    started = time.perf_counter()
    run = resolve(TrainConfig.parse(options, counts.options), counts)
    trainer = run.trainer
    assert isinstance(trainer, TileTrainer)
    loop = trainer.loop(run, trainer.prepare(run), Checkpoints(run))
    first, *_, last = [time.perf_counter() for _ in loop]
    later_steps = trainer.steps - loop.schedule.round_steps
    return first - started, (last - first) / later_steps, trainer.steps


def peak_flops(precision: str) -> float:
    square = ops.full((PEAK_SIZE,) * 2, 0.01, precision)
    runs = timeit.repeat(lambda: float(ops.matmul(square, square)[0, 0]), number=1, repeat=6)
    return 2 * PEAK_SIZE**3 / min(runs)


def main(argv: list[str]) -> None:
    given, rows = flags.FLAGS, []
    counts, sizes = ht.load_counts(given.counts), map(int, given.tile_sizes)
    for size, precision, objective in itertools.product(sizes, given.precisions, given.objectives):
        options = {"precision": precision, "objective": objective, "tile_size": size, "dim": 300}
        seconds = timed_rounds(counts, steps=max(80, 800_000 // size), **options)[1]
        peak = peak_flops(precision)
        figures = f"{1e3 * seconds:.1f}", f"{6 * size**2 * 300 / seconds / peak:.0%}"
        rows.append([precision, f"{peak / 1e9:.0f}", str(size), objective, *figures])
    print(f"{machine()}\n")
    print_markdown(["precision", "peak GFLOPS", "tile", "objective", "ms a step", "of peak"], rows)


if __name__ == "__main__":
    flags.DEFINE_string("counts", None, "Stored counts.", required=True)
    flags.DEFINE_list("tile_sizes", "1000,2000", "Tile sizes to time.")
    flags.DEFINE_list("precisions", "float32", "Number types to time.")
    flags.DEFINE_list("objectives", "hilbert", "Residuals to time.")
    app.run(main)
