"""Progress bars, on standard error."""

import contextlib
import time
from collections.abc import Iterator
from typing import Protocol

from rich import progress
from rich.console import Console

from hilbert_tf.log import logger

SECONDS_BETWEEN_LINES = 10
NOTABLE_SECONDS = 1


class Advance(Protocol):
    def __call__(self, amount: float = 1, note: str | None = None) -> None: ...


@contextlib.contextmanager
def progress_bar(title: str, total: float | None, minor: bool = False) -> Iterator[Advance]:
    """Yields a function that reports work done, with an optional note such as the loss.

    A terminal or notebook gets a live bar. Anything else gets a log line now and then.

    Args:
        minor: Whether to leave no line behind if the work takes under a second.
    """
    console = Console(stderr=True)
    live = console.is_terminal or console.is_jupyter
    bar = progress.Progress(
        progress.TextColumn(f"{title:<9}"),
        progress.BarColumn(bar_width=24),
        progress.TaskProgressColumn(),
        progress.TextColumn("{task.fields[note]}", markup=False),
        progress.TimeRemainingColumn(elapsed_when_finished=True),
        console=console,
        disable=not live,
        refresh_per_second=4,
    )
    task_id = bar.add_task(title, total=total, note="")
    (task,) = bar.tasks
    started = logged = time.monotonic()

    def advance(amount: float = 1, note: str | None = None) -> None:
        nonlocal logged
        bar.update(task_id, advance=amount, note=task.fields["note"] if note is None else note)
        if not live and time.monotonic() - logged > SECONDS_BETWEEN_LINES:
            logged = time.monotonic()
            share = f"{task.percentage:.0f}%" if total else ""
            left = f"{task.time_remaining:.0f} s left" if task.time_remaining else ""
            logger.info(
                "%s: %s", title, ", ".join(filter(None, [share, task.fields["note"], left]))
            )

    with bar if live else contextlib.nullcontext():
        yield advance
        bar.update(task_id, total=task.completed or 1, completed=task.completed or 1)
        leaves_a_line = not minor or time.monotonic() - started >= NOTABLE_SECONDS
        bar.live.transient = not leaves_a_line
    if leaves_a_line and not live:
        done = f"done in {time.monotonic() - started:.1f} s"
        logger.info("%s: %s", title, ", ".join(filter(None, [task.fields["note"], done])))
