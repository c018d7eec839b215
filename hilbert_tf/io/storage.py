"""Stored folders: written under a temporary name, versioned, and checked when opened."""

import contextlib
import json
import mmap
import os
import tempfile
import tokenize
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import numpy as np

from hilbert_tf.errors import HilbertError, MissingFileError, OutputExistsError
from hilbert_tf.io.staging import LITTER, digest, raced
from hilbert_tf.io.staging import PathLike as PathLike
from hilbert_tf.io.staging import local as local
from hilbert_tf.io.staging import staged as staged

BYTES_AT_ONCE = 1 << 22
ALWAYS_CHECKED_BYTES = 1 << 20
HEADER_BYTES = 128  # of an .npy file with one axis, however long

_METADATA_PLACES = ("metadata.json", ".metadata.json", "assets.extra/metadata.json")


@dataclass(frozen=True)
class FolderFormat:
    """One kind of stored folder.

    Its metadata file gives the kind, the format version, and the size and CRC-32 of every other
    file. Shards are `raced`, and the others `staged`.
    """

    kind: str
    version: int
    metadata_file: str = "metadata.json"
    is_shard: bool = False

    def check_output(self, path: PathLike, overwrite: bool) -> None:
        """Raises unless `writing` may put a folder at `path`. Call it before long work."""
        path = local(path)
        if path.exists() and not (path.is_dir() and not any(path.iterdir())):
            stored = _any_metadata(path)
            if stored.get("kind") != self.kind:
                raise OutputExistsError(
                    f"{path} exists and is not a hilbert_tf {self.kind} folder, so it is never "
                    "replaced. Choose another --output."
                )
            check_overwrite(path, overwrite)
            added = set(_sizes(path)) - {*stored.get("files", ()), self.metadata_file}
            if added := {name for name in added if not LITTER.search(name)}:
                raise OutputExistsError(
                    f"Replacing {path} would delete {min(added)}, which hilbert_tf did not write. "
                    "Move that file, or choose another --output."
                )
        check_writable(path)

    @contextlib.contextmanager
    def writing(self, path: PathLike, metadata: dict[str, Any], overwrite: bool) -> Iterator[Path]:
        """Yields an empty folder to fill, which takes the name `path` once it is whole."""
        if not self.is_shard:
            self.check_output(path, overwrite)
        with (raced if self.is_shard else staged)(path) as folder:
            (folder / self.metadata_file).parent.mkdir(parents=True)
            yield folder
            sizes = _sizes(folder)
            sums = {name: _checksum(folder / name) for name in sizes}
            header = {"kind": self.kind, "format_version": self.version, "files": sizes}
            whole = json.loads(json.dumps({**metadata, **header, "checksums": sums}))
            write_json(folder / self.metadata_file, {**whole, "digest": digest(whole)}, indent=1)
            if not self.is_shard:
                self.check_output(path, overwrite)

    def read_metadata(self, path: PathLike, verify: bool = True) -> dict[str, Any]:
        """What was passed to `writing`, once the folder is known to be ours, readable and whole.

        Args:
            verify: Whether to read the large files too, to find damage that left their sizes alone.
        """
        path = local(path)
        if not path.exists():
            raise MissingFileError(f"There is no {self.kind} folder at {path}. Check the path.")
        if (path / self.metadata_file).is_file():
            read_json(path / self.metadata_file)  # tells a damaged folder from a foreign one
        metadata = _any_metadata(path)
        stated = metadata.pop("digest", None)
        unchanged = stated == digest(metadata) or not (stated or "checksums" in metadata)
        kind = metadata.pop("kind", None)
        if kind != self.kind:
            found = f"it is a {kind} folder" if kind else f"it has no {self.metadata_file} of ours"
            raise HilbertError(
                f"{path} is not a hilbert_tf {self.kind} folder: {found}. Check the path."
            )
        if isinstance(version := metadata.pop("format_version"), int) and version > self.version:
            raise HilbertError(
                f"{path} has a newer format (version {version}) than this release reads "
                f"(version {self.version}). Upgrade hilbert_tf."
            )
        if not unchanged:
            raise _damaged(path / self.metadata_file, "it does not match its own digest")
        sums = metadata.pop("checksums", {})
        for name, size in metadata.pop("files").items():
            if not (path / name).is_file():
                raise _damaged(path / name, "it is missing")
            if (found_size := (path / name).stat().st_size) != size:
                raise _damaged(path / name, f"it has {found_size} bytes, not {size}")
            is_read = verify or size <= ALWAYS_CHECKED_BYTES or name.endswith(".json")
            if is_read and name in sums and _checksum(path / name) != sums[name]:
                raise _damaged(path / name, "its checksum has changed")
        return metadata


