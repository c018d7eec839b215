"""The options of a run, with those that the user left out chosen to suit the counts."""

import dataclasses
import math
from dataclasses import dataclass

from hilbert_tf.counts.table import Counts
from hilbert_tf.training.options import TrainOptions
from hilbert_tf.training.step import fastest_precision

PASSES = 2.5
FEWEST_STEPS = 600


@dataclass(frozen=True)
class Recipe(TrainOptions):
    """`TrainOptions` in which nothing is None."""

    model: str
    estimator: str
    steps: int
    precision: str

    def __post_init__(self) -> None:
        """The values were checked as `TrainOptions`."""


def recipe_for(counts: Counts, options: TrainOptions) -> Recipe:
    rows, columns = (math.ceil(words / options.tile_size) for words in counts.shards[0].shape)
    suited = {
        "model": "dual",
        "estimator": "balanced",
        "steps": max(FEWEST_STEPS, round(PASSES * rows * columns)),
        "precision": fastest_precision(),
    }
    given = {key: value for key, value in dataclasses.asdict(options).items() if value is not None}
    return Recipe(**{**suited, **given})
