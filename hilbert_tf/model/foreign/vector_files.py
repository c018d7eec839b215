"""Files of word vectors: word2vec text and binary, GloVe text, and fastText's model."""

import collections
import functools
import itertools
import re
from collections.abc import Iterator

import more_itertools
import numpy as np

from hilbert_tf.errors import HilbertError
from hilbert_tf.io import files
from hilbert_tf.log import logger

# Letters and misplaced bytes, read as floats, nearly always give some values outside these.
SMALLEST_VALUE, LARGEST_VALUE = 1e-12, 1e10
LONGEST_WORD = 1 << 12  # bytes, in a binary file
TELLING_LINES = 10

_HEADER = re.compile(rb"\s*(\d{1,18})[ \t]+([1-9]\d{0,6})[ \t]*(?:\r\n?|\n)")
_NUMBER = re.compile(rb"[-+]?(\d+(\.\d*)?|\.\d+)([eE][-+]?\d+)?")
_DECIMAL = re.compile(rb"[-+]?\d*\.\d")
_CONTROL_BYTE = re.compile(rb"[\x00-\x08\x0e-\x1f]")
_MORE_OF_A_WORD = re.compile(rb"[^\x00-\x1f ]{0,200} ")
_PICKLE, _FASTTEXT = re.compile(rb"\x80[\x02-\x05]"), (793712314).to_bytes(4, "little")
_REMEDY = "Each line must be a word and then its numbers, separated by spaces, in UTF-8."
_DAMAGED = "Copy it again, or save it as text."

Entry = tuple[bytes, bytes]  # a word, and its vector as little-endian float32


def read_vector_file(file: str, limit: int | None) -> tuple[list[str], np.ndarray]:
    """The words of the first `limit` rows and their vectors. The content tells the format."""
    with files.open_bytes(file) as stream:
        start = stream.read(1 << 18).removeprefix(b"\xef\xbb\xbf")
        if _PICKLE.match(start):
            raise HilbertError(
                f"{file} is a pickle, which could run any code, so it is never opened. If it is "
                "gensim's and you trust it, convert it: gensim.utils.SaveLoad.load(file), and then "
                "save_word2vec_format on the result, or on its .wv."
            )
        if start.startswith(_FASTTEXT):
            return _checked(file, *_gathered(itertools.islice(_fasttext_entries(file), limit)))
        rest = iter(functools.partial(stream.read, files.BLOCK_BYTES), b"")
        header = _HEADER.match(start)
        if header and _is_binary(file, body := start[header.end() :], int(header[2])):
            entries = _binary_entries(file, itertools.chain([body], rest), int(header[2]))
        else:
            entries = _text_entries(file, start, rest, int(header[2]) if header else None)
        words, table = _gathered(itertools.islice(entries, limit))
    promised = int(header[1]) if header else len(words)
    # GloVe leaves its last row out of the header's count.
    if len(words) not in (limit, promised + (words[-1:] == [b"<unk>"]), promised):
        raise HilbertError(
            f"{file} promises {promised:,} words but holds {len(words):,}. "
            "It may be truncated: copy it again."
        )
    return _checked(file, words, table)


def _gathered(entries: Iterator[Entry]) -> tuple[list[bytes], np.ndarray]:
    words, values = [], bytearray()
    for word, vector in entries:
        words.append(word)
        values += vector
    return words, np.frombuffer(values, "<f4").reshape(len(words), -1 if words else 0)


def _checked(file: str, given: list[bytes], table: np.ndarray) -> tuple[list[str], np.ndarray]:
    """Without the rows whose word cannot be looked up."""
    for row in np.flatnonzero(~np.isfinite(table.sum(axis=1, dtype=np.float64)))[:1]:
        raise HilbertError(f"{file}: the vector of {_shown(given[row])} is not finite. {_DAMAGED}")
    rows: dict[str, int] = {}
    odd = []
    for row, word in enumerate(given):
        if not (word and _is_utf8(word) and rows.setdefault(word.decode(), row) == row):
            odd.append(row)
    if not rows:
        raise HilbertError(f"{file} holds no vectors. {_REMEDY}")
    if odd:
        message = "%s: left out %d words that are blank, repeated or not UTF-8, such as %s."
        logger.warning(message, file, len(odd), _shown(given[odd[0]]))
    return list(rows), np.delete(table, odd, axis=0) if odd else table


def _is_binary(file: str, body: bytes, dim: int) -> bool:
    """Both word2vec formats have one header. Only the text one has lines that end in numbers."""
    lines = list(itertools.islice(filter(bytes.strip, body.splitlines()), TELLING_LINES))
    rows = [line for line in lines if _trailing_numbers(line) >= min(dim, 2)]
    is_sure = dim > 1 or (2 * len(rows) > len(lines) and all(map(_is_legible, rows)))
    if is_sure and 2 * len(rows) >= len(lines):  # one number may come by chance
        return False
    return files.plain_name(file).suffix.lower() == ".bin" or not all(map(_is_legible, lines))


