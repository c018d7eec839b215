"""Checkpoints: all that a run needs to go on as if it had never stopped.

Data and learning rates depend on the step's number alone, so that is the state and that number.
"""

import contextlib
import shutil
import signal
import threading
import time
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from hilbert_tf.errors import HilbertError
from hilbert_tf.io import storage
from hilbert_tf.io.staging import SHARD_SUFFIX
from hilbert_tf.log import logger
from hilbert_tf.training.method import Curve, Job

CHECKPOINT_FORMAT = storage.FolderFormat("checkpoint", version=2)
LSTM_CHECKPOINT = f"checkpoint-lstms{SHARD_SUFFIX}"
ANY_CHECKPOINT = f"checkpoint*{SHARD_SUFFIX}"

_NOT_FLAGS = {
    "counts": "other counts",
    "start_from": "another --start_from",
    "replicas": "another number of devices",
    "release": "an earlier release",
}


class Progress(NamedTuple):
    rounds: int
    curve: Curve


class Checkpoints:
    """One checkpoint, which the chief replaces as the run goes on. Another run's is refused."""

    def __init__(self, job: Job) -> None:
        self._folder = job.checkpoint if not job.replicas or job.replicas.is_chief else None
        self._run = {"release": CHECKPOINT_FORMAT.version, **job.identity}
        self._seconds, self._written = job.checkpoint_seconds, time.monotonic()
        self._signals: list[int] = []

    def progress(self) -> Progress | None:
        if not (self._folder and self._folder.exists()):
            return None
        stored = CHECKPOINT_FORMAT.read_metadata(self._folder)
        for name in self._run | stored["run"]:
            if (before := stored["run"].get(name)) != (value := self._run.get(name)):
                change = _NOT_FLAGS.get(name, f"--{name}={before}, not {value}")
                raise HilbertError(
                    f"Cannot resume: {self._folder} was made with {change}. Repeat that run's "
                    "command, or start again with --overwrite in place of --resume."
                )
        return Progress(stored["rounds"], stored["curve"])

    def restore(self, name: str, array: np.ndarray) -> None:
        """Overwrites an array with the stored one, on the chief."""
        if self._folder:
            array[...] = storage.read_array(self._folder / f"{name}.npy")

    @property
    def is_due(self) -> bool:
        late = time.monotonic() - self._written >= self._seconds
        return bool(self._folder and (self._signals or late))

    def write(self, arrays: Iterable[tuple[str, np.ndarray]], progress: Progress) -> None:
        """After Ctrl-C or SIGTERM, it then ends the run. Other workers only give their rows."""
        if not self._folder:
            for _ in arrays:
                pass
            return
        metadata = {"run": self._run, **progress._asdict()}
        with CHECKPOINT_FORMAT.writing(self._folder, metadata, overwrite=True) as folder:
            for name, array in arrays:
                storage.write_array(folder / f"{name}.npy", array)
        self._written = time.monotonic()
        if self._signals:
            logger.info("Training: wrote a checkpoint. To go on from it, add --resume.")
            raise KeyboardInterrupt

    @contextlib.contextmanager
    def holding_signals(self) -> Iterator[None]:
        """Ctrl-C and SIGTERM wait for the end of the round, when no update is half made."""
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


def lstm_checkpoints(job: Job) -> Checkpoints:
    """Those of a language model, which is trained after the tables."""
    folder = job.checkpoint and job.checkpoint.with_name(LSTM_CHECKPOINT)
    return Checkpoints(job._replace(checkpoint=folder))


def discard_checkpoints(job: Job) -> None:
    """Or one of an earlier run could be left beside one of this run, and bar its resuming."""
    for folder in job.checkpoint.parent.glob(ANY_CHECKPOINT) if job.checkpoint else ():
        shutil.rmtree(folder)
