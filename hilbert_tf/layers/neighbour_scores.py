"""Scores of each token with its neighbours."""

from typing import Any

import keras
from keras import ops

from hilbert_tf.layers.score import Score
from hilbert_tf.layers.sentence_scores import SentenceScores
from hilbert_tf.layers.word_layer import Shape, Tensor


@keras.saving.register_keras_serializable(package="hilbert_tf")
class NeighbourScores(SentenceScores):
    """psi of each token with its neighbours, in both directions (Tsiolis 2019, section 7).

    The output is [batch, time, 4 * window]. For each offset -window, ..., -1, 1, ..., window it
    holds psi(context=neighbour, focal=token), then psi(context=token, focal=neighbour). With a
    typed score, each of those is a run of one value a relation. Past either end the score is 0.

    Example:
        >>> layer = NeighbourScores(ht.layers.DualScore(1000, 16), window=2)
        >>> tuple(layer(np.array([[4, 9, 7]])).shape)
        (1, 3, 8)
    """

    def __init__(self, score: Score, window: int = 2, **kwargs: Any) -> None:
        super().__init__(score, **kwargs)
        if window < 1:
            raise ValueError(f"window must be at least 1, but got {window}.")
        self.window = window

    def _combine(self, contexts: Tensor, focals: Tensor) -> Tensor:
        focals = focals[:, :, None]  # the same under every relation
        scores = []
        for offset in [*range(-self.window, 0), *range(1, self.window + 1)]:
            scores.append(ops.sum(_shifted(contexts, offset) * focals, axis=-1))
            scores.append(ops.sum(contexts * _shifted(focals, offset), axis=-1))
        return ops.concatenate(scores, -1)

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        return (*input_shape, 4 * self.window * (self.score.relations or 1))

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "window": self.window}


def _shifted(rows: Tensor, offset: int) -> Tensor:
    """What stands `offset` places further on in time; zeros past the ends."""
    padded = ops.pad(rows, [[0, 0], [max(-offset, 0), max(offset, 0)], [0, 0], [0, 0]])
    return padded[:, offset:] if offset > 0 else padded[:, :offset]
