"""What `hilbert tag` and `hilbert classify` share."""

from collections.abc import Callable, Collection
from typing import Any

import hilbert_tf as ht
from hilbert_tf.errors import HilbertError
from hilbert_tf.options import Options
from hilbert_tf.runtime.backend import start_tensorflow

from .command import Command
from .printing import print_json, print_table

_APPLYING_FLAGS = ("model_dir", "input", "json")


def define_flags(
    command: Command, options: type[Options], data: str, new_input: str, output: str = ""
) -> None:
    command.flag(
        "model_dir",
        None,
        "A model folder, a word2vec or GloVe file, or hf:NAME for a Hugging Face encoder; none, "
        "or `random`, for no pretrained vectors. With --input, the --output of an earlier run.",
        str,
    )
    command.paths_flag("train", f"Training data: {data}")
    command.paths_flag("dev", "Held-out data to tune on. Default: part of --train.")
    command.paths_flag("test", "Data to score at the end.")
    command.flag("input", None, f"Label this file instead of training: {new_input}", str)
    command.output_flags(f"Folder for the SavedModel. Default: save nothing. {output}".strip())
    command.flag("json", False, "Print JSON.")
    command.option_flags(options)


def train_or_apply(
    command: Command,
    options: type[Options],
    function: str,
    apply: Callable[[str, str], None],
    only_to_apply: Collection[str],
    also_to_apply: Collection[str] = (),
) -> None:
    """Calls `apply(folder, file)` with --input, and else the library's `function`, to train.

    Args:
        only_to_apply, also_to_apply: The command's own flags that go with --input.
    """
    flags = command.flags
    settings = command.options(options)
    if bool(flags.input) == bool(command.paths("train")):
        raise HilbertError(f"Pass either --train or --input. Example: {command.example}")
    for name in (name for name in flags if flags[name].present):
        if flags.input and name not in (*_APPLYING_FLAGS, *only_to_apply, *also_to_apply):
            raise HilbertError(f"--input takes no --{name}. Leave that out.")
        if not flags.input and name in only_to_apply:
            raise HilbertError(f"--{name} goes with --input, not --train. Leave it out.")
    start_tensorflow()
    if flags.input:
        apply(command.required("model_dir"), flags.input)
        return

    results = getattr(ht, function)(
        flags.model_dir,
        train=command.paths("train"),
        dev=command.paths("dev"),
        test=command.paths("test"),
        output=flags.output,
        overwrite=flags.overwrite,
        **settings,
    )
    if flags.json:
        print_json(results)
    else:
        _print_results(results)


def _print_results(results: dict[str, Any]) -> None:
    """Each label's figures on the last split, and then those of the whole."""
    splits = [split for split in ("dev", "test") if split in results]
    rows = []
    for label, figures in results["by_label"][splits[-1]].items():
        shares = (f"{figures[name]:.4f}" for name in ("precision", "recall", "f1"))
        rows.append([label, *shares, f"{figures['support']:,}"])
    print_table([f"{splits[-1]}, by label", "precision", "recall", "f1", "support"], rows)
    print()
    rows = [[split, *(f"{value:.4f}" for value in results[split].values())] for split in splits]
    print_table([f"epoch {results['epoch']}", *results["dev"]], rows)
