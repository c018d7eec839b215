"""Checkpoints: all that a run needs to go on as if it had never stopped.

Tiles and learning rates depend on the step's number alone, so that is the weights, the optimiser's
state and that number.
"""

import contextlib
import signal
import threading
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf

from hilbert_tf.errors import HilbertError
from hilbert_tf.io import storage
from hilbert_tf.log import logger
from hilbert_tf.training.options import CHECKPOINT

CHECKPOINT_FORMAT = storage.FolderFormat("checkpoint", version=1)

_NOT_FLAGS = {
    "counts": "other counts",
    "start_from": "another --start_from",
    "replicas": "another number of devices",
}


class Progress(NamedTuple):
    rounds: int
    curve: list[list[float]]


class Checkpoints:
    """One checkpoint, replaced as the run goes on.

    Args:
        work_dir: Where it is kept; None for nowhere.
        run: What the result depends on. A checkpoint of any other run is refused.
    """

    def __init__(
        self, work_dir: storage.PathLike | None, run: dict[str, Any], seconds: float
    ) -> None:
        self._folder = None if work_dir is None else Path(work_dir).expanduser() / CHECKPOINT
        self.run, self._seconds = run, seconds
        self._written = time.monotonic()
        self._signals: list[int] = []

    def restore(self, state: Sequence[tf.Variable]) -> Progress | None:
        if not (self._folder and self._folder.exists()):
            return None
        stored = CHECKPOINT_FORMAT.read_metadata(self._folder)
        for name, value in self.run.items():
            if (before := stored["run"].get(name)) != value:
                change = _NOT_FLAGS.get(name, f"--{name}={before}, not {value}")
                raise HilbertError(
                    f"Cannot resume: {self._folder} was made with {change}. Repeat that run's "
                    "command, or start again with --overwrite in place of --resume."
                )
        for number, variable in enumerate(state):
            variable.assign(storage.read_array(self._folder / f"{number}.npy"))
        return Progress(stored["rounds"], stored["curve"])

    def offer(self, state: Sequence[tf.Variable], progress: Progress) -> None:
        """Writes a checkpoint if one is due. After Ctrl-C or SIGTERM, it then ends the run."""
        if self._folder and (self._signals or time.monotonic() - self._written >= self._seconds):
            metadata = {"run": self.run, **progress._asdict()}
            with CHECKPOINT_FORMAT.writing(self._folder, metadata, overwrite=True) as folder:
                for number, variable in enumerate(state):
                    np.save(folder / f"{number}.npy", variable.numpy())
            self._written = time.monotonic()
            if self._signals:
                logger.info("Training: wrote a checkpoint. To go on from it, add --resume.")
                raise KeyboardInterrupt

    @contextlib.contextmanager
    def holding_signals(self) -> Iterator[None]:
        """Ctrl-C and SIGTERM wait for the next `offer`, when no update is half made."""
        usual = {}
        if self._folder and threading.current_thread() is threading.main_thread():
            for number in signal.SIGINT, signal.SIGTERM:
                if signal.getsignal(number) not in (signal.SIG_IGN, None):
                    usual[number] = signal.signal(number, lambda n, _: self._signals.append(n))
        try:
            yield
        finally:
            for number, handler in usual.items():
                signal.signal(number, handler)
        if self._signals:
            raise KeyboardInterrupt
