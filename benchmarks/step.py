"""The arithmetic of a training step, beside the fastest that this machine multiplies matrices."""

import functools
import timeit
from collections.abc import Callable

import tensorflow as tf
from absl import app, flags

from benchmarks.measure import machine, print_markdown
from hilbert_tf.training import trainer
from hilbert_tf.training.tiles.estimators import estimator_for
from hilbert_tf.training.tiles.feed import as_tensors, tile_dataset
from hilbert_tf.training.tiles.loop import Learner
from hilbert_tf.training.tiles.tile_trainer import new_score, tile_target

_COUNTS = flags.DEFINE_string("counts", None, "Stored counts.", required=True)
_SIZES = flags.DEFINE_list("tile_sizes", "1000,2000,4000", "Tile sizes to time.")
_PRECISIONS = flags.DEFINE_list("precisions", "float32", "Number types to time.")
_OBJECTIVES = flags.DEFINE_list("objectives", "hilbert", "Residuals to time.")
PEAK_SIZE = 3000


def seconds(work: Callable[[], object], calls: int) -> float:
    """The best of a few runs, after one that compiles."""
    work()
    return min(timeit.repeat(work, number=calls, repeat=5)) / calls


def peak_flops(precision: str) -> float:
    square = tf.cast(tf.random.normal([PEAK_SIZE] * 2), precision)
    return 2 * PEAK_SIZE**3 / seconds(functools.partial(tf.matmul, square, square), 1)


def step_seconds(plan: trainer.Plan) -> tuple[float, float]:
    """With its tiles ready, and with tf.data cutting them on the same cores."""
    recipe = plan.recipe
    target = tile_target(plan)
    learner = Learner([new_score(plan, target)], target, recipe, plan.replicas)
    estimator, rate = estimator_for(target, recipe, recipe.steps), tf.constant(1e-3)
    calls = max(2, 40 * 1000**2 // recipe.tile_size**2)
    ready = iter([as_tensors(estimator(step)) for step in range(calls)] * 6)
    alone = seconds(lambda: learner.update([next(ready)], rate), calls)
    fed = learner.fed_by([tile_dataset(estimator, range(6 * calls))])
    return alone, seconds(lambda: fed(rate), calls)


def main(argv: list[str]) -> None:
    rows = []
    for precision in _PRECISIONS.value:
        peak = peak_flops(precision)
        for size in map(int, _SIZES.value):
            for objective in _OBJECTIVES.value:
                options = {"precision": precision, "objective": objective, "tile_size": size}
                plan = trainer.plan(_COUNTS.value, None, None, **options)
                flops = 6 * size**2 * plan.recipe.dim
                times = [f"{1e3 * t:.1f} ({flops / t / peak:.0%})" for t in step_seconds(plan)]
                rows.append([precision, f"{peak / 1e9:.0f}", str(size), objective, *times])
    print(f"{machine()}\n")
    heads = ["ms a step (share of peak)", "with the cutting of tiles"]
    print_markdown(["precision", "peak GFLOPS", "tile", "objective", *heads], rows)


if __name__ == "__main__":
    app.run(main)
