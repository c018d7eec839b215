"""What a method of training declares, and what a trainer is given and gives back."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

import numpy as np

from hilbert_tf.counts.contexts import Context
from hilbert_tf.counts.table import Counts
from hilbert_tf.errors import DivergedError
from hilbert_tf.model.embeddings import Embeddings
from hilbert_tf.model.scores import Score
from hilbert_tf.options import Options, option

FLOAT = 4  # bytes

Curve = list[list[float]]  # [step, loss] pairs


class Preset(NamedTuple):
    rows_a_word: int  # how often the average word is a row of a tile, if it is well attested
    passes: int  # over the pairs, for a geometry
    learning_rate: float  # of tiles without momentum


PRESETS = {
    "fast": Preset(16, 32, 0.07),
    "default": Preset(42, 56, 0.065),
    "best": Preset(480, 480, 0.025),
}


@dataclass(frozen=True)
class Method(Options):
    """An --objective, or a --model with a loss of its own. Its fields are its options.

    Attributes:
        estimates: What its own score estimates.
        gives_pmi: Whether that can be converted to PMI.
        models: The values of --model that it can train; None for every bilinear score.
        two_views: Whether the two tables of a dual model are learnt apart.
        reads_tokens: Whether it needs the corpus's token ids, beside the counts.
    """

    estimates: ClassVar[str]
    gives_pmi: ClassVar[bool] = True
    models: ClassVar[tuple[str, ...] | None] = None
    two_views: ClassVar[bool] = False
    reads_tokens: ClassVar[bool] = False

    @classmethod
    def fits(cls, context: type[Context]) -> bool:
        return True

    @classmethod
    def defaults(cls, counts: Counts) -> dict[str, Any]:
        """Defaults that follow the counts, or that differ from those of its trainer."""
        return {}

    @property
    def smoothing(self) -> float:
        """The power to which the contexts' frequencies are raised in its PMI."""
        return float(getattr(self, "context_smoothing", 1))


def smoothing_option() -> Any:
    return option(0.75, "Power of the contexts' frequencies; 1 is off.", between=(0, 1))


class Job(NamedTuple):
    """One run. `score` is None for a geometry, and `identity` is all that the result depends on."""

    counts: Counts
    method: Any
    score: Any
    dim: int
    seed: int
    memory: str | None
    identity: dict[str, Any]
    replicas: Any = None
    earlier: Embeddings | None = None
    checkpoint: Path | None = None
    checkpoint_seconds: float = 0
    resume: bool = False
    cores: int = 1


class Fitted(NamedTuple):
    """Arrays under the names of `Tables`. Any smoothing of the contexts is still in the scores."""

    arrays: dict[str, np.ndarray]
    curve: Curve


@dataclass(frozen=True)
class Trainer(Options):
    """How a family of methods is fitted. Its fields are options of each of them."""

    @classmethod
    def defaults(
        cls, counts: Counts, score: type[Score] | None, chosen: dict[str, Any], replicas: int
    ) -> dict[str, Any]:
        """Defaults that follow the counts and the options that are already `chosen`."""
        return {}

    def memory_needs(self, job: Job) -> dict[str, float]:
        """Bytes beyond the trained tables, each under the remedy that would lower them."""
        return {}

    def fit(self, job: Job) -> Fitted:
        raise NotImplementedError


@dataclass(frozen=True)
class IterativeTrainer(Trainer):
    preset: str = option("default", "How much time to spend on quality.", choices=PRESETS)
    steps: int = option(
        None,
        "Number of tiles to train on; of 10,000 pairs for a geometry, or tokens for cbow. Default: "
        "by the counts and the preset.",
        between=(1, 10**9),
    )
    learning_rate: float = option(
        None,
        "Peak learning rate. Default: by the method and the preset.",
        between=(1e-9, 1e9),
    )


def diverged(sign: str) -> DivergedError:
    return DivergedError(
        f"Training diverged: {sign}. Nothing was saved. Lower --learning_rate, or bring any "
        "--temperature nearer to 1."
    )
