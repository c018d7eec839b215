"""What the layers that score the tokens of a sentence against each other share."""

from typing import Any, Self

import keras
from keras import ops

from hilbert_tf.errors import HilbertError
from hilbert_tf.io.storage import PathLike
from hilbert_tf.layers.dual_score import DualScore
from hilbert_tf.layers.pretrained import LayerVocabulary
from hilbert_tf.layers.rmap_score import RMapScore
from hilbert_tf.layers.score import Score
from hilbert_tf.layers.typed_score import TypedScore
from hilbert_tf.layers.vector_score import VectorScore
from hilbert_tf.layers.word_layer import Shape, Tensor, TokenLayer, adapter, is_ragged, padding_mask
from hilbert_tf.model.embeddings import Embeddings
from hilbert_tf.model.stored import as_model

_BILINEAR = {layer.model_name: layer for layer in (DualScore, VectorScore, RMapScore, TypedScore)}


class SentenceScores(TokenLayer):
    """Takes [batch, time] words or ids. A pair with padding in it scores 0.

    Args:
        score: The score layer, whose contexts must be words.
    """

    def __init__(self, score: Score, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self._check_score(score)
        if score.context_dim:
            raise HilbertError(
                f"{type(self).__name__} scores words against words, but the contexts of a "
                "labelled or document model are not words. Use a window, dependency or typed model."
            )
        self.score = score
        if not self.trainable:  # Keras passes this on only when it is set later
            score.trainable = False
        self.supports_masking = score.mask_zero

    @classmethod
    def from_pretrained(
        cls,
        model: PathLike | Embeddings,
        *,
        trainable: bool = False,
        vocabulary: LayerVocabulary | None = None,
        **kwargs: Any,
    ) -> Self:
        """Makes a layer that gives a trained model's scores.

        The arguments are those of `DualEmbedding.from_pretrained`.

        Returns:
            A layer that takes strings as well as ids, and masks padding.

        Raises:
            HilbertError: If the model is of a geometry, or its contexts are not words.
        """
        model = as_model(model)
        _check_bilinear(model.score_name)
        score_class = _BILINEAR[model.score_name]
        score = score_class.from_pretrained(model, trainable=trainable, vocabulary=vocabulary)
        return cls(score, trainable=trainable, **kwargs)

    @property
    def coverage(self) -> float | None:
        """That of the score layer."""
        return self.score.coverage

    def get_vocabulary(self) -> list[str]:
        """The token of each id."""
        return self.score.get_vocabulary()

    def _check_score(self, score: Score) -> None:
        _check_bilinear(score.model_name)

    def _combine(self, contexts: Tensor, focals: Tensor) -> Tensor:
        """The output, from `contexts` [batch, time, relations, n] and `focals` [batch, time, n].

        psi(context=i, focal=j, k) is contexts[:, i, k] . focals[:, j].
        """
        raise NotImplementedError

    def _ragged_lengths(self, lengths: Tensor) -> Tensor | tuple[Tensor, ...]:
        """The lengths of the output's ragged axes, given those of the sentences."""
        return lengths

    def build(self, input_shape: Shape | None = None) -> None:
        self.score.build()

    def call(self, inputs: Tensor) -> Tensor:
        tokens = adapter.as_tensor(inputs)
        if len(tokens.shape) != 2:
            raise ValueError(f"The input must be [batch, time], but has shape {tokens.shape}.")
        if not is_ragged(tokens):
            return self._dense(tokens, self.compute_mask(tokens))
        lengths = tokens.row_lengths()
        mask = tokens.with_values(ops.ones_like(tokens.value_rowids())).to_tensor()
        dense = self._dense(tokens.to_tensor(), mask)
        return type(tokens).from_tensor(dense, self._ragged_lengths(lengths))

    def compute_mask(self, inputs: Tensor, previous_mask: object = None) -> Tensor | None:
        return padding_mask(inputs) if self.score.mask_zero else None

    def compute_output_spec(self, inputs: keras.KerasTensor) -> keras.KerasTensor:
        self.score.expect(inputs)
        shape = self.compute_output_shape(inputs.shape)
        return keras.KerasTensor(shape, self.compute_dtype, ragged=is_ragged(inputs))

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "score": keras.layers.serialize(self.score)}

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        return cls(**{**config, "score": keras.layers.deserialize(config["score"])})

    def _dense(self, tokens: Tensor, mask: Tensor | None) -> Tensor:
        ids = self.score.word_ids(tokens)
        sides = [self.score.context_side(ids, k) for k in range(self.score.relations or 1)]
        contexts = ops.stack(sides, axis=2)
        focals = self.score.focal_side(ids)
        if self.score.symmetric:  # the product of these is the mean of both orders
            as_context = ops.squeeze(contexts, axis=2)
            contexts = ops.concatenate([as_context, focals], axis=-1)[:, :, None] / 2
            focals = ops.concatenate([focals, as_context], axis=-1)
        if mask is not None:
            kept = ops.cast(mask, contexts.dtype)
            contexts = contexts * kept[..., None, None]
            focals = focals * kept[..., None]
        return ops.cast(self._combine(contexts, focals), self.compute_dtype)


def _check_bilinear(model: str) -> None:
    if model not in _BILINEAR:
        raise HilbertError(
            f"Scoring whole sentences needs --model={' or '.join(_BILINEAR)}, not {model}. Call "
            "that model's own score layer on pairs."
        )
