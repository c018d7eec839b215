"""Comparing spaces without aligning them."""

import itertools

import numpy as np

from hilbert_tf.analysis.inputs import shared_tables, top_rows
from hilbert_tf.arrays import unit
from hilbert_tf.errors import HilbertError
from hilbert_tf.model.foreign.loading import Source

ROWS_AT_ONCE = 1000


def neighbour_overlap(*models: Source, topn: int = 10, among: int = 10_000) -> dict[str, float]:
    """For each word, the share of its nearest neighbours that two models agree on.

    With more models, such as those of several seeds, it is the mean over every two (Wendlandt,
    Kummerfeld and Mihalcea 2018).

    Args:
        among: Take only this many of the most frequent shared words.

    Returns:
        A share from 0 to 1 for each of those words, the most frequent first.

    Raises:
        HilbertError: If there are fewer than two models, or two shared words.
    """
    words, tables = shared_tables(models, among) if models else ([], [])
    if len(models) < 2 or len(words) < 2 or topn < 1:
        raise HilbertError("An overlap needs two models or more, two shared words, and topn > 0.")
    neighbours = [_neighbours(table, topn) for table in tables]
    shares = []
    for one, other in itertools.combinations(neighbours, 2):
        in_both = (one[:, :, None] == other[:, None, :]).any(axis=2)
        shares.append(in_both.mean(axis=1))
    return dict(zip(words, np.mean(shares, axis=0).tolist(), strict=True))


def pip_distance(first: Source, second: Source, among: int | None = None) -> float:
    """|E E' - F F'| over the shared words (Yin and Shen 2018), with each product scaled to 1.

    Returns:
        0 for spaces that differ by a rotation and a scale, and at most the square root of 2.

    Raises:
        HilbertError: If the models share no word.
    """
    _, tables = shared_tables([first, second], among)
    one, other = (table.astype(np.float64) for table in tables)
    # <E E', F F'> = |E' F|^2, so no matrix of words by words is needed.
    lengths = float(np.linalg.norm(one.T @ one) * np.linalg.norm(other.T @ other))
    cosine = np.sum((one.T @ other) ** 2) / max(lengths, 1e-300)
    return float(np.sqrt(max(0, 2 - 2 * cosine)))


def _neighbours(table: np.ndarray, topn: int) -> np.ndarray:
    """The rows nearest to each row, [words, topn]."""
    table = unit(table)
    batches = np.array_split(np.arange(len(table)), len(table) // ROWS_AT_ONCE + 1)
    return np.vstack([top_rows(table[rows] @ table.T, topn, without=rows) for rows in batches])
