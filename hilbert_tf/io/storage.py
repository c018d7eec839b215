"""Stored folders: written under a temporary name, versioned, and read as one checked snapshot."""

import contextlib
import json
import os
import tempfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np

from hilbert_tf.errors import HilbertError, MissingFileError, OutputExistsError
from hilbert_tf.io.array_files import HEADER_BYTES as HEADER_BYTES
from hilbert_tf.io.array_files import append_array as append_array
from hilbert_tf.io.array_files import damaged
from hilbert_tf.io.array_files import growing_array as growing_array
from hilbert_tf.io.array_files import read_array as read_array
from hilbert_tf.io.array_files import release as release
from hilbert_tf.io.array_files import write_array as write_array
from hilbert_tf.io.staging import LITTER, digest, raced, set_aside
from hilbert_tf.io.staging import PathLike as PathLike
from hilbert_tf.io.staging import local as local
from hilbert_tf.io.staging import staged as staged

BYTES_AT_ONCE = 1 << 22
ALWAYS_CHECKED_BYTES = 1 << 20

_METADATA_PLACES = ("metadata.json", ".metadata.json", "assets.extra/metadata.json")
_HEADER_KEYS = ("kind", "format_version", "files", "checksums", "digest")

Metadata = dict[str, Any]  # what JSON can hold
Result = TypeVar("Result")


@dataclass(frozen=True)
class StoredFolder:
    """A folder that `FolderFormat.read` has found to be ours, readable and whole.

    Attributes:
        metadata: What was passed to `FolderFormat.writing`.
        files: Each one's path within the folder, with slashes. The metadata file is left out.
        unchecked: The CRC-32 of each file that has not been compared with it.
    """

    path: Path
    version: int
    metadata: Metadata
    files: list[str]
    unchecked: dict[str, int]

    def array(self, name: str) -> np.ndarray:
        """Memory-mapped. `array_files.verify` can check it later, even if the folder has gone."""
        return read_array(self.path / name, self.unchecked.get(name))

    def json(self, name: str) -> Any:
        return read_json(self.path / name)

    def check(self, names: Iterable[str]) -> None:
        """Compares these files with their checksums now."""
        for name in names:
            if name in self.unchecked and _checksum(self.path / name) != self.unchecked[name]:
                raise damaged(self.path / name, "its checksum has changed")


class Stamp(NamedTuple):
    """A folder's metadata file, as it was at one moment. No later write gives an equal one."""

    folder: Path
    inode: int
    written_ns: int
    content: bytes


