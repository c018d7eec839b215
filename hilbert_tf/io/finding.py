"""The files that a user's paths, folders, globs and zip archives name."""

import functools
import glob
import mimetypes
import os
import re
import zipfile
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from hilbert_tf.errors import HilbertError, MissingFileError
from hilbert_tf.io.staging import LITTER, PathLike
from hilbert_tf.log import logger

STANDARD_INPUT = "-"

# Office keeps a lock file, ~$NAME, beside a file that is open.
_HIDDEN = re.compile(r"(^|/)(\.[^/.]|~\$|__MACOSX(/|$))|\.partial$")
_STRAY = re.compile(r"(~|\.(bak|swp|tmp|pyc|npy|md5|sha\d*|crc|docx?|pdf))$|^_SUCCESS$", re.I)
_MEDIA = ("image/", "audio/", "video/", "font/")
_IN_AN_ARCHIVE = re.compile(r"(?P<archive>.*?\.zip)/(?P<name>.+)", re.I | re.S)


class Paths(list[str]):
    """A list of strings that is known to be paths, and never lines of text."""


class Member(NamedTuple):
    """A file in a zip archive."""

    archive: Path
    name: str


class Status(NamedTuple):
    size: int  # on disk; 0 for a stream
    mark: str | None  # changes when the file does; None for a stream


def find_files(sources: PathLike | Iterable[PathLike]) -> list[str]:
    """Every file, in the order given, each source sorted. One in an archive is A.zip/NAME.

    Raises:
        MissingFileError: If a source names no file.
    """
    if isinstance(sources, str) or not isinstance(sources, Iterable):
        return _files_of(sources)
    return [file for source in sources for file in _files_of(source)]


def is_stream(name: str) -> bool:
    return name == STANDARD_INPUT or "://" in name


def matches(pattern: str) -> list[str]:
    """What exists under a name or, failing that, what it matches as a glob."""
    pattern = os.path.expanduser(pattern)  # noqa: PTH111 (Path would turn "" into ".")
    if os.path.lexists(pattern) or archive_member(pattern):
        return [pattern]
    # Brackets in the folders of a glob are more often part of their names than a choice of letters.
    for spelling in pattern, pattern.replace("[", "[[]"):
        found = glob.glob(spelling, recursive=True)  # noqa: PTH207 (Path.glob is relative)
        if found:
            return sorted(found)
    return []


def archive_member(file: str) -> Member | None:
    """What A.zip/NAME stands for, if there is such an archive."""
    parts = _IN_AN_ARCHIVE.fullmatch(file)
    if parts is None or not Path(parts["archive"]).is_file():
        return None
    return Member(Path(parts["archive"]), parts["name"])


def open_archive(path: Path) -> zipfile.ZipFile:
    return _open_archive(path.resolve(), path.stat().st_mtime_ns, os.getpid())


def status_of(file: str) -> Status:
    member = archive_member(file)
    path = member.archive if member else Path(file)
    if is_stream(file) or not path.is_file():
        return Status(0, None)
    stat = path.stat()
    size = stat.st_size
    full_name = path.resolve()
    if member:
        full_name /= member.name
        entry = open_archive(path).NameToInfo.get(member.name)
        if entry:
            size = entry.compress_size
    return Status(size, f"{full_name} {stat.st_size} {stat.st_mtime}")


@functools.lru_cache(maxsize=4)
def _open_archive(path: Path, modified: int, process: int) -> zipfile.ZipFile:
    """Kept open, or an archive of many files would have its index read for each.

    The last two arguments are keys of the cache: a changed file or a forked child opens it anew.
    """
    try:
        return zipfile.ZipFile(path)
    except (zipfile.BadZipFile, NotImplementedError, UnicodeError) as error:
        raise HilbertError(f"Cannot read {path}: {error}. Check that it is whole.") from None


def _files_of(source: object) -> list[str]:
    if not isinstance(source, str | os.PathLike):
        raise HilbertError(f"{source!r:.60} is not a path. Save it in a file, and pass that.")
    name = os.fspath(source)
    if is_stream(name):
        return [name]
    paths = matches(name)
    if not paths:
        raise MissingFileError(f"No such file or folder: {name}. Check the path.")
    found = [file for path in paths for file in _files_below(path)]
    if not found:
        raise MissingFileError(f"The folder {name} is empty. Check the path.")
    return found


def _files_below(name: str) -> list[str]:
    path = Path(name)
    if path.suffix.lower() == ".zip" and path.is_file():
        entries = open_archive(path).namelist()
        members = sorted(entry for entry in entries if not entry.endswith("/"))
        return [f"{name}/{member}" for member in _wanted(name, members)]
    if not path.is_dir():
        return [name]
    children = _wanted(name, sorted(child.name for child in path.iterdir()))
    return [file for child in children for file in _files_below(str(path / child))]


def _wanted(folder: str, names: list[str]) -> list[str]:
    """Hidden files are left out in silence, and those that are plainly not text with a warning."""
    visible = [name for name in names if not (_HIDDEN.search(name) or LITTER.search(name))]
    stray = {name for name in visible if _is_stray(name) and not Path(folder, name).is_dir()}
    if stray:
        logger.warning("Left out %d stray files of %s, such as %s.", len(stray), folder, min(stray))
    return [name for name in visible if name not in stray]


def _is_stray(name: str) -> bool:
    media_type, _ = _standard_types().guess_type(name)
    return bool(_STRAY.search(name)) or (media_type or "").startswith(_MEDIA)


@functools.cache
def _standard_types() -> mimetypes.MimeTypes:
    """Python's own short list. The system's takes suffixes such as .nl and .es for media."""
    return mimetypes.MimeTypes()
