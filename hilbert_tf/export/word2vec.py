"""word2vec's text and binary formats, and GloVe's, which is the text with no header."""

from collections.abc import Sequence
from typing import IO

import numpy as np

from hilbert_tf.text.vocabulary import spaceless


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
