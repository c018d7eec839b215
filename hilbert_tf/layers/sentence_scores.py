"""What the layers that score the tokens of a sentence against each other share."""

from typing import Any, Self

import keras
import tensorflow as tf

from hilbert_tf.errors import HilbertError
from hilbert_tf.io.storage import PathLike
from hilbert_tf.layers.catalogue import SCORES
from hilbert_tf.layers.score import Ids, Score
from hilbert_tf.layers.typed_score import TypedScore
from hilbert_tf.layers.word_layer import TokenLayer, as_tensor, is_ragged, padding_mask
from hilbert_tf.model.embeddings import Embeddings
from hilbert_tf.model.stored import as_model


class SentenceScores(TokenLayer):
    """Takes [batch, time] words or ids. A pair with padding in it scores 0.

    Args:
        score: The score layer, whose contexts must be words.
    """

    def __init__(self, score: Score, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        _check_bilinear(score.model_name)
        if getattr(score, "own_contexts", False):
            raise HilbertError(
                f"{type(self).__name__} scores words against words, but the contexts of a "
                "labelled or document model are not words. Use a window, dependency or typed model."
            )
        self.score = score
        if not self.trainable:  # Keras passes this on only when it is set later
            score.trainable = False
        self.supports_masking = score.mask_zero
        self.supports_jit = score.supports_jit

    @classmethod
    def from_pretrained(
        cls,
        model: PathLike | Embeddings,
        *,
        trainable: bool = False,
        vocabulary: Any = None,
        **kwargs: Any,
    ) -> Self:
        """A layer that gives a trained model's scores. See `DualEmbedding.from_pretrained`."""
        model = as_model(model)
        _check_bilinear(name := model.metadata["training"]["model"])
        score = SCORES[name]
        return cls(
            score.from_pretrained(model, trainable=trainable, vocabulary=vocabulary),
            trainable=trainable,
            **kwargs,
        )

    @property
    def coverage(self) -> float | None:
        return self.score.coverage

    def get_vocabulary(self) -> list[str]:
        return self.score.get_vocabulary()

    @property
    def relation_axis(self) -> tuple[int, ...]:
        return (self.score.relations,) if isinstance(self.score, TypedScore) else ()

    def combine(self, left: tf.Tensor, right: tf.Tensor) -> tf.Tensor:
        """The output, from `left` [batch, time, relations, n] and `right` [batch, time, n].

        psi(context=i, focal=j, k) is left[:, i, k] . right[:, j].
        """
        raise NotImplementedError

    def ragged_lengths(self, lengths: tf.Tensor) -> Any:
        """The lengths of the output's ragged axes, given those of the sentences."""
        return lengths

    def build(self, input_shape: Any = None) -> None:
        self.score.build()

    def call(self, inputs: Any) -> tf.Tensor | tf.RaggedTensor:
        tokens = as_tensor(inputs)
        if tokens.shape.rank != 2:
            raise ValueError(f"The input must be [batch, time], but has shape {tokens.shape}.")
        if not is_ragged(tokens):
            return self._dense(tokens, self.compute_mask(tokens))
        lengths = tokens.row_lengths()
        dense = self._dense(tokens.to_tensor(), tf.sequence_mask(lengths))
        return tf.RaggedTensor.from_tensor(dense, self.ragged_lengths(lengths))

    def compute_mask(self, inputs: Any, previous_mask: Any = None) -> Any:
        return padding_mask(inputs) if self.score.mask_zero else None

    def compute_output_spec(self, inputs: Any) -> keras.KerasTensor:
        shape = self.compute_output_shape(inputs.shape)
        return keras.KerasTensor(shape, self.compute_dtype, ragged=is_ragged(inputs))

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "score": keras.layers.serialize(self.score)}

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        return cls(**{**config, "score": keras.layers.deserialize(config["score"])})

    def _dense(self, tokens: tf.Tensor, mask: tf.Tensor | None) -> tf.Tensor:
        ids = self.score.word_ids(tokens)
        relations = tf.range(*self.relation_axis) if self.relation_axis else None
        left, right = self.score.factors(Ids(ids[..., None], ids, relations)).with_biases()
        if mask is not None:
            kept = tf.cast(mask, left.dtype)[..., None]
            left, right = left * kept[..., None], right * kept
        return tf.cast(self.combine(left, right), self.compute_dtype)


def _check_bilinear(model: str) -> None:
    if model not in SCORES:
        raise HilbertError(
            f"Scoring whole sentences needs --model={' or '.join(SCORES)}, not {model}. Call that "
            "model's own score layer on pairs."
        )
