"""What a step's number decides: its round, its learning rate, and its slice of the counts."""

import math
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

ROUNDS = 40  # of a lone replica
MOST_ROUND_STEPS = 400  # of a lone replica: Ctrl-C waits for them
ROUNDS_A_REPLICA = 8  # where there are several, whose words meet only between rounds
WARM_UP_SHARE = 0.05
SLICE_POWER = 0.7


@dataclass(frozen=True)
class Schedule:
    """The steps of one replica. Between rounds, the loss is taken and rows are exchanged."""

    steps: int
    round_steps: int
    learning_rate: float

    @classmethod
    def of(cls, tiles: int, replicas: int, learning_rate: float) -> Self:
        """For so many tiles in all."""
        steps = math.ceil(tiles / replicas)
        if replicas == 1:
            round_steps = min(MOST_ROUND_STEPS, math.ceil(steps / ROUNDS))
        else:
            round_steps = math.ceil(steps / (ROUNDS_A_REPLICA * replicas))
        return cls(steps, round_steps, learning_rate)

    @property
    def rounds(self) -> int:
        return math.ceil(self.steps / self.round_steps)

    def steps_of(self, round: int) -> range:
        first = round * self.round_steps
        return range(first, min(first + self.round_steps, self.steps))

    def rate(self, step: int) -> np.float32:
        """A linear warm-up, then a linear decay to zero."""
        share = min((step + 1) / (WARM_UP_SHARE * self.steps), 1 - step / self.steps)
        return np.float32(self.learning_rate * share)


class Turn(NamedTuple):
    """A step's slice, and the `number` of steps that the slice has had before."""

    slice: int
    number: int


class SliceTurns:
    """Gives each slice evenly spaced turns, in proportion to N_k^0.7 unless they are `equal`."""

    def __init__(self, prior: np.ndarray, steps: int, equal: bool) -> None:
        self._has_one_slice = len(prior) == 1
        if self._has_one_slice:
            return
        shares = np.ones(len(prior)) if equal else prior**SLICE_POWER
        turns = np.ceil(steps * shares / shares.sum()).astype(int)
        numbers = np.concatenate([np.arange(count) for count in turns])
        slices = np.repeat(np.arange(len(turns)), turns)
        order = np.argsort((numbers + 0.5) / turns[slices], kind="stable")
        self._slices = slices[order]
        self._numbers = numbers[order]

    def __call__(self, step: int) -> Turn:
        if self._has_one_slice:
            return Turn(slice=0, number=step)
        return Turn(int(self._slices[step]), int(self._numbers[step]))
