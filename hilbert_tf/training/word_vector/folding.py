"""Folding each word's whole row of counts into its vector.

Tiles show a rare word only a few of its contexts. One sparse product gives it all of them.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from hilbert_tf.arrays import row_blocks, row_lengths
from hilbert_tf.counts.cells import row_strip, strip_bounds
from hilbert_tf.counts.table import Counts
from hilbert_tf.runtime.replicas import ALONE, Replicas
from hilbert_tf.runtime.sparse_product import add_product
from hilbert_tf.runtime.workers import map_in_threads
from hilbert_tf.training.target import Target

SMOOTHING = 0.75
SHARE = 0.5  # of the prediction, for a word that is well attested
THIN = 100  # it counts three times for a word seen so often, and up to five times below
TRUSTED = 1000  # a word weighs in the map by the root of its frequency, up to this
RIDGE = 1e-4

WORDS_AT_ONCE = 1 << 17
STRIP_CELLS = 1 << 20
MOST_THREADS = 2  # beside the one that adds up the transposes, which could not keep up with more


class Transpose(NamedTuple):
    """The weights of a strip of stored `rows`, as [words, those rows]."""

    rows: slice
    weights: sparse.csr_array


def fold_in(
    table: np.ndarray,
    contexts: np.ndarray,
    counts: Counts,
    amount: float,
    cores: int,
    replicas: Replicas = ALONE,
) -> None:
    """Turns each unit row of `table`, in place, towards what the word's contexts predict.

    The prediction is the sum of their unit `contexts`, under the map that best takes it to `table`.
    """
    directions = np.empty((len(table), contexts.shape[1]), np.float16)  # half of a table
    total = np.zeros(contexts.shape[1])
    for words in row_blocks(len(table), WORDS_AT_ONCE):
        sums = context_sums(contexts, counts, words, cores, replicas)
        sums /= row_lengths(sums)
        total += sums.sum(axis=0, dtype=np.float64)
        directions[words] = sums
        del sums  # before the next are made
    centre = (total / len(table)).astype(np.float32)

    frequencies = np.maximum(counts.frequencies, 1).astype(np.float32)[:, None]
    trust = np.minimum(frequencies, TRUSTED) ** 0.5
    to_table = _least_squares(directions, centre, table, trust)
    shares = amount * SHARE * (1 + 4 * THIN / (THIN + frequencies))
    for rows in row_blocks(len(table)):
        predicted = (directions[rows] - centre) @ to_table
        table[rows] += shares[rows] / row_lengths(predicted) * predicted
        table[rows] /= row_lengths(table[rows])


def context_sums(
    contexts: np.ndarray, counts: Counts, words: slice, cores: int, replicas: Replicas
) -> np.ndarray:
    """For each of these words j, the sum over i of sqrt(N_ij) * ln(1 + e^PMI) * contexts[i].

    The sums are the same for any number of `cores`.
    """
    shard = counts.shards[0]
    target = Target.of(counts, smoothing=SMOOTHING)
    as_context = (target.scale[0] / target.context.prior[0]).astype(np.float32)
    as_word = (1 / target.focal.prior[0]).astype(np.float32)
    sums = np.zeros((words.stop - words.start, contexts.shape[1]), np.float32)

    def read_strip(rows: slice) -> Transpose:
        strip = row_strip(shard, rows.start, rows.stop)
        first = rows.start - words.start
        if counts.triangular and rows.start < words.stop:
            # These stored rows are the words' own too. No earlier strip's transpose reaches them.
            own_sums = sums[first : first + strip.shape[0]]
            add_product(own_sums, _weights(strip, as_word[rows], as_context), contexts)
        if len(sums) < strip.shape[1]:
            strip = strip[:, words]
        weights = _weights(strip, as_context[rows], as_word[words])
        if counts.triangular:
            _clear_diagonal(weights, first)
        return Transpose(rows, sparse.csr_array(weights.T))

    if counts.triangular:  # earlier rows have none of these words as columns
        strips = _strips(shard, words) + _strips(shard, slice(words.stop, shard.shape[0]))
    else:
        strips = _strips(shard, slice(0, shard.shape[0]))
    own_strips = replicas.own_share(strips)
    for rows, weights in map_in_threads(read_strip, own_strips, min(cores, MOST_THREADS)):
        add_product(sums, weights, contexts[rows])
        counts.release()
    replicas.add_up(sums)
    return sums


def _strips(shard: sparse.csr_array, rows: slice) -> list[slice]:
    offsets = shard.indptr[rows.start : rows.stop + 1]
    bounds = strip_bounds(offsets - offsets[0], STRIP_CELLS)
    return [slice(rows.start + first, rows.start + last) for first, last in bounds]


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


def _clear_diagonal(strip: sparse.csr_array, first_column: int) -> None:
    """In a lower triangle, a row's cell on the diagonal is its last. That of the strip's first row
    is in `first_column`.
    """
    filled = np.flatnonzero(np.diff(strip.indptr))
    last = strip.indptr[filled + 1] - 1
    strip.data[last[strip.indices[last] == first_column + filled]] = 0


def _least_squares(
    inputs: np.ndarray, centre: np.ndarray, outputs: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """The matrix that best takes the centred rows of `inputs` to those of `outputs`."""
    dim = inputs.shape[1]
    gram = np.zeros((dim, dim))
    cross = np.zeros((dim, outputs.shape[1]))
    for rows in row_blocks(len(inputs)):
        centred = inputs[rows] - centre
        weighted = centred * weights[rows]
        gram += weighted.T @ centred
        cross += weighted.T @ outputs[rows]
    gram += (RIDGE * np.trace(gram) / dim + 1e-30) * np.eye(dim)
    return np.linalg.solve(gram, cross).astype(np.float32)
