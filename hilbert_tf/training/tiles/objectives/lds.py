"""The latent discourse space, whose biases are the rows' own lengths."""

from typing import Any

import numpy as np

from hilbert_tf.counts.table import Counts
from hilbert_tf.model.scores.score import Array, Factor, Score, Weight
from hilbert_tf.model.scores.vector import Vector
from hilbert_tf.runtime.backend import ops
from hilbert_tf.training.target import Target
from hilbert_tf.training.tiles.objectives.glove import GloVe

LEVEL = Weight("level", ("one",))  # C


class LDS(GloVe):
    """|covector + vector|^2 / 2 + C fits ln N_ij (Arora et al. 2016).

    Cells have GloVe's weights, as in the authors' program. For symmetric counts the two tables are
    one, as in the paper, which gives far better word vectors.
    """

    models = ("dual", "vector", "typed")
    takes_start = False  # its biases follow from its rows

    @classmethod
    def defaults(cls, counts: Counts) -> dict[str, Any]:
        return {**super().defaults(counts), "base": "unigram"}  # a bias serves every relation

    def constrained(self, score: Score, target: Target) -> tuple[Score, dict[str, np.ndarray]]:
        """b_i = (|row i|^2 + C) / 2 - offset_i. The word biases stay fixed at -offset_i."""
        if target.counts.triangular:
            score = Vector()

        def fixed(weights: tuple[Weight, ...]) -> tuple[Weight, ...]:
            return weights[0], weights[1]._replace(rate=0.0), *weights[2:], LEVEL

        class NormBiases(Score):
            context_weights, focal_weights = map(
                fixed, (score.context_weights, score.focal_weights)
            )
            shares_words = score.shares_words

            def context(self, *rows: Array) -> Factor:
                return _with_lengths(score.context(*rows[:-1]), rows)

            def focal(self, *rows: Array) -> Factor:
                return _with_lengths(score.focal(*rows[:-1]), rows)

        # Every relation has the same priors here, and its own total goes into its bias.
        return NormBiases(), self.zero_biases(score, target)


def _with_lengths(factor: Factor, rows: tuple[Array, ...]) -> Factor:
    add_up = np.sum if isinstance(rows[0], np.ndarray) else ops.sum
    return factor[0], factor[1] + (add_up(rows[0] ** 2, axis=-1) + rows[-1]) / 2
