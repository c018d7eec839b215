"""Folding each word's whole row of counts into its vector.

Tiles show a rare word only a few of its contexts. One sparse product gives it all of them.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from hilbert_tf.arrays import row_blocks, row_lengths
from hilbert_tf.counts.cells import row_strip, strip_bounds
from hilbert_tf.counts.table import Counts
from hilbert_tf.runtime.sparse_product import add_product
from hilbert_tf.runtime.workers import map_in_threads
from hilbert_tf.training.target import Target

SMOOTHING = 0.75
SHARE = 0.5  # of the prediction, for a word that is well attested
THIN = 100  # it counts three times for a word seen so often, and up to five times below
TRUSTED = 1000  # a word weighs in the map by the root of its frequency, up to this
RIDGE = 1e-4

STRIP_CELLS = 1 << 20
STRIP_CELLS_A_WORD = 4  # with fewer, most of the time would go on a transpose's empty rows
MOST_THREADS = 2  # beside the one that adds up the transposes, which could not keep up with more


class Transpose(NamedTuple):
    """The weights of a strip of stored `rows`, as [words, those rows]."""

    rows: slice
    weights: sparse.csr_array


def fold_in(
    table: np.ndarray, contexts: np.ndarray, counts: Counts, amount: float, cores: int
) -> None:
    """Turns each unit row of `table`, in place, towards what the word's contexts predict.

    The prediction is the sum of their unit `contexts`, under the map that best takes it to `table`.
    """
    sums = context_sums(contexts, counts, cores)
    sums /= row_lengths(sums)
    sums -= sums.mean(axis=0)
    frequencies = np.maximum(counts.frequencies, 1).astype(np.float32)[:, None]
    to_table = _least_squares(sums, table, weights=np.minimum(frequencies, TRUSTED) ** 0.5)
    for rows in row_blocks(len(table)):
        predicted = sums[rows] @ to_table
        share = amount * SHARE * (1 + 4 * THIN / (THIN + frequencies[rows]))
        table[rows] += share / row_lengths(predicted) * predicted


def context_sums(contexts: np.ndarray, counts: Counts, cores: int) -> np.ndarray:
    """For each word j, the sum over its contexts i of sqrt(N_ij) * ln(1 + e^PMI) * contexts[i].

    The sums are the same for any number of `cores`.
    """
    shard = counts.shards[0]
    target = Target.of(counts, smoothing=SMOOTHING)
    as_context = (target.scale[0] / target.context.prior[0]).astype(np.float32)
    as_word = (1 / target.focal.prior[0]).astype(np.float32)
    sums = np.zeros((shard.shape[1], contexts.shape[1]), np.float32)

    def read_strip(bounds: tuple[int, int]) -> Transpose:
        rows = slice(*bounds)
        strip = row_strip(shard, *bounds)
        if counts.triangular:  # a stored row is then a word's too; no transpose reaches it yet
            add_product(sums[rows], _weights(strip, as_word[rows], as_context), contexts)
        weights = _weights(strip, as_context[rows], as_word)
        if counts.triangular:
            _clear_diagonal(weights, rows.start)
        return Transpose(rows, sparse.csr_array(weights.T))

    cells = max(STRIP_CELLS, STRIP_CELLS_A_WORD * len(sums))
    strips = strip_bounds(shard.indptr, cells)
    for rows, weights in map_in_threads(read_strip, strips, min(cores, MOST_THREADS)):
        add_product(sums, weights, contexts[rows])
        counts.release()
    return sums


def _weights(
    strip: sparse.csr_array, of_rows: np.ndarray, of_columns: np.ndarray
) -> sparse.csr_array:
    """sqrt(count) * ln(1 + e^PMI), where e^PMI is a count times its row's and column's factors."""
    stored = strip.data.astype(np.float32)
    weights = np.repeat(of_rows, np.diff(strip.indptr))
    weights *= of_columns.take(strip.indices)
    weights *= stored
    weights += 1
    np.log(weights, out=weights)  # which is far quicker than log1p
    weights *= np.sqrt(stored, out=stored)
    return sparse.csr_array((weights, strip.indices, strip.indptr), strip.shape)


def _clear_diagonal(strip: sparse.csr_array, first_row: int) -> None:
    """In a lower triangle, a row's cell on the diagonal is its last."""
    filled = np.flatnonzero(np.diff(strip.indptr))
    last = strip.indptr[filled + 1] - 1
    strip.data[last[strip.indices[last] == first_row + filled]] = 0


def _least_squares(inputs: np.ndarray, outputs: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The matrix that best takes the rows of `inputs` to those of `outputs`, with a small ridge."""
    dim = inputs.shape[1]
    gram = np.zeros((dim, dim))
    cross = np.zeros((dim, outputs.shape[1]))
    for rows in row_blocks(len(inputs)):
        weighted = inputs[rows] * weights[rows]
        gram += weighted.T @ inputs[rows]
        cross += weighted.T @ outputs[rows]
    gram += (RIDGE * np.trace(gram) / dim + 1e-30) * np.eye(dim)
    return np.linalg.solve(gram, cross).astype(np.float32)