def check_file_output(path: Path, is_ours: Callable[[], bool], kind: str, overwrite: bool) -> None:
    """`FolderFormat.check_output` for a single file. `is_ours` is asked only if there is one."""
    if (path := local(path)).exists():
        if not (path.is_file() and is_ours()):
            raise OutputExistsError(
                f"{path} exists and is not {kind}, so it is never replaced. "
                "Choose another --output."
            )
        check_overwrite(path, overwrite)
    check_writable(path)


def check_overwrite(path: Path, overwrite: bool) -> None:
    if not overwrite:
        raise OutputExistsError(
            f"{path} already exists. Pass --overwrite (overwrite=True in Python) to replace it, "
            "or choose another --output."
        )


def check_writable(path: Path) -> None:
    """Raises unless something can be created at `path`, with any missing parents."""
    if local(path).resolve() == Path.cwd() or os.path.ismount(path.resolve()):
        raise HilbertError(
            f"{path} is the working folder or a mount point, which cannot be renamed. Choose an "
            "--output inside it."
        )
    parent = next(parent for parent in path.resolve().parents if parent.exists())
    try:
        tempfile.TemporaryFile(dir=parent).close()
    except OSError as error:
        raise HilbertError(
            f"Cannot write {path}, because of {parent}: {error.strerror}. Choose another --output."
        ) from None


def write_json(path: Path, value: Any, indent: int | None = None) -> None:
    path.write_text(json.dumps(value, indent=indent), encoding="utf-8")


def read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except ValueError:
        raise _damaged(path, "it is not valid JSON") from None


def write_array(path: Path, array: np.ndarray) -> None:
    """`np.save`, which would hide why a write failed, and hold all of a memory-mapped array."""
    with path.open("wb") as file:
        append_array(file, array)


def append_array(file: IO[bytes], array: np.ndarray) -> None:
    header = {"descr": array.dtype.str, "fortran_order": False, "shape": array.shape}
    np.lib.format.write_array_header_1_0(file, header)
    rows = np.atleast_1d(array)
    step = max(1, 4 * BYTES_AT_ONCE // max(1, rows[:1].nbytes))
    for start in range(0, len(rows), step):
        file.write(np.ascontiguousarray(rows[start : start + step]).data)
        release(array)


@contextlib.contextmanager
def growing_array(path: Path, dtype: Any) -> Iterator[Callable[[np.ndarray], object]]:
    """Yields a function that appends to an .npy file with one axis."""
    kind = np.dtype(dtype)
    with path.open("wb") as file:
        file.seek(HEADER_BYTES)
        yield lambda part: file.write(np.ascontiguousarray(part, kind).data)
        length = (file.tell() - HEADER_BYTES) // kind.itemsize
        file.seek(0)
        header = {"descr": kind.str, "fortran_order": False, "shape": (length,)}
        np.lib.format.write_array_header_1_0(file, header)


def read_array(path: Path) -> np.ndarray:
    """A read-only array that stays on disk until it is used."""
    try:
        return np.asarray(np.load(path, mmap_mode="r", allow_pickle=False))
    except (ValueError, SyntaxError, tokenize.TokenError):
        raise _damaged(path, "it is not a NumPy array") from None


def release(*arrays: np.ndarray) -> None:
    """Gives back the pages of memory-mapped arrays. They are read again when next used."""
    for array in arrays:
        source: object = array
        while isinstance(source, np.ndarray):
            source = source.base
        read_only = isinstance(source, mmap.mmap) and not array.flags.writeable
        if read_only and hasattr(mmap, "MADV_DONTNEED"):
            source.madvise(mmap.MADV_DONTNEED)  # type: ignore[attr-defined]


def _any_metadata(folder: Path) -> dict[str, Any]:
    """The metadata of a folder of ours, of whichever kind. Empty for anything else."""
    for place in _METADATA_PLACES:
        with contextlib.suppress(OSError, HilbertError):
            metadata = read_json(folder / place)
            if isinstance(metadata, dict) and {"kind", "format_version", "files"} <= set(metadata):
                return metadata
    return {}


def _sizes(folder: Path) -> dict[str, int]:
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.stat().st_size for path in files}


def _checksum(file: Path) -> int:
    checksum = 0
    with file.open("rb") as stream:
        while data := stream.read(BYTES_AT_ONCE):
            checksum = zlib.crc32(data, checksum)
    return checksum


def _damaged(path: Path, reason: str) -> HilbertError:
    return HilbertError(
        f"{path} is truncated or damaged: {reason}. Copy the folder again, or make it anew."
    )
