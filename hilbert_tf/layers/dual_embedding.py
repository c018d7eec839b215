"""The embedding layer for users' own models."""

from collections.abc import Callable, Sequence
from typing import Any

import keras
import numpy as np
from keras import ops

from hilbert_tf.io.storage import PathLike
from hilbert_tf.layers.pretrained import Alignment, LayerVocabulary
from hilbert_tf.layers.word_layer import (
    UNKNOWN_ID,
    Shape,
    Tensor,
    WordLayer,
    adapter,
    is_ragged,
    is_string,
    padding_mask,
    string_ids,
)
from hilbert_tf.model.foreign.loading import as_verified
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
            `words`, "word" (a model's default word vector) or "order" (its order vector).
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
        embeddings_initializer: str | dict | Callable = "uniform",
        embeddings_regularizer: str | dict | Callable | None = None,
        embeddings_constraint: str | dict | Callable | None = None,
        *,
        mode: str = "vector",
        subword_buckets: int = 0,
        subword_dim: int | None = None,
        weights: np.ndarray | list[np.ndarray] | None = None,
        input_length: int | None = None,  # Keras accepts and ignores it too
        **kwargs: Any,
    ) -> None:
        super().__init__(input_dim, output_dim, **kwargs)
        check_choice("mode", mode, MODES)
        if mode in ("word", "order") and self._words is None:
            raise ValueError(
                f"mode {mode!r} is a trained model's: use DualEmbedding.from_pretrained."
            )
        self.mode = mode
        self.subword_buckets = subword_buckets
        self.subword_dim = subword_dim or output_dim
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
        vocabulary: LayerVocabulary | None = None,
        **kwargs: Any,
    ) -> "DualEmbedding":
        """Makes a layer with its own copy of a model's weights.

        Padding is zeros, and so is an unknown word, unless the model has subwords.

        Args:
            model: A model, a model folder, or a word2vec or GloVe file.
            vocabulary: Your `TextVectorization`, or its vocabulary, for the ids to follow. The
                layer's `coverage` is the share of those words that the model knows.

        Returns:
            A built layer, which takes strings as well as ids, and masks padding.

        Raises:
            HilbertError: If the model cannot be opened, or has no table for that `mode`.

        Example:
            >>> layer = DualEmbedding.from_pretrained("saved_models/news")
            >>> tuple(layer([["red", "apple", ""]]).shape[:2])
            (1, 3)
        """
        check_choice("mode", mode, MODES)
        model = as_verified(model)
        aligned = Alignment(model, vocabulary)
        table = aligned(model.table(mode))
        weights = [table]
        arguments = dict(aligned.layer_arguments)
        if mode == "order":
            arguments["output_dim"] = table.shape[1]
        if model.subword_vectors is not None:
            arguments["subword_buckets"] = len(model.subword_vectors)
            arguments["subword_dim"] = table.shape[1]
        arguments |= kwargs
        if arguments.get("subword_buckets") and model.subword_vectors is not None:
            # Spelling gives default word vectors, which this map takes to the mode's space.
            matrix, shift = mode_map(model, mode)
            table[UNKNOWN_ID] = shift
            table[aligned.missing_ids] = model[aligned.missing] @ matrix + shift
            weights.append(model.subword_vectors.astype(np.float32) @ matrix)
        layer = cls(mode=mode, trainable=trainable, weights=weights, **arguments)
        layer.coverage = aligned.coverage
        return layer

    def build(self, input_shape: Shape | None = None) -> None:
        if not self.built:
            self.embeddings = self.add_weight(
                self.compute_output_shape((self.input_dim,)),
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

    def call(self, inputs: Tensor) -> Tensor:
        tokens = adapter.as_tensor(inputs)
        if is_ragged(tokens):
            return tokens.with_flat_values(self.call(tokens.flat_values))
        if self.subword_buckets and is_string(tokens):
            return ops.cast(self._spelt_rows(tokens), self.compute_dtype)
        rows = adapter.take_rows(self.embeddings, self.word_ids(tokens))
        return ops.cast(rows, self.compute_dtype)

    def compute_mask(self, inputs: Tensor, previous_mask: object = None) -> Tensor | None:
        return padding_mask(inputs) if self.mask_zero else None

    def compute_output_shape(self, input_shape: Sequence[int | None]) -> Shape:
        return (*input_shape, self.output_dim * (2 if self.mode == "concat" else 1))

    def compute_output_spec(self, inputs: keras.KerasTensor) -> keras.KerasTensor:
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
        """Reads the weights of a `.keras` file, whose keys are their places: "0" and "1"."""
        if self.built and self.subword_buckets:
            store = {name: store[name] for name in store.keys()}  # noqa: SIM118 (not iterable)
            self._upgrade_subwords(store)
        super().load_own_variables(store)

    def _upgrade_subwords(self, store: dict[str, np.ndarray]) -> None:
        """A file of an earlier release has no n-grams for covectors, which so get zeros."""
        stored = store.get("1")
        if stored is None:
            if self.mode == "covector":
                store["1"] = np.zeros(self.subword_vectors.shape, np.float32)
        elif self.mode == "concat" and 2 * stored.shape[1] == self.subword_dim:
            store["1"] = np.pad(stored, [(0, 0), (0, stored.shape[1])])

    def _spelt_rows(self, tokens: Tensor) -> Tensor:
        forms = self.lookup().forms(tokens)
        ids = string_ids(self.lookup().rows(forms, tokens), tokens)
        spelt = adapter.spelt_vectors(self.subword_vectors.value, forms, ids == UNKNOWN_ID)
        if self.subword_dim < self.embeddings.shape[1]:
            spelt = ops.concatenate([spelt, ops.zeros_like(spelt)], -1)
        return adapter.take_rows(self.embeddings, ids) + spelt
