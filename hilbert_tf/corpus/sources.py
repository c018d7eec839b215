"""Whatever a user calls a corpus, as one stream of pieces."""

import itertools
import os
import re
from collections.abc import Iterable, Iterator
from typing import Any

from hilbert_tf.corpus import files
from hilbert_tf.corpus.options import CorpusOptions
from hilbert_tf.corpus.read_ahead import read_ahead
from hilbert_tf.errors import HilbertError
from hilbert_tf.storage import PathLike

Corpus = PathLike | Iterable[Any]

# A block of text that ends between two words, or lines that are already split into tokens.
Piece = str | list[list[str]]

ITEMS_A_PIECE = 2000

_ENCODING_REMEDY = "Pass its encoding, as in --encoding=cp1252, or leave it out of --corpus."
_LIKE_A_PATH = re.compile(r"[^\n]*\.(txt|gz|bz2|xz|zst|conllu?|spacy)|\S*/\S*|tfds:\S+", re.I)


def read_pieces(corpus: Corpus, options: CorpusOptions) -> Iterator[Piece]:
    """Finds every file at once, and reads them as the result is used."""
    if not _names_files(corpus):
        return _iterable_pieces(corpus)  # type: ignore[arg-type]
    streams = (_file_pieces(file, options) for file in files.find_files(corpus))
    return read_ahead(streams, options.cores)


def _names_files(corpus: Corpus) -> bool:
    """A list of strings is a list of paths if each exists or looks like one. Else it is text."""

    def is_path(item: object) -> bool:
        if isinstance(item, str):
            return bool(_LIKE_A_PATH.fullmatch(item) or "\0" not in item and files.matches(item))
        return isinstance(item, os.PathLike)

    if isinstance(corpus, list | tuple):
        return isinstance(corpus, files.Paths) or all(map(is_path, corpus))
    return isinstance(corpus, str | os.PathLike)


def _file_pieces(file: str, options: CorpusOptions) -> Iterator[Piece]:
    blocks = files.read_blocks(file, options.encoding, _ENCODING_REMEDY)
    yield from files.cut_after(itertools.chain(blocks, ["\n"]), "\n \t")


def _iterable_pieces(items: Iterable[Any]) -> Iterator[Piece]:
    for kind, run in itertools.groupby(items, type):
        for batch in _batches(run):
            if issubclass(kind, str):
                yield re.sub("\r\n?", "\n", "\n".join(batch) + "\n").replace("\ufeff", "")
            else:
                yield [_token_list(item) for item in batch]


def _batches(items: Iterator[Any]) -> Iterator[list[Any]]:
    return iter(lambda: list(itertools.islice(items, ITEMS_A_PIECE)), [])


def _token_list(item: Any) -> list[str]:
    tokens = list(item) if isinstance(item, Iterable) else [item]
    if not all(isinstance(token, str) for token in tokens):
        raise HilbertError(
            "A corpus is a path, a list of paths, or an iterable of strings or of lists of "
            f"strings, but it holds {item!r:.80}."
        )
    return tokens
