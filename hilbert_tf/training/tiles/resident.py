"""Balanced tiles that are drawn and cut on the device, from counts that live there.

A tile's arithmetic takes a GPU less time than the host needs to cut it. Everything here has static
shapes, so that many steps compile into one call.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from hilbert_tf.counts.table import Counts
from hilbert_tf.model.scores.score import Array
from hilbert_tf.runtime.backend import ops
from hilbert_tf.training.tiles.estimators import Balanced
from hilbert_tf.training.tiles.tile import Tile, TileSide, drawn_side

MOST_CELLS = 2**30  # places are int32


class Cells(NamedTuple):
    """Every slice's rows as one CSR matrix. TensorFlow would keep int32 arrays on the host."""

    offsets: Array
    columns: Array
    values: Array


class Urn(NamedTuple):
    """All the words of one side.

    Attributes:
        lengths: Their chances, in whole units, [slices, ids]: float32 could draw a word twice.
        weight, scale, own: What each has in a `TileSide`.
    """

    words: Array
    lengths: Array
    weight: Array
    scale: Array
    own: Array


class Ticket(NamedTuple):
    """All that the host tells the device about a step."""

    slice: Array
    turn: Array
    rate: Array


class ResidentTiles:
    """A pure function from (cells, urns) and a ticket to a tile."""

    def __init__(self, counts: Counts, size: int, seed: int, backend: Any) -> None:
        self._counts, self._size, self._seed, self._backend = counts, size, seed, backend
        self._unit = MOST_CELLS // size
        self._longest_row = max(int(np.diff(shard.indptr).max()) for shard in counts.shards)

    @staticmethod
    def bytes(counts: Counts) -> float:
        cells = sum(shard.nnz for shard in counts.shards)
        return 8 * cells if cells < MOST_CELLS else math.inf

    def cells(self) -> Cells:
        shards = self._counts.shards
        lengths = [[0], *(np.diff(shard.indptr) for shard in shards)]
        # A search reads one place past the end.
        columns = np.concatenate(
            [*(s.indices for s in shards), [0]], dtype=np.uint32, casting="unsafe"
        )
        values = np.concatenate([*(s.data for s in shards), [0]], dtype=np.float32)
        return Cells(np.cumsum(np.concatenate(lengths)).astype(np.uint32), columns, values)

    def urns(self, slices: list[Balanced]) -> tuple[Urn, ...]:
        """The same words, chances and weights that the host's estimators have."""
        target, urns = slices[0].target, []
        for number, side in enumerate(target.sides):
            ids, samplers = np.arange(len(side.words)), [each.samplers[number] for each in slices]
            drawn = [
                drawn_side(side, k, target.scale[k], ids, s.factors) for k, s in enumerate(samplers)
            ]
            _, weight, scale, own = map(np.stack, zip(*drawn, strict=True))
            lengths = np.stack([_whole_parts(s.chances * self._unit) for s in samplers])
            urns.append(Urn(side.words.astype(np.uint32), lengths, weight, scale, own))
        return tuple(urns)

    def __call__(self, data: tuple[Cells, tuple[Urn, ...]], ticket: Ticket) -> Tile:
        cells, urns = data
        sides, words = [], []
        for number, urn in enumerate(urns):
            lengths, *parts = (ops.take(part, ticket.slice, axis=0) for part in urn[1:])
            ids = self._draw(ops.cast(lengths, "int32"), ticket, number)
            sides.append(TileSide(ids, *(ops.take(part, ids, axis=0) for part in parts)))
            words.append(_read(urn.words, ids))
        rows, columns = words[0][:, None], words[1][None]
        if self._counts.triangular:
            rows, columns = ops.maximum(rows, columns), ops.minimum(rows, columns)
        rows += ticket.slice * len(self._counts.contexts) + ops.zeros_like(columns)
        start, end = _read(cells.offsets, rows), _read(cells.offsets, rows + 1)
        at = _search(cells.columns, start, end, columns, self._longest_row)
        seen = ops.logical_and(at < end, ops.equal(_read(cells.columns, at), columns))
        counts = ops.where(seen, ops.take(cells.values, at), 0.0)
        unit = ops.convert_to_tensor(self._counts.denominator, "float32")
        return Tile(sides[0], sides[1], counts, ticket.slice[None], unit, ticket.rate)

    def _draw(self, lengths: Array, ticket: Ticket, side: int) -> Array:
        """Systematic sampling, as in `Sampler`."""
        words = lengths.shape[0]
        size, lap_steps = min(self._size, words), math.ceil(words / self._size)
        stream = (self._seed + 7919 * side) % MOST_CELLS + 2 * ticket.slice
        seed = ops.stack([stream, ticket.turn // lap_steps])
        noise = self._backend.uniform(words + lap_steps + 1, seed)
        order = ops.argsort(noise[:words])
        phase = ops.take(ops.argsort(noise[words:-1]), ticket.turn % lap_steps)
        start = ops.cast((ops.cast(phase, "float32") + noise[-1]) / lap_steps * self._unit, "int32")
        points = ops.minimum(start, self._unit - 1) + ops.arange(size, dtype="int32") * self._unit
        edges = ops.cumsum(ops.take(lengths, order), dtype="int32")
        places = _search(edges, ops.zeros_like(points), words, points + 1, words)
        return ops.sort(ops.take(order, places))


def _search(ordered: Array, low: Array, end: Array, wanted: Array, longest: int) -> Array:
    """The first place from `low` to `end` whose value is at least `wanted`, by bisection."""
    for power in reversed(range(longest.bit_length())):
        probe = ops.minimum(low + 2**power, end)
        low = ops.where(_read(ordered, ops.maximum(probe - 1, 0)) < wanted, probe, low)
    return low


def _read(array: Array, places: Array) -> Array:
    return ops.cast(ops.take(array, places), "int32")


def _whole_parts(values: np.ndarray) -> np.ndarray:
    """Rounded so that their sum, a whole number, is kept."""
    whole = np.floor(values).astype(np.uint32)
    whole[np.argsort(whole - values)[: round(values.sum()) - int(whole.sum())]] += 1
    return whole
