"""From counts to a trained model."""

import dataclasses
from collections.abc import Callable
from typing import Any

import numpy as np
import tensorflow as tf

from hilbert_tf.counts.table import Counts, as_counts
from hilbert_tf.errors import HilbertError
from hilbert_tf.io.staging import digest
from hilbert_tf.io.storage import PathLike
from hilbert_tf.model.embeddings import Embeddings
from hilbert_tf.model.stored import as_model, new_model
from hilbert_tf.training.footprint import check_fits, release_counts
from hilbert_tf.training.methods import WITH_SMOOTHING
from hilbert_tf.training.options import TrainOptions
from hilbert_tf.training.pairs.gaussian import train_gaussians
from hilbert_tf.training.pairs.poincare import train_in_the_ball
from hilbert_tf.training.plan import Fitted, Plan
from hilbert_tf.training.recipe import recipe_for
from hilbert_tf.training.spectral.svd import factorise
from hilbert_tf.training.target import Target, smoothing_gap
from hilbert_tf.training.tiles.loop import diverged
from hilbert_tf.training.tiles.replicas import Replicas, default_strategy
from hilbert_tf.training.tiles.tile_trainer import train_on_tiles
from hilbert_tf.training.tiles.warm_start import inherited_options
from hilbert_tf.training.word_vector import word_tables

TRAINERS: dict[str, Callable[[Plan, PathLike | None], Fitted]] = {
    "tiles": train_on_tiles,
    "spectral": factorise,
    "gaussian": train_gaussians,
    "poincare": train_in_the_ball,
}


def train(
    counts: Counts | PathLike,
    *,
    start_from: Embeddings | PathLike | None = None,
    work_dir: PathLike | None = None,
    strategy: tf.distribute.Strategy | None = None,
    **options: Any,
) -> Embeddings:
    """Fits a model to counts.

    Args:
        counts: The result of `count`, or a folder of stored counts.
        start_from: An earlier model, or its folder, whose words start where it left them.
        work_dir: A folder for checkpoints. Without one, none are written.
        strategy: Where to train. Default: the workers of TF_CONFIG, or else every GPU.
        **options: The fields of `TrainOptions`, which are the flags of `hilbert train`.
    """
    return carry_out(plan(counts, start_from, strategy, **options), work_dir)


def plan(
    counts: Counts | PathLike,
    start_from: Embeddings | PathLike | None = None,
    strategy: tf.distribute.Strategy | None = None,
    **options: Any,
) -> Plan:
    """Raises if the run makes no sense, or cannot fit in memory."""
    settings, counts = TrainOptions(**options), as_counts(counts)
    replicas = Replicas(strategy or default_strategy())
    earlier = None if start_from is None else as_model(start_from)
    if earlier is not None:
        settings = dataclasses.replace(settings, **inherited_options(earlier, counts, settings))
    settings.check_context(counts.options.context)
    if settings.method.trainer != "tiles" and replicas.count > len(replicas.devices):
        raise HilbertError(f"{settings.method_name} trains on one machine. Unset TF_CONFIG.")
    recipe = recipe_for(counts, settings, replicas.count)
    check_fits(counts, recipe)
    return Plan(counts, recipe, replicas, earlier)


def carry_out(plan: Plan, work_dir: PathLike | None) -> Embeddings:
    counts, recipe, replicas, _ = plan
    if recipe.resume and work_dir is None and replicas.is_chief:
        raise HilbertError("resume needs work_dir, the folder that the first run was given.")
    arrays, curve = TRAINERS[recipe.method.trainer](plan, work_dir)
    release_counts(counts)
    if not all(np.isfinite(array).all() for array in arrays.values()):
        raise diverged(recipe, "some weights are not finite")
    made, word_vector = word_tables(arrays["vectors"], arrays["covectors"], counts, recipe)
    arrays = _on_the_scale_of_pmi(arrays, plan) | made
    estimates = recipe.method.estimates
    if recipe.context_smoothing == 1:
        estimates = estimates.removesuffix(WITH_SMOOTHING)
    metadata = {
        "counts": counts.stored_options,
        "training": recipe.stored(),
        "score": {"estimates": estimates, "gives_pmi": recipe.method.gives_pmi},
        "run": digest(plan.run),
        "curve": curve,
        "word_vector": word_vector,
    }
    arrays["frequencies"] = counts.frequencies
    return new_model(counts.words, arrays, metadata, counts.relations, counts.own_contexts)


def _on_the_scale_of_pmi(arrays: dict[str, np.ndarray], plan: Plan) -> dict[str, np.ndarray]:
    """Adds the priors, and moves any smoothing of the contexts from their biases to the offsets."""
    counts, recipe = plan.counts, plan.recipe
    plain = Target.of(counts, 1, recipe.base)
    whole = {
        "context_bias": np.zeros(len(counts.contexts)),
        "focal_bias": np.zeros(len(counts.words)),
        "context_log_prior": np.log(plain.context.prior),
        "focal_log_prior": np.log(plain.focal.prior),
        **({"relation_log_prior": np.log(plain.relation_prior)} if counts.relations else {}),
        **arrays,
    }
    if recipe.method.gives_pmi and recipe.context_smoothing != 1:
        gap = smoothing_gap(counts, recipe.context_smoothing)
        whole["context_bias"] = whole["context_bias"] + gap[0]
        whole["context_offset"] = whole["context_offset"] - gap
    return whole
