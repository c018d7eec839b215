"""Finding files, and reading them as text."""

import codecs
import contextlib
import glob
import io
import lzma
import os
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO

from hilbert_tf.errors import HilbertError, MissingFileError
from hilbert_tf.storage import PathLike

BLOCK_BYTES = 1 << 22
COMPRESSION_SUFFIXES = (".gz", ".bz2", ".xz", ".zst")


class Paths(list[str]):
    """A list of strings that is known to be paths, and never lines of text."""


def find_files(sources: PathLike | Iterable[PathLike]) -> list[str]:
    """The files that paths, folders, globs and URLs name: in the order given, each one sorted."""
    files: list[str] = []
    for source in [sources] if isinstance(sources, str | os.PathLike) else sources:
        name = os.fspath(source)
        found = [name] if "://" in name else [f for p in matches(name) for f in _files_below(p)]
        if not found and matches(name):
            raise MissingFileError(f"The folder {name} is empty. Check the path.")
        if not found:
            raise MissingFileError(f"No such file or folder: {name}. Check the path.")
        files += found
    return files


def matches(pattern: str) -> list[str]:
    """What exists under a name or, failing that, what it matches as a glob."""
    pattern = os.path.expanduser(pattern)  # noqa: PTH111 (Path would turn "" into ".")
    if os.path.lexists(pattern):
        return [pattern]
    return sorted(glob.glob(pattern, recursive=True))  # noqa: PTH207 (Path.glob cannot be absolute)


def _files_below(name: str) -> list[str]:
    if not Path(name).is_dir():
        return [name]
    visible = sorted(path for path in Path(name).iterdir() if not path.name.startswith("."))
    return [file for path in visible for file in _files_below(str(path))]


def plain_name(file: str) -> Path:
    """The file's name without its compression suffix."""
    path = Path(Path(file).name)
    return path.with_suffix("") if path.suffix.lower() in COMPRESSION_SUFFIXES else path


@contextlib.contextmanager
def open_bytes(file: str) -> Iterator[IO[bytes]]:
    """Opens a file for reading, decompressed as its suffix says."""
    import smart_open  # slow to import, and a query never needs it

    suffix = Path(file).suffix.lower()
    try:
        compression = suffix if suffix in COMPRESSION_SUFFIXES else "disable"
        with smart_open.open(file, "rb", compression=compression) as stream:
            yield stream
    except (OSError, EOFError, ImportError, lzma.LZMAError, zlib.error) as error:
        raise HilbertError(
            f"Cannot read {file}: {error}. Check that it is whole and is what its suffix says."
        ) from None


def read_blocks(
    file: str, encoding: str = "utf-8", remedy: str = "Save it as UTF-8."
) -> Iterator[str]:
    """The text of a file in blocks of a few megabytes, with "\\n" line ends and no BOM."""
    decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(encoding)(), True)
    line = 1
    with open_bytes(file) as stream:
        while True:
            data = stream.read(BLOCK_BYTES)
            try:
                text = decoder.decode(data, final=not data)
            except UnicodeError as error:
                good = getattr(error, "object", b"")[: getattr(error, "start", 0)]
                line += len((good + b".").splitlines()) - 1
                raise HilbertError(f"{file}, line {line}: not {encoding} text. {remedy}") from None
            if "\0" in text:
                line += text.count("\n", 0, text.index("\0"))
                raise HilbertError(
                    f"{file}, line {line}: a NUL byte, so this is not {encoding} text. {remedy}"
                )
            line += text.count("\n")
            yield text.replace("\ufeff", "")
            if not data:
                return


def cut_at(blocks: Iterable[str], marks: Iterable[str]) -> Iterator[str]:
    """The same text, in blocks that end after the first character of a mark, or with a newline."""
    rest = ""
    for block in blocks:
        rest += block
        if end := max(rest.rfind(mark) for mark in marks) + 1:
            yield rest[:end]
            rest = rest[end:]
    if rest:
        yield rest + "\n"


def read_lines(file: str) -> Iterator[tuple[int, str]]:
    """The number and text of each line of a UTF-8 file that is not blank."""
    lines = (line for block in cut_at(read_blocks(file), "\n") for line in block.split("\n")[:-1])
    return ((number, line) for number, line in enumerate(lines, 1) if line.strip())
