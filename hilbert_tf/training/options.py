"""How a model is trained. Importing this does not import TensorFlow."""

import dataclasses
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

from hilbert_tf.corpus.options import MEMORY_HELP
from hilbert_tf.errors import HilbertError
from hilbert_tf.io.staging import SHARD_SUFFIX
from hilbert_tf.options import Options, option
from hilbert_tf.runtime.memory import parse_size
from hilbert_tf.training.methods import (
    CONTEXTS_THAT_FIT,
    GEOMETRIC_LOSSES,
    METHODS,
    OBJECTIVE_NAMES,
    SPECIAL_OPTIONS,
    Method,
)

CHECKPOINT = f"checkpoint{SHARD_SUFFIX}"
TILE_SIZE, GPU_TILE_SIZE = 1000, 2000

# Typed counts are far sparser than the others, and overfit sooner.
UNTYPED_DEFAULTS = {"model": "dual", "dim": 300, "temperature": 1.33, "l2": 1e-3}
TYPED_DEFAULTS = {"model": "typed", "dim": 128, "temperature": 1.0, "l2": 3e-4}


class Preset(NamedTuple):
    rows_a_word: int  # how often the average word is a row of a tile, if it is well attested
    learning_rate: float  # of tiles without momentum


PRESETS = {"fast": Preset(36, 0.05), "default": Preset(64, 0.04), "best": Preset(480, 0.02)}


def _by_counts(name: str, help: str, **allowed: Any) -> Any:
    defaults = f"Default: {UNTYPED_DEFAULTS[name]}, or {TYPED_DEFAULTS[name]} for typed counts."
    return option(None, f"{help} {defaults}", **allowed)


def _by_method(name: str, help: str, **allowed: Any) -> Any:
    takers: dict[Any, list[str]] = {}
    for method, (_, _, _, options, *_) in METHODS.items():
        if name in options:
            takers.setdefault(options[name], []).append(method)
    defaults = "; ".join(
        f"{'by the preset' if value is None else value} for {', '.join(names)}"
        for value, names in takers.items()
    )
    return option(None, f"{help} Default: {defaults}.", **allowed)


