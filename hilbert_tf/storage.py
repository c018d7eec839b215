"""Stored folders: written under a temporary name, versioned, and checked when opened."""

import contextlib
import json
import os
import re
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from hilbert_tf.errors import HilbertError, MissingFileError, OutputExistsError

PathLike = str | os.PathLike[str]

_LITTER = re.compile(r"(^|/)(\.DS_Store|\._[^/]*|Thumbs\.db)$")  # left by file browsers
_METADATA_PLACES = ("metadata.json", ".metadata.json", "assets.extra/metadata.json")


@dataclass(frozen=True)
class FolderFormat:
    """One kind of stored folder.

    Its metadata file gives the kind, the format version and the size of every other file.
    """

    kind: str
    version: int
    metadata_file: str = "metadata.json"

    def check_output(self, path: PathLike, overwrite: bool) -> None:
        """Raises unless `writing` may put a folder at `path`. Call it before long work."""
        path = Path(path).expanduser()
        if path.exists() and not (path.is_dir() and not any(path.iterdir())):
            stored = _any_metadata(path)
            if stored.get("kind") != self.kind:
                raise OutputExistsError(
                    f"{path} exists and is not a hilbert_tf {self.kind} folder, so it is never "
                    "replaced. Choose another --output."
                )
            check_overwrite(path, overwrite)
            added = set(_sizes(path)) - {*stored.get("files", ()), self.metadata_file}
            if added := {name for name in added if not _LITTER.search(name)}:
                raise OutputExistsError(
                    f"Replacing {path} would delete {min(added)}, which hilbert_tf did not write. "
                    "Move that file, or choose another --output."
                )
        check_writable(path)

    @contextlib.contextmanager
    def writing(self, path: PathLike, metadata: dict[str, Any], overwrite: bool) -> Iterator[Path]:
        """Yields an empty folder to fill, which takes the name `path` once it is whole."""
        self.check_output(path, overwrite)
        with staged(path) as folder:
            (folder / self.metadata_file).parent.mkdir(parents=True)
            yield folder
            header = {"kind": self.kind, "format_version": self.version, "files": _sizes(folder)}
            write_json(folder / self.metadata_file, {**metadata, **header}, indent=1)
            self.check_output(path, overwrite)

    def read_metadata(self, path: PathLike) -> dict[str, Any]:
        """What was passed to `writing`, once the folder is known to be ours, readable and whole."""
        path = Path(path).expanduser()
        if not path.exists():
            raise MissingFileError(f"There is no {self.kind} folder at {path}. Check the path.")
        if (path / self.metadata_file).is_file():
            read_json(path / self.metadata_file)  # tells a damaged folder from a foreign one
        metadata = _any_metadata(path)
        kind = metadata.pop("kind", None)
        if kind != self.kind:
            found = f"it is a {kind} folder" if kind else f"it has no {self.metadata_file} of ours"
            raise HilbertError(
                f"{path} is not a hilbert_tf {self.kind} folder: {found}. Check the path."
            )
        if (version := metadata.pop("format_version")) > self.version:
            raise HilbertError(
                f"{path} has a newer format (version {version}) than this release reads "
                f"(version {self.version}). Upgrade hilbert_tf."
            )
        for name, size in metadata.pop("files").items():
            if not (path / name).is_file():
                raise _damaged(path / name, "it is missing")
            if (found_size := (path / name).stat().st_size) != size:
                raise _damaged(path / name, f"it has {found_size} bytes, not {size}")
        return metadata


def check_overwrite(path: Path, overwrite: bool) -> None:
    if not overwrite:
        raise OutputExistsError(
            f"{path} already exists. Pass --overwrite (overwrite=True in Python) to replace it, "
            "or choose another --output."
        )


def check_writable(path: Path) -> None:
    """Raises unless something can be created at `path`, with any missing parents."""
    if path.resolve() == Path.cwd() or os.path.ismount(path.resolve()):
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


@contextlib.contextmanager
def staged(path: PathLike) -> Iterator[Path]:
    """Yields an unused path. What the block leaves there replaces `path`, unless it raises."""
    path = Path(path).expanduser().resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".hilbert-partial-", dir=path.parent) as scratch:
        new, old = Path(scratch, f"new-{path.name}"), Path(scratch, "old")
        yield new
        try:
            if path.is_dir():
                path.rename(old)
            new.replace(path)
        finally:
            if old.exists() and not path.exists():
                old.rename(path)


def write_json(path: Path, value: Any, indent: int | None = None) -> None:
    path.write_text(json.dumps(value, indent=indent), encoding="utf-8")


def read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except ValueError:
        raise _damaged(path, "it is not valid JSON") from None


def read_array(path: Path) -> np.ndarray:
    """A read-only array that stays on disk until it is used."""
    try:
        return np.asarray(np.load(path, mmap_mode="r", allow_pickle=False))
    except ValueError:
        raise _damaged(path, "it is not a NumPy array") from None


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


def _damaged(path: Path, reason: str) -> HilbertError:
    return HilbertError(
        f"{path} is truncated or damaged: {reason}. Copy the folder again, or make it anew."
    )
