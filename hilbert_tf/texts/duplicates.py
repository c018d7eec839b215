"""Pairs of texts whose vectors nearly agree. Every pair is compared, a block at a time."""

import numbers
import tempfile
from collections.abc import Iterable, Iterator
from typing import IO, NamedTuple

import numpy as np

from hilbert_tf.arrays import row_blocks
from hilbert_tf.corpus.options import SourceOptions
from hilbert_tf.errors import HilbertError
from hilbert_tf.model.foreign.loading import Source, as_vectors
from hilbert_tf.runtime.progress import progress_bar

BLOCK_TEXTS = 2048
ROUNDING = 1e-5  # of a cosine in float32, so that exact copies reach a threshold of 1
BYTES_A_PAIR = 200  # in the list that is returned


class Pair(NamedTuple):
    """The places of two texts, the earlier first, and the cosine of their vectors."""

    first: int
    second: int
    cosine: float


def near_duplicates(
    model: Source,
    texts: Iterable[str | list[str]],
    threshold: float = 0.9,
    memory: str | None = None,
    workers: int | None = None,
) -> list[Pair]:
    """Finds every pair of texts whose `encode` vectors have a cosine of at least `threshold`.

    The vectors wait on disk, so memory grows only with the pairs that are found. Time grows with
    the square of the number of texts.

    >>> texts = ["A red apple falls.", "The wild dog barks", "a red apple falls"]
    >>> [(first, second) for first, second, _ in ht.near_duplicates("saved_models/news", texts)]
    [(0, 2)]

    Args:
        model: A model, a model folder or a vector file.
        texts: They are read once, and not kept. One whose vector is zero is in no pair.
        memory: Most memory to use, such as "2G". Default: half of the machine's.
        workers: The most cores to encode with. Default: all.

    Returns:
        (index, later index, cosine) of each pair, the most alike first.

    Raises:
        HilbertError: If `threshold` is not above 0 and at most 1, or the pairs exceed `memory`.
    """
    if not isinstance(threshold, numbers.Real) or not 0 < threshold <= 1:
        raise HilbertError(f"--threshold must be above 0 and at most 1, but got {threshold!r}.")
    most_pairs = SourceOptions(memory=memory, workers=1).spare_bytes // BYTES_A_PAIR
    pairs: list[Pair] = []
    with tempfile.TemporaryFile() as file:
        vectors = _VectorFile(file, as_vectors(model).encode_batches(texts, workers))
        for found in _pairs_by_block(vectors, threshold * (1 - ROUNDING)):
            if len(pairs) + found.size > most_pairs:
                raise HilbertError(
                    f"More than {most_pairs:,} pairs reach --threshold={threshold}, which is too "
                    "many to hold. Raise it or --memory, or drop exact copies first: n copies of "
                    "one text make n(n - 1)/2 pairs."
                )
            pairs.extend(found.pairs())
    pairs.sort()
    pairs.sort(key=lambda pair: pair.cosine, reverse=True)  # ties keep their order
    return pairs


class _VectorFile:
    """Rows of float32, which are read back a block at a time."""

    def __init__(self, file: IO[bytes], batches: Iterable[np.ndarray]) -> None:
        self._file = file
        self._dim = 0
        self.rows = 0
        for batch in batches:
            file.write(batch.data)
            self._dim = batch.shape[1]
            self.rows += len(batch)

    def __getitem__(self, rows: slice) -> np.ndarray:
        row_bytes = self._dim * np.float32().itemsize
        self._file.seek(rows.start * row_bytes)
        data = self._file.read((rows.stop - rows.start) * row_bytes)
        return np.frombuffer(data, np.float32).reshape(-1, self._dim)


class _Matches:
    """The pairs of one block of texts with the same block or a later one."""

    def __init__(self, cosines: np.ndarray, rows: slice, columns: slice, least: float) -> None:
        self._cosines = cosines
        self._first_row = rows.start
        self._first_column = columns.start
        self._is_match = cosines >= least
        if rows == columns:
            self._is_match = np.triu(self._is_match, k=1)
        self.size = np.count_nonzero(self._is_match)

    def pairs(self) -> Iterator[Pair]:
        rows, columns = np.divmod(np.flatnonzero(self._is_match), self._is_match.shape[1])
        cosines = self._cosines[rows, columns]
        cosines[cosines >= 1 - ROUNDING] = 1
        firsts = self._first_row + rows
        seconds = self._first_column + columns
        return map(Pair, firsts.tolist(), seconds.tolist(), cosines.tolist())


def _pairs_by_block(vectors: _VectorFile, least: float) -> Iterator[_Matches]:
    blocks = row_blocks(vectors.rows, BLOCK_TEXTS)
    with progress_bar("Comparing", len(blocks) * (len(blocks) + 1) // 2) as advance:
        for number, rows in enumerate(blocks):
            earlier = vectors[rows]
            for columns in blocks[number:]:
                yield _Matches(earlier @ vectors[columns].T, rows, columns, least)
                advance()
