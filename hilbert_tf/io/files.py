"""Reading a file, a member of an archive, a URL or standard input, as bytes or as text."""

import codecs
import contextlib
import functools
import io
import itertools
import lzma
import re
import sys
import tempfile
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import IO, AnyStr, NamedTuple

from hilbert_tf.errors import HilbertError
from hilbert_tf.io import finding, web
from hilbert_tf.io.binary_formats import binary_format

BLOCK_BYTES = 1 << 20
HEAD_BYTES = 1 << 18  # enough to tell a file's format
COMPRESSION_SUFFIXES = (".gz", ".bz2", ".xz", ".zst", ".lz4")

# In characters. Each must be held whole, so without a limit one bad file would fill the memory.
LONGEST_LINE = 1 << 24
LONGEST_RUN = 1 << 22

_READ_ERRORS = (OSError, EOFError, RuntimeError, lzma.LZMAError, zlib.error, zipfile.BadZipFile)
_UTF16_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)


class Line(NamedTuple):
    number: int
    text: str  # without its line end


class InputFile:
    """A file that is read once. Its head can be looked at first, even if it is a stream.

    Args:
        encoding: That of its text. UTF-8 gives way to the byte order mark of UTF-16.
        remedy: What to tell a user whose file is not in that encoding.
    """

    def __init__(self, name: str, encoding: str = "utf-8", remedy: str = "Save it as UTF-8."):
        self.name = name
        self.suffix = plain_name(name).suffix.lower()
        self._remedy = remedy
        self._later_blocks = _byte_blocks(name)
        self._head_blocks = _first_blocks(self._later_blocks)
        self.head = b"".join(self._head_blocks)[:HEAD_BYTES]
        self.is_utf8 = codecs.lookup(encoding).name == "utf-8"
        self.encoding = encoding
        if self.is_utf8 and self.head.startswith(_UTF16_MARKS):
            self.is_utf8 = False
            self.encoding = "utf-16"

    @functools.cached_property
    def start(self) -> str:
        """The head as text, however damaged."""
        return _tidied(self.head.decode(self.encoding, errors="replace"))

    def byte_blocks(self) -> Iterator[bytes]:
        """Its bytes, decompressed, in blocks of about a megabyte. None is empty."""
        return itertools.chain(self._head_blocks, self._later_blocks)

    def text_blocks(self) -> Iterator[str]:
        """Its text, with "\\n" line ends and no BOM."""
        decoder = codecs.getincrementaldecoder(self.encoding)()
        line_ends = io.IncrementalNewlineDecoder(None, translate=True)
        line = 1
        for data in itertools.chain(self.byte_blocks(), [b""]):
            is_last = not data
            try:
                text = line_ends.decode(decoder.decode(data, is_last), is_last)
            except UnicodeDecodeError as error:
                sound = error.object[: error.start].decode(self.encoding, errors="replace")
                raise self.not_text(line + line_ends.decode(sound, True).count("\n")) from None
            except UnicodeError:  # UTF-16 with no byte order mark
                raise self.not_text(line) from None
            if "\0" in text:
                raise self.holds_nul(line + text.count("\n", 0, text.index("\0")))
            line += text.count("\n")
            yield text.replace("\ufeff", "")

    def lines(self) -> Iterator[Line]:
        """Every line of its text, blank ones too."""
        blocks = cut_at(self.text_blocks(), ["\n"], self.name, "a line")
        texts = (text for block in blocks for text in block.split("\n")[:-1])
        return itertools.starmap(Line, enumerate(texts, 1))

    @contextlib.contextmanager
    def on_disk(self) -> Iterator[str]:
        """A path to its bytes, for a library that seeks. If need be, that of a temporary copy."""
        path = Path(self.name)
        if path.is_file() and path.suffix.lower() not in COMPRESSION_SUFFIXES:
            yield self.name
            return
        with tempfile.TemporaryDirectory() as folder:
            copy = Path(folder, f"copy{self.suffix}")
            with copy.open("wb") as stream:
                stream.writelines(self.byte_blocks())
            yield str(copy)

    def not_text(self, line: int) -> HilbertError:
        return self._unreadable(line, f"not {self.encoding} text")

    def holds_nul(self, line: int) -> HilbertError:
        return self._unreadable(line, f"a NUL byte, so this is not {self.encoding} text")

    def _unreadable(self, line: int, cause: str) -> HilbertError:
        format = binary_format(self.head)
        if format is not None:
            return HilbertError(f"{self.name} is {format.name}, not text. {format.remedy}")
        return HilbertError(f"{self.name}, line {line}: {cause}. {self._remedy}")


