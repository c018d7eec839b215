"""Whatever a user calls a corpus, as one stream of pieces."""

import contextlib
import itertools
import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, cast

import more_itertools

from hilbert_tf.corpus.formats import (
    conll,
    datasets,
    docs,
    markup,
    objects,
    plain_text,
    records,
    token_columns,
)
from hilbert_tf.corpus.formats.conll import Conll
from hilbert_tf.corpus.formats.records import TextRecord
from hilbert_tf.corpus.naming import names_files
from hilbert_tf.corpus.options import SourceOptions
from hilbert_tf.errors import HilbertError
from hilbert_tf.io import files, finding
from hilbert_tf.io.files import InputFile
from hilbert_tf.io.storage import FolderFormat, PathLike, StoredFolder
from hilbert_tf.runtime.read_ahead import read_ahead
from hilbert_tf.text.values import Text

if TYPE_CHECKING:
    from hilbert_tf.corpus.formats.docs import Parsed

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
_ENCODING_REMEDY = (
    "Pass the --encoding that it was saved in (on Windows, often cp1252), or leave the file out."
)


class ListedParses(NamedTuple):
    """A stored folder of parses, as it was when its files were listed."""

    metadata_file: Path
    written_ns: int

    def check_unchanged(self) -> None:
        with contextlib.suppress(FileNotFoundError):
            if self.metadata_file.stat().st_mtime_ns == self.written_ns:
                return
        raise HilbertError(
            f"{self.metadata_file.parent} was replaced while it was being read. Run this again."
        )


class Source(NamedTuple):
    """A file or a TFDS data set. `mark` changes when it does, and is None if we cannot tell."""

    name: str
    encoding: str
    size: int = 0
    mark: str | None = None
    parses: ListedParses | None = None

    @property
    def is_dataset(self) -> bool:
        return self.name.startswith(datasets.PREFIX)

    def open(self) -> InputFile:
        return InputFile(self.name, self.encoding, _ENCODING_REMEDY)

    @contextlib.contextmanager
    def unchanged(self) -> Iterator[None]:
        """Raises after the block if the file may be of another folder than those read before."""
        try:
            yield
        except (HilbertError, OSError):
            self._check_folder()
            raise
        self._check_folder()

    def _check_folder(self) -> None:
        if self.parses is not None:
            self.parses.check_unchanged()


@dataclass(frozen=True)
class Part:
    """Whole lines of a corpus: some of its files, or all that an iterable gives."""

    sources: list[Source]
    items: Iterable[object] | None = None

    @property
    def mark(self) -> list[str | None] | None:
        """Changes when its files do. None if we cannot tell."""
        marks = [source.mark for source in self.sources]
        return marks if marks and all(marks) else None

    @property
    def portable(self) -> bool:
        """Whether another machine can read it."""
        reachable = (source.mark or "://" in source.name for source in self.sources)
        return bool(self.sources) and all(reachable)

    def pieces(self, options: SourceOptions) -> Iterator[Piece]:
        if self.items is not None:
            return text_pieces(_object_texts(self.items, options))
        affordable = options.spare_bytes // 4 // READER_BYTES
        threads = max(1, min(options.cores, affordable))
        return read_ahead([_pieces(source, options) for source in self.sources], threads)

    def records(self, options: SourceOptions, fields: Sequence[str]) -> Iterator[TextRecord]:
        """The text of each record, with the values of some other fields."""
        if self.items is not None:
            found = objects.object_records(self.items, options.text_field, fields)
            yield from _unwrapped(found, options)
        for source in self.sources:
            yield from _unwrapped(_file_records(source, options, fields), options)


