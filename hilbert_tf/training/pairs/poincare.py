"""The compiled steps of Riemannian gradient descent in the Poincaré ball."""

from typing import NamedTuple

import numpy as np

from hilbert_tf.model.geometry import LONGEST_IN_THE_BALL
from hilbert_tf.runtime.kernels import compiled, prefetch

NEGLIGIBLE = 1e-3  # a share of the softmax for which no step is taken
_AHEAD = 4  # pairs whose points are on their way to the cache


class Cells(NamedTuple):
    """The counts, as the arrays of a CSR matrix."""

    offsets: np.ndarray
    columns: np.ndarray
    values: np.ndarray
    triangular: bool


@compiled(error_model="numpy")
def learn(
    points: np.ndarray,
    pairs: np.ndarray,
    noise: np.ndarray,
    cells: Cells,
    negatives: int,
    rate: float,
) -> float:
    """Pair t meets noise[t : t + negatives], so only one of those is new to the cache."""
    others = np.empty(negatives + 1, np.int64)  # the focal word, and then the noise words
    work = np.empty((negatives + 1, 4))
    pull = np.empty(points.shape[1])
    total = 0.0
    for at in range(len(pairs)):
        soon = min(at + _AHEAD, len(pairs) - 1)
        prefetch(cells.columns, cells.offsets[pairs[soon, 0]])
        for row in pairs[soon, 0], pairs[soon, 1], noise[soon + negatives - 1]:
            prefetch(points, row)
            prefetch(points[row], len(pull) - 1)
        word = pairs[at, 0]
        others[0] = pairs[at, 1]
        found = 1
        if word == others[0]:
            continue
        count = _count(cells, word, others[0])
        for other in noise[at : at + negatives]:
            if other != word and _count(cells, word, other) < count:
                others[found] = other
                found += 1
        total += descend(points, word, others[:found], rate, work, pull)
    return total / max(len(pairs), 1)


@compiled(inline="always")
def _count(cells: Cells, row: int, column: int) -> float:
    if cells.triangular and column > row:
        row, column = column, row
    low, high = cells.offsets[row], cells.offsets[row + 1]
    while low < high:
        middle = (low + high) // 2
        if cells.columns[middle] == column:
            return float(cells.values[middle])
        if cells.columns[middle] < column:
            low = middle + 1
        else:
            high = middle
    return 0.0


@compiled(fastmath=True, error_model="numpy")
def descend(
    points: np.ndarray,
    word: int,
    others: np.ndarray,
    rate: float,
    work: np.ndarray,
    pull: np.ndarray,
) -> float:
    """One step on -ln softmax(-distance)[0], which it returns. `work` and `pull` are scratch.

    With a = 1 - |u|^2, b = 1 - |v|^2 and g = cosh d = 1 + 2 |u - v|^2 / (a b), the derivative of d
    by u is 4 (u - v + u |u - v|^2 / a) / (a b sinh d). The metric scales it by a^2 / 4.
    """
    dim = points.shape[1]
    a = 1.0
    total = 0.0
    for at in range(dim):
        a -= points[word, at] ** 2
        pull[at] = 0.0
    for number, other in enumerate(others):
        b = 1.0
        gap = 0.0  # |u - v|^2
        for at in range(dim):
            b -= points[other, at] ** 2
            gap += (points[word, at] - points[other, at]) ** 2
        excess = max(2 * gap / (a * b), 1e-15)
        sinh = np.sqrt(excess * (excess + 2))
        odds = 1 / (1 + excess + sinh)  # exp(-d)
        work[number, 0], work[number, 1], work[number, 2], work[number, 3] = odds, b, gap, sinh
        total += odds
    for number, other in enumerate(others):
        odds, b, gap, sinh = work[number, 0], work[number, 1], work[number, 2], work[number, 3]
        slope = (1.0 if number == 0 else 0.0) - odds / total
        if abs(slope) < NEGLIGIBLE:
            continue
        step = rate * slope / (a * b * sinh)
        own = 1 + gap / a
        theirs = 1 + gap / b
        for at in range(dim):
            u, v = points[word, at], points[other, at]
            pull[at] += step * a * a * (own * u - v)
            points[other, at] = v - step * b * b * (theirs * v - u)
        _keep_inside(points, other)
    for at in range(dim):
        points[word, at] -= pull[at]
    _keep_inside(points, word)
    return np.log(total / work[0, 0])


@compiled(fastmath=True, inline="always")
def _keep_inside(points: np.ndarray, row: int) -> None:
    square = 0.0
    for at in range(points.shape[1]):
        square += points[row, at] ** 2
    if square > LONGEST_IN_THE_BALL**2:
        for at in range(points.shape[1]):
            points[row, at] *= LONGEST_IN_THE_BALL / np.sqrt(square)
