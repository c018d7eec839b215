"""A word's pair with itself, where one table gives both of its roles."""

import tensorflow as tf

from hilbert_tf.counts.cells import diagonal
from hilbert_tf.layers.score import Factors, Ids, Score
from hilbert_tf.training.target import Target
from hilbert_tf.training.tiles.objectives import HilbertMLE
from hilbert_tf.training.tiles.step import VECTOR_LANES, TileMaths
from hilbert_tf.training.tiles.tile import Tile

ONE_TABLE_MODELS = ("vector", "rmap")


class SelfPairMaths(TileMaths):
    """Counts a word's own pair in every tile that has the word, on either side.

    That score grows with the square of the word's vector, and a rare word is seldom both a row and
    a column. Left to chance, it overshoots until it takes all of the word's probability. Averaged
    over tiles, the gradient is the same either way.
    """

    def __init__(self, score: Score, objective: HilbertMLE, precision: str, target: Target) -> None:
        super().__init__(score, objective, precision)
        sides = target.context, target.focal
        independent = target.context.prior[0] * target.focal.prior[0]
        exp_pmi = diagonal(target.counts.shards[0]) * target.scale[0] / independent
        self._exp_pmi = tf.constant(exp_pmi, tf.float32)
        self._shares = [tf.constant(s.weight[0] / len(exp_pmi), tf.float32) for s in sides]

    def _loss_and_weight(self, tile: Tile) -> tuple[tf.Tensor, tf.Tensor]:
        loss, weight = super()._loss_and_weight(tile)
        own, terms = self._own_pairs(tile, 0)
        own_loss = self._objective.loss(_scores(own), *terms)
        return loss + tf.reduce_sum(own_loss), weight + tf.reduce_sum(terms[0])

    def _terms(self, tile: Tile) -> tuple[tf.Tensor, ...]:
        differ = tile.context.ids[:, None] != tile.focal.ids
        return tuple(tf.where(differ, term, 0.0) for term in super()._terms(tile))

    def _factor_gradients(self, tile: Tile) -> list[tf.Tensor]:
        gradients = super()._factor_gradients(tile)
        for side in 0, 1:
            own, terms = self._own_pairs(tile, side)
            residual = self._objective.residual(_scores(own), *terms)
            gradients[side] += residual[:, None] * own.with_biases(VECTOR_LANES)[1 - side]
        return gradients

    def _own_pairs(self, tile: Tile, side: int) -> tuple[Factors, tuple[tf.Tensor, tf.Tensor]]:
        """The weight that the other side gives a word on average stands in for its draw."""
        edge, other = tile[side], tile[1 - side]
        drawn = tf.cast(tf.size(other.ids), tf.float32)
        weight = edge.weight * drawn * tf.gather(self._shares[1 - side], edge.ids)
        observed = weight * tf.gather(self._exp_pmi, edge.ids)
        return self._score.factors(Ids(edge.ids, edge.ids)), (weight, observed)


def _scores(own: Factors) -> tf.Tensor:
    return tf.reduce_sum(own.covector * own.vector, axis=1) + own.context_bias + own.focal_bias
