"""Each replica's tiles, in order: streamed from the host, or cut on the device."""

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import psutil

from hilbert_tf.runtime.memory import parse_size
from hilbert_tf.training.target import Target
from hilbert_tf.training.tiles.estimators import Dense, Estimator, slice_turns
from hilbert_tf.training.tiles.resident import ResidentTiles, Ticket
from hilbert_tf.training.tiles.shares import Shares
from hilbert_tf.training.tiles.step import State, Step
from hilbert_tf.training.tiles.tile import Tile

WARM_UP_SHARE = 0.05
RELEASE_AT = 0.9  # of --memory, which leaves room for the rows of a few more tiles

Runner = Callable[[State, int], State]  # trains one round


@dataclass(frozen=True)
class Schedule:
    """The steps of one replica. Between rounds, the loss is taken and rows are exchanged."""

    steps: int
    round_steps: int
    learning_rate: float

    @property
    def rounds(self) -> int:
        return math.ceil(self.steps / self.round_steps)

    def steps_of(self, round: int) -> range:
        return range(self.steps)[round * self.round_steps :][: self.round_steps]

    def rate(self, step: int) -> np.float32:
        """A linear warm-up, then a linear decay to zero."""
        share = min((step + 1) / (WARM_UP_SHARE * self.steps), 1 - step / self.steps)
        return np.float32(self.learning_rate * share)


@dataclass
class Feed:
    """The tiles of replica `number`, each a function of its step alone."""

    target: Target
    estimator: type[Estimator]
    size: int
    seed: int
    schedule: Schedule
    shares: Shares
    on_device: bool = False
    memory: str | None = None
    number: int = 0

    def __post_init__(self) -> None:
        equal = self.estimator is Dense  # its passes are equally long in every slice
        self._turns = slice_turns(self.target.slice_prior, self.schedule.steps, equal)
        self._estimators = functools.lru_cache(maxsize=2)(self._new_estimators)
        self._is_alone = len(self.shares.words("word", 0)) == 1  # so every round has the same words

    def runner(self, step: Step, state: State, first_round: int) -> Runner:
        if self.on_device:
            return self._resident(step, state)
        steps = range(self.schedule.steps_of(first_round).start, self.schedule.steps)
        run = step.backend.streamed(step.__call__, state, self.tile, steps)
        return lambda state, round: run(state, len(self.schedule.steps_of(round)))

    def tile(self, step: int) -> Tile:
        # With no limit, the system gives back the pages of stored counts when it must.
        if self.memory and psutil.Process().memory_info().rss > RELEASE_AT * parse_size(
            self.memory
        ):
            self.target.counts.release()
        slice, turn = self._turns(step)
        tile = self._estimators(0 if self._is_alone else step // self.schedule.round_steps)[slice](
            turn
        )
        return tile._replace(rate=self.schedule.rate(step))

    def _resident(self, step: Step, state: State) -> Runner:
        backend = step.backend
        tiles = ResidentTiles(self.target.counts, self.size, self.seed + self.number, backend)
        cells, loop = (
            backend.as_tensors(tiles.cells()),
            backend.resident(step.__call__, state, tiles),
        )
        urns = functools.lru_cache(1)(
            lambda round: backend.as_tensors(tiles.urns(self._estimators(round)))
        )

        def run(state: State, round: int) -> State:
            steps = self.schedule.steps_of(round)
            padded = np.resize(steps, self.schedule.round_steps).tolist()  # so, compiled once
            slices, turns = np.array(list(map(self._turns, padded)), np.int32).T
            tickets = Ticket(slices, turns, np.array(list(map(self.schedule.rate, padded))))
            return loop(state, (cells, urns(0 if self._is_alone else round)), tickets, len(steps))

        return run

    def _new_estimators(self, round: int) -> list[Any]:
        """One for each slice, over the words that the replica holds."""
        held = (self.shares.words(axis, round)[self.number] for axis in ("context", "word"))
        target = self.target if self._is_alone else self.target.held(*held)
        seed = [self.seed, self.number]
        return [self.estimator(target, self.size, seed, k) for k in range(len(target.scale))]
