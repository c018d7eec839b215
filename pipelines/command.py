"""What the binaries share: flags made from options, help, and errors without tracebacks."""

import contextlib
import dataclasses
import logging
import os
import shutil
import signal
import sys
import textwrap
import typing
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NoReturn

from absl import flags

from hilbert_tf.errors import HilbertError
from hilbert_tf.io.finding import Paths
from hilbert_tf.log import logger
from hilbert_tf.options import Options, option_fields, option_help, option_type
from hilbert_tf.runtime.backend import start_tensorflow
from hilbert_tf.runtime.process import owning_process

_HELP_INDENT = 21
_DEFINERS: dict[type, Callable[..., Any]] = {
    bool: flags.DEFINE_bool,
    int: flags.DEFINE_integer,
    float: flags.DEFINE_float,
    str: flags.DEFINE_string,
}


class _SwitchOrPath(flags.BooleanParser):
    """Takes --name, --noname and --name=FILE."""

    def parse(self, argument: str | int) -> Any:
        try:
            return super().parse(argument)
        except ValueError:
            return argument


class Command:
    """A command's own flags. Commands do not share absl's global registry, or they would clash."""

    def __init__(self, name: str, summary: str, example: str, arguments: str = "") -> None:
        self.name, self.summary, self.example, self.arguments = name, summary, example, arguments
        self.flags = flags.FlagValues()

    def flag(self, name: str, default: object, help: str, kind: type | None = None) -> None:
        _DEFINERS[kind or type(default)](name, default, help, flag_values=self.flags)

    def list_flag(self, name: str, help: str) -> None:
        """Values between commas. One that holds a comma goes in double quotes."""
        flags.DEFINE_list(name, None, help, flag_values=self.flags)

    def paths_flag(self, name: str, help: str) -> None:
        flags.DEFINE_multi_string(name, None, help, flag_values=self.flags)

    def corpus_flag(self, default: str = "") -> None:
        self.paths_flag(
            "corpus",
            "Files, folders, globs or tfds:NAME, separated by commas. Files hold plain text, "
            f"CoNLL-U or spaCy DocBins, and may be compressed. {default}",
        )

    def output_flags(self, help: str, default: str | None = None) -> None:
        self.flag("output", default, help, str)
        self.flag("overwrite", False, "Replace an earlier output of ours.")

    def option_flags(self, *classes: type[Options]) -> None:
        """A flag for each field. Where two classes have one field, one flag sets both."""
        for name, field in option_fields(*classes).items():
            if os.PathLike in typing.get_args(field.type):
                default = typing.cast(bool | None, field.default)
                switch = flags.BooleanFlag(name, default, option_help(field))
                switch.parser = _SwitchOrPath()
                flags.DEFINE_flag(switch, self.flags)
            else:
                self.flag(name, field.default, option_help(field), option_type(field))

    def options(self, cls: type[Options]) -> dict[str, Any]:
        """The flags' values as keyword arguments, checked."""
        values = {field.name: self.flags[field.name].value for field in dataclasses.fields(cls)}
        cls(**values)
        return values

    def given(self, *classes: type[Options]) -> dict[str, Any]:
        """The options that the command line sets, or whose default this command changes."""
        given = {}
        for name, field in option_fields(*classes).items():
            flag = self.flags[name]
            if flag.present or flag.value != field.default:
                given[name] = flag.value
        return given

    def required(self, name: str) -> Any:
        value = self.flags[name].value
        if not value:
            raise self._missing(name)
        return value

    def paths(self, name: str, required: bool = False) -> Paths:
        """The comma-separated values of a flag that may also be repeated."""
        paths = Paths()
        for value in self.flags[name].value or []:
            if os.path.lexists(value):  # a name may have a comma in it
                paths.append(value)
            else:
                paths.extend(path for path in value.split(",") if path)
        if required and not paths:
            raise self._missing(name)
        return paths

    def corpus(self, required: bool = False) -> Paths:
        corpus = self.paths("corpus", required)
        if any(source.startswith("tfds:") for source in corpus):
            start_tensorflow(self.flags.workers)
        return corpus

    def help(self) -> str:
        width = min(100, shutil.get_terminal_size().columns)
        usage = f"Usage: hilbert {self.name} --flag=value ... {self.arguments}".rstrip()
        lines = [self.summary, "", usage, f"Example: {self.example}", "", "Flags:"]
        for name in self.flags:
            lines += _flag_help(self.flags[name], width)
        lines.append("  --flagfile".ljust(_HELP_INDENT) + "Read more flags from a file.")
        return "\n".join(lines)

    def main(self, run: Callable[[list[str]], None], argv: Sequence[str] | None = None) -> None:
        """Parses `argv`, and calls `run` with the arguments that are not flags."""
        argv = sys.argv[1:] if argv is None else argv
        if {"-h", "-help", "--help", "--helpshort", "--helpfull"} & set(argv):
            with reader_may_leave():
                print(self.help())
            return
        signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that staging is cleaned up
        try:
            with owning_process(), reader_may_leave():
                _log_to_standard_error()
                run(self._parse(argv))
        except (HilbertError, OSError) as error:
            fail(str(error))
        except MemoryError:
            fail(f"Out of memory. {self._ways_to_save_memory()}")
        except KeyboardInterrupt:
            fail("Interrupted.", status=130)

    def _ways_to_save_memory(self) -> str:
        """Only flags that this command line can take."""
        names = [name for name in ("vocab_size", "dim", "workers") if name in self.flags]
        if "counts" in self.flags and self.flags.counts:  # they have settled the vocabulary
            names = [name for name in names if name != "vocab_size"]
        if "tile_size" in self.flags and self.flags["tile_size"].present:
            names.append("tile_size")
        lower = " or ".join(f"--{name}" for name in names)
        return f"Lower {lower}." if names else "Use a smaller model, or a larger machine."

    def _missing(self, name: str) -> HilbertError:
        return HilbertError(f"--{name} is required. Example: {self.example}")

    def _parse(self, argv: Sequence[str]) -> list[str]:
        self.flags.unparse_flags()
        try:
            _, *arguments = self.flags([self.name, *argv])
        except (flags.Error, UnicodeError) as error:
            raise HilbertError(f"{error}\nSee: hilbert {self.name} --help") from None
        if arguments and not self.arguments:
            raise HilbertError(
                f"Unexpected argument {arguments[0]!r}. Write flags as --flag=value, and put a "
                f"glob in quotes. Example: {self.example}"
            )
        return arguments


def _flag_help(flag: flags.Flag, width: int) -> list[str]:
    text = str(flag.help).replace(";\n    repeat this option to specify a list of values", "")
    default = (flag.default_as_str or "").strip("'")
    if default:
        text += f" Default: {default}."
    name = f"  --[no]{flag.name} " if flag.boolean else f"  --{flag.name} "
    return textwrap.wrap(
        text, width, initial_indent=name.ljust(_HELP_INDENT), subsequent_indent=" " * _HELP_INDENT
    )


@contextlib.contextmanager
def reader_may_leave() -> Iterator[None]:
    """Ends quietly if standard output is a pipe that `head` or the like has closed."""
    try:
        yield
        sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def fail(message: str, status: int = 1) -> NoReturn:
    print(f"hilbert: error: {message}", file=sys.stderr)
    sys.exit(status)


def _log_to_standard_error() -> None:
    logger.handlers = [logging.StreamHandler()]
    logger.setLevel(logging.INFO)
    logger.propagate = False
