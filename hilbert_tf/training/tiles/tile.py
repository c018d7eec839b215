"""The unit of work: some context words by some focal words, under one relation."""

from typing import Any, NamedTuple

import numpy as np

from hilbert_tf.counts.blocks import cut_block
from hilbert_tf.training.target import Target


class Edge(NamedTuple):
    """The rows, or the columns, of a tile. Each part is [words].

    Attributes:
        ids: Distinct word ids.
        weight: A cell's weight is the product of its row's and its column's. Zero in padding.
        scale: A cell's count times both scales estimates weight * exp(PMI), without bias.
    """

    ids: Any
    weight: Any
    scale: Any


class Tile(NamedTuple):
    """Arrays, or tensors once in tf.data. `relation` is a scalar, and `counts` [rows, columns]."""

    context: Edge
    focal: Edge
    relation: Any
    counts: Any


class Draw(NamedTuple):
    """Words for one side of a tile, each with the factor that makes up for how it was chosen."""

    ids: np.ndarray
    factor: np.ndarray


def cut_tile(target: Target, relation: int, context: Draw, focal: Draw) -> Tile:
    """The tile with the exact counts of all the drawn words' pairs."""
    counts = target.counts
    block = cut_block(counts.shards[relation], counts.triangular, context.ids, focal.ids)
    return tile_of(target, relation, context, focal, block)


def tile_of(target: Target, relation: int, context: Draw, focal: Draw, block: np.ndarray) -> Tile:
    edges = []
    for side, draw in (target.context, context), (target.focal, focal):
        weight = side.weight[relation, draw.ids] * draw.factor
        scale = weight / side.prior[relation, draw.ids] * np.sqrt(target.scale[relation])
        edges.append(Edge(draw.ids, weight, scale))
    return Tile(edges[0], edges[1], relation, block)
