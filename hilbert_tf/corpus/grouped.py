"""A corpus as documents, each in a group."""

import array
import collections
import itertools
import statistics
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from hilbert_tf.corpus.formats import objects
from hilbert_tf.corpus.labels import MOST_GROUPS, GroupOptions, as_label, binned
from hilbert_tf.corpus.sources import Corpus, Part, read_records, read_texts, split_corpus
from hilbert_tf.errors import HilbertError
from hilbert_tf.io import files
from hilbert_tf.io.finding import Paths

FEWEST_FILES = 5  # in the typical group, for files to be its documents and not their lines

_NAMES = {
    "file": lambda file: files.plain_name(file).stem,
    "folder": lambda file: Path(file).absolute().parent.name,
}


class Passage(NamedTuple):
    """A text or its tokens. One that `continues` is of the same document as the one before."""

    text: str | list[str]
    label: str
    continues: bool = False


class GroupedCorpus:
    """Gives the texts of a corpus once, and notes whose they are.

    Args:
        only: The groups to give. Default: all.

    Attributes:
        seen: Every label so far, given or not.
        labels: The number of each that was given.
        groups, lines: For each document, that number, and how many lines it has.
        has_docs: Whether any of the token lists was a spaCy Doc.
    """

    def __init__(self, corpus: Corpus, options: GroupOptions, only: Collection[str] = ()) -> None:
        self._corpus, self._options, self._only = corpus, options, only
        self.seen: set[str] = set()
        self.labels: dict[str, int] = {}
        self.groups, self.lines = array.array("h"), array.array("q")
        self.has_docs = False

    def __iter__(self) -> Iterator[str | list[str]]:
        for text, label, continues in self.passages():
            if not continues:
                self.groups.append(self.labels.setdefault(label, len(self.labels)))
                self.lines.append(0)
            self.lines[-1] += files.as_block([text]).count("\n") if isinstance(text, str) else 1
            yield text

    def passages(self) -> Iterator[Passage]:
        by = self._options.group_by
        if not isinstance(by, str):
            found = self._by_labels(() if by is None else by)
        elif by in _NAMES:
            found = self._by_name(by)
        else:
            records = read_records(self._corpus, self._options, [by])
            filled = (record for record in records if record.text or record.values[0])
            found = (Passage(r.text, self._label(r.values[0], r.place)) for r in filled)
        return (passage for passage in found if not self._only or passage.label in self._only)

    def _by_name(self, kind: str) -> Iterator[Passage]:
        sources = [s for part in split_corpus(self._corpus, self._options) for s in part.sources]
        if not sources:
            raise HilbertError(f"--group_by={kind} needs files. Give a label for each text.")
        labels = [self._label(_NAMES[kind](source.name), source.name) for source in sources]
        whole = statistics.median(collections.Counter(labels).values()) >= FEWEST_FILES
        for source, label in zip(sources, labels, strict=True):
            for number, text in enumerate(self._texts(Part([source]))):
                yield Passage(text, label, whole and number > 0)

    def _by_labels(self, labels: Iterable[Any]) -> Iterator[Passage]:
        parts = split_corpus(self._corpus, self._options)
        texts = (text for part in parts for text in self._texts(part))
        missing: Any = object()
        pairs = itertools.zip_longest(texts, labels, fillvalue=missing)
        for number, (text, label) in enumerate(pairs):
            if text is missing or label is missing:
                raise HilbertError(
                    f"The {'texts' if text is missing else 'labels'} ran out after {number:,}. "
                    "Give group_by one label for each text, line or record."
                )
            yield Passage(text, self._label(label, f"Text {number}"))

    def _texts(self, part: Part) -> Iterator[str | list[str]]:
        if part.items is None:
            yield from read_texts(Paths(source.name for source in part.sources), self._options)
            return
        for text in objects.object_texts(part.items, self._options.text_field):
            self.has_docs |= not isinstance(text, str | list)
            yield text if isinstance(text, str) else list(map(str, text))

    def _label(self, value: object, place: str) -> str:
        if not (label := as_label(value)):
            raise HilbertError(f"{place} has no value for --group_by. Give it one, or remove it.")
        if width := self._options.group_width:
            if (start := binned(label, width)) is None:
                raise HilbertError(
                    f"{place}: {label[:60]!r} is not a number or a date, so --group_width cannot "
                    "bin it. Correct it, or leave --group_width out."
                )
            label = start
        self.seen.add(label)
        if len(self.seen) > MOST_GROUPS:
            raise HilbertError(
                f"{place}: {label[:60]!r} would be group {MOST_GROUPS + 1:,}, and the most is "
                f"{MOST_GROUPS:,}. Choose another --group_by, or bin it with --group_width."
            )
        return label
