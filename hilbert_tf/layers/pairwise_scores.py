"""Scores of every token with every other."""

from typing import Any

import keras
import tensorflow as tf

from hilbert_tf.layers.sentence_scores import SentenceScores


@keras.saving.register_keras_serializable(package="hilbert_tf")
class PairwiseScores(SentenceScores):
    """psi of all pairs of a sentence's tokens, as an arc scorer needs.

    The output is [batch, context, focal], or [batch, context, focal, relation] with a typed score.
    In a dependency model the context is the dependent and the focal word is its head. The mask is
    that of the tokens, [batch, time].

    Example:
        >>> PairwiseScores(TypedScore(1000, 16, relations=40))(np.array([[4, 9, 7]])).shape
        TensorShape([1, 3, 3, 40])
    """

    def combine(self, left: tf.Tensor, right: tf.Tensor) -> tf.Tensor:
        scores = tf.einsum("bikd,bjd->bijk", left, right)
        return scores if self.relation_axis else scores[..., 0]

    def ragged_lengths(self, lengths: tf.Tensor) -> Any:
        return lengths, tf.repeat(lengths, lengths)

    def compute_output_shape(self, input_shape: Any) -> tuple[int | None, ...]:
        return (*input_shape, input_shape[-1], *self.relation_axis)