@dataclass(frozen=True)
class TrainOptions(Options):
    model: str | None = _by_counts("model", "How a pair is scored.", choices=CONTEXTS_THAT_FIT)
    objective: str = option(
        "hilbert", "How scores are compared with counts.", choices=OBJECTIVE_NAMES
    )
    estimator: str | None = option(
        None,
        "How tiles are chosen. Default: balanced, which is dense when the vocabulary fits a tile.",
        choices=["dense", "balanced", "naive"],
    )
    base: str = option(
        "conditional",
        "What a typed score estimates: PMI within the relation, or the paper's PMI*.",
        choices=["conditional", "unigram"],
    )
    dim: int | None = _by_counts(
        "dim", "Length of a vector. Geometries have less.", between=(1, 4096)
    )
    temperature: float | None = _by_counts(
        "temperature", "Above 1, moves weight from frequent words to rare ones.", between=(0.5, 100)
    )
    steps: int | None = option(
        None,
        "Number of tiles to train on or, for a geometry, of 10,000 pairs. Default: by the "
        "counts and the preset.",
        between=(1, 10**9),
    )
    tile_size: int | None = option(
        None,
        f"Rows, and columns, of a tile. Default: {TILE_SIZE}, or {GPU_TILE_SIZE} on a GPU.",
        between=(2, 20_000),
    )
    learning_rate: float | None = _by_method(
        "learning_rate", "Peak learning rate.", between=(1e-9, 1e9)
    )
    l2: float | None = _by_counts(
        "l2", "Pull of vectors towards zero, relative to the noise in the counts.", between=(0, 1e9)
    )
    precision: str | None = option(
        None,
        "Number type of the matrix products. Default: bfloat16 where that is faster.",
        choices=["float32", "bfloat16"],
    )
    seed: int = option(0, "Seed of every random choice.", between=(0, 2**31 - 1))
    preset: str = option("default", "How much time to spend on quality.", choices=PRESETS)
    whitening: float | None = _by_method(
        "whitening", "How far the word vectors' spectrum is evened out; 0 is off.", between=(0, 1)
    )
    spelling: float | None = option(
        None,
        "Weight, in a word's vector, of what words spelt like it predict; 0 is off. Default: 1, "
        "or 0 for given pairs.",
        between=(0, 10),
    )
    subwords: bool = option(False, "Keep character n-grams, so that unseen words get vectors.")
    subword_buckets: int | None = option(
        None, "Rows that n-grams are hashed into. Default: 4 a word.", between=(1, 2**31 - 1)
    )
    memory: str | None = option(None, f"{MEMORY_HELP} Default: what the machine has.")
    checkpoint_seconds: float = option(300, "Time between checkpoints.", between=(0, 1e9))
    resume: bool = option(False, "Go on from the checkpoint of an interrupted run, if it left one.")
    momentum: float | None = option(
        None,
        "Adam's first beta. Default: 0 for a dual model of more words than a tile, else 0.9.",
        between=(0, 0.999),
    )
    negatives: int | None = _by_method("negatives", "Noise pairs a seen pair.", between=(1, 1000))
    context_smoothing: float | None = _by_method(
        "context_smoothing", "Power of the contexts' frequencies; 1 is off.", between=(0, 1)
    )
    shift: float | None = _by_method("shift", "k in max(0, PMI - ln k).", between=(1e-9, 1e9))
    eigenvalue_power: float | None = _by_method(
        "eigenvalue_power", "Power of the singular values in the vectors.", between=(0, 1)
    )
    decay: float | None = _by_method(
        "decay", "Share of activation that spreads one link further.", between=(0, 0.99)
    )
    energy: str | None = _by_method(
        "energy", "How Gaussians meet: divergence, or inner product.", choices=["kl", "inner"]
    )
    margin: float | None = _by_method(
        "margin", "Lead in energy that a seen pair should have.", between=(1e-9, 1e9)
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.memory:
            parse_size(self.memory)
        self._check_method()

    @property
    def method_name(self) -> str:
        return self.model if self.model in GEOMETRIC_LOSSES else self.objective

    @property
    def method(self) -> Method:
        return METHODS[self.method_name]

    def stored(self) -> dict[str, Any]:
        """The options that the model depends on."""
        unused = {"memory", "checkpoint_seconds", "resume", *SPECIAL_OPTIONS} - {
            *self.method.options
        }
        return {name: value for name, value in vars(self).items() if name not in unused}

    def check_context(self, context: str) -> None:
        """Raises if this run cannot fit counts of that context. Call it before counting."""
        if context not in self.method.contexts:
            fitting = (name for name in OBJECTIVE_NAMES if context in METHODS[name].contexts)
            raise HilbertError(
                f"--objective={self.objective} cannot fit the counts of --context={context}. Use "
                f"--objective={_any_of(fitting)}, or count with "
                f"--context={_any_of(self.method.contexts)}."
            )
        if self.model and context not in CONTEXTS_THAT_FIT[self.model]:
            fitting = (model for model, fits in CONTEXTS_THAT_FIT.items() if context in fits)
            kind = "asymmetric counts" if self.model == "vector" else "counts"
            raise HilbertError(
                f"--model={self.model} cannot fit the {kind} of --context={context}. Use "
                f"--model={_any_of(fitting)}, or count with "
                f"--context={_any_of(CONTEXTS_THAT_FIT[self.model])}."
            )
        two_tables = context != "typed" and self.model in (None, "dual")
        if self.context_smoothing not in (None, 1) and not two_tables:
            raise HilbertError("--context_smoothing needs --model=dual. Leave one of them out.")

    def _check_method(self) -> None:
        chosen = (
            f"--{'model' if self.model in GEOMETRIC_LOSSES else 'objective'}={self.method_name}"
        )
        if self.model in GEOMETRIC_LOSSES and self.objective != TrainOptions.objective:
            raise HilbertError(
                f"{chosen} has a loss of its own. Leave out --objective, or use "
                f"--model={_any_of(METHODS[self.objective].models)}."
            )
        if self.model and self.model not in self.method.models:
            raise HilbertError(
                f"{chosen} cannot train --model={self.model}. Use "
                f"--model={_any_of(self.method.models)}."
            )
        for field in dataclasses.fields(self):
            unused = field.name in SPECIAL_OPTIONS and field.name not in self.method.options
            if unused and getattr(self, field.name) != field.default:
                takers = (name for name, method in METHODS.items() if field.name in method.options)
                raise HilbertError(
                    f"{chosen} takes no --{field.name}. Leave it out, or train {_any_of(takers)}."
                )
        if self.estimator == "naive" and "temperature" not in self.method.options:
            raise HilbertError(
                f"{chosen} needs exact counts, which --estimator=naive does not give. Use "
                "--estimator=balanced or dense."
            )


def _any_of(names: Iterable[str]) -> str:
    return " or ".join(names)
