"""From what a user asked for, to a run with every option settled.

An option's default stands beside its declaration. Where the right value follows the counts, its
owner has a `defaults` method, and `_settled_values` is the one place where those are merged.
"""

from pathlib import Path
from typing import Any

from hilbert_tf.counts.table import Counts
from hilbert_tf.errors import HilbertError
from hilbert_tf.model.embeddings import Embeddings
from hilbert_tf.model.scores import SCORES
from hilbert_tf.options import option_fields
from hilbert_tf.runtime.progress import progress_bar
from hilbert_tf.runtime.replicas import Replicas, Strategy
from hilbert_tf.training.config import TrainConfig
from hilbert_tf.training.methods import trainer_of
from hilbert_tf.training.options import RunOptions
from hilbert_tf.training.run import OptionValues, Run
from hilbert_tf.training.start import inherited_options
from hilbert_tf.training.word_vector.recipe import WordVectorOptions

UNTYPED_DEFAULTS = {"model": "dual", "dim": 300}
TYPED_DEFAULTS = {"model": "typed", "dim": 128}  # typed counts are far sparser, and overfit sooner


def resolve(
    config: TrainConfig,
    counts: Counts,
    earlier: Embeddings | None = None,
    work_dir: Path | None = None,
    strategy: Strategy = None,
) -> Run:
    """Settles every option, and starts the backend.

    Raises:
        HilbertError: The run does not suit the counts.
    """
    _check_counts(config, counts)
    chosen = dict(config.given)
    if config.score_name is not None:
        chosen["model"] = config.score_name
    if earlier is not None:
        chosen |= inherited_options(earlier, counts, config, chosen)
        chosen.setdefault("tied", False)  # its two tables may be related in any way
    trainer_class = trainer_of(config.method)
    with progress_bar("Starting", total=None, minor=True):
        replicas = trainer_class.start(config.method_name, strategy, config.workers)
    values = _settled_values(config, counts, chosen, replicas)
    common = RunOptions.among(values)
    score_class = SCORES.get(common.model)
    run = Run(
        counts=counts,
        given=config.given,
        model=common.model,
        objective=common.objective,
        dim=common.dim,
        seed=common.seed,
        method=config.method.among(values),
        trainer=trainer_class.among(values),
        score=score_class.among(values) if score_class else None,
        word_vector=WordVectorOptions.among(values) if score_class else None,
        stages=tuple(stage.among(values) for stage in config.stages),
        earlier=earlier,
        replicas=replicas,
        cores=config.workers or counts.options.cores,
        memory=common.memory,
        work_dir=work_dir,
        checkpoint_seconds=common.checkpoint_seconds,
        resume=common.resume,
    )
    _check_run(config, run)
    return run


def _settled_values(
    config: TrainConfig, counts: Counts, chosen: dict[str, Any], replicas: Replicas
) -> dict[str, Any]:
    """Each source in turn fills in what the user, and the sources before it, left open."""
    values = dict(chosen)

    def fill(defaults: OptionValues) -> None:
        for name, value in defaults.items():
            values.setdefault(name, value)

    fill(config.method.defaults(counts))
    fill(TYPED_DEFAULTS if counts.relations else UNTYPED_DEFAULTS)
    if values["model"] != "dual":
        values["context_smoothing"] = 1.0  # only a bias of the contexts' own can undo it
    fill(trainer_of(config.method).defaults(counts, values, replicas))
    fill(WordVectorOptions.defaults(counts))
    for stage in config.stages:
        fill(stage.defaults(counts, values))
    return values


def _check_counts(config: TrainConfig, counts: Counts) -> None:
    if counts.relations:  # only counting shows whether given pairs have them
        config.check_context("typed")
    elif config.score_name in SCORES and SCORES[config.score_name].typed:
        raise HilbertError(
            "--model=typed needs relations, but the pairs have none. Add a fourth column, or "
            "leave --model out."
        )
    if config.needs_tokens and not counts.tokens:
        reader = config.method_name if config.method.reads_tokens else config.model
        raise HilbertError(
            f"{reader} reads the text in order, but these counts did not keep it. Count again "
            "with --keep_tokens, or give the corpus."
        )


def _check_run(config: TrainConfig, run: Run) -> None:
    if run.resume and run.work_dir is None and run.replicas.is_chief:
        raise HilbertError("resume needs work_dir, the folder that the first run was given.")
    used = run.stored_options()
    for name in option_fields(*SCORES.values()):
        if name in config.given and name not in used:
            raise HilbertError(
                f"--{name} does nothing for {config.method_name} with --model={run.model}. "
                "Leave it out."
            )
    run.trainer.check(run)
    if run.word_vector is not None:
        run.word_vector.check(run.counts, run.dim, config.given)
    for stage in run.stages:
        stage.check(run)
