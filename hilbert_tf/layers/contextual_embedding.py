"""Vectors of words in their sentences, from a bidirectional language model."""

import itertools
from typing import Any, Self

import keras
import numpy as np
from keras import ops

from hilbert_tf.bilm.part import LanguageModel
from hilbert_tf.errors import HilbertError
from hilbert_tf.io.storage import PathLike
from hilbert_tf.layers.dual_embedding import DualEmbedding
from hilbert_tf.layers.word_layer import Tensor, TokenLayer, adapter, is_ragged, padding_mask
from hilbert_tf.model.embeddings import Embeddings
from hilbert_tf.model.stored import as_model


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
        self.embedding, self.size, self.depth = embedding, size, depth
        self.mixed, self.fine_tune, self.supports_masking = mixed, fine_tune, True
        self._dim = embedding.compute_output_shape([])[0] or 0
        self.width = max(self._dim, 2 * size)
        # With cuDNN's op in it, a network that is saved beside a GPU would run only on one.
        options = {"return_sequences": True, "zero_output_for_mask": True, "use_cudnn": False}
        options |= {"trainable": fine_tune and self.trainable, "dtype": self.dtype_policy}
        self.lstms = [keras.layers.LSTM(size, **options) for _ in range(2 * depth)]
        for lstm in self.lstms:  # it obeys the mask, and without this would warn that it does not
            lstm.supports_masking = True
        if not self.trainable:  # Keras passes this on only when it is set later
            embedding.trainable = False

    @classmethod
    def from_pretrained(
        cls,
        model: PathLike | Embeddings,
        *,
        fine_tune: bool = False,
        vocabulary: Any = None,
        **kwargs: Any,
    ) -> Self:
        """The layer of a model of `--model=bilm`. Its word vectors stay as they are.

        Args:
            vocabulary: As in `DualEmbedding.from_pretrained`.
        """
        if (trained := (model := as_model(model)).language_model) is None:
            raise HilbertError("This model has no language model. Train one with --model=bilm.")
        embedding = DualEmbedding.from_pretrained(model, vocabulary=vocabulary)
        layer = cls(embedding, trained.size, trained.depth, fine_tune=fine_tune, **kwargs)
        layer.build()
        for lstm, at in zip(layer.lstms, np.ndindex(2, trained.depth), strict=True):
            kernel = [trained.first_kernels[at[0]], *trained.later_kernels[at[0]]][at[1]]
            lstm.set_weights([kernel, trained.recurrent_kernels[at], trained.biases[at]])
        return layer

    def language_model(self, readouts: np.ndarray) -> LanguageModel:
        """The LSTMs' weights, in their stored form."""
        kernels, recurrent, biases = zip(*(lstm.get_weights() for lstm in self.lstms), strict=True)
        later = [kernel for at, kernel in enumerate(kernels) if at % self.depth]
        gates = 4 * self.size
        return LanguageModel(
            np.stack(kernels[:: self.depth]),
            np.array(later, np.float32).reshape(2, self.depth - 1, self.size, gates),
            np.reshape(recurrent, (2, self.depth, self.size, gates)),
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

    def build(self, input_shape: Any = None) -> None:
        if not self.built:
            self.embedding.build()
            for at, lstm in enumerate(self.lstms):
                lstm.build((None, None, self.size if at % self.depth else self._dim))
            if self.mixed:
                self.shares = self.add_weight((1 + self.depth,), "zeros", name="shares")
                self.scale = self.add_weight((), "ones", name="scale")

    def states(self, tokens: Tensor, mask: Tensor) -> tuple[Tensor, list[Tensor], list[Tensor]]:
        """The scaled word vectors, and the states of each forward and of each backward LSTM.

        A direction never sees the other's states, so it can predict the word that comes next.
        """
        words = _scaled(ops.cast(self.embedding(tokens), self.compute_dtype))

        def read(lstms: list[keras.Layer], inputs: Tensor, kept: Tensor) -> list[Tensor]:
            layers = itertools.accumulate(lstms, lambda x, f: f(x, mask=kept), initial=inputs)
            return list(layers)[1:]

        backward = read(self.lstms[self.depth :], ops.flip(words, 1), ops.flip(mask, 1))
        forward = read(self.lstms[: self.depth], words, mask)
        return words, forward, [ops.flip(states, 1) for states in backward]

    def call(self, inputs: Any) -> Tensor:
        tokens = adapter.as_tensor(inputs)
        if len(tokens.shape) != 2:
            raise ValueError(f"The input must be [batch, time], but has shape {tokens.shape}.")
        if is_ragged(tokens):
            return type(tokens).from_tensor(self.call(tokens.to_tensor()), tokens.row_lengths())
        words, *directions = self.states(tokens, mask := padding_mask(tokens))
        parts = [words, *(ops.concatenate(both, -1) for both in zip(*directions, strict=True))]
        filled = [
            ops.pad(part, [[0, 0], [0, 0], [0, self.width - part.shape[2]]]) for part in parts
        ]
        layers = _scaled(ops.stack(filled, 2)) * ops.cast(mask, words.dtype)[..., None, None]
        if not self.mixed:
            return layers
        return self.scale * ops.sum(ops.softmax(self.shares)[:, None] * layers, axis=2)

    def compute_mask(self, inputs: Any, previous_mask: Any = None) -> Any:
        return padding_mask(inputs)

    def compute_output_shape(self, input_shape: Any) -> tuple[int | None, ...]:
        return (*input_shape, *[1 + self.depth] * (not self.mixed), self.width)

    def compute_output_spec(self, inputs: Any) -> keras.KerasTensor:
        self.embedding.expect(inputs)
        shape = self.compute_output_shape(inputs.shape)
        return keras.KerasTensor(shape, self.compute_dtype, ragged=is_ragged(inputs))

    def get_config(self) -> dict[str, Any]:
        own = {name: getattr(self, name) for name in ("size", "depth", "mixed", "fine_tune")}
        return {**super().get_config(), "embedding": keras.layers.serialize(self.embedding), **own}

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        return cls(**{**config, "embedding": keras.layers.deserialize(config["embedding"])})


def _scaled(rows: Tensor) -> Tensor:
    """To a mean square of 1. Zeros stay zeros."""
    wide = ops.cast(rows, "float32")
    return ops.cast(wide * ops.rsqrt(ops.mean(wide**2, -1, keepdims=True) + 1e-12), rows.dtype)
