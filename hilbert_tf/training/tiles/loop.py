"""The training loop: one compiled step for every score, objective and estimator."""

import math
from collections.abc import Callable, Iterable, Sequence

import numpy as np
import tensorflow as tf

from hilbert_tf.errors import DivergedError, HilbertError
from hilbert_tf.io.staging import digest
from hilbert_tf.layers.score import Score
from hilbert_tf.log import logger
from hilbert_tf.runtime.progress import progress_bar
from hilbert_tf.training.footprint import streamed
from hilbert_tf.training.recipe import Recipe
from hilbert_tf.training.target import Target
from hilbert_tf.training.tiles.checkpoint import Checkpoints, Progress
from hilbert_tf.training.tiles.estimators import Balanced, estimator_for
from hilbert_tf.training.tiles.feed import as_tensors, tile_dataset
from hilbert_tf.training.tiles.objectives import OBJECTIVES, HilbertMLE
from hilbert_tf.training.tiles.optimiser import RowAdam
from hilbert_tf.training.tiles.replicas import Replicas
from hilbert_tf.training.tiles.self_pairs import ONE_TABLE_MODELS, SelfPairMaths
from hilbert_tf.training.tiles.step import TileMaths
from hilbert_tf.training.tiles.tile import Tile

WARM_UP_SHARE = 0.05
LOSS_CHECKS = 40
PROBE_SIZE = 1000
HOPELESS_LOSS = 1000  # times the first loss


class Learner:
    """Copies of a score, one on each device of this process, and the step that updates them."""

    def __init__(
        self, scores: Sequence[Score], target: Target, recipe: Recipe, replicas: Replicas
    ) -> None:
        penalties = _penalties(target, recipe)
        self.maths = [_maths(score, target, recipe) for score in scores]
        optimisers = []
        for score, device in zip(scores, replicas.devices, strict=True):
            with tf.device(device):
                optimisers.append(RowAdam(score.weights, penalties, recipe.momentum))
        self.states = [
            [*(weight.value for weight in score.weights), *optimiser.state]
            for score, optimiser in zip(scores, optimisers, strict=True)
        ]

        def update(tiles: Sequence[Tile], learning_rate: tf.Tensor) -> None:
            def on_device(place: int) -> None:
                gradients = self.maths[place].gradients(tiles[place])
                optimisers[place].apply(list(map(replicas.pooled, gradients)), learning_rate)

            replicas.run(on_device)

        self.update = tf.function(update, autograph=False)
        self._feeds: list[tf.data.Dataset] = []

    def fed_by(self, feeds: Iterable[tf.data.Dataset]) -> Callable[[tf.Tensor], None]:
        """A step that takes a learning rate, and fetches its own tiles: Python is slow at it."""
        # An iterator does not keep its data set's Python functions from being collected.
        self._feeds = list(feeds)
        tiles = list(map(iter, self._feeds))
        step = tf.function(lambda rate: self.update(list(map(next, tiles)), rate), autograph=False)
        return step.get_concrete_function(tf.TensorSpec([], tf.float32))


def fit(
    scores: Sequence[Score],
    target: Target,
    recipe: Recipe,
    replicas: Replicas,
    checkpoints: Checkpoints,
) -> list[list[float]]:
    """Trains equal scores in place. Returns the training curve, as [step, loss] pairs."""
    learner = Learner(scores, target, recipe, replicas)
    rounds = math.ceil(recipe.steps / replicas.count)
    steps = rounds * replicas.count
    estimator = streamed(estimator_for(target, recipe, steps), target.counts, recipe.memory)
    # The loss is always taken on one tile, so that steps and estimators can be compared.
    probe = as_tensors(Balanced(target, PROBE_SIZE, seed=0)(0))
    loss_of = tf.function(learner.maths[0].loss, autograph=False)
    fresh = Progress(0, [[0, float(loss_of(probe))]])
    done, curve = _starting_point(learner, fresh, recipe, replicas, checkpoints)
    first = curve[0][1]
    step = learner.fed_by(
        tile_dataset(estimator, range(done * replicas.count + number, steps, replicas.count))
        for number in replicas.numbers
    )
    with progress_bar("Training", rounds) as advance, checkpoints.holding_signals():
        advance(done)
        for turn in range(done + 1, rounds + 1):
            step(tf.constant(recipe.learning_rate * _rate_share(turn, rounds)))
            if turn % math.ceil(rounds / LOSS_CHECKS) == 0 or turn == rounds:
                loss = float(loss_of(probe))
                curve.append([turn * replicas.count, loss])
                if not loss < (2 if turn == rounds else HOPELESS_LOSS) * max(first, 1):
                    raise diverged(recipe, f"the loss went from {first:.3g} to {loss:.3g}")
            checkpoints.offer(learner.states[0], Progress(turn, curve))
            advance(note=f"loss {curve[-1][1]:.4f}")
    return curve


def _starting_point(
    learner: Learner, fresh: Progress, recipe: Recipe, replicas: Replicas, checkpoints: Checkpoints
) -> Progress:
    """Gives every copy the state of the chief's checkpoint, if there is one to resume."""
    state = learner.states[0]
    resuming = recipe.resume and replicas.is_chief
    progress = (checkpoints.restore(state) if resuming else None) or fresh
    mine = np.array([int(digest(checkpoints.run)[:15], 16), progress.rounds])
    run, rounds = replicas.of_chief([mine])[0].tolist()
    if run != mine[0]:
        raise HilbertError(
            "This worker has other counts or options than the chief. Give every worker the same "
            "command, and the same --precision if their processors differ."
        )
    if rounds:
        logger.info("Training: going on from step %d.", rounds * replicas.count)
        for copies in zip(*learner.states, strict=True):
            (values,) = replicas.of_chief([copies[0].numpy()])
            for variable in copies:
                variable.assign(values)
    return Progress(rounds, progress.curve)


def diverged(recipe: Recipe, sign: str) -> DivergedError:
    return DivergedError(
        f"Training diverged: {sign}. Nothing was saved. Lower --learning_rate from "
        f"{recipe.learning_rate}"
        f"{', or bring --temperature nearer to 1' * ('temperature' in recipe.method.options)}."
    )


def _maths(score: Score, target: Target, recipe: Recipe) -> TileMaths:
    objective = OBJECTIVES[recipe.objective].of(target.counts, recipe)
    if recipe.model in ONE_TABLE_MODELS and isinstance(objective, HilbertMLE):
        return SelfPairMaths(score, objective, recipe.precision, target)
    return TileMaths(score, objective, recipe.precision)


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
