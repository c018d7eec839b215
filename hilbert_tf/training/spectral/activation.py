"""Spreading activation over a graph of cues and responses (De Deyne, Perfors and Navarro 2016)."""

import numpy as np
from scipy import sparse

from hilbert_tf.arrays import row_blocks
from hilbert_tf.counts.table import Counts

ROWS_AT_ONCE = 512


def activation_ppmi(counts: Counts, decay: float) -> sparse.csr_array:
    """The positive PMI of how much activation reaches word i from word j, [words, words].

    A link is a pair in either order, weighted by its positive PMI. With P the chances of a step
    along one, the activation is the sum of decay^n P^(n + 1) over walks of every length.
    """
    from scipy import linalg  # slow to import

    links = counts.matrix()
    links = _ppmi((links + links.T).astype(np.float32).toarray())
    steps = sparse.csr_array(links / np.maximum(links.sum(axis=0), 1e-30))
    del links
    system = (sparse.eye_array(steps.shape[0], dtype=np.float32) - decay * steps).toarray(order="F")
    reached = steps @ linalg.inv(system, overwrite_a=True, check_finite=False)
    del system
    return sparse.csr_array(_ppmi(reached))


def _ppmi(table: np.ndarray) -> np.ndarray:
    """In place."""
    row_sums = np.maximum(table.sum(axis=1), 1e-15)
    column_sums = table.sum(axis=0)
    column_shares = np.maximum(column_sums / max(column_sums.sum(), 1e-30), 1e-15)
    for rows in row_blocks(len(table), ROWS_AT_ONCE):
        expected = row_sums[rows, None] * column_shares
        table[rows] = np.log(np.maximum(table[rows] / expected, 1))
    return table
