"""The whole job: from a corpus or counts to a model and, if wanted, its folder."""

import contextlib
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from hilbert_tf.composition.fitting import with_composition
from hilbert_tf.corpus.labels import GIVEN_LABELS
from hilbert_tf.corpus.options import RUN_OPTIONS
from hilbert_tf.corpus.sources import Corpus
from hilbert_tf.counts.options import CountOptions
from hilbert_tf.counts.table import Counts, load_counts
from hilbert_tf.errors import HilbertError, OutputExistsError
from hilbert_tf.groups.fitting import fit_shifts, plan_shifts
from hilbert_tf.io.staging import PathLike, local, unfinished
from hilbert_tf.log import logger
from hilbert_tf.model.embeddings import ASSETS, Embeddings
from hilbert_tf.model.foreign.loading import Source
from hilbert_tf.model.stored import MODEL_FORMAT, load
from hilbert_tf.options import option_fields, takes
from hilbert_tf.runtime.tf_config import is_chief
from hilbert_tf.training.anchoring import anchored
from hilbert_tf.training.checkpoint import ANY_CHECKPOINT, discard_checkpoints, lstm_checkpoints
from hilbert_tf.training.methods import GEOMETRIES
from hilbert_tf.training.options import TrainOptions
from hilbert_tf.training.recipe import Request
from hilbert_tf.training.tiles.warm_start import StartOptions, as_start
from hilbert_tf.training.trainer import plan_run, train_planned


class Outcome(NamedTuple):
    """`trained` is false if `resume` found the model finished, and `saved` on other workers too."""

    model: Embeddings
    trained: bool
    saved: bool


@takes(CountOptions, TrainOptions)
def train(
    counts: Counts | Corpus,
    *,
    vocabulary: Counts | PathLike | Iterable[str] | None = None,
    start_from: Source | None = None,
    work_dir: PathLike | None = None,
    strategy: Any = None,
    output: PathLike | None = None,
    overwrite: bool = False,
    **options: Any,
) -> Embeddings:
    """Fits a model to counts, or to a corpus, which it first counts.

    Args:
        counts: The result of `count`, a folder of stored counts, or whatever `count` takes.
        vocabulary: For a corpus, as in `count`.
        start_from: A model, or whatever `load_vectors` takes, whose words start where they are.
        work_dir: A folder for checkpoints. Without it or `output`, none are written.
        strategy: A `tf.distribute` strategy. Default: the workers of TF_CONFIG, or else every GPU.
        output: A folder to save the model in. It is checked first, and locked while the run lasts.
        overwrite: Whether to replace an earlier model at `output`.
    """
    job = counts, options, start_from, output, overwrite, work_dir, strategy, vocabulary
    return run_job(*job).model


def run_job(
    source: Counts | Corpus,
    options: dict[str, Any],
    start_from: Source | None = None,
    output: PathLike | None = None,
    overwrite: bool = False,
    work_dir: PathLike | None = None,
    strategy: Any = None,
    vocabulary: Counts | PathLike | Iterable[str] | None = None,
) -> Outcome:
    """`train`, which also tells what it did. All that can be checked is, before any long work."""
    counting, training = (
        {name: value for name, value in options.items() if name in option_fields(kind)}
        for kind in (CountOptions, TrainOptions)
    )
    request = Request(**training)
    if isinstance(source, str | os.PathLike) and _is_stored(source):
        source = load_counts(source, verify=True)
    if isinstance(source, Counts):
        if vocabulary is not None:
            raise HilbertError("Counts have their vocabulary. Leave it out, or give the corpus.")
        _check_counted_with(source, counting)
        counting = {"workers": counting.get("workers"), "context": source.options.context}
        counting["group_by"] = source.options.group_by
    elif request.reads_tokens:
        counting["keep_tokens"] = True
    settings = CountOptions(**counting)
    if "phrases" in counting:  # they may have come from an iterator
        counting["phrases"] = settings.phrases
    output, resume = output if is_chief() else None, request.given.get("resume", False)
    if output is not None:  # a run that was killed as it ended may have left its model
        MODEL_FORMAT.check_output(output, overwrite or resume)
    request.check_context(settings.context)
    if settings.group_by is not None and request.model in GEOMETRIES:
        raise HilbertError(f"--model={request.model} cannot have groups. Leave out --group_by.")
    earlier = None if start_from is None else as_start(start_from)
    for name in () if earlier else sorted(request.given.keys() & option_fields(StartOptions)):
        logger.warning("--%s does nothing without --start_from.", name)
    if earlier and earlier.language_model:
        logger.warning("--start_from takes a biLM's tables, but not its LSTMs.")
    with contextlib.nullcontext() if output is None else unfinished(output) as partial:
        left = partial and any(partial.glob(ANY_CHECKPOINT))
        if left and not (resume or overwrite):
            raise OutputExistsError(
                f"An interrupted run left a checkpoint in {partial}. Pass --resume to go on from "
                "it, or --overwrite to start again."
            )
        work = local(work_dir) if work_dir else partial
        if not isinstance(source, Counts):
            from hilbert_tf.counts.counting import count  # stored counts need no reader

            source = count(source, vocabulary=vocabulary, work_dir=work, **counting)
        plan = plan_run(source, request, earlier, work, strategy, settings.workers)
        if output is not None and resume and not overwrite and Path(output, ASSETS).exists():
            if plan.produced(model := load(output)):
                return Outcome(model, trained=False, saved=False)
            MODEL_FORMAT.check_output(output, overwrite)
        if resume:
            lstm_checkpoints(plan.job).progress()  # another run's is refused before any training
        elif left:
            discard_checkpoints(plan.job)
        concordance = source.grouping and plan_shifts(source, plan.job.dim, plan.job.memory)
        model = train_planned(plan)
        if earlier:
            model = anchored(model, earlier, StartOptions.among(request.given))
        if source.nearby:
            model = with_composition(model, source, plan.job.seed)
        if plan.recipe.lstms:
            from hilbert_tf.bilm.fitting import fit_language_model  # imports Keras

            model.language_model = fit_language_model(model, plan.job, plan.recipe.lstms)
        if concordance:
            model.shifts = fit_shifts(model, source, concordance, settings.cores)
        del source, plan, concordance  # saving needs the memory
        if output is not None:
            model.save(output, overwrite)
    return Outcome(model, trained=True, saved=output is not None)


def _is_stored(path: PathLike) -> bool:
    """A model's folder too, so that it is refused by name and not read as text."""
    folder = Path(path).expanduser()
    return any(os.path.lexists(folder / name) for name in ("frequencies.npy", ASSETS))


def _check_counted_with(counts: Counts, given: dict[str, Any]) -> None:
    for name, value in given.items():
        if name == "group_by" and not isinstance(value, str | None):
            value = GIVEN_LABELS
        used = getattr(counts.options, name)
        if value not in (None, used) and name not in ("seed", *RUN_OPTIONS):
            raise HilbertError(
                f"The text was counted with --{name}={used}, so --{name}={value} cannot apply. "
                "Leave it out, or count again from --corpus."
            )