@dataclass(frozen=True)
class FolderFormat:
    """One kind of stored folder.

    Its metadata file gives the kind, the format version, and the size and CRC-32 of every other
    file. Shards are `raced`, and the others `staged`. So a folder is never changed, only replaced.
    """

    kind: str
    version: int
    metadata_file: str = "metadata.json"
    is_shard: bool = False

    def check_output(self, path: PathLike, overwrite: bool) -> None:
        """Raises unless `writing` may put a folder at `path`. Call it before long work."""
        path = local(path)
        is_empty_folder = path.is_dir() and not any(path.iterdir())
        if path.exists() and not is_empty_folder:
            self._check_replaceable(path, overwrite)
        check_writable(path)

    @contextlib.contextmanager
    def writing(self, path: PathLike, metadata: Metadata, overwrite: bool) -> Iterator[Path]:
        """Yields an empty folder to fill, which takes the name `path` once it is whole."""
        if not self.is_shard:
            self.check_output(path, overwrite)
        placing = raced if self.is_shard else staged
        with placing(path) as folder:
            (folder / self.metadata_file).parent.mkdir(parents=True)
            yield folder
            self._write_metadata(folder, metadata)
            if not self.is_shard:
                self.check_output(path, overwrite)

    def read(
        self, path: PathLike, reader: Callable[[StoredFolder], Result], verify: bool = True
    ) -> Result:
        """What `reader` makes of the folder. If that is replaced meanwhile, it reads the new one.

        Args:
            reader: It must open or map all that it needs before it returns.
            verify: Whether to read the large files too, to find damage that left their sizes alone.

        Raises:
            HilbertError: The folder is missing, foreign, of a newer format, or damaged.
        """
        path = local(path)
        while True:
            stamp = self.stamp(path)
            try:
                result = reader(self._opened(path, stamp, verify))
            except Exception:  # files of two folders can fail in any way
                if self.stamp(path) == stamp:
                    raise
            else:
                if self.stamp(path) == stamp:
                    return result

    def read_metadata(self, path: PathLike, verify: bool = True) -> Metadata:
        """What was passed to `writing`, once the folder is known to be ours, readable and whole."""
        return self.read(path, lambda folder: folder.metadata, verify)

    def stamp(self, path: Path) -> Stamp | None:
        """That of the folder that is at `path` now, or None if it has no metadata file."""
        path = path.resolve()  # a link may be pointed elsewhere, and back
        # Where two folders cannot be swapped, the old one stands aside until the new one is there.
        for folder in path, set_aside(path), path:
            try:
                with (folder / self.metadata_file).open("rb") as file:
                    status = os.fstat(file.fileno())
                    return Stamp(folder, status.st_ino, status.st_mtime_ns, file.read())
            except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
                continue
        return None

    def _opened(self, path: Path, stamp: Stamp | None, verify: bool) -> StoredFolder:
        if stamp is None:
            raise self._not_ours(path)
        header = _parsed(stamp.content, stamp.folder / self.metadata_file)
        if not _is_header(header) or header["kind"] != self.kind:
            raise self._not_ours(path)
        version = header["format_version"]
        if isinstance(version, int) and version > self.version:
            raise HilbertError(
                f"{path} has a newer format (version {version}) than this release reads "
                f"(version {self.version}). Upgrade hilbert_tf."
            )
        if not _matches_its_digest(header):
            raise damaged(stamp.folder / self.metadata_file, "it does not match its own digest")
        return StoredFolder(
            path=stamp.folder,
            version=version,
            metadata={key: value for key, value in header.items() if key not in _HEADER_KEYS},
            files=list(header["files"]),
            unchecked=_check_files(stamp.folder, header, verify),
        )

    def _not_ours(self, path: Path) -> HilbertError:
        if not path.exists():
            return MissingFileError(f"There is no {self.kind} folder at {path}. Check the path.")
        kind = _any_header(path).get("kind")
        found = f"it is a {kind} folder" if kind else f"it has no {self.metadata_file} of ours"
        return HilbertError(
            f"{path} is not a hilbert_tf {self.kind} folder: {found}. Check the path."
        )

    def _check_replaceable(self, path: Path, overwrite: bool) -> None:
        header = _any_header(path)
        if header.get("kind") != self.kind:
            raise OutputExistsError(
                f"{path} exists and is not a hilbert_tf {self.kind} folder, so it is never "
                "replaced. Choose another --output."
            )
        check_overwrite(path, overwrite)
        ours = {*header["files"], self.metadata_file}
        for name in _sizes(path):
            if name not in ours and not LITTER.search(name):
                raise OutputExistsError(
                    f"Replacing {path} would delete {name}, which hilbert_tf did not write. "
                    "Move that file, or choose another --output."
                )

    def _write_metadata(self, folder: Path, metadata: Metadata) -> None:
        sizes = _sizes(folder)
        header = metadata | {
            "kind": self.kind,
            "format_version": self.version,
            "files": sizes,
            "checksums": {name: _checksum(folder / name) for name in sizes},
        }
        header = json.loads(json.dumps(header))  # the digest is of what a reader will get
        header["digest"] = digest(header)
        write_json(folder / self.metadata_file, header, indent=1)


def check_file_output(path: Path, is_ours: Callable[[], bool], kind: str, overwrite: bool) -> None:
    """`FolderFormat.check_output` for a single file. `is_ours` is asked only if there is one."""
    path = local(path)
    if path.exists():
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


def write_json(path: Path, value: object, indent: int | None = None) -> None:
    path.write_text(json.dumps(value, indent=indent), encoding="utf-8")


def read_json(path: Path) -> Any:
    return _parsed(path.read_bytes(), path)


def _parsed(content: bytes, path: Path) -> Any:
    try:
        return json.loads(content)
    except ValueError:
        raise damaged(path, "it is not valid JSON") from None


def _is_header(value: object) -> bool:
    return isinstance(value, dict) and {"kind", "format_version", "files"} <= value.keys()


def _any_header(folder: Path) -> Metadata:
    """The metadata file of a folder of ours, of whichever kind. Empty for anything else."""
    for place in _METADATA_PLACES:
        with contextlib.suppress(OSError, HilbertError):
            header = read_json(folder / place)
            if _is_header(header):
                return header
    return {}


def _matches_its_digest(header: Metadata) -> bool:
    if "digest" not in header and "checksums" not in header:  # the first formats had neither
        return True
    rest = {key: value for key, value in header.items() if key != "digest"}
    return header.get("digest") == digest(rest)


def _check_files(folder: Path, header: Metadata, verify: bool) -> dict[str, int]:
    """Raises if a file is not as the header says. Returns the checksums of those left unread."""
    checksums = header.get("checksums", {})
    unchecked = {}
    for name, size in header["files"].items():
        file = folder / name
        if not file.is_file():
            raise damaged(file, "it is missing")
        found_size = file.stat().st_size
        if found_size != size:
            raise damaged(file, f"it has {found_size} bytes, not {size}")
        if name not in checksums:
            continue
        if not verify and size > ALWAYS_CHECKED_BYTES and not name.endswith(".json"):
            unchecked[name] = checksums[name]
        elif _checksum(file) != checksums[name]:
            raise damaged(file, "its checksum has changed")
    return unchecked


def _sizes(folder: Path) -> dict[str, int]:
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.stat().st_size for path in files}


def _checksum(file: Path) -> int:
    checksum = 0
    with file.open("rb") as stream:
        while data := stream.read(BYTES_AT_ONCE):
            checksum = zlib.crc32(data, checksum)
    return checksum
