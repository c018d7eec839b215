"""The sum of the pairs at each offset, for counts that were made over one vocabulary."""

import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from scipy import sparse

from hilbert_tf.counts.adding_up import BYTES_A_PAIR, CELLS_AT_ONCE, summed
from hilbert_tf.counts.cells import strips
from hilbert_tf.counts.codes import EDGE, FIRST_WORD, OTHER
from hilbert_tf.counts.lexicons import ranks_of
from hilbert_tf.counts.offsets import MOST_PASSAGES, OffsetCounts, veiled
from hilbert_tf.counts.spill import Spill
from hilbert_tf.counts.table import Counts
from hilbert_tf.io.staging import writing_to
from hilbert_tf.log import logger


def summed_offsets(
    parts: Sequence[Counts], words: list[str], spare_bytes: int
) -> OffsetCounts | None:
    """In the order of `words`. None unless every part has them."""
    terms = [part.offsets for part in parts if part.offsets]
    if len(terms) < len(parts):
        if terms:
            logger.warning(
                "Only some of the counts have word order, so the sum has none. To keep it, count "
                "the others again."
            )
        return None
    moves = [np.append([EDGE, OTHER], ranks_of(part.words, words) + FIRST_WORD) for part in parts]
    shape = terms[0].stacked.shape
    largest = sum(int(term.stacked.data.max()) for term in terms)
    dtype = np.uint32 if largest < 2**32 else np.uint64
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as work, writing_to(Path(work)):
        spills: list[Spill] = []
        for term, moved in zip(terms, moves, strict=True):
            for matrix in _reordered(term, moved, spare_bytes):
                spills.append(Spill(Path(work, str(len(spills))), shape, dtype))
                spills[-1].write([matrix])
        stacked = summed(spills, shape, dtype, spare_bytes, Path(work))

    # Each corpus gives its share of the passages, from all along its sorted list.
    tokens = np.array([part.frequencies.sum() for part in parts])
    passages = []
    for term, moved, share in zip(terms, moves, tokens / tokens.sum(), strict=True):
        wanted = min(len(term.passages), round(share * MOST_PASSAGES))
        chosen = np.linspace(0, len(term.passages), wanted, endpoint=False).astype(int)
        passages.append(moved[term.passages[chosen]])
    frequencies = np.zeros(len(words))
    for part, moved in zip(parts, moves, strict=True):
        frequencies[moved[FIRST_WORD:] - FIRST_WORD] += part.frequencies
    return OffsetCounts(stacked, veiled(np.concatenate(passages), frequencies))


def _reordered(
    offsets: OffsetCounts, moved: np.ndarray, spare_bytes: int
) -> Iterator[sparse.csr_array]:
    """Matrices whose sum is the stacked one, with each code c in the place moved[c]."""
    stacked = offsets.stacked
    tops = range(0, stacked.shape[0], offsets.codes)
    moved_rows = np.concatenate([top + moved for top in tops])
    for span, strip in strips(stacked, min(CELLS_AT_ONCE, spare_bytes // BYTES_A_PAIR)):
        rows = np.repeat(moved_rows[span], np.diff(strip.indptr))
        yield sparse.csr_array((strip.data, (rows, moved[strip.indices])), shape=stacked.shape)
