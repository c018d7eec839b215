"""The `hilbert` command."""

import importlib
import sys
from collections.abc import Sequence
from types import ModuleType

from hilbert_tf.runtime.process import only_train

from .command import fail, reader_may_leave

COMMANDS = (
    "demo",
    "parse",
    "count",
    "train",
    "distil",
    "query",
    "fill",
    "encode",
    "search",
    "duplicates",
    "evaluate",
    "compare",
    "report",
    "transform",
    "export",
    "tag",
    "classify",
    "probe",
    "reproduce",
)


def main(argv: Sequence[str] | None = None) -> None:
    arguments = sys.argv[1:] if argv is None else argv
    name, *rest = arguments or ["--help"]
    if name == "train" and argv is None:  # a program that calls this may want all of Keras
        only_train()
    if name in COMMANDS:
        _binary(name).main(rest)
    elif name in ("help", "-h", "--help"):
        with reader_may_leave():
            print("Usage: hilbert COMMAND --flag=value ...\n\nCommands:")
            for command in COMMANDS:
                print(f"  {command:<11}{_binary(command).COMMAND.summary}")
            print("\nFor a command's flags: hilbert COMMAND --help")
    else:
        fail(f"Unknown command {name!r}. The commands are: {', '.join(COMMANDS)}.")


def _binary(name: str) -> ModuleType:
    return importlib.import_module(f".{name}", __package__)


if __name__ == "__main__":
    main()
