"""Whatever a user calls a corpus, as one stream of pieces."""

import itertools
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from hilbert_tf.corpus import conll, datasets, docs, files
from hilbert_tf.corpus.conll import Conll
from hilbert_tf.corpus.options import SourceOptions
from hilbert_tf.corpus.read_ahead import read_ahead
from hilbert_tf.errors import HilbertError
from hilbert_tf.storage import FolderFormat, PathLike

Corpus = PathLike | Iterable[Any]

# A block of text that ends between two words, lines that are already split, or parsed sentences.
Piece = str | list[list[str]] | Conll

# Its metadata is hidden, so that the folder, or a glob in it, is also a plain CoNLL-U corpus.
PARSES_FORMAT = FolderFormat("parses", version=1, metadata_file=".metadata.json")

ITEMS_A_PIECE = 2000

_ENCODING_REMEDY = "Pass its encoding, as in --encoding=cp1252, or leave it out of --corpus."
_LIKE_A_PATH = re.compile(r"[^\n]*\.(txt|gz|bz2|xz|zst|conll[ux]?|spacy)|\S*/\S*|tfds:\S+", re.I)


def read_pieces(corpus: Corpus, options: SourceOptions) -> Iterator[Piece]:
    """Finds every file at once, and reads them as the result is used."""
    if not _names_files(corpus):
        return _iterable_pieces(docs.unpacked(corpus))
    sources = [corpus] if isinstance(corpus, str | os.PathLike) else corpus
    streams = [stream for source in sources for stream in _streams(os.fspath(source), options)]
    return read_ahead(streams, options.cores)


def fingerprint(sources: Iterable[str]) -> list[str]:
    """Something that changes when the files of a corpus do."""
    marks = []
    for source in sources:
        if source.startswith(datasets.PREFIX) or "://" in source:
            marks.append(source)
        else:
            found = [Path(file).resolve() for file in files.find_files(source)]
            marks += [f"{file} {file.stat().st_size} {file.stat().st_mtime}" for file in found]
    return marks


def _names_files(corpus: Corpus) -> bool:
    """A list of strings is a list of paths if each exists or looks like one. Else it is text."""

    def is_path(item: object) -> bool:
        if isinstance(item, str):
            return bool(_LIKE_A_PATH.fullmatch(item) or "\0" not in item and files.matches(item))
        return isinstance(item, os.PathLike)

    if isinstance(corpus, list | tuple):
        return isinstance(corpus, files.Paths) or all(map(is_path, corpus))
    return isinstance(corpus, str | os.PathLike)


def _streams(source: str, options: SourceOptions) -> list[Iterator[Piece]]:
    if source.startswith(datasets.PREFIX):
        return [datasets.dataset_pieces(source, options)]
    encoding = options.encoding
    if os.path.lexists(Path(source, PARSES_FORMAT.metadata_file)):
        PARSES_FORMAT.read_metadata(source)
        encoding = "utf-8"
    return [_file_pieces(file, encoding) for file in files.find_files(source)]


def _file_pieces(file: str, encoding: str) -> Iterator[Piece]:
    if files.plain_name(file).suffix.lower() == ".spacy":
        yield from docs.docbin_pieces(file)
        return
    blocks = files.read_blocks(file, encoding, _ENCODING_REMEDY)
    first = next(blocks)
    blocks = itertools.chain([first], blocks, ["\n"])
    if conll.is_conll(file, first):
        yield from conll.conll_pieces(blocks, file)
    else:
        yield from files.cut_at(blocks, "\n \t")


def _iterable_pieces(items: Iterable[Any]) -> Iterator[Piece]:
    for kind, run in itertools.groupby(items, type):
        if docs.is_spacy(kind):
            each = (doc for item in run for doc in docs.unpacked(item))
            yield from docs.doc_pieces(each, "a spaCy Doc")
        elif issubclass(kind, str):
            for batch in _batches(run):
                yield re.sub("\r\n?", "\n", "\n".join(batch) + "\n").replace("\ufeff", "")
        else:
            yield from _batches(map(_token_list, run))


def _batches(items: Iterator[Any]) -> Iterator[list[Any]]:
    return iter(lambda: list(itertools.islice(items, ITEMS_A_PIECE)), [])


def _token_list(item: Any) -> list[str]:
    tokens = list(item) if isinstance(item, Iterable) else [item]
    if not all(isinstance(token, str) for token in tokens):
        raise HilbertError(
            "A corpus is a path, a list of paths, or an iterable of strings, of lists of strings "
            f"or of spaCy Docs, but it holds {item!r:.80}."
        )
    return tokens
