"""A corpus as a file with a vector for each text."""

import collections
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from hilbert_tf.corpus.options import SourceOptions
from hilbert_tf.corpus.sources import Corpus
from hilbert_tf.io.storage import PathLike
from hilbert_tf.model.foreign.loading import Source, as_verified
from hilbert_tf.options import takes
from hilbert_tf.texts.encoded_files import vector_output
from hilbert_tf.texts.kept_texts import read_named_texts


class Encoded(NamedTuple):
    """How many rows were written, and how many of them are zero, as that of a blank text is."""

    texts: int
    empty: int


@takes(SourceOptions)
def encode_corpus(
    model: Source,
    corpus: Corpus,
    output: PathLike,
    overwrite: bool = False,
    id_field: str | None = None,
    **options: Any,
) -> Encoded:
    """Writes `encode` of each line or record, in order. Neither side need fit in memory.

    Returns:
        How many `texts` were encoded, and how many of them are `empty`.

    Raises:
        HilbertError: If the corpus cannot be read or lacks `id_field`, or `output` is taken or is
            of another kind.

    Args:
        model: A model, a model folder or a vector file.
        corpus: Whatever `count` takes.
        output: A .npy file, of float32 [texts, dim], or a .parquet file, with a column `embedding`.
        overwrite: Whether to replace an earlier one.
        id_field: A field of the records to keep: as a column of a .parquet file, or in
            NAME.ids.csv beside NAME.npy.
    """
    reading = SourceOptions(**options)
    file = vector_output(output, id_field)
    file.check(overwrite)
    vectors = as_verified(model)
    waiting_ids: collections.deque[str] = (
        collections.deque()
    )  # texts are read ahead of their vectors

    def texts() -> Iterator[str]:
        for named in read_named_texts(corpus, reading, id_field):
            waiting_ids.append(named.id)
            yield named.text

    written = 0
    empty = 0
    with file.writing(vectors.dim) as add_rows:
        for batch in vectors.encode_batches(texts(), reading.workers):
            add_rows([waiting_ids.popleft() for _ in range(len(batch))], batch)
            written += len(batch)
            empty += int(np.count_nonzero(~batch.any(axis=1)))
    return Encoded(written, empty)
