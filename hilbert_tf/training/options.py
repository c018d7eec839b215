"""The options of `train`, gathered from each method, score, trainer and stage."""

import dataclasses
from dataclasses import dataclass
from typing import Any

from hilbert_tf.model.scores import SCORES
from hilbert_tf.options import Options, option, option_fields
from hilbert_tf.parts import part_stages
from hilbert_tf.runtime.memory import parse_size
from hilbert_tf.training.anchoring import Anchoring
from hilbert_tf.training.methods import ALL_METHODS, GEOMETRIES, METHODS, trainer_of
from hilbert_tf.training.run import Stage
from hilbert_tf.training.text_tuning import TextTuning
from hilbert_tf.training.word_vector.recipe import WordVectorOptions

# In the order in which they run. Anchoring moves the word vectors, so it comes before the parts.
STAGES: list[type[Stage]] = [Anchoring, TextTuning, *part_stages()]

# The values of --model that add a stage, each with the score that it is built on.
STAGED_MODELS = {name: score for stage in STAGES for name, score in stage.models.items()}

MACHINERY = ("memory", "checkpoint_seconds", "resume")  # no result depends on these


@dataclass(frozen=True)
class RunOptions(Options):
    """What every method takes."""

    model: str = option(
        None,
        "How a pair is scored; bilm is dual, with a language model over it. Default: dual, or "
        "typed for typed counts.",
        choices=[*SCORES, *GEOMETRIES, *STAGED_MODELS],
    )
    objective: str = option("hilbert", "How scores are compared with counts.", choices=METHODS)
    dim: int = option(
        None,
        "Length of a vector. Default: 300; 128 for typed counts; less for a geometry.",
        between=(1, 4096),
    )
    seed: int = option(0, "Seed of every random choice.", between=(0, 2**31 - 1))
    memory: str | None = option(
        None,
        "Most memory to use, such as 2G. What does not fit goes to disk. Default: what the "
        "machine has.",
    )
    checkpoint_seconds: float = option(300, "Time between checkpoints.", between=(0, 1e9))
    resume: bool = option(False, "Go on from the checkpoint of an interrupted run, if it left one.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.memory:
            parse_size(self.memory)


def option_owners(method_name: str) -> list[type[Options]]:
    """The classes whose fields are the options of one method."""
    method = ALL_METHODS[method_name]
    owners: list[type[Options]] = [trainer_of(method), method]
    if method_name not in GEOMETRIES:
        owners.append(WordVectorOptions)
    return owners


def methods_taking(option_name: str) -> list[str]:
    """The names of the methods that have an option."""
    return [name for name in ALL_METHODS if option_name in option_fields(*option_owners(name))]


def _as_flag(field: dataclasses.Field) -> tuple[str, Any, Any]:
    """The field for `make_dataclass`. Its default is None, since it is its owner's to give."""
    if isinstance(field.default, bool):
        return (
            field.name,
            field.type,
            dataclasses.field(default=field.default, metadata=field.metadata),
        )
    help = field.metadata["help"]
    if "Default" not in help:
        help = f"{help} Default: {_stated_default(field)}."
    metadata = field.metadata | {"help": help}
    return field.name, field.type, dataclasses.field(default=None, metadata=metadata)


def _stated_default(field: dataclasses.Field) -> str:
    """Its value, or each value with its methods if they declare different ones."""
    methods_by_default: dict[object, list[str]] = {}
    for name in methods_taking(field.name):
        default = option_fields(*option_owners(name))[field.name].default
        methods_by_default.setdefault(default, []).append(name)
    if len(methods_by_default) <= 1:
        return str(field.default)
    return "; ".join(
        f"{default} for {', '.join(names)}" for default, names in methods_by_default.items()
    )


_OWNERS: list[type[Options]] = [
    *SCORES.values(),
    *(owner for name in ALL_METHODS for owner in option_owners(name)),
    *STAGES,
]
TrainOptions: type[RunOptions] = dataclasses.make_dataclass(
    "TrainOptions",
    [_as_flag(field) for field in option_fields(*_OWNERS).values()],
    bases=(RunOptions,),
    namespace={"__module__": __name__, "__doc__": "The flags of `hilbert train`."},
    frozen=True,
)
