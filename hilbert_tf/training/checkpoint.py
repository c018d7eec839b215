"""Checkpoints: all that a run needs to go on as if it had never stopped.

Data and learning rates depend on the step's number alone, so that is the state and that number.
"""

import shutil
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path
from typing import NamedTuple

import numpy as np

from hilbert_tf.errors import HilbertError
from hilbert_tf.io import storage
from hilbert_tf.io.staging import SHARD_SUFFIX, digest
from hilbert_tf.log import logger
from hilbert_tf.training.run import Curve, Run

CHECKPOINT_FORMAT = storage.FolderFormat("checkpoint", version=3)
ANY_CHECKPOINT = f"checkpoint*{SHARD_SUFFIX}"
SECONDS_BETWEEN_LOOKS = 0.05  # a signal that reaches another thread does not end a wait

_NOT_FLAGS = {
    "counts": "other counts",
    "start_from": "another --start_from",
    "replicas": "another number of devices",
    "release": "an earlier release",
}


class Progress(NamedTuple):
    """How far a run has come, in its trainer's own rounds or steps."""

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
        self._interruption: BaseException | None = None

    def progress(self) -> Progress | None:
        """That of the chief's checkpoint, if the run resumes one. Every worker must call this.

        Raises:
            HilbertError: The checkpoint is another run's.
        """
        own = Progress(rounds=0, curve=[])
        if self._run.resume and self._folder and self._folder.exists():
            own = _checked_progress(self._folder, self._run)
        agreed = own if self._run.replicas.count == 1 else _chiefs_progress(self._run, own)
        return agreed if agreed.rounds else None

    def restore(self, name: str, array: np.ndarray) -> None:
        """Overwrites an array with the stored one, on the chief."""
        if self._folder:
            array[...] = storage.read_array(self._folder / f"{name}.npy")

    @property
    def is_due(self) -> bool:
        if self._folder is None:
            return False
        waited = time.monotonic() - self._written
        return self._interruption is not None or waited >= self._run.checkpoint_seconds

    def write(self, arrays: Iterable[tuple[str, np.ndarray]], progress: Progress) -> None:
        """It then raises any interruption that `guard` has held back."""
        if not self._folder:
            for _ in arrays:  # going through them is how other workers give the chief their rows
                pass
            return
        metadata = {"run": _identity(self._run), **progress._asdict()}
        with CHECKPOINT_FORMAT.writing(self._folder, metadata, overwrite=True) as folder:
            for name, array in arrays:
                storage.write_array(folder / f"{name}.npy", array)
        self._written = time.monotonic()
        if self._interruption is not None:
            logger.info("Training: wrote a checkpoint. To go on from it, add --resume.")
            raise self._interruption

    def guard(self, train: Callable[[], None]) -> None:
        """Runs a loop that writes a checkpoint whenever one `is_due`, as one is after Ctrl-C.

        Python raises KeyboardInterrupt, and whatever the program's signal handlers raise, in the
        main thread. So the loop runs in another, and the exception waits for the checkpoint.
        """
        if self._folder is None:
            train()
            return
        with ThreadPoolExecutor(1) as pool:
            training = pool.submit(train)
            while not training.done():
                try:
                    wait([training], timeout=SECONDS_BETWEEN_LOOKS)
                except BaseException as interruption:
                    self._interruption = interruption
        training.result()
        if self._interruption is not None:  # it came after the last checkpoint was due
            raise self._interruption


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


def _identity(run: Run) -> dict[str, object]:
    return {"release": CHECKPOINT_FORMAT.version, **run.identity}


def _checked_progress(folder: Path, run: Run) -> Progress:
    stored = CHECKPOINT_FORMAT.read_metadata(folder)
    then = stored["run"]
    now = _identity(run)
    for name in now | then:
        if then.get(name) != now.get(name):
            change = _NOT_FLAGS.get(name, f"--{name}={then.get(name)}, not {now.get(name)}")
            raise HilbertError(
                f"Cannot resume: {folder} was made with {change}. Repeat that run's "
                "command, or start again with --overwrite in place of --resume."
            )
    return Progress(stored["rounds"], stored["curve"])


def check_workers_agree(run: Run) -> None:
    """Raises unless this run is the chief's. It must come before any other exchange."""
    if run.replicas.processes == 1:
        return
    identity = np.array(list(bytes.fromhex(digest(run.identity))))
    if not np.array_equal(run.replicas.of_chief(identity), identity):
        raise HilbertError(
            "This worker has other counts or options than the chief. Give every worker the "
            "same command, and the same --precision if their processors differ."
        )


def _chiefs_progress(run: Run, own: Progress) -> Progress:
    """`of_chief` gives float32, so everything goes as small numbers."""
    of_chief = run.replicas.of_chief
    rounds, points = of_chief(np.array([own.rounds, len(own.curve)])).astype(int).tolist()
    curve = of_chief(np.array(own.curve or np.zeros((points, 2)))).tolist()
    return own if run.replicas.is_chief else Progress(rounds, curve)
