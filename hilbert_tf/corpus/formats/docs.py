"""spaCy's Doc objects and DocBin files, as CoNLL-U."""

import itertools
import re
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from hilbert_tf.corpus.formats.conll import Conll
from hilbert_tf.errors import HilbertError
from hilbert_tf.io import files

ROWS_A_PIECE = 100_000

_ATTRIBUTES = ["ORTH", "LEMMA", "POS", "TAG", "DEP", "HEAD", "SENT_START"]


class _Fields(dict[int, str]):
    """spaCy's hash of a string, to that string as a column of CoNLL-U. White space gives ""."""

    def __init__(self) -> None:
        super().__init__({0: "_"})
        self.strings: Any = None

    def __missing__(self, key: int) -> str:
        text = self.strings[key]
        self[key] = "" if text.isspace() else re.sub("[\t\r\n]", " ", text)
        return self[key]


def docs_as_conll(docs: Iterable[Any]) -> str:
    return "".join(piece.text for piece in doc_pieces(docs, ""))


def doc_pieces(docs: Iterable[Any], source: str) -> Iterator[Conll]:
    """Docs or Spans, one at a time, so that none is kept alive.

    White-space tokens are left out, and their dependents go to the nearest word above them.
    """
    rows: list[str] = []
    fields, doc, table = _Fields(), None, None
    for item in docs:
        span = item[:]
        if span.doc is not doc:
            doc, table = span.doc, span.doc.to_array(_ATTRIBUTES).T
            fields.strings = doc.vocab.strings
        rows += _rows(table[:, span.start : span.end], fields)  # type: ignore[index]
        if len(rows) >= ROWS_A_PIECE:
            yield Conll("".join(rows), source)
            rows.clear()
    yield Conll("".join(rows), source)


def unpacked(corpus: Any) -> Any:
    """The Docs of a DocBin, or a list of one Doc or Span. Anything else is returned as it is."""
    if not is_spacy(type(corpus)):
        return corpus
    from spacy.vocab import Vocab

    return corpus.get_docs(Vocab()) if hasattr(corpus, "get_docs") else [corpus]


def is_spacy(kind: type) -> bool:
    return kind.__module__.startswith("spacy.") and kind.__name__ in ("Doc", "Span", "DocBin")


def docbin_pieces(file: str) -> Iterator[Conll]:
    from spacy.tokens import DocBin

    with files.open_bytes(file) as stream:
        data = stream.read()
    try:
        packed = DocBin().from_bytes(data)
    except (ValueError, KeyError):
        raise HilbertError(
            f"{file} is not a whole spaCy DocBin. Write it again with DocBin.to_disk."
        ) from None
    return doc_pieces(unpacked(packed), file)


def _rows(table: np.ndarray, fields: _Fields) -> Iterator[str]:
    forms, lemmas, universal, tags, labels = (
        list(map(fields.__getitem__, column)) for column in table[:5].tolist()
    )
    offsets, opens = table[5:].astype("int64").tolist()
    starts = [at for at in range(len(forms)) if at == 0 or opens[at] == 1]
    for start, end in itertools.pairwise([*starts, len(forms)]):
        ids = dict(zip((at for at in range(start, end) if forms[at]), itertools.count(1)))
        for at, number in ids.items():
            head = at + offsets[at]
            while start <= head < end and not forms[head] and offsets[head]:
                head += offsets[head]
            head_id = "_" if labels[at] == "_" else 0 if head == at else ids.get(head, 0)
            yield (
                f"{number}\t{forms[at]}\t{lemmas[at] or '_'}\t{universal[at]}\t{tags[at]}\t_\t"
                f"{head_id}\t{labels[at]}\t_\t_\n"
            )
        yield "\n"
