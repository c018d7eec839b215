"""The options of `train`, gathered from those that each method, score and trainer declares."""

import dataclasses
from dataclasses import dataclass
from typing import Any

from hilbert_tf.bilm.options import BILM, BiLM
from hilbert_tf.model.scores import SCORES
from hilbert_tf.options import Options, option, option_fields
from hilbert_tf.runtime.memory import parse_size
from hilbert_tf.training.methods import GEOMETRIES, METHODS, trainer_of
from hilbert_tf.training.word_vector.recipe import WordVectorOptions

# Earlier releases let these pass where they do nothing, so they get a warning and not an error.
TOLERATED = ("preset", "base")


@dataclass(frozen=True)
class RunOptions(Options):
    """What every method takes."""

    model: str = option(
        None,
        "How a pair is scored; bilm is dual, with a language model over it. Default: dual, or "
        "typed for typed counts.",
        choices=[*SCORES, *GEOMETRIES, BILM],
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


def parts_of(name: str) -> list[type[Options]]:
    """The classes whose fields are the options of one method, beside `RunOptions`."""
    method = {**METHODS, **GEOMETRIES}[name]
    return [trainer_of(method), method, *[WordVectorOptions] * (name in METHODS)]


def takers(option: str) -> list[str]:
    return [name for name in {**METHODS, **GEOMETRIES} if option in option_fields(*parts_of(name))]


def _gathered(field: dataclasses.Field) -> tuple[str, Any, Any]:
    """The field as a flag. Its default is None, since it is the chosen method's to give."""
    name, default, help = field.name, field.default, field.metadata["help"]
    if not (
        isinstance(default, bool) or name in TOLERATED or name in option_fields(*SCORES.values())
    ):
        groups: dict[Any, list[str]] = {}
        for method in takers(name):
            groups.setdefault(option_fields(*parts_of(method))[name].default, []).append(method)
        stated = [f"{v} for {', '.join(names)}" for v, names in groups.items() if v is not None]
        default, help = None, help + f" Default: {'; '.join(stated)}." * ("Default" not in help)
    return (
        name,
        field.type,
        dataclasses.field(default=default, metadata=field.metadata | {"help": help}),
    )


_PARTS = [part for name in {**METHODS, **GEOMETRIES} for part in parts_of(name)]
TrainOptions: type[RunOptions] = dataclasses.make_dataclass(
    "TrainOptions",
    map(_gathered, option_fields(*SCORES.values(), *_PARTS, BiLM).values()),
    bases=(RunOptions,),
    namespace={"__module__": __name__, "__doc__": "The flags of `hilbert train`."},
    frozen=True,
)
