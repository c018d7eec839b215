"""The embedding layer for users' own models."""

from collections.abc import Sequence
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from hilbert_tf.embeddings.model import MODES, Embeddings, load
from hilbert_tf.layers.ids import checked_ids, take_rows
from hilbert_tf.layers.word_lookup import UNKNOWN, WordLookup
from hilbert_tf.options import check_choice
from hilbert_tf.storage import PathLike

PADDING_ID, UNKNOWN_ID, FIRST_WORD_ID = 0, 1, 2
RESERVED_TOKENS = ["", "[UNK]"]  # as in keras.layers.TextVectorization

# The tables that each mode reads.
_TABLES = {
    "word": ("word",),
    "vector": ("vector",),
    "covector": ("covector",),
    "sum": ("vector", "covector"),
    "concat": ("vector", "covector"),
}


@keras.saving.register_keras_serializable(package="hilbert_tf")
class DualEmbedding(keras.layers.Layer):
    """Turns ids or words into their vectors, their covectors, or both.

    Stands in for `keras.layers.Embedding`. The output has one more axis than the input, of
    length `output_dim`, or twice that in mode "concat".

    Args:
        input_dim: Number of ids.
        output_dim: Length of a vector.
        mode: "vector", "covector", "sum", "concat" (the vector, then the covector) or, with
            `words`, "word" (a model's default word vector).
        mask_zero: Whether id 0 is padding, to be masked.
        words: The words of ids 2, 3, ..., which lets the layer take strings. Id 0 is the empty
            string, and id 1 is any unknown word.
        lowercase: Whether strings are lower-cased before they are looked up.

    Example:
        >>> DualEmbedding(20_000, 128, mode="concat")(np.array([[4, 9, 0]])).shape
        TensorShape([1, 3, 256])
    """

    def __init__(
        self,
        input_dim: int,
        output_dim: int,
        *,
        mode: str = "sum",
        mask_zero: bool = False,
        embeddings_initializer: Any = "uniform",
        embeddings_regularizer: Any = None,
        embeddings_constraint: Any = None,
        words: Sequence[str] | None = None,
        lowercase: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(**{"autocast": False, **kwargs})
        check_choice("mode", mode, MODES)
        if mode == "word" and words is None:
            raise ValueError("mode 'word' is a trained model's: use DualEmbedding.from_pretrained.")
        if words is not None and input_dim != FIRST_WORD_ID + len(words):
            raise ValueError(
                f"input_dim must be {FIRST_WORD_ID + len(words)}, for the words, padding and the "
                f"unknown word, but got {input_dim}."
            )
        self.input_dim = input_dim
        self.output_dim = output_dim
        self.mode = mode
        self.mask_zero = mask_zero
        self.embeddings_initializer = keras.initializers.get(embeddings_initializer)
        self.embeddings_regularizer = keras.regularizers.get(embeddings_regularizer)
        self.embeddings_constraint = keras.constraints.get(embeddings_constraint)
        self.lowercase = lowercase
        # A NumPy array, because Keras would walk a list of words on every save and export.
        self._words = None if words is None else np.array(list(words), dtype=object)
        self._lookup = None if words is None else WordLookup(words, lowercase)
        self.supports_masking = mask_zero
        self.supports_jit = words is None  # XLA has no strings
        self._convert_input_args = False  # Keras cannot convert arrays of strings
        self._allow_non_tensor_positional_args = True

    @classmethod
    def from_pretrained(
        cls,
        model: PathLike | Embeddings,
        mode: str = "word",
        trainable: bool = False,
        **kwargs: Any,
    ) -> "DualEmbedding":
        """A layer with its own copy of a model's weights. Padding and unknown words are zeros."""
        check_choice("mode", mode, MODES)
        model = model if isinstance(model, Embeddings) else load(model)
        layer = cls(
            FIRST_WORD_ID + len(model),
            model.dim,
            mode=mode,
            words=model.words,
            lowercase=model.vocabulary.lowercase,
            trainable=trainable,
            **{"mask_zero": True, **kwargs},
        )
        layer.build()
        reserved = ((FIRST_WORD_ID, 0), (0, 0))
        layer.set_weights([np.pad(model.table(name), reserved) for name in _TABLES[mode]])
        return layer

    def build(self, input_shape: Any = None) -> None:
        if self.built:
            return
        initializer = self.embeddings_initializer
        self.tables = [
            self.add_weight(
                (self.input_dim, self.output_dim),
                # An unseeded Keras initializer repeats itself, so each table gets a new one.
                keras.initializers.get(keras.initializers.serialize(initializer)),
                regularizer=self.embeddings_regularizer,
                constraint=self.embeddings_constraint,
                autocast=False,
                name=f"{name}s",
            )
            for name in _TABLES[self.mode]
        ]

    def get_vocabulary(self) -> list[str]:
        """The token of each id, as `TextVectorization(vocabulary=...)` takes it."""
        if self._words is None:
            raise ValueError("This layer has no vocabulary: use DualEmbedding.from_pretrained.")
        return [*RESERVED_TOKENS, *self._words]

    def call(self, inputs: Any) -> tf.Tensor:
        ids = self._ids(tf.convert_to_tensor(inputs))
        rows = [take_rows(table, ids) for table in self.tables]
        joined = tf.concat(rows, axis=-1) if self.mode == "concat" else tf.add_n(rows)
        return tf.cast(joined, self.compute_dtype)

    def compute_mask(self, inputs: Any, previous_mask: Any = None) -> Any:
        if not self.mask_zero:
            return None
        if isinstance(inputs, keras.KerasTensor):
            return keras.KerasTensor(inputs.shape, dtype="bool")
        inputs = tf.convert_to_tensor(inputs)
        return inputs != tf.zeros([], inputs.dtype)

    def compute_output_shape(self, input_shape: Any) -> tuple[int | None, ...]:
        return (*input_shape, self.output_dim * (2 if self.mode == "concat" else 1))

    def compute_output_spec(self, inputs: Any) -> keras.KerasTensor:
        return keras.KerasTensor(self.compute_output_shape(inputs.shape), self.compute_dtype)

    def get_config(self) -> dict[str, Any]:
        return {
            **super().get_config(),
            "input_dim": self.input_dim,
            "output_dim": self.output_dim,
            "mode": self.mode,
            "mask_zero": self.mask_zero,
            "embeddings_initializer": keras.initializers.serialize(self.embeddings_initializer),
            "embeddings_regularizer": keras.regularizers.serialize(self.embeddings_regularizer),
            "embeddings_constraint": keras.constraints.serialize(self.embeddings_constraint),
            "words": None if self._words is None else self._words.tolist(),
            "lowercase": self.lowercase,
        }

    def _ids(self, inputs: tf.Tensor) -> tf.Tensor:
        if inputs.dtype != tf.string:
            return checked_ids(inputs, self.input_dim, "An id")
        if self._lookup is None:
            raise ValueError(
                "This layer has no vocabulary, so it takes ids and not strings. Put "
                "TextVectorization before it, or use DualEmbedding.from_pretrained."
            )
        rows = self._lookup(inputs)
        ids = tf.where(rows == UNKNOWN, UNKNOWN_ID, rows + FIRST_WORD_ID)
        return tf.where(inputs == "", PADDING_ID, ids)
