"""hilbert train"""

import functools
from collections.abc import Iterable

import hilbert_tf as ht
from hilbert_tf.counts.options import CountOptions
from hilbert_tf.errors import HilbertError
from hilbert_tf.training.options import TrainOptions
from hilbert_tf.training.train import run_training

from .command import Command

COMMAND = Command(
    "train",
    "Train a model on a corpus, or on stored counts.",
    "hilbert train --corpus='news/*.txt.gz' --context=right --output=saved_models/news",
)
COMMAND.corpus_flag()
COMMAND.flag("counts", None, "A folder made by `hilbert count`, in place of --corpus.", str)
COMMAND.flag("start_from", None, "A model or a vector file, whose words start where they are.", str)
COMMAND.output_flags("Folder for the model.", default="saved_models/model")
COMMAND.option_flags(CountOptions, TrainOptions)


def run(arguments: list[str]) -> None:
    corpus = COMMAND.corpus()
    stored = COMMAND.flags.counts
    if bool(corpus) == bool(stored):
        raise HilbertError(f"Pass either --corpus or --counts. Example: {COMMAND.example}")
    source = corpus or ht.load_counts(stored, verify=True)
    train_and_save(COMMAND, source, COMMAND.required("output"), COMMAND.flags.start_from)


def train_and_save(
    command: Command, source: Iterable[str] | ht.Counts, output: str, start_from: str | None = None
) -> ht.Embeddings:
    options = command.given(CountOptions, TrainOptions)
    outcome = run_training(
        source, options, start_from=start_from, output=output, overwrite=command.flags.overwrite
    )
    model = outcome.model
    if outcome.saved:
        print(f"Saved {len(model):,} words of {model.dim} dimensions to {output}")
    elif not outcome.trained:
        print(f"{output} is already finished.")
    return model


main = functools.partial(COMMAND.main, run)

if __name__ == "__main__":
    main()
