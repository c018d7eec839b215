"""The unit of work: some context words by some focal words, in one slice of the counts."""

from typing import NamedTuple

import numpy as np

from hilbert_tf.model.scores.score import Array
from hilbert_tf.training.target import Side


class TileSide(NamedTuple):
    """The rows, or the columns, of a tile. Each part has one entry a word.

    Attributes:
        ids: Distinct rows of the weights.
        weight: A cell's weight is the product of its row's and its column's. Zero in padding.
        scale: A cell's count times both scales estimates weight * exp(PMI), without bias.
        own: For the word's pair with itself: the weight that one word of the other side gives it
            on average, and that times exp(PMI). Zeros unless one table has both roles.
    """

    ids: Array
    weight: Array
    scale: Array
    own: Array


class Tile(NamedTuple):
    """Arrays on the host, or tensors of a backend.

    Attributes:
        counts: As they are stored, [rows, columns].
        slice: Which slice they are from, [1].
        unit: The stored value of one occurrence.
        rate: The learning rate of this step.
    """

    context: TileSide
    focal: TileSide
    counts: Array
    slice: Array
    unit: Array
    rate: Array = np.float32(0)


def drawn_side(
    side: Side, slice: int, scale: float, ids: np.ndarray, factor: np.ndarray
) -> TileSide:
    """Each word's `factor` makes up for how it was chosen. `scale` is the slice's."""
    weight = side.weight[slice, ids] * factor
    parts = weight, weight / side.prior[slice, ids] * scale**0.5, side.own[ids]
    return TileSide(ids.astype(np.int32), *(part.astype(np.float32) for part in parts))


def host_tile(
    context: TileSide, focal: TileSide, counts: np.ndarray, slice: int, unit: int
) -> Tile:
    return Tile(context, focal, counts, np.array([slice], np.int32), np.float32(unit))
