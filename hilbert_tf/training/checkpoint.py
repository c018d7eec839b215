"""Checkpoints: all that a run needs to go on as if it had never stopped.

Data and learning rates depend on the step's number alone, so that is the state and that number.
"""

import contextlib
import shutil
import signal
import threading
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from hilbert_tf.errors import HilbertError
from hilbert_tf.io import storage
from hilbert_tf.io.staging import SHARD_SUFFIX
from hilbert_tf.log import logger
from hilbert_tf.training.run import Curve, Run

CHECKPOINT_FORMAT = storage.FolderFormat("checkpoint", version=3)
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

    def __init__(self, run: Run, name: str = "tables") -> None:
        """`name` tells the checkpoint of a stage from that of the tables."""
        self._folder = None
        if run.work_dir is not None and run.replicas.is_chief:
            suffix = "" if name == "tables" else f"-{name}"
            self._folder = run.work_dir / f"checkpoint{suffix}{SHARD_SUFFIX}"
        self._run = run
        self._written = time.monotonic()
        self._signals: list[int] = []

    def progress(self) -> Progress | None:
        if not (self._folder and self._folder.exists()):
            return None
        return _checked_progress(self._folder, self._run)

    def restore(self, name: str, array: np.ndarray) -> None:
        """Overwrites an array with the stored one, on the chief."""
        if self._folder:
            array[...] = storage.read_array(self._folder / f"{name}.npy")

    @property
    def is_due(self) -> bool:
        late = time.monotonic() - self._written >= self._run.checkpoint_seconds
        return bool(self._folder and (self._signals or late))

    def write(self, arrays: Iterable[tuple[str, np.ndarray]], progress: Progress) -> None:
        """After Ctrl-C or SIGTERM, it then ends the run. Other workers only give their rows."""
        if not self._folder:
            for _ in arrays:
                pass
            return
        metadata = {"run": _identity(self._run), **progress._asdict()}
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


def has_checkpoints(folder: Path) -> bool:
    return any(folder.glob(ANY_CHECKPOINT))


def check_checkpoints(run: Run) -> None:
    """Raises if another run left one, so that a late stage's is refused before any training."""
    for folder in _folders(run):
        _checked_progress(folder, run)


def discard_checkpoints(run: Run) -> None:
    """Or one of an earlier run could be left beside one of this run, and bar its resuming."""
    for folder in _folders(run):
        shutil.rmtree(folder)


def _folders(run: Run) -> list[Path]:
    if run.work_dir is None or not run.replicas.is_chief:
        return []
    return sorted(run.work_dir.glob(ANY_CHECKPOINT))


def _identity(run: Run) -> dict[str, Any]:
    return {"release": CHECKPOINT_FORMAT.version, **run.identity}


def _checked_progress(folder: Path, run: Run) -> Progress:
    stored = CHECKPOINT_FORMAT.read_metadata(folder)
    then, now = stored["run"], _identity(run)
    for name in now | then:
        if then.get(name) != now.get(name):
            change = _NOT_FLAGS.get(name, f"--{name}={then.get(name)}, not {now.get(name)}")
            raise HilbertError(
                f"Cannot resume: {folder} was made with {change}. Repeat that run's "
                "command, or start again with --overwrite in place of --resume."
            )
    return Progress(stored["rounds"], stored["curve"])
