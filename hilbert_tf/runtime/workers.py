"""Spreading work over threads or, if it holds the GIL as spaCy's does, over processes."""

import collections
import contextlib
import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from typing import Any, TypeVar

from hilbert_tf.errors import LostWorkerError

Task = TypeVar("Task")
Outcome = TypeVar("Outcome")

_function: Callable[[Any], Any]  # of a worker process


def map_ahead(
    submit: Callable[[Task], Future[Outcome]], tasks: Iterable[Task], most: int
) -> Iterator[Outcome]:
    """The results, in order, of the futures that `submit` gives. At most `most` are waiting."""
    pending: collections.deque[Future[Outcome]] = collections.deque()
    try:
        for task in tasks:
            pending.append(submit(task))
            while len(pending) > most or (pending and pending[0].done()):
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        for future in pending:
            if isinstance(future, Future):  # Dask's end with their client
                future.cancel()


def map_in_threads(
    function: Callable[[Task], Outcome], tasks: Iterable[Task], workers: int
) -> Iterator[Outcome]:
    """`map`, in order, with only a few tasks in memory at a time."""
    with ThreadPoolExecutor(workers) as pool:
        yield from map_ahead(lambda task: pool.submit(function, task), tasks, 2 * workers)


def map_in_new_processes(
    function: Callable[[Task], Outcome], tasks: Iterable[Task], workers: int, ahead: int = 0
) -> Iterator[Outcome]:
    """`map`, in order, in new interpreters that each get a pickle of `function`.

    They start while this one goes on, whatever its threads are importing, and take their
    libraries' memory with them when they end. The user's script is not run again.

    Args:
        ahead: How many tasks may be in memory, if that is more than two a worker.

    Raises:
        LostWorkerError: A worker was killed.
    """
    import loky

    pool = loky.ProcessPoolExecutor(workers, initializer=_start, initargs=(function, os.getpid()))
    most = max(ahead, 2 * workers)
    try:
        with pool:
            yield from map_ahead(lambda task: pool.submit(_call, task), tasks, most)
    except BrokenProcessPool:
        raise LostWorkerError(
            "A worker process was killed, perhaps for want of memory. Lower --workers."
        ) from None


def can_start_processes() -> bool:
    """A worker of `multiprocessing.Pool`, or of Dask, may not."""
    return not multiprocessing.current_process().daemon


def _start(function: Callable[[Any], Any], parent: int) -> None:
    global _function
    _function = function
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides when to stop
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=_end_with_parent, args=[parent], daemon=True).start()


def _call(task: Any) -> Any:
    return _function(task)


def _end_with_parent(parent: int) -> None:
    """A pool's workers would outlive a killed parent."""
    import psutil  # on Windows, os.getppid neither changes nor always names the pool's owner

    with contextlib.suppress(psutil.NoSuchProcess):
        owner = psutil.Process(parent)
        while owner.is_running() and owner.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.2)
    os._exit(1)
