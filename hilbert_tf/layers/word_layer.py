"""What every layer with a row for each word shares: strings or ids, padding, ragged batches."""

from collections.abc import Sequence
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from hilbert_tf.graph.lookup import UNKNOWN, WordLookup
from hilbert_tf.layers.ids import checked_ids

PADDING_ID, UNKNOWN_ID, FIRST_WORD_ID = 0, 1, 2
RESERVED_TOKENS = ["", "[UNK]"]  # as in keras.layers.TextVectorization


class TokenLayer(keras.layers.Layer):
    """A layer whose inputs may be strings, which Keras would try to turn into floats."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**{"autocast": False, **kwargs})
        self._convert_input_args = False
        self._allow_non_tensor_positional_args = True


class WordLayer(TokenLayer):
    """A layer of word vectors.

    Args:
        input_dim: Number of ids.
        output_dim: Length of a vector.
        mask_zero: Whether id 0 is padding, to be masked.
        words: The words of ids 2, 3, ..., which lets the layer take strings. Id 0 is the empty
            string, and id 1 is any unknown word.
        lowercase: Whether strings are lower-cased before they are looked up.
        any_word: That of `WordLookup`, for a layer that reads the spelling of unknown words.

    Attributes:
        coverage: After `from_pretrained`, the share of the layer's words that the model knows.
    """

    def __init__(
        self,
        input_dim: int,
        output_dim: int,
        *,
        mask_zero: bool = False,
        words: Sequence[str] | None = None,
        lowercase: bool = False,
        any_word: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        if min(input_dim, output_dim) < 1:
            raise ValueError(
                "input_dim and output_dim must be at least 1, "
                f"but got {input_dim} and {output_dim}."
            )
        if words is not None and input_dim != FIRST_WORD_ID + len(words):
            raise ValueError(
                f"input_dim must be {FIRST_WORD_ID + len(words)}, for the words, padding and the "
                f"unknown word, but got {input_dim}."
            )
        self.input_dim = input_dim
        self.output_dim = output_dim
        self.mask_zero = mask_zero
        self.lowercase = lowercase
        self.coverage: float | None = None
        self._words = untracked(words)
        self.lookup = None if words is None else WordLookup(words, lowercase, any_word)
        self.supports_masking = mask_zero
        self.supports_jit = words is None  # XLA has no strings

    def get_vocabulary(self) -> list[str]:
        """The token of each id, as `TextVectorization(vocabulary=...)` takes it."""
        if self._words is None:
            raise ValueError(f"This layer has no vocabulary: use {self._from_pretrained}.")
        return [*RESERVED_TOKENS, *self._words]

    def word_ids(self, tokens: tf.Tensor, name: str = "An id") -> tf.Tensor:
        """The ids of a dense tensor of strings, or of ids, which are checked."""
        return self._ids(tokens, self.lookup, self.input_dim, name)

    def get_config(self) -> dict[str, Any]:
        return {
            **super().get_config(),
            "input_dim": self.input_dim,
            "output_dim": self.output_dim,
            "mask_zero": self.mask_zero,
            "words": listed(self._words),
            "lowercase": self.lowercase,
        }

    @property
    def _from_pretrained(self) -> str:
        return f"{type(self).__name__}.from_pretrained"

    def _ids(self, tokens: tf.Tensor, lookup: WordLookup | None, size: int, name: str) -> tf.Tensor:
        if tokens.dtype != tf.string:
            return checked_ids(tokens, size, name)
        if lookup is None:
            raise ValueError(
                "This layer has no vocabulary, so it takes ids and not strings. Put "
                f"TextVectorization before it, or use {self._from_pretrained}."
            )
        rows = lookup(tokens)
        ids = tf.where(rows == UNKNOWN, UNKNOWN_ID, rows + FIRST_WORD_ID)
        return tf.where(tokens == "", PADDING_ID, ids)


def as_tensor(tokens: Any) -> tf.Tensor | tf.RaggedTensor:
    return tokens if isinstance(tokens, tf.RaggedTensor) else tf.convert_to_tensor(tokens)


def is_ragged(tokens: Any) -> bool:
    return isinstance(tokens, tf.RaggedTensor) or getattr(tokens, "ragged", False)


def padding_mask(tokens: Any) -> Any:
    """True where a token is not padding. A ragged batch has no padding, and so no mask."""
    if is_ragged(tokens):
        return None
    if isinstance(tokens, keras.KerasTensor):
        return keras.KerasTensor(tokens.shape, dtype="bool")
    tokens = tf.convert_to_tensor(tokens)
    return tf.not_equal(tokens, "" if tokens.dtype == tf.string else 0)


def untracked(names: Sequence[str] | None) -> np.ndarray | None:
    """Keras would walk a list attribute, word by word, on every save and export."""
    return None if names is None else np.array(list(names), dtype=object)


def listed(names: np.ndarray | None) -> list[str] | None:
    return None if names is None else names.tolist()
