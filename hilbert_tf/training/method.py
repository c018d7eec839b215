"""What a method of training declares."""

from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np

from hilbert_tf.counts.contexts import Context
from hilbert_tf.counts.table import Counts
from hilbert_tf.errors import DivergedError
from hilbert_tf.options import Options, option

FLOAT = 4  # bytes

Defaults = dict[str, float | str]  # values of options, under the names of their flags


class Preset(NamedTuple):
    updates_a_word: int  # how many tiles update the average word, if it is well attested
    passes: int  # over the pairs, for a geometry
    learning_rate: float  # of tiles without momentum


PRESETS = {
    "fast": Preset(updates_a_word=16, passes=32, learning_rate=0.07),
    "default": Preset(updates_a_word=42, passes=56, learning_rate=0.065),
    "best": Preset(updates_a_word=480, passes=480, learning_rate=0.025),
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
        takes_start: Whether it can go on from an earlier model.
    """

    estimates: ClassVar[str]
    gives_pmi: ClassVar[bool] = True
    models: ClassVar[tuple[str, ...] | None] = None
    two_views: ClassVar[bool] = False
    reads_tokens: ClassVar[bool] = False
    takes_start: ClassVar[bool] = False

    @classmethod
    def fits(cls, context: type[Context]) -> bool:
        """Whether it can train on counts of that context."""
        return True

    @classmethod
    def defaults(cls, counts: Counts) -> Defaults:
        """Defaults that follow the counts, or that differ from those of its trainer."""
        return {}

    def correct(self, arrays: dict[str, np.ndarray], counts: Counts) -> None:
        """Mends a dual model's scores in place, once the word vectors have been made from them."""

    @property
    def smoothing(self) -> float:
        """The power to which the contexts' frequencies are raised in its PMI."""
        return 1.0


def smoothing_option() -> Any:
    return option(0.75, "Power of the contexts' frequencies; 1 is off.", between=(0, 1))


def diverged(sign: str) -> DivergedError:
    return DivergedError(
        f"Training diverged: {sign}. Nothing was saved. Lower --learning_rate, or bring any "
        "--temperature nearer to 1."
    )
