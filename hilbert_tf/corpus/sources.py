"""Whatever a user calls a corpus, as one stream of pieces."""

import itertools
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import more_itertools

from hilbert_tf.corpus.formats import conll, datasets, docs, objects, records
from hilbert_tf.corpus.formats.conll import Conll
from hilbert_tf.corpus.formats.records import Record
from hilbert_tf.corpus.options import SourceOptions
from hilbert_tf.errors import HilbertError
from hilbert_tf.io import files, finding
from hilbert_tf.io.storage import FolderFormat, PathLike
from hilbert_tf.runtime.read_ahead import read_ahead

Corpus = PathLike | Iterable[Any]

# A block of UTF-8 that ends between two words, lines that are already split, or parsed sentences.
Piece = bytes | list[list[str]] | Conll

# Its metadata is hidden, so that the folder, or a glob in it, is also a plain CoNLL-U corpus.
PARSES_FORMAT = FolderFormat("parses", version=1, metadata_file=".metadata.json")

ITEMS_A_PIECE = 2000
# On disk. Each part tokenises its distinct strings anew, so small parts waste work.
PART_BYTES = 1 << 27
PARTS_A_THREAD = 2
READER_BYTES = 150_000_000  # the blocks that one thread decompresses ahead

_TFDS_OPTIONS = ("tfds_split", "tfds_feature", "tfds_data_dir")

ENCODING_REMEDY = "Pass the encoding that it was saved in as --encoding, or leave it out."
_LIKE_A_PATH = re.compile(
    r"[^\n]*\.(txt|gz|bz2|xz|zst|zip|jsonl|csv|tsv|conll[ux]?|spacy)|\S*/\S*|tfds:\S+", re.I
)


class Source(NamedTuple):
    """A file or a TFDS data set. `mark` changes when it does, and is None if we cannot tell."""

    name: str
    encoding: str
    size: int = 0
    mark: str | None = None


