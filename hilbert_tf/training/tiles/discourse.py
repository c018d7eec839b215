"""The score of the latent discourse space, whose biases are the rows' own lengths."""

import keras
import numpy as np
import tensorflow as tf

from hilbert_tf.layers.ids import take_rows
from hilbert_tf.layers.score import Factors, Ids, RowGradient, Score

_WORD_BIASES = ("context_bias", "focal_bias", "word_bias")


class NormBiases:
    """Trains a score with b_i = |row i|^2 / 2 + C / 2 - offset_i on each side.

    Then psi plus the offsets is |covector + vector|^2 / 2 + C. The layer's own word biases stay 0.
    """

    def __init__(self, score: Score, context_offset: np.ndarray, focal_offset: np.ndarray) -> None:
        self._score, self.output_dim = score, score.output_dim
        covectors: keras.Variable = getattr(score, "covectors", score.vectors)
        self._tables: list[keras.Variable] = [covectors, score.vectors]
        self._offsets = [tf.constant(side, tf.float32) for side in (context_offset, focal_offset)]
        self._level = keras.Variable(np.zeros(1, np.float32), name="level")
        self.weights = [*score.weights, self._level]

    def factors(self, ids: Ids) -> Factors:
        plain = self._score.factors(ids)
        context, focal = map(self._bias, (0, 1), ids[:2])
        return plain._replace(context_bias=plain.context_bias + context, focal_bias=focal)

    def weight_gradients(self, ids: Ids, gradient: Factors) -> list[RowGradient]:
        context, focal, *others = self._score.weight_gradients(ids, gradient)
        rows = [
            part._replace(values=part.values + bias[:, None] * take_rows(part.weight, part.rows))
            for part, bias in ((context, gradient.context_bias), (focal, gradient.focal_bias))
        ]
        level = RowGradient(self._level, tf.range(1), tf.reduce_sum(gradient.focal_bias)[None])
        return [*rows, level, *(part for part in others if part.weight.name not in _WORD_BIASES)]

    def arrays(self) -> dict[str, np.ndarray]:
        context, focal = (
            self._bias(side, tf.range(table.shape[0])).numpy()
            for side, table in enumerate(self._tables)
        )
        return {**self._score.arrays(), "context_bias": context, "focal_bias": focal}

    def _bias(self, side: int, ids: tf.Tensor) -> tf.Tensor:
        squares = tf.reduce_sum(take_rows(self._tables[side], ids) ** 2, axis=-1)
        return (squares + self._level.value) / 2 - tf.gather(self._offsets[side], ids)
