"""Plain text: its blocks for counting, its lines, and the paragraphs of hard-wrapped prose."""

import codecs
import itertools
import re
from collections.abc import Iterable, Iterator

import more_itertools
import numpy as np

from hilbert_tf.io import files
from hilbert_tf.io.files import InputFile

_UNFINISHED = re.compile(rb"(\r|[\xc0-\xff][\x80-\xbf]*)\Z")  # the next block may go on with it
# Thai, Lao, Burmese, Khmer, Japanese and Chinese, whose lines may break inside a word.
_UNSPACED = r"[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3001-\u30ff\u3400-\u9fff\uff01-\uff9f]"
_BREAK_WITH_NO_SPACE = re.compile(rf"\n(?<={_UNSPACED}\n)(?={_UNSPACED})")


def word_blocks(file: InputFile) -> Iterator[bytes]:
    """Blocks of valid UTF-8 that end between two words, with "\\n" line ends and no BOM."""
    blocks = _utf8_blocks(file) if file.is_utf8 else map(as_utf8, file.text_blocks())
    ended = itertools.chain(blocks, [b"\n"])
    spaces = [b"\n", b" ", b"\t"]
    return files.cut_at(ended, spaces, file.name, "a run with no space", files.LONGEST_RUN)


def paragraphs(lines: Iterable[str]) -> Iterator[str]:
    """Each run of lines between blank ones, joined. One past the limit of a line is cut."""
    for is_filled, run in itertools.groupby(map(str.strip, lines), bool):
        if is_filled:
            parts = more_itertools.constrained_batches(run, files.LONGEST_LINE, strict=False)
            for part in parts:
                yield _BREAK_WITH_NO_SPACE.sub("", "\n".join(part)).replace("\n", " ")


def unwrapped(text: str) -> str:
    """The same text with a paragraph a line."""
    return "\n".join(paragraphs(files.as_block([text]).split("\n")))


def as_utf8(text: str) -> bytes:
    return text.encode(errors="replace")


def _utf8_blocks(file: InputFile) -> Iterator[bytes]:
    """What `text_blocks` gives, but never decoded, which would slow counting down."""
    line = 1
    held = b""
    for data in itertools.chain(file.byte_blocks(), [b""]):
        block = held + data
        held = b""
        unfinished = _UNFINISHED.search(block, max(0, len(block) - 4))
        if data and unfinished:
            held = unfinished[0]
            block = block[: unfinished.start()]
        try:
            block = _checked_and_tidied(block)
        except UnicodeDecodeError as error:
            lines_so_far = block[: error.start + 1].splitlines()
            raise file.not_text(line + len(lines_so_far) - 1) from None
        if b"\0" in block:
            raise file.holds_nul(line + block.count(b"\n", 0, block.index(b"\0")))
        line += block.count(b"\n")
        yield block


def _checked_and_tidied(block: bytes) -> bytes:
    """Only the bytes above ASCII, each run with the byte after it, need be looked at."""
    codes = np.frombuffer(block, np.uint8)
    is_wanted = codes > 127
    is_wanted[1:] |= codes[:-1] > 127
    beyond_ascii = codes[is_wanted].tobytes()
    try:
        beyond_ascii.decode()
    except UnicodeDecodeError:
        block.decode()  # raises too, and says where in the block
    if b"\r" in block:
        block = block.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if codecs.BOM_UTF8 in beyond_ascii:
        block = block.replace(codecs.BOM_UTF8, b"")
    return block