def split_corpus(corpus: Corpus, options: SourceOptions, threads: int = 0) -> list[Part]:
    """Finds every file at once. The `threads` of a cluster get enough parts to keep them busy."""
    if corpus is None:
        raise HilbertError("The corpus is None. Give a path, or an iterable of texts.")
    if isinstance(corpus, Iterator):
        first, corpus = more_itertools.spy(corpus)
        if first and isinstance(first[0], os.PathLike):  # as from Path.glob
            corpus = list(corpus)
    if not names_files(corpus):
        options.warn_unused({"encoding", *_TFDS_OPTIONS}, "on a corpus in Python")
        return [Part([], cast(Iterable[object], corpus))]
    names = [corpus] if isinstance(corpus, str | os.PathLike) else corpus
    sources = [source for name in names for source in _sources(os.fspath(name), options)]
    if not any(source.is_dataset for source in sources):
        options.warn_unused(_TFDS_OPTIONS, "without a tfds: corpus")
    if all(source.is_dataset for source in sources):
        options.warn_unused({"text_field", "unwrap"}, "on a tfds: corpus")
    elif options.text_field and not any(_may_have_fields(source, options) for source in sources):
        options.warn_unused({"text_field"}, "on a corpus that has no fields")
    part_bytes = PART_BYTES
    if threads:
        total_bytes = sum(source.size for source in sources)
        part_bytes = min(PART_BYTES, total_bytes // (PARTS_A_THREAD * threads) + 1)
        sources = [_with_absolute_name(source) for source in sources]

    def size(source: Source) -> int:
        """A stream may be of any size, so it fills a part."""
        return source.size if source.mark else part_bytes

    groups = more_itertools.constrained_batches(sources, part_bytes, get_len=size, strict=False)
    return [Part(list(group)) for group in groups]


def read_pieces(corpus: Corpus, options: SourceOptions) -> Iterator[Piece]:
    """Finds every file at once, and reads them as the result is used."""
    parts = split_corpus(corpus, options)
    return (piece for part in parts for piece in part.pieces(options))


def read_texts(corpus: Corpus, options: SourceOptions) -> Iterator[str]:
    """A string for each line (blank ones too), record, example, parsed sentence or item."""
    return map(records.as_string, read_items(corpus, options))


def read_items(corpus: Corpus, options: SourceOptions) -> Iterator[Text]:
    """As `read_texts`, but a list of tokens stays one."""
    for part in split_corpus(corpus, options):
        if part.items is not None:
            for text in _object_texts(part.items, options):
                yield text if isinstance(text, list) else str(text)
        for source in part.sources:
            with source.unchanged():
                yield from _texts(source, options)


def read_records(
    corpus: Corpus, options: SourceOptions, fields: Sequence[str]
) -> Iterator[TextRecord]:
    """The text of each record, with the values of some other fields. Dates are in ISO 8601."""
    parts = split_corpus(corpus, options)
    return (record for part in parts for record in part.records(options, fields))


def has_fields(source: Source, options: SourceOptions) -> bool:
    """Whether it is a file of records. A stream is not looked at, as it cannot be opened twice."""
    if source.is_dataset or source.mark is None:
        return False
    file = _open_corpus_file(source)
    return _sentences(file) is None and records.holds_records(file, options.text_field)


def _may_have_fields(source: Source, options: SourceOptions) -> bool:
    return source.mark is None or has_fields(source, options)


def text_pieces(texts: Iterable[Any]) -> Iterator[Piece]:
    """Pieces of strings, each of which ends a line; of lists of tokens; or of spaCy's objects."""
    for kind, run in itertools.groupby(texts, type):
        if docs.is_spacy(kind):
            each_doc = (doc for item in run for doc in docs.unpacked(item))
            yield from docs.doc_pieces(each_doc, "a spaCy Doc")
        elif issubclass(kind, str):
            batches = more_itertools.constrained_batches(
                run, files.BLOCK_BYTES, get_len=lambda text: len(text) + 1, strict=False
            )
            yield from (plain_text.as_utf8(files.as_block(batch)) for batch in batches)
        else:
            yield from more_itertools.chunked(run, ITEMS_A_PIECE)


def fingerprint(corpus: Iterable[str]) -> list[str]:
    """Something that changes when the files of a corpus do."""
    sources = (source for name in corpus for source in _sources(name, SourceOptions()))
    return [source.mark or source.name for source in sources]


def _sources(name: str, options: SourceOptions) -> list[Source]:
    if name.startswith(datasets.PREFIX):
        return [Source(name, options.encoding)]
    if os.path.lexists(Path(name, PARSES_FORMAT.metadata_file)):
        return PARSES_FORMAT.read(name, lambda folder: _parse_sources(name, folder))
    return _file_sources(name, options.encoding)


def _parse_sources(name: str, folder: StoredFolder) -> list[Source]:
    metadata_file = folder.path / PARSES_FORMAT.metadata_file
    listed = ListedParses(metadata_file, metadata_file.stat().st_mtime_ns)
    return [source._replace(parses=listed) for source in _file_sources(name, "utf-8")]


def _file_sources(name: str, encoding: str) -> list[Source]:
    sources = []
    for file in finding.find_files(name):
        status = finding.status_of(file)
        sources.append(Source(file, encoding, status.size, status.mark))
    return sources


def _with_absolute_name(source: Source) -> Source:
    """A worker on another machine has another working folder."""
    if source.mark is None:
        return source
    return source._replace(name=str(Path(source.name).absolute()))


def _pieces(source: Source, options: SourceOptions) -> Iterator[Piece]:
    if source.is_dataset:
        for piece in datasets.dataset_pieces(source.name, options):
            yield plain_text.as_utf8(piece) if isinstance(piece, str) else piece
        return
    with source.unchanged():
        file = _open_corpus_file(source)
        sentences = _sentences(file)
        if sentences is not None:
            yield from sentences
        elif options.unwrap or records.holds_records(file, options.text_field):
            yield from text_pieces(_file_texts(file, options))
        else:
            yield from plain_text.word_blocks(file)


def _texts(source: Source, options: SourceOptions) -> Iterator[Text]:
    if source.is_dataset:
        return datasets.dataset_texts(source.name, options)
    file = _open_corpus_file(source)
    sentences = _sentences(file)
    if sentences is not None:
        return (text for piece in sentences for text in conll.sentence_texts(piece))
    return _file_texts(file, options)


def _open_corpus_file(source: Source) -> InputFile:
    file = source.open()
    markup.refuse_markup(file)
    return file


def _sentences(file: InputFile) -> Iterator[Conll] | None:
    """Those of a file that is already split into sentences and tokens. None for any other."""
    if file.suffix == ".spacy":
        return docs.docbin_pieces(file)
    if token_columns.has_token_columns(file):
        return token_columns.column_pieces(file)
    if conll.is_conll(file.name, file.start):
        return conll.conll_pieces(file.text_blocks(), file.name)
    return None


def _file_texts(file: InputFile, options: SourceOptions) -> Iterator[Text]:
    """The text of each record of a table, or each line or paragraph of plain text."""
    if records.holds_records(file, options.text_field):
        found = records.file_records(file, options.text_field)
        return (record.text for record in _unwrapped(found, options))
    lines = (line.text for line in file.lines())
    return plain_text.paragraphs(lines) if options.unwrap else lines


def _file_records(
    source: Source, options: SourceOptions, fields: Sequence[str]
) -> Iterator[TextRecord]:
    if not source.is_dataset:
        file = _open_corpus_file(source)
        names = ",".join([options.text_field or records.DEFAULT_FIELD, *fields])
        if _sentences(file) is None and records.holds_records(file, names):
            return records.file_records(file, options.text_field, fields)
    raise HilbertError(
        f"{source.name} has no field {', '.join(fields)}. Give a table, such as JSON Lines or CSV."
    )


def _object_texts(items: Iterable[object], options: SourceOptions) -> Iterator["Text | Parsed"]:
    texts = objects.object_texts(items, options.text_field)
    if not options.unwrap:
        return texts
    return (plain_text.unwrapped(text) if isinstance(text, str) else text for text in texts)


def _unwrapped(found: Iterator[TextRecord], options: SourceOptions) -> Iterator[TextRecord]:
    for record in found:
        if options.unwrap and isinstance(record.text, str):
            yield record._replace(text=plain_text.unwrapped(record.text))
        else:
            yield record
