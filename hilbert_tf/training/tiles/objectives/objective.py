"""What every objective on tiles shares.

Every score is trained on the scale of PMI. Where a method's own score differs from PMI by a term
for each word, that term is its `offsets`, and the biases need not learn it.
"""

from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np

from hilbert_tf.counts.table import Counts
from hilbert_tf.model.scores.score import Array, Score
from hilbert_tf.options import option
from hilbert_tf.runtime.backend import ops
from hilbert_tf.training.method import Method
from hilbert_tf.training.target import Target
from hilbert_tf.training.tiles.tile import Tile

TEMPERATURE = 1.33  # by which words are drawn, for an objective that has no such option
TINY = 1e-30


class Offsets(NamedTuple):
    """What a method's own score adds to the trained one, [slices, contexts] and [slices, words]."""

    context: np.ndarray
    focal: np.ndarray


class Constrained(NamedTuple):
    """A score as an objective trains it, and the first values of weights that start elsewhere."""

    score: Score
    starts: dict[str, np.ndarray]


def temperature_option() -> Any:
    return option(
        1.0, "Above 1, moves weight from frequent words to rare ones.", between=(0.5, 100)
    )


@dataclass(frozen=True)
class Objective(Method):
    """`residual` and `loss` take the scores and then the `terms`, all [rows, columns].

    Attributes:
        weighted: Whether a cell's weight is (p_i p_j)^(1/tau). If not, `terms` weighs it.
        needs_own_pairs: Whether a word's score with itself can run away in a one-table model.
    """

    estimates: ClassVar[str] = "PMI"
    two_views = True
    takes_start = True
    weighted: ClassVar[bool] = True
    needs_own_pairs: ClassVar[bool] = False

    def terms(self, tile: Tile) -> tuple[Array, ...]:
        """Each cell's weight, and weight * exp(PMI), which is zero for a pair that never occurs."""
        weight = tile.context.weight[:, None] * tile.focal.weight
        return weight, tile.context.scale[:, None] * tile.counts * tile.focal.scale

    def residual(self, score: Array, weight: Array, term: Array, /) -> Array:
        """The derivative of each cell's loss by its score."""
        raise NotImplementedError

    def loss(self, score: Array, weight: Array, term: Array, /) -> Array:
        """It is only reported, and watched for divergence."""
        raise NotImplementedError

    @property
    def can_be_tied(self) -> bool:
        """Whether it trains well with each covector tied to its vector."""
        return False

    def tau(self, counts: Counts) -> float:
        """The temperature of the words' weights."""
        return 1.0 if counts.relations else TEMPERATURE

    def target(self, counts: Counts, base: str) -> Target:
        return Target.of(
            counts,
            temperature=self.tau(counts),
            base=base,
            smoothing=self.smoothing,
            weighted=self.weighted,
        )

    def offsets(self, target: Target) -> Offsets | None:
        """None if the method's own score is the trained one."""
        return None

    def constrained(self, score: Score, target: Target) -> Constrained:
        return Constrained(score, starts={})


def log_ratio(part: Array, whole: Array) -> Array:
    """part * ln(part / whole), which is 0 where `part` is."""
    return part * (ops.log(ops.maximum(part, TINY)) - ops.log(ops.maximum(whole, TINY)))


def logistic_loss(logit: Array, observed: Array, noise: Array) -> Array:
    """Of telling observed pairs from noise, shifted to be zero at its least."""
    least = -log_ratio(observed, observed + noise) - log_ratio(noise, observed + noise)
    return observed * ops.softplus(-logit) + noise * ops.softplus(logit) - least
