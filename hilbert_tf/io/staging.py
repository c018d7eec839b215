"""Putting an output in place: one writer at a time, and the old or the new one always whole."""

import contextlib
import ctypes
import errno
import gc
import hashlib
import json
import os
import re
import shutil
import sys
import time
import uuid
from collections.abc import Iterator
from pathlib import Path

from hilbert_tf.errors import HilbertError, LostWorkerError, OutputExistsError, WriteError
from hilbert_tf.log import logger

PathLike = str | os.PathLike[str]

SHARD_SUFFIX = ".shard"
CHEAP_SECONDS = 60  # less work than this is not kept after a mistake in the input
LITTER = re.compile(r"(^|/)(\.DS_Store|\._[^/]*|Thumbs\.db|desktop\.ini)$")  # of file browsers
DISK_FAULTS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS)
IN_USE_PAUSES = (0.0, 0.05, 0.2, 1.0)  # seconds before each try to replace an output

_AT_FDCWD = -100  # these two are Linux's, for renameat2
_RENAME_EXCHANGE = 2
_URL = re.compile(r"[A-Za-z][\w+.-]+:/")  # a Path keeps one slash; one letter is a drive


def local(path: PathLike) -> Path:
    """Every stored folder, output and work folder comes through here."""
    if _URL.match(os.fspath(path)):
        raise HilbertError(
            f"{path} is a URL, but outputs and stored folders must be on a disk. Give a local "
            "path and copy the files, or mount the bucket."
        )
    return Path(path).expanduser()


@contextlib.contextmanager
def writing_to(path: Path) -> Iterator[None]:
    """Names `path` and the cause, if the disk fails the block."""
    try:
        yield
    except OSError as error:
        if isinstance(error, HilbertError) or error.errno not in DISK_FAULTS:
            raise
        failure = WriteError(
            f"Cannot write {path}: {os.strerror(error.errno)}. Make room, or write elsewhere."
        )
        failure.errno = error.errno
        raise failure from None


@contextlib.contextmanager
def locked(path: PathLike) -> Iterator[Path]:
    """Yields the resolved path, and keeps other runs from it. A killed run holds no lock."""
    import filelock  # a query never needs it

    path = local(path).resolve()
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
def staged(path: PathLike) -> Iterator[Path]:
    """Yields an unused path. What the block leaves there replaces `path`, unless it raises."""
    with writing_to(local(path)), locked(path) as path:
        scratch = set_aside(path).parent
        new = scratch / f"new-{path.name}"
        _clear_scratch(path)  # after a killed run
        try:
            scratch.mkdir()
            yield new
            _flush(new)
            _put_in_place(new, path)
        finally:
            _clear_scratch(path)


def set_aside(path: Path) -> Path:
    """Where the folder at `path` waits while it is replaced, unless the system can swap two."""
    return path.parent / f".hilbert-partial-{path.name}" / "old"


@contextlib.contextmanager
def raced(path: PathLike) -> Iterator[Path]:
    """The same for a shard, which several tasks may make at once. The first to finish wins.

    It is checked before another run uses it, so it need not outlast a power cut.
    """
    new = Path(path).with_name(f".hilbert-partial-{uuid.uuid4().hex}")
    try:
        with writing_to(Path(path)):
            yield new
            try:
                new.rename(path)
            except OSError as error:
                if error.errno not in (errno.EEXIST, errno.ENOTEMPTY):
                    raise
    finally:
        shutil.rmtree(new, ignore_errors=True)


@contextlib.contextmanager
def unfinished(output: PathLike) -> Iterator[Path]:
    """Locks an output, and yields OUTPUT.partial for the shards of the work towards it.

    The folder outlasts an interruption, and is deleted when the block ends well. By then the
    block should have let go of what it mapped from it.
    """
    with writing_to(local(output)), locked(output) as output:
        folder = output.with_name(f"{output.name}.partial")
        _check_ours(folder)
        is_new = not folder.exists()
        started = time.monotonic()
        folder.mkdir(exist_ok=True)
        try:
            yield folder
        except BaseException as error:
            accident = isinstance(error, LostWorkerError | WriteError)
            mistake = isinstance(error, HilbertError) and not accident
            cheap = mistake and is_new and time.monotonic() - started < CHEAP_SECONDS
            if cheap or not any(folder.iterdir()):
                _delete(folder)
            else:
                logger.info("The finished work is kept in %s.", folder)
            raise
        _delete(folder)


def digest(value: object) -> str:
    """A name for whatever is made from `value`, which JSON can hold."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def _clear_scratch(path: Path) -> None:
    """The old output comes back, if nothing has taken its place."""
    old = set_aside(path)
    if old.exists() and not path.exists():
        old.rename(path)
    shutil.rmtree(old.parent, ignore_errors=True)


def _put_in_place(new: Path, path: Path) -> None:
    """Windows renames nothing that is open or mapped, even by a reader or a virus scanner."""
    for pause in IN_USE_PAUSES:
        time.sleep(pause)
        try:
            _replace(new, path)
        except PermissionError:
            gc.collect()  # which closes the maps that nothing uses any more
        else:
            return
    kept = path.with_name(f"new-{uuid.uuid4().hex[:6]}-{path.name}")
    new.rename(kept)
    raise WriteError(
        f"Cannot replace {path}: a program has it open, or it is protected. It is as it was, and "
        f"the new output is {kept}. Close that program, and move the one over the other."
    )


def _replace(new: Path, path: Path) -> None:
    if path.is_dir():
        if _exchange(new, path):
            return
        path.rename(set_aside(path))
    new.replace(path)


def _delete(folder: Path) -> None:
    """NFS and Windows keep a file that is still mapped. That is no reason to fail the run."""
    shutil.rmtree(folder, ignore_errors=True)
    if folder.exists():
        gc.collect()
        shutil.rmtree(folder, ignore_errors=True)
    if folder.exists():
        logger.warning("%s is still in use. Delete it once the run has ended.", folder)


def _check_ours(folder: Path) -> None:
    """The folder is deleted at the end, so it must hold nothing but our shards."""

    def is_ours(name: str) -> bool:
        return bool(
            name.endswith(SHARD_SUFFIX)
            or name.startswith((".hilbert-", ".nfs"))
            or LITTER.match(name)
        )

    if not folder.exists():
        return
    if not folder.is_dir() or not all(is_ours(file.name) for file in folder.iterdir()):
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
    if sys.platform != "linux":
        return False
    swap = getattr(ctypes.CDLL(None), "renameat2", None)
    if swap is None:
        return False
    status = swap(_AT_FDCWD, bytes(one), _AT_FDCWD, bytes(other), _RENAME_EXCHANGE)
    return status == 0
