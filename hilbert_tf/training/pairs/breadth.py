"""How broad a word is: how little it tells of its contexts (Herbelot and Ganesalingam 2013)."""

import numpy as np

from hilbert_tf.counts.cells import strips
from hilbert_tf.counts.table import Counts

PRIOR_PAIRS = 300  # drawn by frequency, which smooth a word's own
FREQUENCY_WEIGHT = 0.15


def breadths(counts: Counts) -> np.ndarray:
    """A multiple of ln N_j, less the mean PMI of word j's pairs. The mean over the words is 0.

    Each pair is scored by the counts of the others, or a rare word would seem to tell much.
    """
    context_sums, focal_sums = counts.margins
    contexts, times = context_sums[0], focal_sums[0]
    shares = contexts / contexts.sum()
    mean_pmi = np.zeros(len(times))
    for rows, strip in strips(counts.shards[0]):
        found = strip.tocoo()
        i, j = found.row + rows.start, found.col
        together = found.data / counts.denominator
        if counts.triangular:  # add the cells above the diagonal
            below = i != j
            i, j = np.r_[i, j[below]], np.r_[j, i[below]]
            together = np.r_[together, together[below]]
        others = (together - 1).clip(0) / shares[i] + PRIOR_PAIRS
        pmi = np.log(others / ((times[j] - 1).clip(0) + PRIOR_PAIRS))
        mean_pmi += np.bincount(j, together * pmi / times[j], len(times))
    values = FREQUENCY_WEIGHT * np.log1p(times) - mean_pmi
    return values - values.mean()
