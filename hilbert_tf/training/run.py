"""A run with every option settled, and the two kinds of thing that work on it.

A trainer fits the tables. Each stage then adds to the model.
"""

import dataclasses
import functools
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Generic, NamedTuple, TypeVar

import numpy as np

from hilbert_tf.counts.options import CountOptions
from hilbert_tf.counts.table import Counts
from hilbert_tf.errors import HilbertError
from hilbert_tf.io.staging import digest
from hilbert_tf.log import logger
from hilbert_tf.model.embeddings import Embeddings
from hilbert_tf.model.scores import Score
from hilbert_tf.model.scores.typed import Typed
from hilbert_tf.options import Options, option
from hilbert_tf.runtime.replicas import Replicas, Strategy
from hilbert_tf.runtime.tf_config import cluster_size
from hilbert_tf.training.method import FLOAT, PRESETS, Defaults, Method
from hilbert_tf.training.word_vector.recipe import WordVectorOptions

AnyMethod = TypeVar("AnyMethod", bound=Method)

STAGE_TABLES = 3
FITTING_OPTIONS = {"steps", "learning_rate", "l2", "margin"}  # these can keep a run from learning

Curve = list[list[float]]  # [step, loss] pairs
OptionValues = Mapping[str, Any]  # under the names of their flags
MemoryNeeds = dict[str, float]  # bytes, each under the remedy that would lower them


@dataclass(frozen=True)
class Choice:
    """What the user asked for, as far as it is known before any text is read.

    Attributes:
        model: The --model, or None if it is to follow the counts.
        method_name: The --objective, or the --model if that has a loss of its own.
        given: The training options that the user set.
        counting: Those that the counts have, or will have.
        has_start: Whether there is a --start_from.
    """

    model: str | None
    method_name: str
    method: type[Method]
    given: OptionValues
    counting: CountOptions
    has_start: bool


@dataclass(frozen=True, eq=False)
class Run(Generic[AnyMethod]):
    """Everything that training needs.

    Attributes:
        given: The training options that the user set.
        model: The name of the score or of the geometry.
        score: None for a geometry, as is `word_vector`: its points mean what they are.
        earlier: The model of --start_from.
        work_dir: Where checkpoints go. Without it, none are written.
    """

    counts: Counts
    given: OptionValues
    model: str
    objective: str
    dim: int
    seed: int
    method: AnyMethod
    trainer: "Trainer[AnyMethod]"
    score: Score | None
    word_vector: WordVectorOptions | None
    stages: "tuple[Stage, ...]"
    earlier: Embeddings | None
    replicas: Replicas
    cores: int
    memory: str | None
    work_dir: Path | None
    checkpoint_seconds: float
    resume: bool

    @property
    def bilinear_score(self) -> Score:
        """The score, for a trainer that fits no geometry."""
        assert self.score is not None
        return self.score

    @property
    def base(self) -> str:
        """The --base of a typed score. Counts with no relations have the same PMI under either."""
        return self.score.base if isinstance(self.score, Typed) else "conditional"

    def stored_options(self) -> dict[str, Any]:
        """The options that the model depends on."""
        values = {
            "model": self.model,
            "objective": self.objective,
            "dim": self.dim,
            "seed": self.seed,
        }
        for owner in self.method, self.trainer, self.score, self.word_vector, *self.stages:
            if owner is not None:
                values |= dataclasses.asdict(owner)
        return values

    @functools.cached_property
    def identity(self) -> dict[str, Any]:
        """All that the result depends on. A checkpoint is resumed only by an equal run."""
        return {
            "counts": self.counts.digest,
            "start_from": None if self.earlier is None else digest(self.earlier.metadata),
            "replicas": self.replicas.count,
            **self.stored_options(),
        }


class Failure(NamedTuple):
    """How it shows that a model has learnt nothing, and what a user can do about it."""

    sign: str
    remedy: str


class Fitted(NamedTuple):
    """Arrays under the names of `Tables`. Any smoothing of the contexts is still in the scores.

    Attributes:
        signs: Of a tied model, whose arrays lack the covectors: those are vectors * signs.
    """

    arrays: dict[str, np.ndarray]
    curve: Curve
    signs: np.ndarray | None = None


