"""A run from start to end: from a corpus or counts to a model and, if wanted, its folder."""

import functools
import os
from collections.abc import Iterable
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any, NamedTuple

from hilbert_tf.corpus.sources import Corpus
from hilbert_tf.counts.options import CountOptions
from hilbert_tf.counts.table import Counts, load_counts
from hilbert_tf.errors import HilbertError
from hilbert_tf.io.staging import PathLike
from hilbert_tf.model.embeddings import Embeddings
from hilbert_tf.model.folder import ASSETS
from hilbert_tf.model.foreign.loading import Source
from hilbert_tf.options import takes
from hilbert_tf.runtime.backend import start_tensorflow
from hilbert_tf.runtime.background import offering
from hilbert_tf.runtime.replicas import Strategy
from hilbert_tf.training.assembly import trained_model
from hilbert_tf.training.config import TrainConfig
from hilbert_tf.training.defaults import resolve
from hilbert_tf.training.memory_check import MemoryBudget
from hilbert_tf.training.options import TrainOptions
from hilbert_tf.training.run import OptionValues
from hilbert_tf.training.start import as_start
from hilbert_tf.training.workspace import Workspace

GivenVocabulary = Counts | PathLike | Iterable[str] | None


class Outcome(NamedTuple):
    """`trained` is false if `resume` found the model finished, and `saved` on other workers too."""

    model: Embeddings
    trained: bool
    saved: bool


@takes(CountOptions, TrainOptions)
def train(
    counts: Counts | Corpus,
    *,
    vocabulary: GivenVocabulary = None,
    start_from: Source | None = None,
    work_dir: PathLike | None = None,
    strategy: Strategy = None,
    output: PathLike | None = None,
    overwrite: bool = False,
    **options: Any,
) -> Embeddings:
    """Fits a model to counts, or to a corpus, which it first counts.

    >>> model = ht.train(["the red apple falls", "the wild fox runs"] * 50, dim=8, subsample=0)
    >>> model["apple"].shape
    (8,)

    Returns:
        The model, which is also saved if there is an `output`.

    Raises:
        HilbertError: The options do not go together, the corpus cannot give a model, the run
            cannot fit in memory, or `output` is taken. All are found before training starts.

    Args:
        counts: The result of `count`, a folder of stored counts, or whatever `count` takes.
        vocabulary: For a corpus, as in `count`.
        start_from: A model, or whatever `load_vectors` takes, whose words start where they are.
        work_dir: A folder for checkpoints. Without it or `output`, none are written.
        strategy: A `tf.distribute` strategy. Default: the workers of TF_CONFIG, or else every GPU.
        output: A folder to save the model in. It is checked first, and locked while the run lasts.
        overwrite: Whether to replace an earlier model at `output`.
    """
    outcome = run_training(
        counts,
        options,
        vocabulary=vocabulary,
        start_from=start_from,
        work_dir=work_dir,
        strategy=strategy,
        output=output,
        overwrite=overwrite,
    )
    return outcome.model


def run_training(
    source: Counts | Corpus,
    options: OptionValues,
    *,
    vocabulary: GivenVocabulary = None,
    start_from: Source | None = None,
    work_dir: PathLike | None = None,
    strategy: Strategy = None,
    output: PathLike | None = None,
    overwrite: bool = False,
) -> Outcome:
    """`train`, which also tells what it did."""
    source = _opened(source)
    counted = source.options if isinstance(source, Counts) else None
    config = TrainConfig.parse(options, counted, has_start=start_from is not None)
    budget = MemoryBudget(config, saves=output is not None)
    with Workspace(output, work_dir, overwrite, config.given.get("resume", False)) as work:
        earlier = None if start_from is None else as_start(start_from)
        with _tensorflow_starting(config, budget):
            counts = _counts_for(source, vocabulary, config, work)
        run = resolve(config, counts, earlier, work.folder, strategy)
        budget.check(run)
        finished = work.finished_model(run)
        if finished is not None:
            return Outcome(finished, trained=False, saved=False)
        work.prepare(run)
        model = trained_model(run)
        for stage in run.stages:
            model = stage.fit(model, run)
        del source, counts, run  # saving needs the memory
        saved = work.save(model)
    return Outcome(model, trained=True, saved=saved)


def _opened(source: Counts | Corpus) -> Counts | Corpus:
    """The counts, if it names a stored folder. A model's is refused by name, not read as text."""
    if not isinstance(source, str | os.PathLike):
        return source
    folder = Path(source).expanduser()
    if any(os.path.lexists(folder / name) for name in ("frequencies.npy", ASSETS)):
        return load_counts(source, verify=True)
    return source


def _tensorflow_starting(config: TrainConfig, budget: MemoryBudget) -> AbstractContextManager[None]:
    """Its import takes seconds, which a spare core can spend while the text is read."""
    if config.workers == 1 or not budget.can_start_tensorflow_early:
        return nullcontext()
    return offering(functools.partial(start_tensorflow, config.workers))


def _counts_for(
    source: Counts | Corpus, vocabulary: GivenVocabulary, config: TrainConfig, work: Workspace
) -> Counts:
    if isinstance(source, Counts):
        if vocabulary is not None:
            raise HilbertError("Counts have their vocabulary. Leave it out, or give the corpus.")
        source.verify()
        return source
    from hilbert_tf.counts.counting import count  # stored counts need no reader

    arguments = dict(config.count_arguments)
    if config.needs_tokens:
        arguments["keep_tokens"] = True
    return count(source, vocabulary=vocabulary, work_dir=work.folder, **arguments)
