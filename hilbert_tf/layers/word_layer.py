"""What every layer with a row for each word shares: strings or ids, padding, ragged batches."""

import importlib
from collections.abc import Sequence
from typing import Any, Self

import keras
import numpy as np

from hilbert_tf.text.normal_form import FIRST_RULES, LATEST_RULES, Case

PADDING_ID = 0
UNKNOWN_ID = 1
FIRST_WORD_ID = 2
RESERVED_TOKENS = ["", "[UNK]"]  # as in keras.layers.TextVectorization

ON_TENSORFLOW = keras.backend.backend() == "tensorflow"
# The two modules have the same functions. TensorFlow need not be installed for the second.
adapter = importlib.import_module(
    "hilbert_tf.layers.tensorflow_adapter"
    if ON_TENSORFLOW
    else "hilbert_tf.layers.portable_adapter"
)

Tensor = Any  # of the backend in use
Shape = tuple[int | None, ...]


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
        lowercase: Whether strings are lower-cased before they are looked up; "turkic" makes I
            into ı.
        token_rules: The version of the rules by which strings are normalised, as in counting.

    Attributes:
        coverage: After `from_pretrained`, the share of the layer's words that the model knows.
    """

    subword_buckets = 0
    reads_unknown_words = False  # whether a layer around it needs their forms

    def __init__(
        self,
        input_dim: int,
        output_dim: int,
        *,
        mask_zero: bool = False,
        words: Sequence[str] | None = None,
        lowercase: Case = False,
        token_rules: int = LATEST_RULES,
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
        self.supports_masking = mask_zero
        self.lowercase = lowercase
        self.token_rules = token_rules
        self.coverage: float | None = None
        self._words = untracked(words)
        self._compilable = True
        self.supports_jit = words is None or not adapter.compiles_unasked()

    def get_vocabulary(self) -> list[str]:
        """Returns the token of each id, as `TextVectorization(vocabulary=...)` takes it.

        Raises:
            ValueError: If the layer was made without `words`.
        """
        if self._words is None:
            raise ValueError(f"This layer has no vocabulary: use {self._from_pretrained}.")
        return [*RESERVED_TOKENS, *self._words]

    def lookup(self, kind: str = "words") -> Any:
        """Returns the table from strings to rows, for the "words", "contexts" or "relations".

        It is made when strings first come, so a layer on ids holds nothing that TFLite lacks.

        Raises:
            ValueError: If the layer was made without those names.
        """
        attribute = f"{kind}_lookup"
        if not hasattr(self, attribute):
            names = getattr(self, f"_{kind}")
            if names is None:
                raise ValueError(
                    f"This layer has no names for its {kind}, so it takes ids and not strings. "
                    f"Put TextVectorization before it, or use {self._from_pretrained}."
                )
            lowercase = False if kind == "relations" else self.lowercase
            any_word = bool(self.subword_buckets) or self.reads_unknown_words
            table = adapter.WordLookup(names, lowercase, any_word, self.token_rules)
            setattr(self, attribute, table)
            self._compilable = self.supports_jit = False  # XLA has no strings
        return getattr(self, attribute)

    def expect(self, *inputs: Tensor) -> None:
        """Notes symbolic inputs, which tell whether the layer can be compiled."""
        if any(map(is_string, inputs)):
            self.lookup()
        self.supports_jit = self._compilable

    def word_ids(self, tokens: Tensor, role: str = "word", *, name: str = "") -> Tensor:
        """The ids of a dense tensor of strings, or of ids, which are checked. `name` is unused."""
        if not is_string(tokens):
            return adapter.checked_ids(tokens, self.input_dim, role)
        return string_ids(self.lookup()(tokens), tokens)

    def get_config(self) -> dict[str, Any]:
        return {
            **super().get_config(),
            "input_dim": self.input_dim,
            "output_dim": self.output_dim,
            "mask_zero": self.mask_zero,
            "words": listed(self._words),
            "lowercase": self.lowercase,
            "token_rules": self.token_rules,
        }

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        """A layer that was stored without the version of its rules has the first."""
        return cls(**{"token_rules": FIRST_RULES, **config})

    @property
    def _from_pretrained(self) -> str:
        return f"{type(self).__name__}.from_pretrained"


def string_ids(rows: Tensor, tokens: Tensor) -> Tensor:
    """From a look-up's rows, where an unknown word is -1 and so gets UNKNOWN_ID."""
    is_word = keras.ops.cast(tokens != "", rows.dtype)  # PADDING_ID is 0
    return (rows + FIRST_WORD_ID) * is_word


def is_string(tokens: Tensor) -> bool:
    return getattr(tokens.dtype, "name", tokens.dtype) == "string"


def is_ragged(tokens: Tensor) -> bool:
    return hasattr(tokens, "flat_values") or getattr(tokens, "ragged", False)


def padding_mask(tokens: Tensor) -> Tensor | None:
    """True where a token is not padding. A ragged batch has no padding, and so no mask."""
    if is_ragged(tokens):
        return None
    if isinstance(tokens, keras.KerasTensor):
        # Keras's graph has no op on strings, so their mask is attached only when the model runs.
        return None if is_string(tokens) else keras.ops.not_equal(tokens, PADDING_ID)
    tokens = adapter.as_tensor(tokens)
    return tokens != ("" if is_string(tokens) else PADDING_ID)


def untracked(names: Sequence[str] | None) -> np.ndarray | None:
    """Keras would walk a list attribute, word by word, on every save and export."""
    return None if names is None else np.array(list(names), dtype=object)


def listed(names: np.ndarray | None) -> list[str] | None:
    return None if names is None else names.tolist()
