"""The embedding layer for users' own models."""

from typing import Any

import keras
import numpy as np
from keras import ops

from hilbert_tf.io.storage import PathLike
from hilbert_tf.layers.pretrained import Alignment
from hilbert_tf.layers.word_layer import (
    UNKNOWN_ID,
    Tensor,
    WordLayer,
    adapter,
    is_ragged,
    is_string,
    padding_mask,
    string_ids,
)
from hilbert_tf.model.foreign.loading import as_vectors
from hilbert_tf.model.modes import mode_map
from hilbert_tf.model.word_vectors import MODES, WordVectors
from hilbert_tf.options import check_choice


@keras.saving.register_keras_serializable(package="hilbert_tf")
class DualEmbedding(WordLayer):
    """Turns ids or words into their vectors, their covectors, or both.

    Stands in for `keras.layers.Embedding`. The output has one more axis than the input, of
    length `output_dim`, or twice that in mode "concat". Whatever the mode, the layer keeps just
    the one table that it returns, so a look-up costs what Keras's own does.

    Args:
        mode: "vector", "covector", "sum", "concat" (the vector, then the covector) or, with
            `words`, "word" (a model's default word vector).
        subword_buckets: With `words`, the rows of a frozen table of character n-grams, from which
            an unknown string gets a vector, which is added to the row of id 1.
        subword_dim: That table's width, if not `output_dim`. Zeros fill the rest of the output.
        **kwargs: Those of `WordLayer`, such as `mask_zero`.

    Example:
        >>> layer = DualEmbedding(20_000, 128, mode="concat")
        >>> tuple(layer(np.array([[4, 9, 0]])).shape)
        (1, 3, 256)
    """

    def __init__(
        self,
        input_dim: int,
        output_dim: int,
        embeddings_initializer: Any = "uniform",
        embeddings_regularizer: Any = None,
        embeddings_constraint: Any = None,
        *,
        mode: str = "vector",
        subword_buckets: int = 0,
        subword_dim: int | None = None,
        weights: Any = None,
        input_length: int | None = None,  # Keras accepts and ignores it too
        **kwargs: Any,
    ) -> None:
        super().__init__(input_dim, output_dim, **kwargs)
        check_choice("mode", mode, MODES)
        if mode == "word" and self._words is None:
            raise ValueError("mode 'word' is a trained model's: use DualEmbedding.from_pretrained.")
        self.mode = mode
        self.subword_buckets, self.subword_dim = subword_buckets, subword_dim or output_dim
        self.embeddings_initializer = keras.initializers.get(embeddings_initializer)
        self.embeddings_regularizer = keras.regularizers.get(embeddings_regularizer)
        self.embeddings_constraint = keras.constraints.get(embeddings_constraint)
        if weights is not None:
            self.build()
            self.set_weights(weights if isinstance(weights, list) else [weights])

    @classmethod
    def from_pretrained(
        cls,
        model: PathLike | WordVectors,
        mode: str = "word",
        trainable: bool = False,
        vocabulary: Any = None,
        **kwargs: Any,
    ) -> "DualEmbedding":
        """A layer with its own copy of a model's weights.

        Padding is zeros, and so is an unknown word, unless the model has subwords.

        Args:
            model: A model, a model folder, or a word2vec or GloVe file.
            vocabulary: Your `TextVectorization`, or its vocabulary, for the ids to follow. The
                layer's `coverage` is the share of those words that the model knows.
        """
        check_choice("mode", mode, MODES)
        model = as_vectors(model)
        aligned = Alignment(model, vocabulary)
        weights, arguments = [table := aligned(model.table(mode))], aligned.layer_arguments
        if model.subword_vectors is not None:
            arguments |= {"subword_buckets": len(model.subword_vectors)}
            arguments |= {"subword_dim": table.shape[1]}
        if (arguments := arguments | kwargs).get("subword_buckets"):
            matrix, shift = mode_map(model, mode)
            table[UNKNOWN_ID] = shift
            table[aligned.missing_ids] = model[aligned.missing] @ matrix + shift
            weights.append(model.subword_vectors @ matrix)
        layer = cls(mode=mode, trainable=trainable, weights=weights, **arguments)
        layer.coverage = aligned.coverage
        return layer

    def build(self, input_shape: Any = None) -> None:
        if not self.built:
            self.embeddings = self.add_weight(
                self.compute_output_shape([self.input_dim]),
                self.embeddings_initializer,
                regularizer=self.embeddings_regularizer,
                constraint=self.embeddings_constraint,
                autocast=False,
                name="embeddings",
            )
            if self.subword_buckets:
                self.subword_vectors = self.add_weight(
                    (self.subword_buckets, self.subword_dim),
                    "zeros",
                    trainable=False,
                    autocast=False,
                    name="subword_vectors",
                )

    def call(self, inputs: Any) -> Tensor:
        tokens = adapter.as_tensor(inputs)
        if is_ragged(tokens):
            return tokens.with_flat_values(self.call(tokens.flat_values))
        if self.subword_buckets and is_string(tokens):
            return ops.cast(self._spelt_rows(tokens), self.compute_dtype)
        rows = adapter.take_rows(self.embeddings, self.word_ids(tokens))
        return ops.cast(rows, self.compute_dtype)

    def compute_mask(self, inputs: Any, previous_mask: Any = None) -> Any:
        return padding_mask(inputs) if self.mask_zero else None

    def compute_output_shape(self, input_shape: Any) -> tuple[int | None, ...]:
        return (*input_shape, self.output_dim * (2 if self.mode == "concat" else 1))

    def compute_output_spec(self, inputs: Any) -> keras.KerasTensor:
        self.expect(inputs)
        shape = self.compute_output_shape(inputs.shape)
        return keras.KerasTensor(shape, self.compute_dtype, ragged=is_ragged(inputs))

    def get_config(self) -> dict[str, Any]:
        return {
            **super().get_config(),
            "mode": self.mode,
            "subword_buckets": self.subword_buckets,
            "subword_dim": self.subword_dim,
            "embeddings_initializer": keras.initializers.serialize(self.embeddings_initializer),
            "embeddings_regularizer": keras.regularizers.serialize(self.embeddings_regularizer),
            "embeddings_constraint": keras.constraints.serialize(self.embeddings_constraint),
        }

    def load_own_variables(self, store: Any) -> None:
        """A stored layer may spell only the first half of "concat", and no covector."""
        if self.built and self.subword_buckets:
            store = {name: store[name] for name in store.keys()}  # noqa: SIM118 (not iterable)
            if self.mode == "covector":
                store.setdefault("1", np.zeros(self.subword_vectors.shape, np.float32))
            if (
                self.mode == "concat"
                and "1" in store
                and 2 * store["1"].shape[1] == self.subword_dim
            ):
                store["1"] = np.pad(store["1"], [(0, 0), (0, self.subword_dim // 2)])
        super().load_own_variables(store)

    def _spelt_rows(self, tokens: Tensor) -> Tensor:
        forms = self.lookup().forms(tokens)
        ids = string_ids(self.lookup().rows(forms, tokens), tokens)
        spelt = adapter.spelt_vectors(self.subword_vectors.value, forms, ids == UNKNOWN_ID)
        if self.subword_dim < self.embeddings.shape[1]:
            spelt = ops.concatenate([spelt, ops.zeros_like(spelt)], -1)
        return adapter.take_rows(self.embeddings, ids) + spelt
