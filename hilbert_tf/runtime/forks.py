"""Making a fork wait while other threads are in code that holds locks.

A child has only the thread that forked it, so a lock that another thread held stays held for ever.
Beside our own, those are the locks of imports, of `cached_property` and of numba's compiler.
"""

import collections
import contextlib
import os
import threading
from collections.abc import Iterator


class _Gate:
    """Any number of threads may be inside. A fork shuts it, and waits until they have left."""

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self._changed = threading.Condition()
        self._depths: collections.Counter[int] = collections.Counter()  # of the threads inside
        self._waiting_forks = 0

    def enter(self) -> None:
        thread = threading.get_ident()
        with self._changed:
            while self._waiting_forks and thread not in self._depths:
                self._changed.wait()
            self._depths[thread] += 1

    def leave(self) -> None:
        thread = threading.get_ident()
        with self._changed:
            self._depths[thread] -= 1
            if self._depths[thread] <= 0:
                del self._depths[thread]
                self._changed.notify_all()

    def shut(self) -> None:
        forking = {threading.get_ident()}
        with self._changed:
            self._waiting_forks += 1
            self._changed.wait_for(lambda: self._depths.keys() <= forking)

    def reopen(self) -> None:
        with self._changed:
            self._waiting_forks -= 1
            self._changed.notify_all()


_GATE = _Gate()
if hasattr(os, "register_at_fork"):  # Windows has no fork
    os.register_at_fork(before=_GATE.shut, after_in_parent=_GATE.reopen, after_in_child=_GATE.reset)


@contextlib.contextmanager
def no_fork() -> Iterator[None]:
    """Another thread's fork waits for the end of the block, which must wait for no thread."""
    _GATE.enter()
    try:
        yield
    finally:
        _GATE.leave()
