"""What `hilbert tag` and `hilbert classify` share."""

from collections.abc import Callable
from typing import Any

from hilbert_tf.errors import HilbertError
from hilbert_tf.options import Options
from hilbert_tf.runtime.backend import start_tensorflow

from .command import Command
from .printing import print_json, print_table

_APPLYING_FLAGS = ("model_dir", "input", "json")


def define_flags(command: Command, options: type[Options], data: str, new_input: str) -> None:
    command.flag(
        "model_dir",
        None,
        "A model folder, a word2vec or GloVe file, or hf:NAME for a Hugging Face encoder; none, "
        "or `random`, for a random start. With --input, the --output of an earlier run.",
        str,
    )
    command.paths_flag("train", f"Training data: {data}")
    command.paths_flag("dev", "Data to stop early on. Default: a tenth of --train.")
    command.paths_flag("test", "Data to score at the end.")
    command.flag("input", None, f"Label this file instead of training: {new_input}", str)
    command.output_flags("Folder for the SavedModel. Default: save nothing.")
    command.flag("json", False, "Print JSON.")
    command.option_flags(options)


def train_or_apply(
    command: Command, options: type[Options], function: str, apply: Callable[[str, str], None]
) -> None:
    """Calls `apply(folder, file)` with --input, and else the library's `function`, to train."""
    flags = command.flags
    settings = command.options(options)
    if bool(flags.input) == bool(command.paths("train")):
        raise HilbertError(f"Pass either --train or --input. Example: {command.example}")
    unused = [name for name in flags if flags[name].present and name not in _APPLYING_FLAGS]
    if flags.input and unused:
        raise HilbertError(
            f"--input prints its labels, and takes no --{unused[0]}. Leave that out."
        )
    start_tensorflow()
    if flags.input:
        apply(command.required("model_dir"), flags.input)
        return
    from hilbert_tf.downstream import tasks

    results: dict[str, Any] = getattr(tasks, function)(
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
        return
    splits = [split for split in ("dev", "test") if split in results]
    rows = ([split, *(f"{value:.4f}" for value in results[split].values())] for split in splits)
    print_table([f"epoch {results['epoch']}", *results["dev"]], rows)
