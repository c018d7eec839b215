"""Scores of every token with every other."""

import keras

from hilbert_tf.layers.sentence_scores import SentenceScores
from hilbert_tf.layers.word_layer import Shape, Tensor


@keras.saving.register_keras_serializable(package="hilbert_tf")
class PairwiseScores(SentenceScores):
    """psi of all pairs of a sentence's tokens, as an arc scorer needs.

    The output is [batch, context, focal], or [batch, context, focal, relation] with a typed score.
    In a dependency model the context is the dependent and the focal word is its head. The mask is
    that of the tokens, [batch, time].

    Example:
        >>> layer = PairwiseScores(ht.layers.TypedScore(1000, 16, relations=5))
        >>> tuple(layer(np.array([[4, 9, 7]])).shape)
        (1, 3, 3, 5)
    """

    def _combine(self, contexts: Tensor, focals: Tensor) -> Tensor:
        scores = keras.ops.einsum("bikd,bjd->bijk", contexts, focals)
        return scores if self.score.relations else scores[..., 0]

    def _ragged_lengths(self, lengths: Tensor) -> tuple[Tensor, Tensor]:
        return lengths, keras.ops.repeat(lengths, lengths)

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        shape = (*input_shape, input_shape[-1])
        return (*shape, self.score.relations) if self.score.relations else shape
