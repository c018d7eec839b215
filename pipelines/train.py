"""hilbert train"""

import dataclasses
import functools
from typing import TYPE_CHECKING, Any

import hilbert_tf as ht
from hilbert_tf.counts.options import CountOptions
from hilbert_tf.embeddings.model import MODEL_FORMAT
from hilbert_tf.errors import HilbertError
from hilbert_tf.training.options import TrainOptions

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
COMMAND.output_flags("Folder for the model.", default="saved_models/model")
COMMAND.option_flags(CountOptions, TrainOptions)


def run(arguments: list[str]) -> None:
    corpus, stored = COMMAND.corpus(), COMMAND.flags.counts
    if bool(corpus) == bool(stored):
        raise HilbertError(f"Pass either --corpus or --counts. Example: {COMMAND.example}")
    train_and_save(COMMAND, corpus or _stored_counts(stored), COMMAND.required("output"))


def train_and_save(command: Command, source: "Corpus | ht.Counts", output: str) -> ht.Embeddings:
    counting, training = command.options(CountOptions), command.options(TrainOptions)
    MODEL_FORMAT.check_output(output, command.flags.overwrite)
    context = source.options.context if isinstance(source, ht.Counts) else counting["context"]
    TrainOptions(**training).check_context(context)
    counts = source if isinstance(source, ht.Counts) else ht.count(source, **counting)
    start_tensorflow(counting["workers"])
    model = ht.train(counts, **training)
    del counts  # saving needs the memory
    model.save(output, command.flags.overwrite)
    print(f"Saved {len(model):,} words of {model.dim} dimensions to {output}")
    return model


def _stored_counts(folder: str) -> "ht.Counts":
    counts = ht.load_counts(folder)
    made_with: dict[str, Any] = dataclasses.asdict(counts.options)
    for name, value in COMMAND.options(CountOptions).items():
        changed = COMMAND.flags[name].present and value != made_with[name]
        if changed and name not in ("seed", "workers"):
            raise HilbertError(
                f"{folder} was counted with --{name}={made_with[name]}, so --{name}={value} "
                "cannot apply. Leave it out, or count again from --corpus."
            )
    return counts


main = functools.partial(COMMAND.main, run)

if __name__ == "__main__":
    main()
