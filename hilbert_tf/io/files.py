"""Reading files as text."""

import codecs
import contextlib
import lzma
import re
import sys
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import IO, AnyStr

import numpy as np

from hilbert_tf.errors import HilbertError
from hilbert_tf.io.finding import STANDARD_INPUT, archive_of, open_archive
from hilbert_tf.io.finding import Paths as Paths
from hilbert_tf.io.finding import find_files as find_files

BLOCK_BYTES = 1 << 20
COMPRESSION_SUFFIXES = (".gz", ".bz2", ".xz", ".zst", ".lz4")

# In characters. Each must be held whole, so without a limit one bad file would fill the memory.
LONGEST_LINE = 1 << 24
LONGEST_RUN = 1 << 22

_UNFINISHED = re.compile(rb"(\r|[\xc0-\xff][\x80-\xbf]*)\Z")  # the next block may go on with it
_READ_ERRORS = (OSError, EOFError, RuntimeError, lzma.LZMAError, zlib.error, zipfile.BadZipFile)


def plain_name(file: str) -> Path:
    """The file's name without its compression suffix."""
    path = _name(file)
    return path.with_suffix("") if path.suffix.lower() in COMPRESSION_SUFFIXES else path


@contextlib.contextmanager
def open_bytes(file: str) -> Iterator[IO[bytes]]:
    """Opens a file or a URL for reading, decompressed as its suffix says."""
    try:
        with _source(file) as raw, compressed(raw, "rb", file) as stream:
            yield stream
    except ImportError as error:  # smart_open's message has the command
        raise HilbertError(f"Cannot read {file}: {error}") from None
    except Exception as error:
        # Which package defines ZstdError depends on the versions of Python and smart_open.
        if not (isinstance(error, _READ_ERRORS) or type(error).__name__ == "ZstdError"):
            raise
        raise HilbertError(
            f"Cannot read {file}: {error}. Check that it is whole and is what its suffix says."
        ) from None


def compressed(raw: IO[bytes], mode: str, file: str) -> IO[bytes]:
    """A stream through the compression that the suffix of `file` names, if any."""
    from smart_open.compression import compression_wrapper  # slow, and a query never needs it

    if (suffix := _name(file).suffix.lower()) not in COMPRESSION_SUFFIXES:
        return raw
    try:
        return compression_wrapper(raw, mode, suffix)
    except ImportError:
        raise HilbertError(
            f"{file} needs another package. Run: pip install 'smart_open[{suffix[1:]}]'"
        ) from None


def _name(file: str) -> Path:
    """A web address has its name before its query."""
    is_web = file.lower().startswith(("http://", "https://"))
    return Path(Path(re.split("[?#]", file)[0] if is_web else file).name)


def _source(file: str) -> IO[bytes]:
    import smart_open

    if file == STANDARD_INPUT:
        # Not sys.stdin itself, whose lock a forked worker could inherit while it is held.
        return open(sys.stdin.fileno(), "rb", closefd=False)
    if not (found := archive_of(file)):
        return smart_open.open(file, "rb", compression="disable")
    try:
        return open_archive(found[0]).open(found[1])
    except (KeyError, RuntimeError, UnicodeError) as error:  # absent, encrypted or unsupported
        raise OSError(error) from None


def read_blocks(
    file: str, encoding: str = "utf-8", remedy: str = "Save it as UTF-8."
) -> Iterator[str]:
    """The text of a file in blocks of about a megabyte, with "\\n" line ends and no BOM."""
    return map(bytes.decode, read_utf8(file, encoding, remedy))


def read_utf8(file: str, encoding: str, remedy: str) -> Iterator[bytes]:
    """The same as valid UTF-8. A file that is in UTF-8 is never decoded, which is far faster."""
    decoder = codecs.getincrementaldecoder(encoding)()
    recode, line, held = codecs.lookup(encoding).name != "utf-8", 1, b""
    with open_bytes(file) as stream:
        while True:
            data = stream.read(BLOCK_BYTES)
            try:
                block = held + (
                    decoder.decode(data, not data).encode(errors="replace") if recode else data
                )
                if unfinished := data and _UNFINISHED.search(block, max(0, len(block) - 4)):
                    block, held = block[: unfinished.start()], unfinished[0]
                else:
                    held = b""
                block = _tidied(block)
            except UnicodeError as error:
                good = getattr(error, "object", b"")[: getattr(error, "start", 0)]
                line += len((good + b".").splitlines()) - 1
                raise HilbertError(f"{file}, line {line}: not {encoding} text. {remedy}") from None
            if b"\0" in block:
                line += block.count(b"\n", 0, block.index(b"\0"))
                raise HilbertError(
                    f"{file}, line {line}: a NUL byte, so this is not {encoding} text. {remedy}"
                )
            line += block.count(b"\n")
            yield block
            if not data:
                return


def _tidied(block: bytes) -> bytes:
    """Only the bytes above ASCII, each run with the byte after it, need be looked at."""
    codes = np.frombuffer(block, np.uint8)
    high = codes > 127
    high[1:] |= codes[:-1] > 127
    rare = codes[high].tobytes()
    if rare.decode(errors="ignore").encode() != rare:
        block.decode()  # raises, and says where
    if b"\r" in block:
        block = block.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return block.replace(codecs.BOM_UTF8, b"") if codecs.BOM_UTF8 in rare else block


def cut_at(
    blocks: Iterable[AnyStr],
    marks: Sequence[AnyStr],
    file: str,
    what: str,
    limit: int = LONGEST_LINE,
) -> Iterator[AnyStr]:
    """The same text, in blocks that end after the first character of a mark, or with a newline.

    Args:
        marks: The first starts with a newline.
        what: The name of the text between two marks, of which `limit` characters are allowed.
    """
    rest, newline, line = marks[0][:0], marks[0][:1], 1
    for block in blocks:
        rest += block
        first = min((at for mark in marks if (at := rest.find(mark)) >= 0), default=len(rest))
        if (
            first > limit
            and len(rest[:first].decode(errors="replace") if isinstance(rest, bytes) else rest)
            > limit
        ):
            raise HilbertError(
                f"{file}, line {line}: {what} has more than {limit:,} characters, which is the "
                "limit. Break it up, or leave the file out."
            )
        if end := max(rest.rfind(mark) for mark in marks) + 1:
            line += rest.count(newline, 0, end)
            yield rest[:end]
            rest = rest[end:]
    if rest:
        yield rest + newline


def split_lines(blocks: Iterable[str], file: str) -> Iterator[tuple[int, str]]:
    """The number and text of each line."""
    whole = cut_at(blocks, "\n", file, "a line")
    return enumerate((line for block in whole for line in block.split("\n")[:-1]), 1)


def read_lines(file: str) -> Iterator[tuple[int, str]]:
    """The number and text of each line of a UTF-8 file that is not blank."""
    return ((n, line) for n, line in split_lines(read_blocks(file), file) if line.strip())


def as_block(texts: Iterable[str]) -> str:
    """Strings, each ending a line, as `read_blocks` would give them."""
    return re.sub("\r\n?", "\n", "\n".join(texts) + "\n").replace("\ufeff", "")
