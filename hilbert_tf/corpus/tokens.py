"""A corpus as token ids, read once and kept on disk for the passes that follow."""

import contextlib
import functools
import itertools
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from hilbert_tf.corpus.lexicon import LINE_END, Lexicon
from hilbert_tf.corpus.options import CorpusOptions
from hilbert_tf.corpus.sources import Corpus, read_pieces
from hilbert_tf.corpus.text_encoder import TextEncoder
from hilbert_tf.corpus.tokenizers import TOKENIZERS
from hilbert_tf.progress import progress_bar


class Spool:
    """Arrays kept in a nameless temporary file, and read back in order as often as needed."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115 (see close)
        self._length = 0

    def append(self, array: np.ndarray) -> None:
        np.save(self._file, array)
        self._length += 1

    def __len__(self) -> int:
        return self._length

    def __iter__(self) -> Iterator[np.ndarray]:
        self._file.seek(0)
        return (np.load(self._file) for _ in range(self._length))

    def close(self) -> None:
        self._file.close()


@dataclass(frozen=True)
class Tokens:
    """`blocks` holds indices into `types`, with LINE_END after each line."""

    types: list[str]
    frequencies: np.ndarray
    blocks: Spool


@contextlib.contextmanager
def read_tokens(corpus: Corpus, options: CorpusOptions) -> Iterator[Tokens]:
    with contextlib.closing(Spool()) as blocks:
        yield Tokens(*_fill(blocks, corpus, options), blocks)


def _fill(blocks: Spool, corpus: Corpus, options: CorpusOptions) -> tuple[list[str], np.ndarray]:
    pieces = read_pieces(corpus, options)
    lexicon = Lexicon(options.lowercase)

    @functools.cache
    def text_encoder() -> TextEncoder:  # token lists never need spaCy
        tokenizer = TOKENIZERS[options.tokenizer](options.language)
        return TextEncoder(lexicon, tokenizer, options.cores)

    total = 0
    with progress_bar("Reading", None) as advance:
        for is_text, run in itertools.groupby(pieces, lambda piece: isinstance(piece, str)):
            for ids in text_encoder()(run) if is_text else (_encode_lines(p, lexicon) for p in run):
                lexicon.tally(ids)
                blocks.append(ids)
                total += np.count_nonzero(ids != LINE_END)
                advance(note=f"{total:,} tokens")
    return lexicon.types, lexicon.frequencies


def _encode_lines(lines: list[list[str]], lexicon: Lexicon) -> np.ndarray:
    ids: list[int] = []
    for line in lines:
        ids += [lexicon[token] for token in line if token]
        ids.append(LINE_END)
    return np.array(ids, np.int32)
