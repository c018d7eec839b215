"""Scores of each token with its neighbours."""

from typing import Any, Self

import keras
from keras import ops

from hilbert_tf.io.storage import PathLike
from hilbert_tf.layers.offset_score import FARTHEST, OffsetScore
from hilbert_tf.layers.pretrained import LayerVocabulary
from hilbert_tf.layers.score import Score
from hilbert_tf.layers.sentence_scores import SentenceScores
from hilbert_tf.layers.word_layer import Shape, Tensor
from hilbert_tf.model.embeddings import Embeddings


@keras.saving.register_keras_serializable(package="hilbert_tf")
class NeighbourScores(SentenceScores):
    """psi of each token with its neighbours, in both directions (Tsiolis 2019, section 7).

    The output is [batch, time, 4 * window]. For each offset -window, ..., -1, 1, ..., window it
    holds psi(context=neighbour, focal=token), then psi(context=token, focal=neighbour). With a
    typed score, each of those is a run of one value a relation. Past either end the score is 0.
    With an `OffsetScore`, both are at that offset: the pair as it stands, and then swapped.

    Example:
        >>> layer = NeighbourScores(ht.layers.DualScore(1000, 16), window=2)
        >>> tuple(layer(np.array([[4, 9, 7]])).shape)
        (1, 3, 8)
    """

    def __init__(self, score: Score, window: int = 2, **kwargs: Any) -> None:
        super().__init__(score, **kwargs)
        if window < 1:
            raise ValueError(f"window must be at least 1, but got {window}.")
        if isinstance(score, OffsetScore) and window > FARTHEST:
            raise ValueError(f"With word order, window is at most {FARTHEST}, but got {window}.")
        self.window = window

    @classmethod
    def from_pretrained(
        cls,
        model: PathLike | Embeddings,
        *,
        trainable: bool = False,
        vocabulary: LayerVocabulary | None = None,
        order: bool = False,
        **kwargs: Any,
    ) -> Self:
        """Makes a layer that gives a trained model's scores.

        Args:
            order: Give the scores of word order, at each offset, in place of the window's. The
                other arguments are those of `DualEmbedding.from_pretrained`.

        Returns:
            A layer that takes strings as well as ids, and masks padding.

        Raises:
            HilbertError: If the model is of a geometry, its contexts are not words, or it has no
                word order where that is asked for.
        """
        if not order:
            return super().from_pretrained(
                model, trainable=trainable, vocabulary=vocabulary, **kwargs
            )
        score = OffsetScore.from_pretrained(model, trainable=trainable, vocabulary=vocabulary)
        return cls(score, trainable=trainable, **kwargs)

    @property
    def _offsets(self) -> list[int]:
        return [*range(-self.window, 0), *range(1, self.window + 1)]

    def _check_score(self, score: Score) -> None:
        if not isinstance(score, OffsetScore):
            super()._check_score(score)

    def _dense(self, tokens: Tensor, mask: Tensor | None) -> Tensor:
        if not isinstance(self.score, OffsetScore):
            return super()._dense(tokens, mask)
        ids = self.score.word_ids(tokens)
        is_there = ops.ones_like(ids, "int32") if mask is None else ops.cast(mask, "int32")
        contexts = []
        focals = []
        offsets = []
        for offset in self._offsets:
            neighbours = _shifted(ids, offset)
            contexts += [neighbours, ids]
            focals += [ids, neighbours]
            offsets += [offset * is_there * _shifted(is_there, offset)] * 2  # 0 scores 0
        return self.score([ops.stack(each, axis=-1) for each in (contexts, focals, offsets)])

    def _combine(self, contexts: Tensor, focals: Tensor) -> Tensor:
        focals = focals[:, :, None]  # the same under every relation
        scores = []
        for offset in self._offsets:
            scores.append(ops.sum(_shifted(contexts, offset) * focals, axis=-1))
            scores.append(ops.sum(contexts * _shifted(focals, offset), axis=-1))
        return ops.concatenate(scores, -1)

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        return (*input_shape, 4 * self.window * (self.score.relations or 1))

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "window": self.window}


def _shifted(rows: Tensor, offset: int) -> Tensor:
    """What stands `offset` places further on in time; zeros past the ends."""
    later_axes = [[0, 0]] * (len(rows.shape) - 2)
    padded = ops.pad(rows, [[0, 0], [max(-offset, 0), max(offset, 0)], *later_axes])
    return padded[:, offset:] if offset > 0 else padded[:, :offset]