def _text_entries(
    file: str, start: bytes, rest: Iterator[bytes], stated_dim: int | None
) -> Iterator[Entry]:
    """Bytes are split, not characters, since a word may hold a no-break space."""
    blocks: Iterator[bytes] = itertools.chain([start], rest)
    if b"\n" not in start.rstrip():  # else a lone CR is part of a word
        blocks = (block.replace(b"\r", b"\n") for block in blocks)
    whole = files.cut_at(blocks, [b"\n"], file, "a line")
    numbered = enumerate((line for block in whole for line in block.split(b"\n")[:-1]), 1)
    filled = itertools.islice((e for e in numbered if e[1].strip()), bool(stated_dim), None)
    head, lines = more_itertools.spy(filled, TELLING_LINES)
    widths = collections.Counter(_trailing_numbers(line) for _, line in head)
    dim = stated_dim or max(widths, key=widths.__getitem__, default=0)
    doubtful, sure = [], 0
    for number, line in lines:
        fields = line.rsplit(None, dim)
        word = fields.pop(0).strip(b" \t") if len(fields) > dim else b""
        try:
            with np.errstate(over="ignore"):
                vector = np.array(list(map(float, fields)), "<f4")
        except ValueError:
            vector = np.empty(0)
        if not (dim and len(vector) == dim and (word or line[:1].isspace())):
            raise _not_a_row(file, number, line, dim)
        # "web 2.0" may be a word, or a row that is too long. Only a header can vouch for it.
        numeric = _DECIMAL if b"." in line[len(word) :] else _NUMBER
        if any(map(numeric.match, word.split()[1:])):
            doubtful.append((number, line))
            if not stated_dim or len(doubtful) > sure + 1:
                raise _not_a_row(file, number, line, dim)
        else:
            sure += 1
        yield word, vector.tobytes()
    for number, line in doubtful[:1]:
        if not sure:
            raise _not_a_row(file, number, line, dim)
        message = "%s: on %d lines, such as line %d, a spare number is taken as part of the word."
        logger.warning(message, file, len(doubtful), number)


def _trailing_numbers(line: bytes) -> int:
    return more_itertools.ilen(itertools.takewhile(_NUMBER.fullmatch, reversed(line.split()[1:])))


def _not_a_row(file: str, number: int, line: bytes, dim: int) -> HilbertError:
    expected = f"a word and {dim} numbers" if dim else "a word and its numbers"
    return HilbertError(f"{file}, line {number}: {_shown(line)} is not {expected}. {_REMEDY}")


def _binary_entries(file: str, blocks: Iterator[bytes], dim: int) -> Iterator[Entry]:
    """Some tools end every row with a newline, and others none."""
    data, at, size, rows, ended = b"", 0, 4 * dim, 0, 0
    while True:
        while (
            len(data) - at < size + 3 * LONGEST_WORD and (block := next(blocks, None)) is not None
        ):
            data, at = data[at:] + block, 0
        space = data.find(b" ", at, at + LONGEST_WORD)
        if not 0 <= space < len(data) - size:
            break
        if _MORE_OF_A_WORD.match(data, space + 1):
            space = _end_of_word(data, at, space, size)
        word, vector = data[at:space].lstrip(b"\n"), data[space + 1 : space + 1 + size]
        at = space + 1 + size
        rows, ended = rows + 1, ended + (data[at : at + 1] in (b"\n", b""))
        is_adrift = 2 * ended > rows > ended and rows > 2
        if _CONTROL_BYTE.search(word):  # it may be the end of a vector
            is_adrift |= not _is_utf8(word) or bool(_unlikely_values(vector))
        if is_adrift or not _sizes(vector).max() < LARGEST_VALUE:
            raise HilbertError(
                f"{file} is damaged at or before row {rows:,} ({_shown(word)}), or a vector there "
                f"is not finite. {_DAMAGED}"
            )
        yield word, vector
    if data[at:].strip():
        raise HilbertError(
            f"{file} is truncated or damaged after {rows:,} words of {dim} numbers. {_DAMAGED}"
        )


def _end_of_word(data: bytes, start: int, first: int, size: int) -> int:
    """gensim writes a word's own spaces as they are. Finds the one that a vector follows."""

    def faults(space: int) -> int:
        end = space + 1 + size
        following, gap, _ = data[end : end + LONGEST_WORD].partition(b" ")
        goes_on = _is_legible(following) if gap else not following.strip()
        return _unlikely_values(data[space + 1 : end]) + (not goes_on)

    spaces, last = [first], min(start + LONGEST_WORD, len(data) - size)
    while len(spaces) < 50 and (more := _MORE_OF_A_WORD.match(data, spaces[-1] + 1, last)):
        if not _is_utf8(more[0]):
            break
        spaces.append(more.end() - 1)
    return min(spaces, key=faults)


def _unlikely_values(vector: bytes) -> int:
    sizes = _sizes(vector)
    likely = (sizes == 0) | ((sizes > SMALLEST_VALUE) & (sizes < LARGEST_VALUE))
    return int(np.count_nonzero(~likely))


def _sizes(vector: bytes) -> np.ndarray:
    return np.abs(np.frombuffer(vector, "<f4"))


def _is_utf8(data: bytes) -> bool:
    return data.isascii() or data.decode(errors="ignore").encode() == data


def _is_legible(data: bytes) -> bool:
    return _is_utf8(data) and not _CONTROL_BYTE.search(data)


def _shown(data: bytes) -> str:
    return repr(data.strip()[:40].decode(errors="replace"))


def _fasttext_entries(file: str) -> Iterator[Entry]:
    try:
        from gensim.models.fasttext import load_facebook_vectors
    except ImportError:
        raise HilbertError(
            f"{file} is a fastText model. Give its .vec file, or run: pip install gensim"
        ) from None
    try:
        model = load_facebook_vectors(file)
    except Exception as error:  # it has no error of its own
        raise HilbertError(f"gensim cannot read {file}: {error!r}. Give its .vec file.") from None
    for word, vector in zip(model.index_to_key, model.vectors, strict=True):
        yield word.encode(), vector.astype("<f4").tobytes()