@dataclass(frozen=True)
class Trainer(Options, Generic[AnyMethod]):
    """How a family of methods is fitted. Its fields are options of each of them.

    Attributes:
        least_gain: The share of the first loss that a sound run takes off.
        uses_backend: Whether it imports Keras's backend.
    """

    least_gain: ClassVar[float] = 1e-3
    uses_backend: ClassVar[bool] = False

    @classmethod
    def start(cls, method_name: str, strategy: Strategy, threads: int | None) -> Replicas:
        """Starts whatever does the arithmetic, and joins the other workers if there are any."""
        if cluster_size() > 1:
            raise HilbertError(f"{method_name} trains on one machine. Unset TF_CONFIG.")
        return Replicas()

    @classmethod
    def defaults(cls, counts: Counts, chosen: OptionValues, replicas: Replicas) -> Defaults:
        """Defaults that follow the counts and the options that are already `chosen`."""
        return {}

    def check(self, run: Run[AnyMethod]) -> None:
        """Raises if it could not fit the counts. It is called before any training."""

    def memory_needs(self, run: Run[AnyMethod]) -> MemoryNeeds:
        """What it needs of the host, beyond the trained tables."""
        return {}

    def mapped_bytes(self, run: Run[AnyMethod]) -> float:
        """The most of the stored counts that it reads before it can give their pages back."""
        return sum(shard.data.nbytes + shard.indices.nbytes for shard in run.counts.shards)

    def accelerator_needs(self, run: Run[AnyMethod]) -> MemoryNeeds:
        """What it needs of each GPU, with the tables."""
        return {}

    def fit(self, run: Run[AnyMethod]) -> Fitted:
        raise NotImplementedError

    def warn_if_nothing_is_learnt(self, model: Embeddings, run: Run[AnyMethod]) -> None:
        """Warns if the user's own settings may be the cause.

        Raises:
            HilbertError: They are the defaults, so the text has nothing to learn from.
        """
        failure = self.failure(model, run)
        if failure is None:
            return
        if run.given.keys() & FITTING_OPTIONS:
            logger.warning("The model has learnt nothing%s. %s", failure.sign, failure.remedy)
            return
        raise HilbertError(
            f"The model has learnt nothing{failure.sign}. In this corpus, a word says nothing of "
            "the words near it. Give more text, with a sentence or more on each line and its "
            "words in their own order. Nothing was saved."
        )

    def failure(self, model: Embeddings, run: Run[AnyMethod]) -> Failure | None:
        """None if the model has learnt something."""
        curve: Curve = model.metadata["curve"]
        if not curve or run.earlier is not None:
            return None
        _, first_loss = curve[0]
        _, last_loss = curve[-1]
        if last_loss <= (1 - self.least_gain) * first_loss:
            return None
        return Failure(
            sign=f": the loss went from {first_loss:.3g} to {last_loss:.3g}",
            remedy="Try the default --learning_rate and --steps, or more text.",
        )


@dataclass(frozen=True)
class IterativeTrainer(Trainer[AnyMethod]):
    """A trainer that takes steps."""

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


@dataclass(frozen=True)
class Stage(Options):
    """A step after the tables are trained, which most often adds a `Part`. Its fields are options.

    Attributes:
        models: Values of --model that ask for it, each with the score that it is built on.
        needs_tokens: Whether it reads the corpus in order, so that counting must keep the tokens.
    """

    models: ClassVar[Mapping[str, str]] = {}
    needs_tokens: ClassVar[bool] = False

    @classmethod
    def is_wanted(cls, choice: Choice) -> bool:
        """Whether the run has this stage. Raises if the options that ask for it make no sense."""
        raise NotImplementedError

    @classmethod
    def defaults(cls, counts: Counts, chosen: OptionValues) -> dict[str, Any]:
        """Defaults that follow the counts and the options that are already `chosen`."""
        return {}

    def check(self, run: Run) -> None:
        """Raises if it could not be fitted. It is called before any training."""

    def memory_needs(self, run: Run) -> MemoryNeeds:
        """What it needs beside the trained model. By default, a few working copies of a table."""
        table = FLOAT * run.dim * len(run.counts.words)
        return {"Lower --dim, or count with a lower --vocab_size": STAGE_TABLES * table}

    def fit(self, model: Embeddings, run: Run) -> Embeddings:
        """The model with what this stage adds."""
        raise NotImplementedError
