"""hilbert train"""

import contextlib
import dataclasses
import functools
from pathlib import Path
from typing import TYPE_CHECKING, Any

import hilbert_tf as ht
from hilbert_tf.corpus.options import RUN_OPTIONS
from hilbert_tf.counts.options import CountOptions
from hilbert_tf.errors import HilbertError, OutputExistsError
from hilbert_tf.io.staging import unfinished
from hilbert_tf.model.stored import MODEL_FORMAT
from hilbert_tf.runtime.tf_config import is_chief
from hilbert_tf.training.options import CHECKPOINT, TrainOptions

from .command import Command, start_tensorflow

if TYPE_CHECKING:
    from hilbert_tf.corpus.sources import Corpus

COMMAND = Command(
    "train",
    "Train a model on a corpus, or on stored counts.",
    "hilbert train --corpus='news/*.txt.gz' --context=right --output=saved_models/news",
)
COMMAND.corpus_flag()
COMMAND.flag("counts", None, "A folder made by `hilbert count`, in place of --corpus.", str)
COMMAND.flag("start_from", None, "An earlier model, whose words start where it left them.", str)
COMMAND.output_flags("Folder for the model.", default="saved_models/model")
COMMAND.option_flags(CountOptions, TrainOptions)


def run(arguments: list[str]) -> None:
    corpus, stored = COMMAND.corpus(), COMMAND.flags.counts
    if bool(corpus) == bool(stored):
        raise HilbertError(f"Pass either --corpus or --counts. Example: {COMMAND.example}")
    source = corpus or _stored_counts(stored)
    train_and_save(COMMAND, source, COMMAND.required("output"), COMMAND.flags.start_from)


def train_and_save(
    command: Command, source: "Corpus | ht.Counts", output: str, start_from: str | None = None
) -> ht.Embeddings:
    counting, training = command.options(CountOptions), command.options(TrainOptions)
    overwrite, resume = command.flags.overwrite, command.flags.resume
    if is_chief():  # a run that was killed as it ended may have left its model
        MODEL_FORMAT.check_output(output, overwrite or resume)
    context = source.options.context if isinstance(source, ht.Counts) else counting["context"]
    TrainOptions(**training).check_context(context)
    earlier = ht.load(start_from) if start_from else None
    with unfinished(output) if is_chief() else contextlib.nullcontext() as work:
        if work and (work / CHECKPOINT).exists() and not (resume or overwrite):
            raise OutputExistsError(
                f"An interrupted run left a checkpoint in {work}. Pass --resume to go on from it, "
                "or --overwrite to start again."
            )
        if not isinstance(source, ht.Counts):
            source = ht.count(source, work_dir=work, **counting)
        start_tensorflow(counting["workers"], distributed=True)
        from hilbert_tf.training import trainer

        plan = trainer.plan(source, earlier, **training)
        if work and resume and not overwrite and Path(output, MODEL_FORMAT.metadata_file).exists():
            if plan.made(model := ht.load(output)):
                print(f"{output} is already finished.")
                return model
            MODEL_FORMAT.check_output(output, overwrite)
        model = trainer.carry_out(plan, work)
        del source, plan  # saving needs the memory
        if work:
            model.save(output, overwrite)
            print(f"Saved {len(model):,} words of {model.dim} dimensions to {output}")
    return model


def _stored_counts(folder: str) -> "ht.Counts":
    counts = ht.load_counts(folder)
    made_with: dict[str, Any] = dataclasses.asdict(counts.options)
    for name, value in COMMAND.options(CountOptions).items():
        changed = COMMAND.flags[name].present and value != made_with[name]
        if changed and name not in ("seed", *RUN_OPTIONS):
            raise HilbertError(
                f"{folder} was counted with --{name}={made_with[name]}, so --{name}={value} "
                "cannot apply. Leave it out, or count again from --corpus."
            )
    return counts


main = functools.partial(COMMAND.main, run)

if __name__ == "__main__":
    main()
