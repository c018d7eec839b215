"""The sum of counts that were made over one vocabulary."""

import dataclasses
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from scipy import sparse

from hilbert_tf.counts.adding_up import BYTES_A_PAIR, CELLS_AT_ONCE, summed
from hilbert_tf.counts.cells import row_strip
from hilbert_tf.counts.options import WINDOW_CONTEXTS, CountOptions
from hilbert_tf.counts.spill import Spill, strip_bounds
from hilbert_tf.counts.table import Counts, as_counts
from hilbert_tf.errors import HilbertError
from hilbert_tf.io.storage import PathLike, release
from hilbert_tf.log import logger
from hilbert_tf.text.vocabulary import by_frequency

_SHARED_OPTIONS = ("context", "lowercase", "lemmas")


def add_counts(*terms: Counts | PathLike, memory: str | None = None) -> Counts:
    """The counts of several corpora together. The words are put in their new order of frequency.

    Args:
        *terms: Counts, or their folders. Make all but the first with `count(vocabulary=first)`.
        memory: As in `count`.
    """
    parts = list(map(as_counts, terms))
    first = _checked(parts)
    rows = [{word: row for row, word in enumerate(part.words)} for part in parts]
    times = {
        word: sum(int(part.frequencies[row[word]]) for part, row in zip(parts, rows, strict=True))
        for word in first.words
    }
    words = [word for word, _ in sorted(times.items(), key=by_frequency)]
    relations = list(dict.fromkeys(name for part in parts for name in part.relations))
    spare = CountOptions(memory=memory).spare_bytes
    largest = sum(part.margins[0].max() * part.denominator for part in parts)
    dtype: type = np.uint32 if largest < 2**32 else np.uint64
    if any(shard.dtype.kind == "f" for part in parts for shard in part.shards):
        dtype = np.float64
    shards = []
    names: Sequence[str | None] = relations
    for relation in names or [None]:
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as work:
            spills: list[Spill] = []
            for part in parts:
                if relation is None or relation in part.relations:
                    for term in _reordered(part, relation, words, spare):
                        spills.append(Spill(Path(work, str(len(spills))), term.shape, dtype))
                        spills[-1].write([term])
            shards.append(summed(spills, (len(words),) * 2, dtype, spare, Path(work)))
    alike = len({part.options.subsample for part in parts}) == 1
    if len({bool(part.options.subsample) for part in parts}) > 1:
        logger.warning("Only some of the counts are subsampled, so the others weigh more.")
    return dataclasses.replace(
        first,
        words=words,
        frequencies=np.array([times[word] for word in words], np.int64),
        shards=shards,
        options=first.options if alike else dataclasses.replace(first.options, subsample=None),
        relations=relations,
    )


def _checked(parts: Sequence[Counts]) -> Counts:
    """The first, once all are known to count the same thing."""
    if not parts:
        raise HilbertError("There are no counts to add. Give at least one.")
    first = parts[0]
    if first.own_contexts:
        raise HilbertError(
            f"Counts of --context={first.options.context} cannot be added, because each corpus has "
            "contexts of its own. Count the corpora together."
        )
    names = [*_SHARED_OPTIONS, *["window"] * (first.options.context in WINDOW_CONTEXTS)]
    for part in parts[1:]:
        for name in names:
            if (one := getattr(first.options, name)) != (other := getattr(part.options, name)):
                raise HilbertError(
                    f"Counts made with --{name}={one} and --{name}={other} cannot be added. "
                    "Count one of them again."
                )
        if bool(first.relations) != bool(part.relations):
            raise HilbertError("Only some of the counts have relations. Give all of them some.")
        if odd := set(first.words) ^ set(part.words):
            raise HilbertError(
                f"The counts have different vocabularies: only one has {min(odd)!r}. Count the "
                "second corpus with --vocabulary set to the first counts."
            )
    return first


def _reordered(
    counts: Counts, relation: str | None, words: list[str], spare_bytes: int
) -> Iterator[sparse.csr_array]:
    """Matrices whose sum is a shard, with its rows and columns in the order of `words`."""
    rank = {word: at for at, word in enumerate(words)}
    moved = np.array([rank[word] for word in counts.words], np.int32)
    shard = counts.shards[counts.relations.index(relation) if relation else 0]
    for first, last in strip_bounds(shard.indptr, min(CELLS_AT_ONCE, spare_bytes // BYTES_A_PAIR)):
        strip = row_strip(shard, first, last).tocoo()
        rows, columns = moved[strip.row + first], moved[strip.col]
        if counts.triangular:
            rows, columns = np.maximum(rows, columns), np.minimum(rows, columns)
        yield sparse.csr_array((strip.data, (rows, columns)), shape=shard.shape)
        release(shard.data, shard.indices)