def read_blocks(file: str) -> Iterator[str]:
    """The text of a file in blocks of about a megabyte, with "\\n" line ends and no BOM."""
    return InputFile(file).text_blocks()


def read_lines(file: str) -> Iterator[Line]:
    """The lines of a file that are not blank."""
    return (line for line in InputFile(file).lines() if line.text.strip())


def as_block(texts: Iterable[str]) -> str:
    """Strings, each ending a line, as `read_blocks` would give them."""
    return _tidied("\n".join(texts) + "\n")


def plain_name(file: str) -> Path:
    """The file's name without its compression suffix."""
    path = _name(file)
    if path.suffix.lower() in COMPRESSION_SUFFIXES:
        return path.with_suffix("")
    return path


@contextlib.contextmanager
def open_bytes(file: str) -> Iterator[IO[bytes]]:
    """Opens a file or a URL for reading, decompressed as its suffix says.

    Raises:
        HilbertError: If it cannot be opened, or turns out to be damaged as it is read.
    """
    try:
        with _open_raw(file) as raw, compressed(raw, "rb", file) as stream:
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
    suffix = _name(file).suffix.lower()
    if suffix not in COMPRESSION_SUFFIXES:
        return raw
    from smart_open.compression import compression_wrapper  # slow, and a query never needs it

    try:
        return compression_wrapper(raw, mode, suffix)
    except ImportError:
        raise HilbertError(
            f"{file} needs another package. Run: pip install 'smart_open[{suffix[1:]}]'"
        ) from None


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
    newline = marks[0][:1]
    rest = newline[:0]  # an empty str or bytes
    line = 1
    for block in blocks:
        rest += block
        places = [rest.find(mark) for mark in marks]
        first_mark = min((place for place in places if place >= 0), default=len(rest))
        if first_mark > limit and _characters(rest[:first_mark]) > limit:
            raise HilbertError(
                f"{file}, line {line}: {what} has more than {limit:,} characters, which is the "
                "limit. Break it up, or leave the file out."
            )
        end = max(rest.rfind(mark) for mark in marks) + 1
        if end:
            line += rest.count(newline, 0, end)
            yield rest[:end]
            rest = rest[end:]
    if rest:
        yield rest + newline


def _characters(text: str | bytes) -> int:
    return len(text.decode(errors="replace") if isinstance(text, bytes) else text)


def _tidied(text: str) -> str:
    return re.sub("\r\n?", "\n", text).replace("\ufeff", "")


def _name(file: str) -> Path:
    if web.is_address(file):
        file = re.split("[?#]", file)[0]  # its name comes before its query
    return Path(Path(file).name)


def _byte_blocks(file: str) -> Iterator[bytes]:
    with open_bytes(file) as stream:
        while block := stream.read(BLOCK_BYTES):
            yield block


def _first_blocks(blocks: Iterator[bytes]) -> list[bytes]:
    taken = []
    size = 0
    for block in blocks:
        taken.append(block)
        size += len(block)
        if size >= HEAD_BYTES:
            break
    return taken


def _open_raw(file: str) -> contextlib.AbstractContextManager[IO[bytes]]:
    if file == finding.STANDARD_INPUT:
        # Not sys.stdin itself, whose lock a forked worker could inherit while it is held.
        return open(sys.stdin.fileno(), "rb", closefd=False)
    if web.is_address(file):
        return web.download(file)
    if finding.is_stream(file):
        import smart_open

        return smart_open.open(file, "rb", compression="disable")
    member = finding.archive_member(file)
    if member is None:
        return Path(file).expanduser().open("rb")
    try:
        return finding.open_archive(member.archive).open(member.name)
    except (KeyError, RuntimeError, UnicodeError) as error:  # absent, encrypted or unsupported
        raise OSError(error) from None
