"""Training both tables of a dual model as one, where the counts are symmetric.

PMI is then symmetric too, and its best factors of any rank have the form W S W', with S a diagonal
of signs. Two free tables would each have to find W for itself, in over twice the steps.
"""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from hilbert_tf.counts.cells import cut_block
from hilbert_tf.counts.table import Counts
from hilbert_tf.model.scores.dual import VECTORS, Dual
from hilbert_tf.model.scores.score import Array, Factor, Score, Weight
from hilbert_tf.training.target import Side, Target

JUDGED_WORDS = 1000
JUDGED_AXES = 100  # so few words say little of the weaker ones
LATER_NEGATIVE_SHARE = 1 / 4

START_SHARE = 0.5  # of the usual first values, whose noise no second table cancels
RATE_FACTOR = 1.2
PACE_POWER = 0.25
IMPORTANCE_POWER = 7 / 6  # so frequent words are drawn a little more often


@dataclass(frozen=True)
class Tied(Score):
    """psi_ij = |i> S |j> + b_i + b_j, where S turns the last `negative_axes` around."""

    negative_axes: int = 0

    context_weights = (VECTORS, Weight("context_bias", ("context",)))
    focal_weights = Dual.focal_weights
    shares_words = True
    symmetric = True

    def __post_init__(self) -> None:
        """Its field is no flag, and so has no declaration to be checked against."""

    def signs(self, dim: int) -> np.ndarray:
        """The diagonal of S."""
        is_positive = np.arange(dim) < dim - self.negative_axes
        return np.where(is_positive, 1, -1).astype(np.float32)

    def context(self, *rows: Array) -> Factor:
        vectors, bias = rows
        return vectors * self.signs(vectors.shape[-1]), bias

    def arrays(self, weights: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
        """Without the covectors, which need take no memory until the word vectors are made."""
        return dict(weights)


def negative_axes(counts: Counts, dim: int) -> int:
    """How many of the `dim` strongest eigenvalues of PMI are negative, judged on frequent words.

    On such an axis a word occurs with its opposites, as nouns do with adjectives. So a narrow
    window has many, and a wide one few. Training cannot change their number.
    """
    words = np.arange(min(JUDGED_WORDS, len(counts.words)))
    together = cut_block(counts.shards[0], counts.triangular, words, words) / counts.denominator
    (sums,), _ = counts.margins
    totals = np.maximum(sums[words], 1 / counts.denominator)
    soft_pmi = np.log1p(together * counts.total / np.outer(totals, totals))
    soft_pmi -= soft_pmi.mean(axis=0)  # the biases take these
    soft_pmi -= soft_pmi.mean(axis=1, keepdims=True)

    eigenvalues = np.linalg.eigvalsh(soft_pmi * np.sqrt(np.outer(totals, totals)))
    strongest = eigenvalues[np.argsort(-np.abs(eigenvalues))][: min(dim, JUDGED_AXES)]
    later = round(LATER_NEGATIVE_SHARE * (dim - len(strongest)))
    return int(np.count_nonzero(strongest < 0)) + later


def tied_target(target: Target) -> Target:
    """The same cells and weights, with other chances of being drawn."""

    def redrawn(side: Side) -> Side:
        return side._replace(importance=side.importance**IMPORTANCE_POWER)

    return dataclasses.replace(target, context=redrawn(target.context), focal=redrawn(target.focal))
