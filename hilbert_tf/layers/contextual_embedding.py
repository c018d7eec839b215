"""Vectors of words in their sentences, from a bidirectional language model."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import keras
import numpy as np
from keras import ops

from hilbert_tf.bilm.part import LanguageModel
from hilbert_tf.errors import HilbertError
from hilbert_tf.io.storage import PathLike
from hilbert_tf.layers.dual_embedding import DualEmbedding
from hilbert_tf.layers.pretrained import LayerVocabulary
from hilbert_tf.layers.word_layer import Shape, Tensor, TokenLayer, adapter, is_ragged, padding_mask
from hilbert_tf.model.embeddings import Embeddings
from hilbert_tf.model.stored import as_model


class States(NamedTuple):
    """The scaled word vectors, and the states of each forward and of each backward LSTM."""

    words: Tensor
    forward: list[Tensor]
    backward: list[Tensor]


@keras.saving.register_keras_serializable(package="hilbert_tf")
class ContextualEmbedding(TokenLayer):
    """A learnt mix of a word's vector and of LSTMs that read its sentence (Peters et al. 2018).

    It takes [batch, time] words or ids, and skips padding. Layer 0 is the word's vector. Each
    later one is the state of a forward LSTM, then that of a backward one. Zeros fill each to
    `width`, and it is scaled to a mean square of 1. The output, [batch, time, width], is
    scale * the sum over k of softmax(shares)[k] * layer k.

    Args:
        embedding: What the LSTMs read.
        size: The length of an LSTM's state.
        depth: The number of LSTMs in each direction.
        mixed: If false, the output is every layer: [batch, time, 1 + depth, width].
        fine_tune: Whether the LSTMs learn too, and not only the mix.

    Example:
        >>> layer = ContextualEmbedding(DualEmbedding(1000, 16), size=8)
        >>> tuple(layer(np.array([[4, 9, 7]])).shape)
        (1, 3, 16)
    """

    def __init__(
        self,
        embedding: DualEmbedding,
        size: int,
        depth: int = 2,
        *,
        mixed: bool = True,
        fine_tune: bool = True,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        if min(size, depth) < 1:
            raise ValueError(f"size and depth must be at least 1, but got {size} and {depth}.")
        self.embedding = embedding
        self.size = size
        self.depth = depth
        self.mixed = mixed
        self.fine_tune = fine_tune
        self.supports_masking = True
        self._word_dim = embedding.compute_output_shape(())[-1] or 0
        self.width = max(self._word_dim, 2 * size)
        # The forward ones from the bottom up, and then the backward ones.
        self.lstms = [self._new_lstm() for _ in range(2 * depth)]
        if not self.trainable:  # Keras passes this on only when it is set later
            embedding.trainable = False

    @classmethod
    def from_pretrained(
        cls,
        model: PathLike | Embeddings,
        *,
        fine_tune: bool = False,
        vocabulary: LayerVocabulary | None = None,
        **kwargs: Any,
    ) -> Self:
        """Makes the layer of a model of `--model=bilm`. Its word vectors stay as they are.

        Args:
            vocabulary: As in `DualEmbedding.from_pretrained`.

        Returns:
            A built layer, which takes strings as well as ids.

        Raises:
            HilbertError: If the model has no language model.
        """
        model = as_model(model)
        trained = model.language_model
        if trained is None:
            raise HilbertError("This model has no language model. Train one with --model=bilm.")
        embedding = DualEmbedding.from_pretrained(model, vocabulary=vocabulary)
        layer = cls(embedding, trained.size, trained.depth, fine_tune=fine_tune, **kwargs)
        layer.build()
        for direction, lstms in enumerate(layer._lstms_by_direction()):
            kernels = [trained.first_kernels[direction], *trained.later_kernels[direction]]
            for level, lstm in enumerate(lstms):
                recurrent_kernel = trained.recurrent_kernels[direction, level]
                bias = trained.biases[direction, level]
                lstm.set_weights([kernels[level], recurrent_kernel, bias])
        return layer

    def language_model(self, readouts: np.ndarray) -> LanguageModel:
        """Returns the LSTMs' weights, in their stored form."""
        weights = [lstm.get_weights() for lstm in self.lstms]
        kernels, recurrent_kernels, biases = zip(*weights, strict=True)
        first_kernels = kernels[:: self.depth]
        later_kernels = [kernel for at, kernel in enumerate(kernels) if at % self.depth != 0]
        gates = 4 * self.size
        return LanguageModel(
            np.stack(first_kernels),
            np.array(later_kernels, np.float32).reshape(2, self.depth - 1, self.size, gates),
            np.reshape(recurrent_kernels, (2, self.depth, self.size, gates)),
            np.reshape(biases, (2, self.depth, gates)),
            readouts,
        )

    @property
    def coverage(self) -> float | None:
        """That of the embedding."""
        return self.embedding.coverage

    def get_vocabulary(self) -> list[str]:
        """The token of each id."""
        return self.embedding.get_vocabulary()

    def build(self, input_shape: Shape | None = None) -> None:
        if self.built:
            return
        self.embedding.build()
        for first, *later in self._lstms_by_direction():
            first.build((None, None, self._word_dim))
            for lstm in later:
                lstm.build((None, None, self.size))
        if self.mixed:
            self.shares = self.add_weight((1 + self.depth,), "zeros", name="shares")
            self.scale = self.add_weight((), "ones", name="scale")

    def states(self, tokens: Tensor, mask: Tensor) -> States:
        """Returns the scaled word vectors, and the states of each `forward` and `backward` LSTM.

        A direction never sees the other's states, so it can predict the word that comes next.
        """
        words = _scaled(ops.cast(self.embedding(tokens), self.compute_dtype))
        forward_lstms, backward_lstms = self._lstms_by_direction()
        flipped = _stacked_states(backward_lstms, ops.flip(words, 1), ops.flip(mask, 1))
        forward = _stacked_states(forward_lstms, words, mask)
        return States(words, forward, backward=[ops.flip(states, 1) for states in flipped])

    def call(self, inputs: Tensor) -> Tensor:
        tokens = adapter.as_tensor(inputs)
        if len(tokens.shape) != 2:
            raise ValueError(f"The input must be [batch, time], but has shape {tokens.shape}.")
        if is_ragged(tokens):
            return type(tokens).from_tensor(self.call(tokens.to_tensor()), tokens.row_lengths())
        mask = padding_mask(tokens)
        states = self.states(tokens, mask)
        levels = [states.words]
        for forward, backward in zip(states.forward, states.backward, strict=True):
            levels.append(ops.concatenate([forward, backward], axis=-1))
        layers = _scaled(ops.stack([self._widened(level) for level in levels], axis=2))
        layers = layers * ops.cast(mask, layers.dtype)[..., None, None]
        if not self.mixed:
            return layers
        return self.scale * ops.sum(ops.softmax(self.shares)[:, None] * layers, axis=2)

    def compute_mask(self, inputs: Tensor, previous_mask: object = None) -> Tensor | None:
        return padding_mask(inputs)

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        if self.mixed:
            return (*input_shape, self.width)
        return (*input_shape, 1 + self.depth, self.width)

    def compute_output_spec(self, inputs: keras.KerasTensor) -> keras.KerasTensor:
        self.embedding.expect(inputs)
        shape = self.compute_output_shape(inputs.shape)
        return keras.KerasTensor(shape, self.compute_dtype, ragged=is_ragged(inputs))

    def get_config(self) -> dict[str, Any]:
        return {
            **super().get_config(),
            "embedding": keras.layers.serialize(self.embedding),
            "size": self.size,
            "depth": self.depth,
            "mixed": self.mixed,
            "fine_tune": self.fine_tune,
        }

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        return cls(**{**config, "embedding": keras.layers.deserialize(config["embedding"])})

    def _new_lstm(self) -> keras.layers.LSTM:
        lstm = keras.layers.LSTM(
            self.size,
            return_sequences=True,
            zero_output_for_mask=True,
            use_cudnn=False,  # with its op, a network saved beside a GPU would run only on one
            trainable=self.fine_tune and self.trainable,
            dtype=self.dtype_policy,
        )
        lstm.supports_masking = True  # it obeys the mask, but would warn that it does not
        return lstm

    def _lstms_by_direction(self) -> tuple[list[keras.layers.LSTM], list[keras.layers.LSTM]]:
        return self.lstms[: self.depth], self.lstms[self.depth :]

    def _widened(self, level: Tensor) -> Tensor:
        return ops.pad(level, [[0, 0], [0, 0], [0, self.width - level.shape[2]]])


def _stacked_states(lstms: Sequence[keras.Layer], inputs: Tensor, mask: Tensor) -> list[Tensor]:
    """The states of each LSTM, which reads those of the one before it."""
    states = []
    for lstm in lstms:
        inputs = lstm(inputs, mask=mask)
        states.append(inputs)
    return states


def _scaled(rows: Tensor) -> Tensor:
    """To a mean square of 1. Zeros stay zeros."""
    wide = ops.cast(rows, "float32")
    return ops.cast(wide * ops.rsqrt(ops.mean(wide**2, -1, keepdims=True) + 1e-12), rows.dtype)
