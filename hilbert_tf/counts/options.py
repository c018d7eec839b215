"""What is counted."""

from dataclasses import dataclass

from hilbert_tf.corpus.options import CorpusOptions
from hilbert_tf.options import option

WINDOW_CONTEXTS = ("symmetric", "left", "right")

DEFAULT_SUBSAMPLE = 1e-4
NEVER_THINNED = 100


@dataclass(frozen=True)
class CountOptions(CorpusOptions):
    context: str = option(
        "symmetric", "Which words are a word's contexts.", choices=WINDOW_CONTEXTS
    )
    window: int = option(5, "Width of the window, in words.", between=(1, 1000))
    subsample: float | None = option(
        None,
        f"Thin out words whose share of the corpus is above this; 0 is off. Default: "
        f"{DEFAULT_SUBSAMPLE:g}, but no word seen {NEVER_THINNED} times or fewer is thinned.",
        between=(0, 1),
    )
    seed: int = option(0, "Seed of every random choice.", between=(0, 2**31 - 1))
