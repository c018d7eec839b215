"""The latent discourse space, whose biases are the rows' own lengths."""

from collections.abc import Mapping

import numpy as np

from hilbert_tf.counts.table import Counts
from hilbert_tf.model.scores.score import Array, Factor, Score, Weight
from hilbert_tf.model.scores.vector import Vector
from hilbert_tf.runtime.backend import ops
from hilbert_tf.training.method import Defaults
from hilbert_tf.training.target import Target
from hilbert_tf.training.tiles.objectives.glove import GloVe
from hilbert_tf.training.tiles.objectives.objective import Constrained

LEVEL = Weight("level", ("one",))  # C


class LDS(GloVe):
    """|covector + vector|^2 / 2 + C fits ln N_ij (Arora et al. 2016).

    Cells have GloVe's weights, as in the authors' program. For symmetric counts the two tables are
    one, as in the paper, which gives far better word vectors.
    """

    models = ("dual", "vector", "typed")
    takes_start = False  # its biases follow from its rows

    @classmethod
    def defaults(cls, counts: Counts) -> Defaults:
        return {**super().defaults(counts), "base": "unigram"}  # a bias serves every relation

    def constrained(self, score: Score, target: Target) -> Constrained:
        """b_i = (|row i|^2 + C) / 2 - offset_i. The word biases stay fixed at -offset_i."""
        if target.counts.triangular:
            score = Vector()

        class NormBiases(Score):
            context_weights = _with_level(score.context_weights)
            focal_weights = _with_level(score.focal_weights)
            shares_words = score.shares_words

            def context(self, *rows: Array) -> Factor:
                *own, level = rows
                return _with_norms(score.context(*own), own[0], level)

            def focal(self, *rows: Array) -> Factor:
                *own, level = rows
                return _with_norms(score.focal(*own), own[0], level)

            def arrays(self, weights: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
                arrays = super().arrays(weights)
                del arrays[LEVEL.name]  # the biases hold it
                return arrays

        # Every relation has the same priors here, and its own total goes into its bias.
        return Constrained(NormBiases(), self.zero_biases(score, target))


def _with_level(weights: tuple[Weight, ...]) -> tuple[Weight, ...]:
    """A side's weights, with its word bias held still, and then C."""
    table, bias, *others = weights
    return table, bias._replace(rate=0.0), *others, LEVEL


def _with_norms(factor: Factor, word_rows: Array, level: Array) -> Factor:
    vectors, bias = factor
    add_up = np.sum if isinstance(word_rows, np.ndarray) else ops.sum
    return vectors, bias + (add_up(word_rows**2, axis=-1) + level) / 2
