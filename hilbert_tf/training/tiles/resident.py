"""Balanced tiles that are drawn and cut on the device, from counts that live there.

A tile's arithmetic takes a GPU less time than the host needs to cut it. Everything here has static
shapes, so that many steps compile into one call.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import sparse

from hilbert_tf.counts.cells import strips
from hilbert_tf.counts.table import Counts
from hilbert_tf.model.scores.score import Array
from hilbert_tf.runtime.backend import ops
from hilbert_tf.training.target import Side
from hilbert_tf.training.tiles.backends.backend import Backend
from hilbert_tf.training.tiles.estimators import Balanced
from hilbert_tf.training.tiles.sampler import Sampler
from hilbert_tf.training.tiles.tile import Draw, Role, Tile, TileSide, drawn_side

MOST_CELLS = 2**30  # places are int32
BYTES_A_CELL = 12  # its column and its value, and one of them twice while the strips are joined
STRIP_CELLS = 1 << 23  # the host sends so many at a time
ROLE_SEED_GAP = 7919


class Cells(NamedTuple):
    """Every slice's rows as one CSR matrix.

    Integers are unsigned here and in `Urn`, since TensorFlow would keep int32 arrays on the host.
    """

    offsets: Array
    columns: Array
    values: Array


class Urn(NamedTuple):
    """All the words from which one side of a tile is drawn.

    Attributes:
        words: The word of each id, [ids].
        lengths: Their chances, in whole units, [slices, ids]: float32 could draw a word twice.
        weight, scale, factor, own_weight, own_observed: Those of a `TileSide`, [slices, ids].
    """

    words: Array
    lengths: Array
    weight: Array
    scale: Array
    factor: Array
    own_weight: Array
    own_observed: Array


class Resident(NamedTuple):
    """All that lives on the device, besides the weights."""

    cells: Cells
    context: Urn
    focal: Urn


class Ticket(NamedTuple):
    """All that the host tells the device about a step."""

    slice: Array
    turn: Array
    rate: Array


def resident_bytes(counts: Counts) -> float:
    """What the counts need of a device. It is infinite if they have too many cells for any."""
    cells = sum(shard.nnz for shard in counts.shards)
    return BYTES_A_CELL * cells if cells < MOST_CELLS else math.inf


class ResidentTiles:
    """A pure function from a `Resident` and a `Ticket` to a tile."""

    def __init__(self, counts: Counts, size: int, seed: int, backend: Backend) -> None:
        self._counts = counts
        self._size = size
        self._seed = seed
        self._backend = backend
        self._certainty = MOST_CELLS // size  # the length of a word whose chance is 1
        self._longest_row = max(int(np.diff(shard.indptr).max()) for shard in counts.shards)

    def cells(self) -> Cells:
        """The counts, on the device."""
        row_lengths = [np.diff(shard.indptr) for shard in self._counts.shards]
        offsets = np.cumsum(np.concatenate([[0], *row_lengths])).astype(np.uint32)
        return Cells(
            offsets=self._backend.as_tensors(offsets),
            columns=self._sent(lambda strip: strip.indices, np.uint32),
            values=self._sent(lambda strip: strip.data, np.float32),
        )

    def with_urns(self, cells: Cells, slices: list[Balanced]) -> Resident:
        """Adds the same words, chances and weights that the host's estimators have."""
        target = slices[0].target
        context = self._urn(target.context, target.scale, [each.row_sampler for each in slices])
        focal = self._urn(target.focal, target.scale, [each.column_sampler for each in slices])
        return Resident(cells, self._backend.as_tensors(context), self._backend.as_tensors(focal))

    def __call__(self, resident: Resident, ticket: Ticket) -> Tile:
        context = self._drawn_side(resident.context, Role.CONTEXT, ticket)
        focal = self._drawn_side(resident.focal, Role.FOCAL, ticket)
        rows = _read(resident.context.words, context.ids)
        columns = _read(resident.focal.words, focal.ids)
        return Tile(
            context=context,
            focal=focal,
            counts=self._cut(resident.cells, ticket.slice, rows[:, None], columns[None]),
            slice=ticket.slice[None],
            unit=ops.convert_to_tensor(self._counts.denominator, "float32"),
            rate=ticket.rate,
        )

    def _sent(self, array_of: Callable[[sparse.csr_array], np.ndarray], dtype: type) -> Array:
        """One array of every shard, joined on the device, so that the host never holds it whole."""
        pieces: list[Array] = []
        for shard in self._counts.shards:
            for _, strip in strips(shard, STRIP_CELLS):
                pieces.append(self._backend.as_tensors(array_of(strip).astype(dtype)))
        pieces.append(self._backend.as_tensors(np.zeros(1, dtype)))  # a search reads past the end
        return ops.concatenate(pieces)

    def _urn(self, side: Side, scales: np.ndarray, samplers: list[Sampler]) -> Urn:
        ids = np.arange(len(side.words))
        slices = [
            drawn_side(side, slice, scales[slice], Draw(ids, sampler.factors))
            for slice, sampler in enumerate(samplers)
        ]
        return Urn(
            words=side.words.astype(np.uint32),
            lengths=np.stack([_rounded(each.chances * self._certainty) for each in samplers]),
            weight=np.stack([each.weight for each in slices]),
            scale=np.stack([each.scale for each in slices]),
            factor=np.stack([each.factor for each in slices]),
            own_weight=np.stack([each.own_weight for each in slices]),
            own_observed=np.stack([each.own_observed for each in slices]),
        )

    def _drawn_side(self, urn: Urn, role: Role, ticket: Ticket) -> TileSide:
        lengths = ops.cast(ops.take(urn.lengths, ticket.slice, axis=0), "int32")
        ids = self._draw(lengths, role, ticket)

        def of_drawn(field: Array) -> Array:
            return ops.take(ops.take(field, ticket.slice, axis=0), ids, axis=0)

        return TileSide(
            ids=ids,
            weight=of_drawn(urn.weight),
            scale=of_drawn(urn.scale),
            factor=of_drawn(urn.factor),
            own_weight=of_drawn(urn.own_weight),
            own_observed=of_drawn(urn.own_observed),
        )

    def _draw(self, lengths: Array, role: Role, ticket: Ticket) -> Array:
        """Systematic sampling, as in `Sampler`."""
        words = lengths.shape[0]
        lap_turns = math.ceil(words / self._size)
        stream = (self._seed + ROLE_SEED_GAP * role.value) % MOST_CELLS + 2 * ticket.slice
        seed = ops.stack([stream, ticket.turn // lap_turns])
        noise = self._backend.uniform(words + lap_turns + 1, seed)
        order = ops.argsort(noise[:words])
        phases = ops.argsort(noise[words:-1])
        jitter = noise[-1]

        phase = ops.cast(ops.take(phases, ticket.turn % lap_turns), "float32")
        start = ops.cast((phase + jitter) / lap_turns * self._certainty, "int32")
        start = ops.minimum(start, self._certainty - 1)
        points = start + ops.arange(min(self._size, words), dtype="int32") * self._certainty
        edges = ops.cumsum(ops.take(lengths, order), dtype="int32")
        places = _search(edges, points + 1, low=ops.zeros_like(points), end=words, longest=words)
        return ops.sort(ops.take(order, places))

    def _cut(self, cells: Cells, slice: Array, rows: Array, columns: Array) -> Array:
        """The stored counts of these rows, [n, 1], and columns, [1, m]."""
        if self._counts.triangular:
            rows, columns = ops.maximum(rows, columns), ops.minimum(rows, columns)
        rows += slice * len(self._counts.contexts) + ops.zeros_like(columns)
        start = _read(cells.offsets, rows)
        end = _read(cells.offsets, rows + 1)
        at = _search(cells.columns, columns, low=start, end=end, longest=self._longest_row)
        is_stored = ops.logical_and(at < end, ops.equal(_read(cells.columns, at), columns))
        return ops.where(is_stored, ops.take(cells.values, at), 0.0)


def _search(ordered: Array, wanted: Array, low: Array, end: Array, longest: int) -> Array:
    """The first place from `low` to `end` whose value is at least `wanted`, by bisection."""
    for power in reversed(range(longest.bit_length())):
        probe = ops.minimum(low + 2**power, end)
        low = ops.where(_read(ordered, ops.maximum(probe - 1, 0)) < wanted, probe, low)
    return low


def _read(array: Array, places: Array) -> Array:
    return ops.cast(ops.take(array, places), "int32")


def _rounded(values: np.ndarray) -> np.ndarray:
    """By largest remainders, so that their sum, a whole number, is kept."""
    whole = np.floor(values).astype(np.uint32)
    missing = round(values.sum()) - int(whole.sum())
    whole[np.argsort(whole - values)[:missing]] += 1
    return whole
