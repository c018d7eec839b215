"""Correcting the tables' scores by the counts of the pairs that they misjudge most.

If the tables expect a pair m times and it occurs n times, a gamma prior of shape a on their error
gives it the count m (n + a) / (m + a). So its score gains ln((n + a) / (m + a)).
"""

import dataclasses
from typing import NamedTuple

import numpy as np
from scipy import sparse

from hilbert_tf.arrays import row_blocks
from hilbert_tf.counts.cells import index_type, strips
from hilbert_tf.counts.codes import DISTANCES
from hilbert_tf.counts.offsets import OffsetCounts
from hilbert_tf.order.part import Order

LEAST_COUNT = 2  # a model keeps no pair that was seen once: a chain of them would spell the text
SHAPE = 0.1
PAIRS_A_WORD = 10  # at each distance
FEWEST_PAIRS = 100_000
JUDGED_SHARE = 3  # so many times the pairs that are kept are looked at, the most frequent first
PAIRS_AT_ONCE = 1 << 11
MOST_SCORE = 30.0


class Pairs(NamedTuple):
    """In order of the later code, and then of the earlier."""

    later: np.ndarray
    earlier: np.ndarray
    values: np.ndarray

    def at(self, chosen: np.ndarray | slice) -> "Pairs":
        return Pairs(*(field[chosen] for field in self))


def corrected(order: Order, offsets: OffsetCounts) -> Order:
    """`order` with the corrections of these counts, in place of any that it has."""
    most = max(FEWEST_PAIRS, PAIRS_A_WORD * order.codes)
    found = [
        _corrections(order, distance, matrix, most)
        for distance, matrix in zip(DISTANCES, offsets.matrices(), strict=True)
    ]
    starts = []
    stored = 0
    for pairs in found:
        starts.append(stored + np.searchsorted(pairs.later, np.arange(order.codes + 1)))
        stored += len(pairs.later)
    return dataclasses.replace(
        order,
        pair_starts=np.array(starts, np.int32),
        pair_partners=np.concatenate([p.earlier for p in found]).astype(index_type(order.codes)),
        pair_corrections=np.concatenate([pairs.values for pairs in found]).astype(np.float16),
    )


def _corrections(order: Order, distance: int, matrix: sparse.csr_array, most: int) -> Pairs:
    pairs, total = _frequent_pairs(matrix, JUDGED_SHARE * most)
    number = DISTANCES.index(distance)
    later = order.later_side.table @ order.maps[number]
    earlier = order.earlier_side.table
    later_bias = order.later_bias[number]
    earlier_bias = order.earlier_bias[number]
    corrections = np.empty(len(pairs.later), np.float32)
    gains = np.empty(len(pairs.later), np.float32)  # in Poisson likelihood
    for block in row_blocks(len(gains), PAIRS_AT_ONCE):
        i, j, seen = pairs.at(block)
        scores = np.einsum("ij,ij->i", later.take(i, axis=0), earlier.take(j, axis=0))
        scores += later_bias[i] + earlier_bias[j]
        log_chances = order.log_prior[i] + order.log_prior[j]
        expected = np.float32(total) * np.exp(scores.clip(max=MOST_SCORE) + log_chances)
        corrections[block] = np.log((seen + SHAPE) / (expected + SHAPE))
        gains[block] = seen * corrections[block] - expected * np.expm1(corrections[block])
    least_gain = np.partition(gains, -most - 1)[-most - 1] if len(gains) > most else -np.inf
    return pairs._replace(values=corrections).at(gains > least_gain)


def _frequent_pairs(matrix: sparse.csr_array, most: int) -> tuple[Pairs, int]:
    """No more than `most` pairs with their counts, and the sum of all counts."""
    highest = 1 << 16
    pairs_by_count = np.zeros(highest + 1, np.int64)
    total = 0
    for _, strip in strips(matrix):
        pairs_by_count += np.bincount(
            strip.data.clip(max=highest).astype(int), minlength=highest + 1
        )
        total += int(strip.data.sum())
    at_least = np.cumsum(pairs_by_count[::-1])[::-1]
    least = max(LEAST_COUNT, np.count_nonzero(at_least > most))

    found = []
    for rows, strip in strips(matrix):
        cells = np.flatnonzero(strip.data >= least)
        later = rows.start + np.searchsorted(strip.indptr, cells, side="right") - 1
        found.append((later.astype(np.int32), strip.indices[cells], np.float32(strip.data[cells])))
    return Pairs(*map(np.concatenate, zip(*found, strict=True))), total
