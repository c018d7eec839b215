"""Each replica's tiles, in order: streamed from the host, or cut on the device."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import cast

import numpy as np

from hilbert_tf.counts.table import Counts
from hilbert_tf.runtime.memory import is_near_limit
from hilbert_tf.training.target import Target
from hilbert_tf.training.tiles.estimators import Balanced, Dense, Estimator
from hilbert_tf.training.tiles.resident import Resident, ResidentTiles, Ticket
from hilbert_tf.training.tiles.schedule import Schedule, SliceTurns
from hilbert_tf.training.tiles.shares import Shares
from hilbert_tf.training.tiles.step import State, Step
from hilbert_tf.training.tiles.tile import Tile

Runner = Callable[[State, int], State]  # trains the round of that number

PAGE_CLUSTER = 1 << 16  # bytes; Linux maps so many around each page that is read


def bytes_a_tile_reads(counts: Counts, size: int) -> float:
    """The most of the stored counts: the longest rows of one slice, for the words of both sides."""
    most = 0
    for shard in counts.shards:
        cell_bytes = shard.data.itemsize + shard.indices.itemsize
        longest = np.sort(np.diff(shard.indptr))[-2 * size :]
        read = cell_bytes * int(longest.sum()) + 2 * PAGE_CLUSTER * len(longest)
        most = max(most, min(read, cell_bytes * shard.nnz))
    return most


@dataclass
class Feed:
    """The tiles of the replica of this `number`, each a function of its step alone.

    Attributes:
        memory: The --memory, near which the pages of stored counts are given back.
    """

    target: Target
    estimator: type[Estimator]
    size: int
    seed: int
    schedule: Schedule
    shares: Shares
    on_device: bool
    memory: str | None
    number: int

    def __post_init__(self) -> None:
        equal = self.estimator is Dense  # its passes are equally long in every slice
        self._turn = SliceTurns(self.target.slice_prior, self.schedule.steps, equal)
        self._read_bytes = bytes_a_tile_reads(self.target.counts, self.size)
        self._estimators = functools.lru_cache(maxsize=2)(self._new_estimators)

    def runner(self, step: Step, state: State, first_round: int) -> Runner:
        if self.on_device:
            return self._resident_runner(step, state)
        return self._streamed_runner(step, state, first_round)

    def tile(self, step: int) -> Tile:
        if is_near_limit(self.memory, coming=self._read_bytes):
            self.target.counts.release()
        turn = self._turn(step)
        layout = self.shares.layout_of(step // self.schedule.round_steps)
        estimator = self._estimators(layout)[turn.slice]
        return estimator(turn.number)._replace(rate=self.schedule.rate(step))

    def _streamed_runner(self, step: Step, state: State, first_round: int) -> Runner:
        steps = range(self.schedule.steps_of(first_round).start, self.schedule.steps)
        train = step.backend.streamed(step.__call__, state, self.tile, steps)

        def run(state: State, round: int) -> State:
            return train(state, len(self.schedule.steps_of(round)))

        return run

    def _resident_runner(self, step: Step, state: State) -> Runner:
        backend = step.backend
        tiles = ResidentTiles(self.target.counts, self.size, self.seed + self.number, backend)
        cells = tiles.cells()
        train = backend.resident(step.__call__, state, tiles.__call__)

        @functools.lru_cache(maxsize=1)
        def resident(layout: int) -> Resident:
            estimators = cast(list[Balanced], self._estimators(layout))  # the trainer checks it
            return tiles.with_urns(cells, estimators)

        def run(state: State, round: int) -> State:
            steps = self.schedule.steps_of(round)
            data = resident(self.shares.layout_of(round))
            return train(state, data, self._tickets(steps), len(steps))

        return run

    def _tickets(self, steps: range) -> Ticket:
        """A short last round is padded, so that all have one shape and are compiled once."""
        padded = np.resize(steps, self.schedule.round_steps).tolist()
        turns = [self._turn(step) for step in padded]
        return Ticket(
            slice=np.array([turn.slice for turn in turns], np.int32),
            turn=np.array([turn.number for turn in turns], np.int32),
            rate=np.array([self.schedule.rate(step) for step in padded]),
        )

    def _new_estimators(self, layout: int) -> list[Estimator]:
        """One for each slice, over the words that the replica holds."""
        target = self.target
        if self.shares.are_split:
            target = target.held(
                contexts=self.shares.words("context", layout)[self.number],
                words=self.shares.words("word", layout)[self.number],
            )
        seed = [self.seed, self.number]
        slices = range(len(target.slice_prior))
        return [self.estimator(target, self.size, seed, slice) for slice in slices]
