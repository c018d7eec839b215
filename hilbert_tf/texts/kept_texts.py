"""The texts of a corpus with their ids, for results that name them."""

import array
import contextlib
import json
import os
import tempfile
from collections.abc import Iterable, Iterator
from typing import IO, NamedTuple

from hilbert_tf.corpus.formats.records import as_string
from hilbert_tf.corpus.options import SourceOptions
from hilbert_tf.corpus.sources import Corpus, read_records, read_texts


class NamedText(NamedTuple):
    """`id` is "" if no field was named for it, or the record has none."""

    id: str
    text: str


def read_named_texts(
    corpus: Corpus, options: SourceOptions, id_field: str | None
) -> Iterator[NamedText]:
    """Each line or record. With an `id_field`, the corpus must be a table that has it."""
    if not id_field:
        return (NamedText("", text) for text in read_texts(corpus, options))
    records = read_records(corpus, options, [id_field])
    return (NamedText(record.values[0], as_string(record.text)) for record in records)


class KeptTexts:
    """A copy on disk: a corpus may be larger than memory, and a pipe cannot be read again."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._starts = array.array("q")

    def keep(self, texts: Iterable[NamedText]) -> Iterator[str]:
        """Yields each text, once it is copied."""
        end = self._file.seek(0, os.SEEK_END)
        for named in texts:
            self._starts.append(end)
            end += self._file.write(f"{json.dumps(named)}\n".encode())
            yield named.text

    def __getitem__(self, index: int) -> NamedText:
        self._file.seek(self._starts[index])
        return NamedText(*json.loads(self._file.readline()))


@contextlib.contextmanager
def kept_texts() -> Iterator[KeptTexts]:
    """An empty copy, which is deleted after the block."""
    with tempfile.TemporaryFile() as file:
        yield KeptTexts(file)
