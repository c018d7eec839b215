"""Files of word vectors: word2vec text and binary, GloVe text, and fastText's model."""

import io
import itertools
import re
from collections.abc import Iterator

import numpy as np

from hilbert_tf.errors import HilbertError
from hilbert_tf.io import files
from hilbert_tf.log import logger

LARGEST_VALUE = 1e10  # letters and misplaced bytes, read as floats, are nearly always larger
LONGEST_WORD = 1000

_HEADER = re.compile(rb"(?:\xef\xbb\xbf)?\s*(\d{1,18})[ \t]+([1-9]\d{0,6})[ \t]*(?:\r\n?|\n)")
_CONTROL_BYTE = re.compile(rb"[\x00-\x08\x0e-\x1a]")
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")
_PICKLE, _FASTTEXT = re.compile(rb"\x80[\x02-\x05]"), (793712314).to_bytes(4, "little")
_REMEDY = "Each line must be a word and then its numbers, separated by spaces, in UTF-8."

Entry = tuple[str, np.ndarray]


def read_vector_file(file: str, limit: int | None) -> list[Entry]:
    """The first `limit` words and their vectors. The format is told from the content."""
    with files.open_bytes(file) as stream:
        start = stream.read(1 << 17)
    if _PICKLE.match(start):
        raise HilbertError(
            f"{file} is a pickle, which could run any code, so it is never opened. If it is "
            "gensim's and you trust it, convert it: gensim.utils.SaveLoad.load(file), and then "
            "save_word2vec_format on the result, or on its .wv."
        )
    if start.startswith(_FASTTEXT):
        return _fasttext_entries(file)[:limit]
    header = _HEADER.match(start)
    if header and _is_binary(file, start[header.end() :], int(header[2])):
        found = _binary_entries(file, header.end(), int(header[2]), limit)
    else:
        found = _text_entries(file, int(header[2]) if header else None)
    entries = list(itertools.islice(found, limit))
    if header and len(entries) != limit:
        held = len(entries)
        # GloVe leaves its last row out of the header's count.
        if int(header[1]) not in (held, held - (held and entries[-1][0] == "<unk>")):
            raise HilbertError(
                f"{file} promises {int(header[1]):,} words but holds {held:,}. "
                "It may be truncated: copy it again."
            )
    if odd := [word for word, _ in entries if not word or "\ufffd" in word]:
        logger.warning("%s: left out %d words that are blank or are not UTF-8.", file, len(odd))
        entries = [(word, vector) for word, vector in entries if word and "\ufffd" not in word]
    if not entries:
        raise HilbertError(f"{file} holds no vectors. {_REMEDY}")
    return entries


def _is_binary(file: str, start: bytes, dim: int) -> bool:
    """Both word2vec formats have one header. Only the text one has a row of numbers after it."""
    fields = b"".join(start.lstrip().splitlines()[:1]).decode("latin-1").split()
    if len(fields) >= dim and all(map(_NUMBER.fullmatch, fields[-dim:])):
        return False
    is_raw = not start.partition(b" ")[2][: 4 * dim].partition(b"\n")[0].isascii()
    return is_raw or files.plain_name(file).suffix == ".bin" or bool(_CONTROL_BYTE.search(start))


def _text_entries(file: str, stated_dim: int | None) -> Iterator[Entry]:
    dim, doubtful = stated_dim, 0
    with files.open_bytes(file) as stream:
        text = io.TextIOWrapper(stream, "utf-8-sig", errors="replace")
        lines = (line for line in enumerate(text, 1) if line[1].strip())
        for number, line in itertools.islice(lines, bool(stated_dim), None):
            # Not str.split(): a word may hold a no-break space.
            fields = list(filter(None, line.rstrip("\n").replace("\t", " ").split(" ")))
            if dim is None:
                dim = len(list(itertools.takewhile(_NUMBER.fullmatch, reversed(fields[1:]))))
            try:
                word, vector = fields[:-dim], np.array(fields[-dim:], np.float32)
            except ValueError:
                word, vector = [], np.empty(0, np.float32)
            # A word may hold spaces. "web 2.0" is believed only under a header, and only if rare.
            doubtful += len(word) > 1 and "." in word[-1] and bool(_NUMBER.fullmatch(word[-1]))
            is_blank = line[0] == " " and len(vector) == stated_dim
            if not (word or is_blank) or doubtful > bool(stated_dim) * (1 + number // 100):
                expected = f"a word and {dim} numbers" if dim else "a word and its numbers"
                raise HilbertError(
                    f"{file}, line {number}: {line.strip()[:40]!r} is not {expected}. {_REMEDY}"
                )
            yield " ".join(word), vector


def _binary_entries(file: str, at: int, dim: int, limit: int | None) -> Iterator[Entry]:
    with files.open_bytes(file) as stream:
        data = stream.read(at + limit * (4 * dim + LONGEST_WORD)) if limit else stream.read()
    space = at - 1
    while 0 <= (space := data.find(b" ", space + 1)) < len(data) - 4 * dim:
        vector = np.frombuffer(data, "<f4", dim, space + 1)
        if np.abs(vector).max() < LARGEST_VALUE:
            yield data[at:space].lstrip(b"\n").decode(errors="replace"), vector
            at = (space := space + 4 * dim) + 1
        # Otherwise the space was inside the word, unless what follows cannot be part of one.
        elif _CONTROL_BYTE.search(data, space, data.find(b" ", space + 1) % len(data)):
            word = data[at:space].strip()[:40].decode(errors="replace")
            raise HilbertError(
                f"{file}: the vector of {word!r} is not finite, or the file is damaged there. "
                "Save it again, as text."
            )


def _fasttext_entries(file: str) -> list[Entry]:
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
    return list(zip(model.index_to_key, model.vectors, strict=True))
