"""The trainer of every objective that is a residual on a tile."""

from typing import Any

import tensorflow as tf

from hilbert_tf.io.storage import PathLike
from hilbert_tf.layers.catalogue import SCORES
from hilbert_tf.training.plan import Fitted, Plan
from hilbert_tf.training.target import Target
from hilbert_tf.training.tiles.checkpoint import Checkpoints
from hilbert_tf.training.tiles.loop import fit
from hilbert_tf.training.tiles.objectives import OBJECTIVES
from hilbert_tf.training.tiles.warm_start import copy_weights


def train_on_tiles(plan: Plan, work_dir: PathLike | None) -> Fitted:
    counts, recipe, replicas, _ = plan
    target = tile_target(plan)
    scores = [new_score(plan, target, device) for device in replicas.devices]
    checkpoints = Checkpoints(
        work_dir if replicas.is_chief else None, plan.run, recipe.checkpoint_seconds
    )
    with replicas.watching():
        curve = fit(scores, target, recipe, replicas, checkpoints)
    arrays = scores[0].arrays()
    if offsets := OBJECTIVES[recipe.objective].of(counts, recipe).offsets(target):
        arrays["context_offset"], arrays["focal_offset"] = offsets
    return Fitted(arrays, curve)


def tile_target(plan: Plan) -> Target:
    recipe = plan.recipe
    weighted = OBJECTIVES[recipe.objective].weighted
    return Target.of(
        plan.counts, recipe.temperature, recipe.base, recipe.context_smoothing, weighted
    )


def new_score(plan: Plan, target: Target, device: str = "") -> Any:
    counts, recipe, _, earlier = plan
    sizes = {"relations": len(counts.relations), "context_dim": len(counts.own_contexts or ())}
    extra = {name: size for name, size in sizes.items() if size}
    with tf.device(device):
        score = SCORES[recipe.model](
            len(counts.words), recipe.dim, seed=recipe.seed, dtype="float32", **extra
        )
        score.build(None)
        if earlier is not None:
            copy_weights(earlier, counts, score, recipe.context_smoothing)
        return OBJECTIVES[recipe.objective].of(counts, recipe).constrained(score, target)
