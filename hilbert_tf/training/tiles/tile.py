"""The unit of work: some context words by some focal words, in one slice of the counts."""

import enum
from typing import NamedTuple

import numpy as np

from hilbert_tf.model.scores.score import Array
from hilbert_tf.training.target import Side


class Role(enum.Enum):
    """A tile's rows are contexts, and its columns are focal words."""

    CONTEXT = 0
    FOCAL = 1

    @property
    def other(self) -> "Role":
        return Role.FOCAL if self is Role.CONTEXT else Role.CONTEXT


class Draw(NamedTuple):
    """The words that were chosen for one side of a tile.

    Attributes:
        factors: For each of the `ids`, what makes up for its chance of being chosen.
    """

    ids: np.ndarray
    factors: np.ndarray


class TileSide(NamedTuple):
    """The rows, or the columns, of a tile. Each field has one entry a word.

    Attributes:
        ids: Distinct rows of the weights.
        weight: A cell's weight is the product of its row's and its column's. Zero in padding.
        scale: A cell's count times both scales estimates weight * exp(PMI), without bias.
        factor: What makes up for the word's chance of being drawn. It is part of both.
        own_weight: For the word's pair with itself, the weight that one word of the other side
            gives it on average. Zeros unless one table has both roles.
        own_observed: That times the pair's exp(PMI).
    """

    ids: Array
    weight: Array
    scale: Array
    factor: Array
    own_weight: Array
    own_observed: Array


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

    def side(self, role: Role) -> TileSide:
        return self.context if role is Role.CONTEXT else self.focal


def drawn_side(side: Side, slice: int, scale: float, draw: Draw) -> TileSide:
    """`scale` is the slice's, of which each side takes the square root."""
    ids = draw.ids
    weight = side.weight[slice, ids] * draw.factors
    return TileSide(
        ids=ids.astype(np.int32),
        weight=weight.astype(np.float32),
        scale=(weight / side.prior[slice, ids] * scale**0.5).astype(np.float32),
        factor=draw.factors.astype(np.float32),
        own_weight=side.own_weight[ids].astype(np.float32),
        own_observed=side.own_observed[ids].astype(np.float32),
    )


def host_tile(
    context: TileSide, focal: TileSide, counts: np.ndarray, slice: int, unit: int
) -> Tile:
    return Tile(context, focal, counts, np.array([slice], np.int32), np.float32(unit))
