"""From counts and a request to a trained model."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from hilbert_tf.bilm.options import BILM
from hilbert_tf.counts.table import Counts
from hilbert_tf.errors import HilbertError
from hilbert_tf.io.staging import SHARD_SUFFIX, PathLike, digest
from hilbert_tf.log import logger
from hilbert_tf.model.embeddings import Embeddings
from hilbert_tf.model.stored import new_model
from hilbert_tf.runtime.memory import machine_memory, parse_size, size_text
from hilbert_tf.runtime.tf_config import cluster_size
from hilbert_tf.training.method import FLOAT, Curve, Job, diverged
from hilbert_tf.training.own_scores import lower_own_scores
from hilbert_tf.training.recipe import Recipe, Request
from hilbert_tf.training.target import Target, smoothing_gap
from hilbert_tf.training.tiles.backends import start_replicas
from hilbert_tf.training.tiles.objectives import Objective
from hilbert_tf.training.tiles.warm_start import inherited_options

CHECKPOINT = f"checkpoint{SHARD_SUFFIX}"
TABLE_COPIES = 2  # of each of the two tables, once the word vectors are being made
LEAST_GAIN, LEAST_GEOMETRIC_GAIN = 1e-3, 1e-2  # shares of the first loss that must be taken off
LEAST_SPREAD, PROBED_WORDS = 0.01, 200  # of what the vectors add to frequent words' scores


class Plan(NamedTuple):
    recipe: Recipe
    job: Job

    def produced(self, model: Embeddings) -> bool:
        return model.metadata.get("run") == digest(self.job.identity)


def plan_run(
    counts: Counts,
    request: Request,
    earlier: Embeddings | None = None,
    work_dir: PathLike | None = None,
    strategy: Any = None,
    threads: int | None = None,
) -> Plan:
    """Settles every option. Raises if the run makes no sense, or cannot fit in memory."""
    if earlier is not None:
        inherited = inherited_options(earlier, counts, request.name, request.given)
        request = request.adding(inherited)
    if cluster_size() > 1 and (request.has_lstms or not issubclass(request.method, Objective)):
        name = BILM if request.has_lstms else request.name
        raise HilbertError(f"{name} trains on one machine. Unset TF_CONFIG.")
    replicas = None
    if issubclass(request.method, Objective):
        replicas = start_replicas(strategy, threads)
    count = replicas.count if replicas else 1
    recipe = request.recipe(counts, count)
    run = recipe.run
    if run.resume and work_dir is None and (not replicas or replicas.is_chief):
        raise HilbertError("resume needs work_dir, the folder that the first run was given.")
    sources = {"counts": counts.digest, "start_from": earlier and digest(earlier.metadata)}
    job = Job(
        *(counts, recipe.method, recipe.score, run.dim, run.seed, run.memory),
        identity={**sources, "replicas": count, **recipe.stored()},
        replicas=replicas,
        earlier=earlier,
        checkpoint=None if work_dir is None else Path(work_dir).expanduser() / CHECKPOINT,
        checkpoint_seconds=run.checkpoint_seconds,
        resume=run.resume,
        cores=threads or counts.options.cores,
    )
    _check_memory(recipe, job)
    return Plan(recipe, job)


def train_planned(plan: Plan) -> Embeddings:
    recipe, job = plan
    counts, method = job.counts, recipe.method
    arrays, curve = recipe.trainer.fit(job)
    counts.release()
    if not all(np.isfinite([array.min(), array.max()]).all() for array in arrays.values()):
        raise diverged("some weights are not finite")
    arrays = _on_the_scale_of_pmi(arrays, recipe, counts)
    described: dict[str, Any] = {"formula": "vector", "covector_share": 0.0}
    if recipe.word_vector:
        two_views = recipe.run.model == "dual" and method.two_views
        added, described = recipe.word_vector.make(arrays, counts, two_views)
        arrays |= added
    if recipe.run.model == "dual" and getattr(method, "damping", None):
        lower_own_scores(arrays, counts)
    estimates = method.estimates + ", with smoothed contexts" * (
        "context_offset" in arrays and method.smoothing != 1
    )
    metadata = {
        "counts": counts.stored_options,
        "training": recipe.stored(),
        "score": {"estimates": estimates, "gives_pmi": method.gives_pmi},
        "run": digest(job.identity),
        "curve": curve,
        "word_vector": described,
    }
    arrays = {"word_centre": np.zeros(job.dim), "frequencies": counts.frequencies, **arrays}
    model = new_model(counts.words, arrays, metadata, counts.relations, counts.own_contexts)
    _warn_if_nothing_is_learnt(model, job, curve)
    return model


def _warn_if_nothing_is_learnt(model: Embeddings, job: Job, curve: Curve) -> None:
    gain = LEAST_GEOMETRIC_GAIN if model.geometry else LEAST_GAIN
    if curve and job.earlier is None and curve[-1][1] > (1 - gain) * curve[0][1]:
        logger.warning(
            "The model has learnt nothing: the loss went from %.3g to %.3g. Try the default "
            "--learning_rate and --steps, or more text.",
            *(curve[0][1], curve[-1][1]),
        )
    elif isinstance(job.method, Objective):  # the biases alone can lower the loss
        fullest = int(job.counts.margins[0].sum(axis=1).argmax())
        rows, columns = (np.argsort(-side[fullest])[:PROBED_WORDS] for side in job.counts.margins)
        scores = model.tile_scores(rows, columns, fullest)
        scores = scores - scores.mean(axis=0)
        if (scores - scores.mean(axis=1, keepdims=True)).std() < LEAST_SPREAD:
            logger.warning(
                "The model has learnt nothing but how frequent words are: its vectors are near "
                "zero. Lower --l2, or give more text."
            )


def _on_the_scale_of_pmi(
    arrays: dict[str, np.ndarray], recipe: Recipe, counts: Counts
) -> dict[str, np.ndarray]:
    """Adds the priors, and moves any smoothing of the contexts from their biases to the offsets."""
    plain = Target.of(counts, base=getattr(recipe.score, "base", "conditional"))
    whole = {
        "context_bias": np.zeros(len(counts.contexts)),
        "focal_bias": np.zeros(len(counts.words)),
        "context_log_prior": np.log(plain.context.prior),
        "focal_log_prior": np.log(plain.focal.prior),
        **({"relation_log_prior": np.log(plain.slice_prior)} if counts.relations else {}),
        **arrays,
    }
    if recipe.method.gives_pmi and recipe.method.smoothing != 1:
        gap = smoothing_gap(counts, recipe.method.smoothing)
        whole["context_bias"] = whole["context_bias"] + gap[0]
        if "context_offset" in whole:
            whole["context_offset"] = whole["context_offset"] - gap
    return whole


def _check_memory(recipe: Recipe, job: Job) -> None:
    """TensorFlow's own memory is left out, and so are counts, which can stay on disk."""
    rows, columns = job.counts.shards[0].shape
    tables = TABLE_COPIES * FLOAT * job.dim * (rows + columns + job.dim * len(job.counts.relations))
    needs = {
        "Lower --dim, or count with a lower --vocab_size": tables,
        "Lower --subword_buckets": recipe.word_vector.bytes(job.dim) if recipe.word_vector else 0,
        **recipe.trainer.memory_needs(job),
    }
    limit = min(machine_memory(), parse_size(job.memory)) if job.memory else machine_memory()
    if (needed := sum(needs.values())) > limit:
        by_flag = limit < machine_memory()
        raise HilbertError(
            f"Training {columns:,} words of {job.dim} dimensions needs about "
            f"{size_text(needed)}, but {'--memory allows' if by_flag else 'this machine has'} "
            f"{size_text(limit)}. {max(needs, key=needs.__getitem__)}"
            f"{', or raise --memory' * by_flag}."
        )
