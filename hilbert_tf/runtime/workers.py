"""Spreading work that holds the GIL, as spaCy's does, over processes."""

import collections
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from typing import Any, TypeVar

from hilbert_tf.errors import LostWorkerError

Task = TypeVar("Task")
Outcome = TypeVar("Outcome")

_function: Any = None


def map_in_processes(
    function: Callable[[Task], Outcome], tasks: Iterable[Task], workers: int
) -> Iterator[Outcome]:
    """`map`, in order, with only a few tasks in memory at a time.

    Workers are forked, so `function` need not be picklable and the user's script is not run
    again. Forking is safe only on Linux; elsewhere the work is done in this process.
    """
    if workers == 1 or sys.platform != "linux" or multiprocessing.current_process().daemon:
        yield from map(function, tasks)
        return
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("fork"), _start, (function,))
    pending: collections.deque[Future[Outcome]] = collections.deque()
    try:
        for task in tasks:
            pending.append(pool.submit(_call, task))
            if len(pending) > 2 * workers:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    except BrokenProcessPool:
        raise LostWorkerError(
            "A worker process was killed, perhaps for want of memory. Lower --workers."
        ) from None
    finally:
        pool.shutdown(cancel_futures=True)


def _start(function: Callable[[Any], Any]) -> None:
    global _function
    _function = function
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides when to stop
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _call(task: Any) -> Any:
    return _function(task)


def _end_with_parent() -> None:
    """A pool's workers would outlive a killed parent."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
