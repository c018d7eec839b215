"""Work that a caller will need later, done in a thread while a long call leaves a core idle."""

import contextlib
import contextvars
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from hilbert_tf.runtime.progress import progress_bar

Result = TypeVar("Result")

_start: contextvars.ContextVar[Callable[[], None]] = contextvars.ContextVar("start")


def started(work: Callable[[], Result], in_a_thread: bool) -> Callable[[], Result]:
    """A function that gives what `work` returns or raises. Without a thread, that is `work` itself.

    Nothing waits for the thread unless it asks for the result, so Ctrl-C does not.
    """
    if not in_a_thread:
        return work
    future: Future[Result] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return future.result


@contextlib.contextmanager
def offering(work: Callable[[], object]) -> Iterator[None]:
    """If the block calls `start_offered_work`, `work` runs beside it, and ends before it does."""
    begun: list[Future[object]] = []
    with ThreadPoolExecutor(1) as pool:

        def start() -> None:
            if not begun:
                begun.append(pool.submit(work))

        token = _start.set(start)
        try:
            yield
        finally:
            _start.reset(token)
        for future in begun:
            with progress_bar("Starting", total=None, minor=True):
                future.result()


def start_offered_work() -> None:
    """Says that this call will take a while, and has made its own imports.

    Two threads that import the same packages at once may each find one half made.
    """
    start = _start.get(None)
    if start is not None:
        start()
