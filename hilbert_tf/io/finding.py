"""The files that a user's paths, folders, globs and zip archives name."""

import functools
import glob
import mimetypes
import os
import re
import zipfile
from collections.abc import Iterable
from pathlib import Path

from hilbert_tf.errors import HilbertError, MissingFileError
from hilbert_tf.io.staging import LITTER, PathLike
from hilbert_tf.log import logger

STANDARD_INPUT = "-"

_HIDDEN = re.compile(r"(^|/)(\.[^/.]|__MACOSX(/|$))|\.partial$")
_STRAY = re.compile(r"(~|\.(bak|swp|tmp|pyc|npy|md5|sha\d*|crc|docx?|xlsx?|pdf))$|^_SUCCESS$", re.I)
_MEDIA = ("image/", "audio/", "video/", "font/")


class Paths(list[str]):
    """A list of strings that is known to be paths, and never lines of text."""


def find_files(sources: PathLike | Iterable[PathLike]) -> list[str]:
    """Every file, in the order given, each source sorted. One in an archive is A.zip/NAME."""
    files: list[str] = []
    is_one = isinstance(sources, str) or not isinstance(sources, Iterable)
    for source in [sources] if is_one else sources:  # type: ignore[union-attr]
        if not isinstance(source, str | os.PathLike):
            raise HilbertError(f"{source!r:.60} is not a path. Save it in a file, and pass that.")
        name = os.fspath(source)
        found = [name] if is_stream(name) else [f for p in matches(name) for f in _files_below(p)]
        if not found and matches(name):
            raise MissingFileError(f"The folder {name} is empty. Check the path.")
        if not found:
            raise MissingFileError(f"No such file or folder: {name}. Check the path.")
        files += found
    return files


def is_stream(name: str) -> bool:
    return name == STANDARD_INPUT or "://" in name


def matches(pattern: str) -> list[str]:
    """What exists under a name or, failing that, what it matches as a glob."""
    pattern = os.path.expanduser(pattern)  # noqa: PTH111 (Path would turn "" into ".")
    if os.path.lexists(pattern) or archive_of(pattern):
        return [pattern]
    # Brackets in the folders of a glob are more often part of their names than a choice of letters.
    for spelling in pattern, pattern.replace("[", "[[]"):
        if found := glob.glob(spelling, recursive=True):  # noqa: PTH207 (Path.glob is relative)
            return sorted(found)
    return []


def archive_of(file: str) -> tuple[Path, str] | None:
    """For A.zip/NAME, the archive and the name."""
    found = re.fullmatch(r"(.*?\.zip)/(.+)", file, re.I | re.S)
    return (Path(found[1]), found[2]) if found and Path(found[1]).is_file() else None


def open_archive(path: Path) -> zipfile.ZipFile:
    return _open_archive(path.resolve(), path.stat().st_mtime_ns, os.getpid())


def size_and_mark(file: str) -> tuple[int, str | None]:
    """A file's bytes on disk, and something that changes when it does; None for a stream."""
    archive, member = archive_of(file) or (Path(file), "")
    if is_stream(file) or not archive.is_file():
        return 0, None
    status = archive.stat()
    entry = open_archive(archive).NameToInfo.get(member) if member else None
    mark = f"{archive.resolve() / member} {status.st_size} {status.st_mtime}"
    return entry.compress_size if entry else status.st_size, mark


@functools.lru_cache(maxsize=4)
def _open_archive(path: Path, *version: int) -> zipfile.ZipFile:
    """Kept open, or an archive of many files would have its index read for each."""
    try:
        return zipfile.ZipFile(path)
    except (zipfile.BadZipFile, NotImplementedError, UnicodeError) as error:
        raise HilbertError(f"Cannot read {path}: {error}. Check that it is whole.") from None


def _files_below(name: str) -> list[str]:
    path = Path(name)
    if path.suffix.lower() == ".zip" and path.is_file():
        members = sorted(n for n in open_archive(path).namelist() if not n.endswith("/"))
        return [f"{name}/{member}" for member in _wanted(name, members)]
    if not path.is_dir():
        return [name]
    children = _wanted(name, sorted(child.name for child in path.iterdir()))
    return [file for child in children for file in _files_below(str(path / child))]


def _wanted(folder: str, names: list[str]) -> list[str]:
    """Hidden files are left out in silence, and those that are plainly not text with a warning."""

    def is_stray(name: str) -> bool:
        kind = _standard_types().guess_type(name)[0] or ""
        return bool(_STRAY.search(name) or kind.startswith(_MEDIA)) and not is_folder(name)

    def is_folder(name: str) -> bool:
        return Path(folder, name).is_dir()

    visible = [name for name in names if not (_HIDDEN.search(name) or LITTER.search(name))]
    if stray := set(filter(is_stray, visible)):
        logger.warning("Left out %d stray files of %s, such as %s.", len(stray), folder, min(stray))
    return [name for name in visible if name not in stray]


@functools.cache
def _standard_types() -> mimetypes.MimeTypes:
    """Python's own short list. The system's takes suffixes such as .nl and .es for media."""
    return mimetypes.MimeTypes()
