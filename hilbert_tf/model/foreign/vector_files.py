"""Files of word vectors: word2vec text and binary, GloVe text, and fastText's model."""

import codecs
import itertools
import re
import struct
from collections.abc import Iterator

import numpy as np

from hilbert_tf.errors import HilbertError
from hilbert_tf.io.files import InputFile
from hilbert_tf.log import logger
from hilbert_tf.model.foreign import vector_rows
from hilbert_tf.model.foreign.vector_rows import DAMAGE_REMEDY, TEXT_REMEDY, VectorRow, shown

_HEADER = re.compile(rb"\s*(?P<words>\d{1,18})[ \t]+(?P<dim>[1-9]\d{0,6})[ \t]*(?:\r\n?|\n)")
_PICKLE = re.compile(rb"\x80[\x02-\x05]")
_FASTTEXT_SIGNATURE = (793712314).to_bytes(4, "little")
_FASTTEXT_SETTINGS = struct.Struct("<8i")


def read_vector_file(file: str, limit: int | None) -> tuple[list[str], np.ndarray]:
    """The words of the first `limit` rows and their vectors. The content tells the format.

    Raises:
        HilbertError: If the file is damaged, or is in none of these formats.
    """
    opened = InputFile(file)
    if _PICKLE.match(opened.head):
        raise HilbertError(
            f"{file} is a pickle, which could run any code, so it is never opened. If it is "
            "gensim's and you trust it, convert it: gensim.utils.SaveLoad.load(file), and then "
            "save_word2vec_format on the result, or on its .wv."
        )
    if _is_fasttext(opened.head):
        words, table = _gathered(_fasttext_rows(opened), limit)
    else:
        words, table = _read_word2vec(opened, limit)
    _check_finite(file, words, table)
    return _without_odd_words(file, words, table)


def _read_word2vec(file: InputFile, limit: int | None) -> tuple[list[bytes], np.ndarray]:
    """GloVe's file is word2vec's text with no header."""
    if file.is_utf8:
        head = file.head
        blocks = file.byte_blocks()
    else:
        head = file.start.encode()
        blocks = map(str.encode, file.text_blocks())
    if head.startswith(codecs.BOM_UTF8):
        head = head.removeprefix(codecs.BOM_UTF8)
        blocks = _after(blocks, len(codecs.BOM_UTF8))
    header = _HEADER.match(head)
    dim = int(header["dim"]) if header else None
    if header and dim and vector_rows.is_binary(head[header.end() :], dim, file.suffix):
        rows = vector_rows.binary_rows(file.name, _after(blocks, header.end()), dim)
    else:
        if b"\n" not in head.rstrip():  # else a lone CR is part of a word
            blocks = (block.replace(b"\r", b"\n") for block in blocks)
        rows = vector_rows.text_rows(file.name, blocks, dim)
    words, table = _gathered(rows, limit)
    if header and len(words) != limit:
        _check_length(file.name, words, promised=int(header["words"]))
    return words, table


def _after(blocks: Iterator[bytes], size: int) -> Iterator[bytes]:
    """The same blocks without their first `size` bytes."""
    for block in blocks:
        yield block[size:]
        size = max(0, size - len(block))


def _gathered(rows: Iterator[VectorRow], limit: int | None) -> tuple[list[bytes], np.ndarray]:
    words = []
    values = bytearray()
    for row in itertools.islice(rows, limit):
        words.append(row.word)
        values += row.vector
    if not words:
        return [], np.empty((0, 0), "<f4")
    return words, np.frombuffer(values, "<f4").reshape(len(words), -1)


def _check_length(file: str, words: list[bytes], promised: int) -> None:
    has_glove_unknown = words[promised:] == [b"<unk>"]  # which GloVe's header does not count
    if len(words) != promised and not has_glove_unknown:
        raise HilbertError(
            f"{file} promises {promised:,} words but holds {len(words):,}. "
            "It may be truncated: copy it again."
        )


def _check_finite(file: str, words: list[bytes], table: np.ndarray) -> None:
    with np.errstate(invalid="ignore"):
        spoilt = np.flatnonzero(~np.isfinite(table.sum(axis=1, dtype=np.float64)))
    if len(spoilt):
        word = shown(words[spoilt[0]])
        raise HilbertError(f"{file}: the vector of {word} is not finite. {DAMAGE_REMEDY}")


def _without_odd_words(
    file: str, given: list[bytes], table: np.ndarray
) -> tuple[list[str], np.ndarray]:
    """Leaves out the rows whose word cannot be looked up."""
    kept: dict[str, None] = {}
    odd_rows = []
    for row, word in enumerate(given):
        if word and vector_rows.is_utf8(word) and word.decode() not in kept:
            kept[word.decode()] = None
        else:
            odd_rows.append(row)
    if not kept:
        raise HilbertError(f"{file} holds no vectors. {TEXT_REMEDY}")
    if odd_rows:
        message = "%s: left out %d words that are blank, repeated or not UTF-8, such as %s."
        logger.warning(message, file, len(odd_rows), shown(given[odd_rows[0]]))
        table = np.delete(table, odd_rows, axis=0)
    return list(kept), table


def _is_fasttext(head: bytes) -> bool:
    """An older model has no signature, and starts with its settings as small integers."""
    if head.startswith(_FASTTEXT_SIGNATURE):
        return True
    if len(head) < _FASTTEXT_SETTINGS.size:
        return False
    dim, window, *_, loss, model = _FASTTEXT_SETTINGS.unpack_from(head)
    return 0 < dim < 2**16 and 0 <= window < 2**16 and 1 <= loss <= 4 and 1 <= model <= 3


def _fasttext_rows(file: InputFile) -> Iterator[VectorRow]:
    try:
        from gensim.models.fasttext import load_facebook_vectors
    except ImportError:
        raise HilbertError(
            f"{file.name} is a fastText model. Give its .vec file, or run: pip install gensim"
        ) from None
    with file.on_disk() as path:
        try:
            model = load_facebook_vectors(path)
        except Exception as error:  # it has no error of its own
            raise HilbertError(
                f"gensim cannot read {file.name}: {error!r}. Give its .vec file."
            ) from None
    for word, vector in zip(model.index_to_key, model.vectors, strict=True):
        yield VectorRow(word.encode(), vector.astype("<f4").tobytes())
