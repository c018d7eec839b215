"""The nearest rows of a table to many vectors, by one matrix product and no full sort."""

from collections.abc import Iterator, Sequence

import numpy as np

from hilbert_tf.arrays import row_blocks

CELLS_AT_ONCE = 1 << 24
GROUP_ROWS = 32


def nearest_rows(
    table: np.ndarray, targets: np.ndarray, topn: int, left_out: Sequence[Sequence[int]]
) -> Iterator[tuple[list[int], list[float]]]:
    """Yields each target's best rows and their products, best first. Ties go to the earlier row.

    Args:
        table: [rows, dim]
        targets: [targets, dim]
        left_out: For each target, the rows that it is never given.
    """
    padded_rows = -(-len(table) // GROUP_ROWS) * GROUP_ROWS
    at_once = max(1, min(len(targets), CELLS_AT_ONCE // padded_rows))
    room = np.empty(padded_rows * at_once, np.float32)
    for some in row_blocks(len(targets), at_once):
        products = room[: padded_rows * len(targets[some])].reshape(padded_rows, -1)
        np.matmul(table, targets[some].T, out=products[: len(table)])
        products[len(table) :] = -np.inf
        for column, rows in enumerate(left_out[some]):
            products[[row for row in rows if row < len(table)], column] = -np.inf
        yield from _best_of_each_column(products, topn)


def _best_of_each_column(
    products: np.ndarray, topn: int
) -> Iterator[tuple[list[int], list[float]]]:
    """A column's best lie in the `topn` groups of rows with the highest maxima."""
    width = products.shape[1]
    grouped = products.reshape(-1, GROUP_ROWS, width)
    maxima = np.ascontiguousarray(grouped.max(axis=1).T)  # [columns, groups]
    least = np.full(width, np.finfo(np.float32).min)
    if topn <= len(grouped):
        least = np.maximum(least, np.partition(maxima, -topn, axis=1)[:, -topn])

    columns, groups = np.nonzero(maxima >= least[:, None])
    members = grouped[groups, :, columns]  # [chosen groups, GROUP_ROWS]
    chosen, places = np.nonzero(members >= least[columns, None])
    values = members[chosen, places]
    rows = groups[chosen] * GROUP_ROWS + places
    columns = columns[chosen]

    order = np.lexsort((rows, -values, columns))
    starts = np.searchsorted(columns, np.arange(1, width))
    for candidates in np.split(order, starts):
        best = candidates[:topn]
        yield rows[best].tolist(), values[best].tolist()
