"""word2vec's text and binary formats, and GloVe's, which is the text with no header."""

import re
from collections.abc import Sequence
from typing import IO

import numpy as np

from hilbert_tf.log import logger

_WHITE_SPACE = re.compile(r"[\s\0]")


def write_text(stream: IO[bytes], words: Sequence[str], table: np.ndarray) -> None:
    stream.write(b"%d %d\n" % table.shape)
    write_glove(stream, words, table)


def write_glove(stream: IO[bytes], words: Sequence[str], table: np.ndarray) -> None:
    numbers = b" %.9g" * table.shape[1] + b"\n"  # nine digits give a float32 back exactly
    for word, row in zip(spaceless(words), table, strict=True):
        stream.write(word.encode() + numbers % tuple(row.tolist()))


def write_binary(stream: IO[bytes], words: Sequence[str], table: np.ndarray) -> None:
    stream.write(b"%d %d\n" % table.shape)
    for word, row in zip(spaceless(words), table.astype("<f4"), strict=True):
        stream.write(word.encode() + b" " + row.tobytes() + b"\n")


def spaceless(words: Sequence[str]) -> list[str]:
    """White space would shift a row, so it becomes "_", with more added until the word is new."""
    taken, renamed = set(words), {}
    for word in filter(_WHITE_SPACE.search, words):
        name = _WHITE_SPACE.sub("_", word)
        while name in taken:
            name += "_"
        taken.add(name)
        renamed[word] = name
    if renamed:
        logger.warning(
            "This format cannot hold white space in a word, so %d were renamed, such as %r to %r.",
            len(renamed),
            *next(iter(renamed.items())),
        )
    return [renamed.get(word, word) for word in words]
