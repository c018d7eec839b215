"""spaCy's Doc objects and DocBin files, as CoNLL-U."""

import itertools
import re
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from hilbert_tf.corpus.formats.conll import Conll
from hilbert_tf.errors import HilbertError
from hilbert_tf.io.files import InputFile

if TYPE_CHECKING:
    from spacy.strings import StringStore
    from spacy.tokens import Doc, Span

    Parsed = Doc | Span

ROWS_A_PIECE = 100_000

_STRING_ATTRIBUTES = ["ORTH", "LEMMA", "POS", "TAG", "DEP"]
_NUMBER_ATTRIBUTES = ["HEAD", "SENT_START"]


class _Fields(dict[int, str]):
    """spaCy's hash of a string, to that string as a column of CoNLL-U. White space gives ""."""

    strings: "StringStore"  # of the current Doc

    def __init__(self) -> None:
        super().__init__({0: "_"})

    def __missing__(self, key: int) -> str:
        text = self.strings[key]
        self[key] = "" if text.isspace() else re.sub("[\t\r\n]", " ", text)
        return self[key]


def docs_as_conll(docs: Iterable["Parsed"]) -> str:
    return "".join(piece.text for piece in doc_pieces(docs, ""))


def doc_pieces(docs: Iterable["Parsed"], source: str) -> Iterator[Conll]:
    """Docs or Spans, one at a time, so that none is kept alive.

    White-space tokens are left out, and their dependents go to the nearest word above them.
    """
    rows: list[str] = []
    fields = _Fields()
    doc = None
    for item in docs:
        span = item[:]
        if span.doc is not doc:  # the sentences of one Doc share its table
            doc = span.doc
            table = doc.to_array([*_STRING_ATTRIBUTES, *_NUMBER_ATTRIBUTES]).T
            fields.strings = doc.vocab.strings
        rows += _rows(table[:, span.start : span.end], fields)
        if len(rows) >= ROWS_A_PIECE:
            yield Conll("".join(rows), source)
            rows.clear()
    yield Conll("".join(rows), source)


def unpacked(corpus: Any) -> Any:
    """The Docs of a DocBin, or a list of one Doc or Span. Anything else is returned as it is."""
    if not is_spacy(type(corpus)):
        return corpus
    from spacy.tokens import DocBin
    from spacy.vocab import Vocab

    return corpus.get_docs(Vocab()) if isinstance(corpus, DocBin) else [corpus]


def is_spacy(kind: type) -> bool:
    """Whether it is spaCy's Doc, Span or DocBin. spaCy is not imported."""
    return kind.__module__.startswith("spacy.") and kind.__name__ in ("Doc", "Span", "DocBin")


def docbin_pieces(file: InputFile) -> Iterator[Conll]:
    from spacy.tokens import DocBin

    data = b"".join(file.byte_blocks())
    try:
        packed = DocBin().from_bytes(data)
    except (ValueError, KeyError):
        raise HilbertError(
            f"{file.name} is not a whole spaCy DocBin. Write it again with DocBin.to_disk."
        ) from None
    yield from doc_pieces(unpacked(packed), file.name)


def _rows(table: np.ndarray, fields: _Fields) -> Iterator[str]:
    """The lines of CoNLL-U for a table of [attributes, tokens]."""
    hashes, numbers = np.split(table, [len(_STRING_ATTRIBUTES)])
    forms, lemmas, universal_tags, tags, labels = (
        [fields[key] for key in column] for column in hashes.tolist()
    )
    head_offsets, sentence_starts = numbers.astype("int64").tolist()
    starts = [at for at in range(len(forms)) if at == 0 or sentence_starts[at] == 1]
    for start, end in itertools.pairwise([*starts, len(forms)]):
        words = (at for at in range(start, end) if forms[at])
        ids = {at: number for number, at in enumerate(words, 1)}
        for at, number in ids.items():
            head = at + head_offsets[at]
            while start <= head < end and not forms[head] and head_offsets[head]:
                head += head_offsets[head]
            if labels[at] == "_":  # not parsed
                head_id = "_"
            elif head == at:  # spaCy's root is its own head
                head_id = "0"
            else:
                head_id = str(ids.get(head, 0))
            yield (
                f"{number}\t{forms[at]}\t{lemmas[at] or '_'}\t{universal_tags[at]}\t{tags[at]}\t"
                f"_\t{head_id}\t{labels[at]}\t_\t_\n"
            )
        yield "\n"