@dataclass(frozen=True)
class Part:
    """Whole lines of a corpus: some of its files, or all that an iterable gives."""

    sources: list[Source]
    items: Iterable[Any] | None = None

    @property
    def mark(self) -> list[str | None] | None:
        marks = [source.mark for source in self.sources]
        return marks if marks and all(marks) else None

    @property
    def portable(self) -> bool:
        """Whether another machine can read it."""
        return bool(self.sources) and all(s.mark or "://" in s.name for s in self.sources)

    def pieces(self, options: SourceOptions) -> Iterator[Piece]:
        if self.items is not None:
            return text_pieces(objects.object_texts(self.items, options.text_field))
        threads = max(1, min(options.cores, options.spare_bytes // 4 // READER_BYTES))
        return read_ahead([_pieces(source, options) for source in self.sources], threads)

    def records(self, options: SourceOptions, fields: Sequence[str]) -> Iterator[Record]:
        """The text of each record, with the values of some other fields."""
        if self.items is not None:
            yield from objects.object_records(self.items, options.text_field, fields)
        for source in self.sources:
            kind, blocks = _opened(source, options.text_field or records.DEFAULT_FIELD)
            if kind != "records":
                raise HilbertError(
                    f"{source.name} has no field {', '.join(fields)}. Give JSON Lines or CSV."
                )
            yield from records.file_records(blocks, source.name, options.text_field, fields)


def split_corpus(corpus: Corpus, options: SourceOptions, threads: int = 0) -> list[Part]:
    """Finds every file at once. The `threads` of a cluster get enough parts to keep them busy."""
    if isinstance(corpus, Iterator):  # such as that of Path.glob
        first, corpus = more_itertools.spy(corpus)
        corpus = list(corpus) if first and isinstance(first[0], os.PathLike) else corpus
    if not _names_files(corpus):
        if corpus is None:
            raise HilbertError("The corpus is None. Give a path, or an iterable of texts.")
        options.warn_unused({"encoding", *_TFDS_OPTIONS}, "on a corpus in Python")
        return [Part([], corpus)]  # type: ignore[arg-type]
    names = [corpus] if isinstance(corpus, str | os.PathLike) else corpus
    sources = [source for name in names for source in _sources(os.fspath(name), options)]
    read = [source.name for source in sources if not source.name.startswith(datasets.PREFIX)]
    if len(read) == len(sources):
        options.warn_unused(_TFDS_OPTIONS, "without a tfds: corpus")
    if all(files.plain_name(file).suffix.lower() == ".txt" for file in read):
        options.warn_unused({"text_field"}, "without JSON Lines or CSV")
    most = PART_BYTES
    if threads:
        most = min(most, sum(source.size for source in sources) // (PARTS_A_THREAD * threads) + 1)
        sources = [s._replace(name=str(Path(s.name).absolute())) if s.mark else s for s in sources]
    groups = more_itertools.constrained_batches(
        sources, most, get_len=lambda source: source.size or most * (not source.mark), strict=False
    )
    return [Part(list(group)) for group in groups]


def read_pieces(corpus: Corpus, options: SourceOptions) -> Iterator[Piece]:
    """Finds every file at once, and reads them as the result is used."""
    parts = split_corpus(corpus, options)
    return (piece for part in parts for piece in part.pieces(options))


def read_texts(corpus: Corpus, options: SourceOptions) -> Iterator[str]:
    """A string for each line (blank ones too), record, example, parsed sentence or item."""
    return map(records.as_string, read_items(corpus, options))


def read_items(corpus: Corpus, options: SourceOptions) -> Iterator[str | list[str]]:
    """As `read_texts`, but a list of tokens stays one."""
    for part in split_corpus(corpus, options):
        if part.items is not None:
            for text in objects.object_texts(part.items, options.text_field):
                yield text if isinstance(text, list) else str(text)
        for source in part.sources:
            yield from _texts(source, options)


def read_records(corpus: Corpus, options: SourceOptions, fields: Sequence[str]) -> Iterator[Record]:
    """The text of each record, with the values of some other fields."""
    parts = split_corpus(corpus, options)
    return (record for part in parts for record in part.records(options, fields))


def text_pieces(texts: Iterable[Any]) -> Iterator[Piece]:
    """Strings, each of which ends a line; lists of tokens; or spaCy's objects."""
    for kind, run in itertools.groupby(texts, type):
        if docs.is_spacy(kind):
            each = (doc for item in run for doc in docs.unpacked(item))
            yield from docs.doc_pieces(each, "a spaCy Doc")
        elif issubclass(kind, str):
            batches = more_itertools.constrained_batches(
                run, files.BLOCK_BYTES, get_len=lambda text: len(text) + 1, strict=False
            )
            yield from map(_utf8, map(files.as_block, batches))
        else:
            yield from more_itertools.chunked(run, ITEMS_A_PIECE)


def fingerprint(corpus: Iterable[str]) -> list[str]:
    """Something that changes when the files of a corpus do."""
    return [s.mark or s.name for name in corpus for s in _sources(name, SourceOptions())]


def _names_files(corpus: Corpus) -> bool:
    """A list of strings is a list of paths if each exists or looks like one. Else it is text."""

    def is_path(item: object) -> bool:
        if isinstance(item, str):
            return bool(_LIKE_A_PATH.fullmatch(item) or "\0" not in item and finding.matches(item))
        return isinstance(item, os.PathLike)

    if isinstance(corpus, list | tuple):
        return isinstance(corpus, finding.Paths) or all(map(is_path, corpus))
    return isinstance(corpus, str | os.PathLike)


def _sources(name: str, options: SourceOptions) -> list[Source]:
    encoding = options.encoding
    if name.startswith(datasets.PREFIX):
        return [Source(name, encoding)]
    if os.path.lexists(Path(name, PARSES_FORMAT.metadata_file)):
        PARSES_FORMAT.read_metadata(name)
        encoding = "utf-8"
    return [Source(f, encoding, *finding.size_and_mark(f)) for f in finding.find_files(name)]


def _pieces(source: Source, options: SourceOptions) -> Iterator[Piece]:
    match _opened(source, options.text_field):
        case "dataset", _:
            pieces = datasets.dataset_pieces(source.name, options)
            yield from (_utf8(piece) if isinstance(piece, str) else piece for piece in pieces)
        case "parses", pieces:
            yield from pieces
        case "records", blocks:
            found = records.file_records(blocks, source.name, options.text_field)
            yield from text_pieces(record.text for record in found)
        case _, blocks:
            ended, what = itertools.chain(blocks, [b"\n"]), "a run with no space"
            yield from files.cut_at(
                ended, [b"\n", b" ", b"\t"], source.name, what, files.LONGEST_RUN
            )


def _texts(source: Source, options: SourceOptions) -> Iterator[str | list[str]]:
    match _opened(source, options.text_field):
        case "dataset", _:
            return datasets.dataset_texts(source.name, options)
        case "parses", pieces:
            return (text for piece in pieces for text in conll.sentence_texts(piece))
        case "records", blocks:
            found = records.file_records(blocks, source.name, options.text_field)
            return (record.text for record in found)
        case _, blocks:
            return (line for _, line in files.split_lines(map(bytes.decode, blocks), source.name))


def _opened(source: Source, field: str | None) -> tuple[str, Any]:
    """The kind of a source, and its pieces of CoNLL-U or its blocks (of UTF-8, for plain text)."""
    if (file := source.name).startswith(datasets.PREFIX):
        return "dataset", None
    if files.plain_name(file).suffix.lower() == ".spacy":
        return "parses", docs.docbin_pieces(file)
    blocks = files.read_utf8(file, source.encoding, ENCODING_REMEDY)
    blocks = itertools.chain([first := next(blocks)], blocks)
    if conll.is_conll(file, first.decode()):
        return "parses", conll.conll_pieces(map(bytes.decode, blocks), file)
    if records.holds_records(file, field):
        return "records", map(bytes.decode, blocks)
    return "text", blocks


def _utf8(text: str) -> bytes:
    return text.encode(errors="replace")
