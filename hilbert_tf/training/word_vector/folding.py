"""Folding each word's whole row of counts into its vector.

Tiles show a rare word only a few of its contexts. One sparse product gives it all of them.
"""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
from scipy import sparse

from hilbert_tf.arrays import row_blocks, row_lengths
from hilbert_tf.counts.cells import row_strip, strip_bounds
from hilbert_tf.counts.table import Counts
from hilbert_tf.training.target import Target

SMOOTHING = 0.75
STRIP_CELLS = 1 << 20
ROW_CELLS = 64  # what a row costs a strip, since its dense sums take memory too
SHARE = 0.5  # of the prediction, for a word that is well attested
THIN = 30  # it counts three times for a word seen so often, and up to five times below
TRUSTED = 1000  # a word weighs in the map by the root of its frequency, up to this
RIDGE = 1e-4


def fold_in(table: np.ndarray, contexts: np.ndarray, counts: Counts, amount: float) -> None:
    """Turns each unit row of `table`, in place, towards what the word's contexts predict.

    The prediction is the sum of their unit `contexts`, under the map that best takes it to `table`.
    """
    sums = context_sums(contexts, counts)
    sums /= row_lengths(sums)
    sums -= sums.mean(axis=0)
    frequencies = np.maximum(counts.frequencies, 1).astype(np.float32)[:, None]
    gram, cross = np.zeros((2, table.shape[1], table.shape[1]))
    for rows in row_blocks(len(table)):
        trusted = sums[rows] * np.minimum(frequencies[rows], TRUSTED) ** 0.5
        gram, cross = gram + trusted.T @ sums[rows], cross + trusted.T @ table[rows]
    gram += (RIDGE * np.trace(gram) / len(gram) + 1e-30) * np.eye(len(gram))
    to_table = np.linalg.solve(gram, cross).astype(np.float32)
    for rows in row_blocks(len(table)):
        predicted = sums[rows] @ to_table
        share = amount * SHARE * (1 + 4 * THIN / (THIN + frequencies[rows]))
        table[rows] += share / row_lengths(predicted) * predicted


def context_sums(contexts: np.ndarray, counts: Counts) -> np.ndarray:
    """For each word j, the sum over the contexts i that it has of ln(1 + e^PMI) * contexts[i]."""
    shard, target = counts.shards[0], Target.of(counts, smoothing=SMOOTHING)
    as_context = (target.scale[0] / target.context.prior[0]).astype(np.float32)
    as_word = (1 / target.focal.prior[0]).astype(np.float32)
    sums = np.zeros((shard.shape[1], contexts.shape[1]), np.float32)
    # Strips get more cells with more words, or most of the time would go on empty columns.
    costs = shard.indptr + ROW_CELLS * np.arange(len(shard.indptr))
    bounds = strip_bounds(costs, max(STRIP_CELLS, 4 * len(sums)))

    def by_column(first: int, last: int) -> sparse.csr_array:
        """In that order, the strip's own rows stay in the cache."""
        return sparse.csr_array(row_strip(shard, first, last).astype(np.float32).T)

    def weighed(
        cells: sparse.csr_array, of_rows: np.ndarray, of_columns: np.ndarray
    ) -> sparse.csr_array:
        exp_pmi = cells.data * np.repeat(of_rows, np.diff(cells.indptr)) * of_columns[cells.indices]
        return sparse.csr_array((np.log1p(exp_pmi), cells.indices, cells.indptr), cells.shape)

    def add_to_columns(cells: sparse.csr_array, rows: slice) -> None:
        matrix = weighed(cells, as_word, as_context[rows])
        for some in row_blocks(rows.stop if counts.triangular else len(sums)):
            sums[some] += matrix[some] @ contexts[rows]

    with ThreadPoolExecutor(min(2, counts.options.cores)) as pool:
        following = pool.submit(by_column, *bounds[0])
        for (first, last), after in zip(bounds, [*bounds[1:], bounds[-1]], strict=True):
            cells, rows = following.result(), slice(first, last)
            adding = pool.submit(add_to_columns, cells, rows)
            following = pool.submit(by_column, *after)
            mirrored = 0.0
            if counts.triangular:  # the cells above the diagonal, which are not stored
                matrix = weighed(cells, as_context, as_word[rows])
                mirrored = matrix.T @ contexts - matrix.diagonal(-first)[:, None] * contexts[rows]
            adding.result()
            sums[rows] += mirrored
            counts.release()
    return sums
