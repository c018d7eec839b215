"""Results on standard output."""

import json
import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text


def print_json(value: Any) -> None:
    print(json.dumps(value, indent=2))


def print_table(heads: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Users' words stay text: never rich's markup, and never a terminal's control codes."""
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for head in heads:
        table.add_column(_plain(head), overflow="fold")
    for row in rows:
        table.add_row(*map(_plain, row))
    # A pipe has no width, so there each row stays on one line.
    console = Console(width=None if sys.stdout.isatty() else 10_000)
    with console.capture() as capture:
        console.print(table)
    print("\n".join(line.rstrip() for line in capture.get().splitlines()))


def print_selection(table: Mapping[str, Mapping[str, list[str]]], key: str = "word") -> None:
    heads = list(next(iter(table.values())))
    rows = ([name, *map(", ".join, columns.values())] for name, columns in table.items())
    print_table([key, *heads], rows)


def _plain(text: str) -> Text:
    shown = "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)
    encoding = sys.stdout.encoding or "utf-8"
    return Text(shown.encode(encoding, "backslashreplace").decode(encoding))
