"""The training loop: one compiled step for every score, objective and estimator."""

import math

import tensorflow as tf

from hilbert_tf.errors import DivergedError
from hilbert_tf.layers.score import Score
from hilbert_tf.progress import progress_bar
from hilbert_tf.training.estimators import Balanced, by_relation
from hilbert_tf.training.feed import as_tensors, tile_dataset
from hilbert_tf.training.objectives import OBJECTIVES
from hilbert_tf.training.optimiser import RowAdam
from hilbert_tf.training.recipe import Recipe
from hilbert_tf.training.step import TileMaths
from hilbert_tf.training.target import Target
from hilbert_tf.training.tile import Tile

WARM_UP_SHARE = 0.05
LOSS_CHECKS = 40
PROBE_SIZE = 1000
HOPELESS_LOSS = 1000  # times the first loss


def fit(score: Score, target: Target, recipe: Recipe) -> list[list[float]]:
    """Trains `score` in place. Returns the training curve, as [step, loss] pairs."""
    maths = TileMaths(score, OBJECTIVES[recipe.objective](), recipe.precision)
    optimiser = RowAdam(score.weights, _penalties(target, recipe))
    estimator = by_relation(recipe.estimator, target, recipe.tile_size, recipe.seed, recipe.steps)
    tiles = tile_dataset(estimator, recipe.steps)

    @tf.function(input_signature=[tiles.element_spec, tf.TensorSpec([])], autograph=False)
    def update(tile: Tile, learning_rate: tf.Tensor) -> None:
        optimiser.apply(maths.gradients(tile), learning_rate)

    # The loss is always taken on one tile, so the curve is smooth and estimators can be compared.
    probe = as_tensors(Balanced(target, PROBE_SIZE, seed=0)(0))
    first = float(maths.loss(probe))
    curve = [[0, first]]
    with progress_bar("Training", recipe.steps) as advance:
        for step, tile in enumerate(tiles, 1):
            update(tile, recipe.learning_rate * _rate_share(step, recipe.steps))
            if step % math.ceil(recipe.steps / LOSS_CHECKS) == 0 or step == recipe.steps:
                loss = float(maths.loss(probe))
                curve.append([step, loss])
                allowed = (2 if step == recipe.steps else HOPELESS_LOSS) * max(first, 1)
                if not loss < allowed:
                    raise diverged(recipe, f"the loss went from {first:.3g} to {loss:.3g}")
            advance(note=f"loss {curve[-1][1]:.4f}")
    return curve


def diverged(recipe: Recipe, sign: str) -> DivergedError:
    return DivergedError(
        f"Training diverged: {sign}. Nothing was saved. Lower --learning_rate from "
        f"{recipe.learning_rate:g}, or bring --temperature nearer to 1."
    )


def _penalties(target: Target, recipe: Recipe) -> dict[str, float]:
    """L2 in proportion to the sampling noise of exp(PMI) in a typical cell, sqrt(cells / N).

    So well-filled counts are fitted exactly. A row's gradient is a sum over the tile's width.
    """
    rows, columns = target.counts.shards[0].shape
    noise = math.sqrt(rows * columns / target.counts.total)
    penalty = recipe.l2 * noise * min(recipe.tile_size, columns)
    return {"vectors": penalty, "covectors": penalty}


def _rate_share(step: int, steps: int) -> float:
    """A linear warm-up, then a linear decay to zero. The first step is 1."""
    return min(step / (WARM_UP_SHARE * steps), (steps + 1 - step) / steps)
