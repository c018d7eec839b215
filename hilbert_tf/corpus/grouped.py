"""A corpus as documents, each in a group."""

import array
import collections
import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from hilbert_tf.corpus.bins import Bins
from hilbert_tf.corpus.formats import objects, plain_text, records
from hilbert_tf.corpus.labels import MOST_GROUPS, GroupOptions, as_label, group_number, label_key
from hilbert_tf.corpus.sources import (
    Corpus,
    Part,
    Source,
    has_fields,
    read_records,
    read_texts,
    split_corpus,
)
from hilbert_tf.errors import HilbertError
from hilbert_tf.io import files
from hilbert_tf.io.finding import Paths

# How far ahead the corpus is read, to see what kind of labels `--group_width` has to bin.
SAMPLED_PASSAGES = 20_000
SAMPLED_CHARACTERS = 1 << 24

_NAMES = {
    "file": lambda file: files.plain_name(file).stem,
    "folder": lambda file: Path(file).absolute().parent.name,
}


class Passage(NamedTuple):
    """A text or its tokens.

    Attributes:
        place: Where it is, for a message.
        continues: Whether it is of the same document as the one before.
        fields: Those of its record, if it is one.
    """

    text: str | list[str]
    label: str
    place: str
    continues: bool = False
    fields: Mapping | None = None


class GroupedCorpus:
    """Gives the texts of a corpus once, and notes whose they are.

    Args:
        only: The groups to give, each of which must turn up. Default: all.

    Attributes:
        groups, lines: For each document, its place in `labels`, and how many lines it has.
        has_docs: Whether any of the token lists was a spaCy Doc.
    """

    def __init__(self, corpus: Corpus, options: GroupOptions, only: Sequence[str] = ()) -> None:
        self._corpus = corpus
        self._options = options
        self._only = only
        self._spellings: dict[str, collections.Counter[str]] = {}  # by key, of every label seen
        self._numbers: dict[str, int] = {}  # by key, of the groups given
        self.groups = array.array("h")
        self.lines = array.array("q")
        self.has_docs = False

    @property
    def labels(self) -> list[str]:
        """The groups given so far, each in its commonest spelling."""
        return [self._commonest(key) for key in self._numbers]

    def __iter__(self) -> Iterator[str | list[str]]:
        for passage in self.passages():
            if not passage.continues:
                key = label_key(passage.label)
                self.groups.append(self._numbers.setdefault(key, len(self._numbers)))
                self.lines.append(0)
            if isinstance(passage.text, str):
                self.lines[-1] += files.as_block([passage.text]).count("\n")
            else:
                self.lines[-1] += 1
            yield passage.text

    def passages(self) -> Iterator[Passage]:
        """Those of the wanted groups, with their labels binned."""
        found = map(_with_label, self._read())
        wanted = {label_key(label) for label in self._only}
        width = self._options.group_width
        for passage in _binned(found, width) if width else found:
            self._note(passage)
            if not wanted or label_key(passage.label) in wanted:
                yield passage
        seen = sorted(map(self._commonest, self._spellings))
        for label in self._only:
            group_number(seen, label)

    def _read(self) -> Iterator[Passage]:
        group_by = self._options.group_by
        assert group_by is not None
        if not isinstance(group_by, str):
            return self._by_labels(group_by)
        if group_by in _NAMES:
            return self._by_name(group_by)
        return self._by_field(group_by)

    def _by_field(self, field: str) -> Iterator[Passage]:
        for record in read_records(self._corpus, self._options, [field]):
            [value] = record.values
            if record.text or value:
                yield Passage(record.text, as_label(value), record.place, fields=record.fields)

    def _by_name(self, kind: str) -> Iterator[Passage]:
        """A file is one document, as its lines are too alike to be taken as independent.

        But a table that is a group by itself has a document in each record.
        """
        parts = split_corpus(self._corpus, self._options)
        sources = [source for part in parts for source in part.sources]
        if not sources:
            raise HilbertError(f"--group_by={kind} needs files. Give a label for each text.")
        for source in sources:
            label = as_label(_NAMES[kind](source.name))
            is_one_document = kind == "folder" or not self._is_table(source)
            for number, passage in enumerate(self._of_file(source, label)):
                yield passage._replace(continues=is_one_document and number > 0)

    def _of_file(self, source: Source, label: str) -> Iterator[Passage]:
        part = Part([source])
        if not has_fields(source, self._options):
            yield from (Passage(text, label, source.name) for text in self._texts(part))
            return
        with source.unchanged():
            for record in part.records(self._options, ()):
                text = records.as_string(record.text)
                yield Passage(text, label, record.place, fields=record.fields)

    def _is_table(self, source: Source) -> bool:
        if source.is_dataset:
            return True
        if source.mark is None:  # a stream, which cannot be opened twice
            return False
        return records.holds_records(source.open(), self._options.text_field)

    def _by_labels(self, labels: Iterable[object]) -> Iterator[Passage]:
        parts = split_corpus(self._corpus, self._options)
        texts = (text for part in parts for text in self._texts(part))
        pairs = itertools.zip_longest(texts, map(as_label, labels))
        for number, (text, label) in enumerate(pairs):
            if text is None or label is None:
                raise HilbertError(
                    f"The {'texts' if text is None else 'labels'} ran out after {number:,}. "
                    "Give group_by one label for each text, line or record."
                )
            yield Passage(text, label, f"Text {number}")

    def _texts(self, part: Part) -> Iterator[str | list[str]]:
        if part.items is None:
            yield from read_texts(Paths(source.name for source in part.sources), self._options)
            return
        for text in objects.object_texts(part.items, self._options.text_field):
            if isinstance(text, str):
                yield plain_text.unwrapped(text) if self._options.unwrap else text
                continue
            if not isinstance(text, list):
                self.has_docs = True
            yield list(map(str, text))

    def _note(self, passage: Passage) -> None:
        key = label_key(passage.label)
        if key not in self._spellings:
            if len(self._spellings) == MOST_GROUPS:
                raise HilbertError(
                    f"{passage.place}: {passage.label[:60]!r} would be group {MOST_GROUPS + 1:,}, "
                    f"and the most is {MOST_GROUPS:,}. Choose another --group_by, or bin it with "
                    "--group_width."
                )
            self._spellings[key] = collections.Counter()
        self._spellings[key][passage.label] += 1

    def _commonest(self, key: str) -> str:
        times = self._spellings[key]
        return max(sorted(times), key=times.__getitem__)


def _with_label(passage: Passage) -> Passage:
    if not passage.label:
        raise HilbertError(
            f"{passage.place} has no value for --group_by. Give it one, or remove it."
        )
    return passage


def _binned(passages: Iterator[Passage], width: float) -> Iterator[Passage]:
    sample = _read_ahead(passages)
    bins = Bins.suiting([passage.label for passage in sample], width)
    label = start = ""
    for passage in itertools.chain(sample, passages):
        if passage.label != label:
            label = passage.label
            try:
                start = bins.start(label)
            except HilbertError as error:
                raise HilbertError(f"{passage.place}: {error}") from None
        yield passage._replace(label=start)


def _read_ahead(passages: Iterator[Passage]) -> list[Passage]:
    sample = []
    characters = 0
    for passage in itertools.islice(passages, SAMPLED_PASSAGES):
        sample.append(passage)
        characters += len(passage.text)
        if characters > SAMPLED_CHARACTERS:
            break
    return sample
