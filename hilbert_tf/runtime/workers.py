"""Spreading work over threads or, if it holds the GIL as spaCy's does, over processes."""

import collections
import functools
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor, ThreadPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from typing import Any, TypeVar

from hilbert_tf.errors import LostWorkerError

Task = TypeVar("Task")
Outcome = TypeVar("Outcome")

_function: Any = None


def map_ahead(submit: Callable[[Task], Any], tasks: Iterable[Task], most: int) -> Iterator[Any]:
    """The results, in order, of the futures that `submit` gives. At most `most` are waiting."""
    pending: collections.deque[Future] = collections.deque()
    for task in tasks:
        pending.append(submit(task))
        if len(pending) > most:
            yield pending.popleft().result()
    while pending:
        yield pending.popleft().result()


def map_in_threads(
    function: Callable[[Task], Outcome], tasks: Iterable[Task], workers: int
) -> Iterator[Outcome]:
    """`map`, in order, with only a few tasks in memory at a time."""
    with ThreadPoolExecutor(workers) as pool:
        yield from map_ahead(functools.partial(pool.submit, function), tasks, 2 * workers)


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
    try:
        yield from map_ahead(functools.partial(pool.submit, _call), tasks, 2 * workers)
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
