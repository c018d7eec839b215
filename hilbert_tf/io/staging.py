"""Putting an output in place: one writer at a time, and the old or the new one always whole."""

import contextlib
import ctypes
import hashlib
import json
import os
import re
import shutil
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from hilbert_tf.errors import HilbertError, LostWorkerError, OutputExistsError
from hilbert_tf.log import logger

PathLike = str | os.PathLike[str]

SHARD_SUFFIX = ".shard"
CHEAP_SECONDS = 60  # less work than this is not kept after a mistake in the input
LITTER = re.compile(r"(^|/)(\.DS_Store|\._[^/]*|Thumbs\.db|desktop\.ini)$")  # of file browsers

_AT_FDCWD, _RENAME_EXCHANGE = -100, 2


@contextlib.contextmanager
def locked(path: PathLike) -> Iterator[Path]:
    """Yields the resolved path, and keeps other runs from it. A killed run holds no lock."""
    import filelock  # a query never needs it

    path = Path(path).expanduser().resolve()
    new_parents = [parent for parent in path.parents if not parent.exists()]
    path.parent.mkdir(parents=True, exist_ok=True)
    lock = filelock.FileLock(path.with_name(f".hilbert-lock-{path.name}"), is_singleton=True)
    try:
        held = lock.acquire(blocking=False)
    except filelock.Timeout:
        raise OutputExistsError(
            f"Another run is writing {path}. Wait for it to end, or choose another --output."
        ) from None
    with held:
        try:
            yield path
        finally:
            if lock.lock_counter == 1:
                with contextlib.suppress(OSError):  # Windows cannot delete a file that is open
                    Path(lock.lock_file).unlink()
                    for parent in new_parents:  # empty only if the run failed
                        parent.rmdir()


@contextlib.contextmanager
def staged(path: PathLike, durable: bool = True) -> Iterator[Path]:
    """Yields an unused path. What the block leaves there replaces `path`, unless it raises.

    Args:
        durable: Whether to wait until it is on the disk, so that it outlasts a power cut.
    """
    with locked(path) as path:
        scratch = path.with_name(f".hilbert-partial-{path.name}")
        new, old = scratch / f"new-{path.name}", scratch / "old"

        def tidy() -> None:
            if old.exists() and not path.exists():
                old.rename(path)
            shutil.rmtree(scratch, ignore_errors=True)

        tidy()  # after a killed run
        try:
            scratch.mkdir()
            yield new
            if durable:
                _flush(new)
            if not (path.is_dir() and _exchange(new, path)):
                if path.is_dir():
                    path.rename(old)
                new.replace(path)
        finally:
            tidy()


@contextlib.contextmanager
def unfinished(output: PathLike) -> Iterator[Path]:
    """Locks an output, and yields OUTPUT.partial for the shards of the work towards it.

    The folder outlasts an interruption, and is deleted when the block ends well.
    """
    with locked(output) as output:
        folder = output.with_name(f"{output.name}.partial")
        _check_ours(folder)
        is_new, started = not folder.exists(), time.monotonic()
        folder.mkdir(exist_ok=True)
        try:
            yield folder
        except BaseException as error:
            mistake = isinstance(error, HilbertError) and not isinstance(error, LostWorkerError)
            cheap = mistake and is_new and time.monotonic() - started < CHEAP_SECONDS
            if cheap or not any(folder.iterdir()):
                shutil.rmtree(folder)
            else:
                logger.info("The finished work is kept in %s.", folder)
            raise
        shutil.rmtree(folder)


def digest(value: Any) -> str:
    """A name for whatever is made from `value`, which JSON can hold."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def _check_ours(folder: Path) -> None:
    """The folder is deleted at the end, so it must hold nothing but our shards."""

    def is_ours(name: str) -> bool:
        return bool(
            name.endswith(SHARD_SUFFIX) or name.startswith(".hilbert-") or LITTER.match(name)
        )

    if folder.exists() and not (folder.is_dir() and all(is_ours(p.name) for p in folder.iterdir())):
        raise OutputExistsError(
            f"{folder} is needed for unfinished shards, but holds other files. Move it, or "
            "choose another --output."
        )


def _flush(path: Path) -> None:
    for file in filter(Path.is_file, [path, *path.rglob("*")]):
        with file.open("ab") as stream:
            os.fsync(stream.fileno())


def _exchange(one: Path, other: Path) -> bool:
    """Swaps two folders in one step, if the system can. Python has no call for it."""
    swap = getattr(ctypes.CDLL(None), "renameat2", None) if sys.platform == "linux" else None
    if swap is None:
        return False
    return not swap(_AT_FDCWD, bytes(one), _AT_FDCWD, bytes(other), _RENAME_EXCHANGE)
