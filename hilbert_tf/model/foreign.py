"""Other tools' vectors: word2vec text and binary, and GloVe text."""

import itertools
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from hilbert_tf.errors import HilbertError, MissingFileError
from hilbert_tf.io import files
from hilbert_tf.io.storage import PathLike
from hilbert_tf.model.stored import load
from hilbert_tf.model.word_vectors import WordVectors
from hilbert_tf.text.vocabulary import Vocabulary

WORD2VEC_HEADER = re.compile(rb"(?:\xef\xbb\xbf)?\s*(\d+)[ \t]+(\d+)[ \t]*(?:\r\n?|\n)")

_CONTROL_BYTE = re.compile(rb"[\x00-\x08\x0e-\x1a]")
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")
_REMEDY = "Each line must be a word and then its numbers, separated by spaces."

Source = WordVectors | PathLike
Entries = Iterator[tuple[str, np.ndarray]]


def load_vectors(path: PathLike) -> WordVectors:
    """Opens a model folder of ours, or a word2vec or GloVe file, which may be compressed."""
    if Path(path).expanduser().is_dir():
        return load(path)
    if not Path(path).expanduser().exists():
        raise MissingFileError(f"No such model folder or vector file: {path}. Check the path.")
    file = os.fspath(Path(path).expanduser())
    with files.open_bytes(file) as stream:
        start = stream.read(4096)
    header = WORD2VEC_HEADER.match(start)
    if header and (files.plain_name(file).suffix == ".bin" or _is_binary(start, header)):
        entries = list(_binary_entries(file, header.end(), int(header[2])))
    else:
        lines = itertools.islice(files.read_lines(file), 1 if header else 0, None)
        entries = list(_text_entries(file, lines, int(header[2]) if header else None))
    if header and len(entries) != int(header[1]):
        raise HilbertError(
            f"{file} promises {int(header[1]):,} words but holds {len(entries):,}. "
            "It may be truncated: copy it again."
        )
    if not entries:
        raise HilbertError(f"{file} holds no vectors. {_REMEDY}")
    table: dict[str, np.ndarray] = {}
    for word, vector in entries:
        if not np.isfinite(vector).all():
            raise HilbertError(f"{file}: the vector of {word!r} is not finite. Train it again.")
        table.setdefault(word, vector)
    lowercase = all(word == word.lower() for word in table)
    return WordVectors(Vocabulary(list(table), lowercase), np.stack(list(table.values())))


def as_vectors(model: Source) -> WordVectors:
    """The model itself, or the one in that folder or file."""
    return model if isinstance(model, WordVectors) else load_vectors(model)


def _is_binary(start: bytes, header: re.Match[bytes]) -> bool:
    """Both word2vec formats have one header. Only the binary one has raw bytes after a word."""
    first_vector = start[header.end() :].partition(b" ")[2][: 4 * int(header[2])]
    return not first_vector.partition(b"\n")[0].isascii() or bool(_CONTROL_BYTE.search(start))


def _text_entries(file: str, lines: Iterable[tuple[int, str]], dim: int | None) -> Entries:
    for number, line in lines:
        # Not str.split(): a word may hold a no-break space.
        fields = [field for field in line.replace("\t", " ").split(" ") if field]
        if dim is None:
            dim = len(list(itertools.takewhile(_NUMBER.fullmatch, reversed(fields[1:]))))
        try:
            word, vector = fields[:-dim], np.array(fields[-dim:], np.float32)
        except ValueError:
            word = []
        # Published GloVe files hold words with spaces, such as ". . .".
        if not word or (len(word) > 1 and "." in word[-1] and _NUMBER.fullmatch(word[-1])):
            expected = f"a word and {dim} numbers" if dim else "a word and its numbers"
            raise HilbertError(f"{file}, line {number}: {line[:40]!r} is not {expected}. {_REMEDY}")
        yield " ".join(word), vector


def _binary_entries(file: str, at: int, dim: int) -> Entries:
    with files.open_bytes(file) as stream:
        data = stream.read()
    while 0 <= (space := data.find(b" ", at)) < len(data) - 4 * dim:
        # The original tool cuts long words in the middle of a character.
        word = data[at:space].lstrip(b"\n").decode(errors="replace")
        yield word, np.frombuffer(data, "<f4", dim, space + 1)
        at = space + 1 + 4 * dim
