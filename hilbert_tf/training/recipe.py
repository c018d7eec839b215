"""The options of a run, with those that the user left out chosen to suit the counts."""

import dataclasses
import math
from dataclasses import dataclass

from hilbert_tf.counts.table import Counts
from hilbert_tf.training.options import TYPED_DEFAULTS, UNTYPED_DEFAULTS, TrainOptions
from hilbert_tf.training.step import fastest_precision

ROWS_A_WORD = 80  # how often the average word is a row of a tile
DENSE_PASSES = 2
FEWEST_STEPS = 600
FEWEST_TYPED_STEPS = 3000


@dataclass(frozen=True, kw_only=True)
class Recipe(TrainOptions):
    """`TrainOptions` in which nothing is None."""

    model: str
    estimator: str
    dim: int
    temperature: float
    steps: int
    l2: float
    precision: str

    def __post_init__(self) -> None:
        """The values were checked as `TrainOptions`."""


def recipe_for(counts: Counts, options: TrainOptions) -> Recipe:
    shape = counts.shards[0].shape
    steps = ROWS_A_WORD * max(shape) // options.tile_size
    if options.estimator == "dense":
        tiles = math.prod(math.ceil(words / options.tile_size) for words in shape)
        steps = DENSE_PASSES * tiles * len(counts.shards)
    suited = {
        **(TYPED_DEFAULTS if counts.relations else UNTYPED_DEFAULTS),
        "estimator": "balanced",
        "steps": max(FEWEST_TYPED_STEPS if counts.relations else FEWEST_STEPS, steps),
        "precision": fastest_precision(),
    }
    given = {key: value for key, value in dataclasses.asdict(options).items() if value is not None}
    return Recipe(**{**suited, **given})
