"""The layer for taggers: all that a model and a token's own letters say about the token."""

from typing import Any, Self

import keras
import numpy as np
from keras import ops

from hilbert_tf.io.storage import PathLike
from hilbert_tf.layers.pretrained import Alignment
from hilbert_tf.layers.stored_table import StoredTable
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

# Each pretrained table is scaled to this deviation, so that none gains from its vectors' length.
DEVIATION = 0.3


@keras.saving.register_keras_serializable(package="hilbert_tf")
class TokenEmbedding(WordLayer):
    """Turns tokens into their word vectors, their order vectors and a learnt vector of their form.

    The three stand side by side on a new last axis. An unknown word gets its word vector from its
    spelling. The form's vector is a sum over hashed features: the token's shape (`Xxx`, `dd.dd`),
    its capitals, its rarity, its first and last letters, and the whole of it. That vector starts
    as zeros and learns with your network. The empty string is padding: it is zeros, and masked.

    Args:
        output_dim: The length of a word vector.
        order_dim: The length of an order vector, or 0.
        form_dim: The length of the form's vector, or 0.
        form_buckets: The rows that the features of forms are hashed to.
        form_dropout: The share of those features that is dropped in training, so that a network
            does not just learn the words that it is shown.
        seed: That of the dropout.
        subword_buckets: The rows of the table of character n-grams, or 0.
        fine_tune: Whether the word and order vectors learn too.
        is_quantised: Whether the tables are int8, as `quantised` makes them.
        **kwargs: Those of `WordLayer`. It needs `words`.

    Example:
        >>> layer = TokenEmbedding.from_pretrained("saved_models/news")
        >>> layer([["Zorvath", "joined", ""]]).shape == (1, 3, layer.width)
        True
    """

    def __init__(
        self,
        input_dim: int,
        output_dim: int,
        *,
        order_dim: int = 0,
        form_dim: int = 48,
        form_buckets: int = 1 << 17,
        form_dropout: float = 0.3,
        seed: int | None = None,
        subword_buckets: int = 0,
        fine_tune: bool = False,
        is_quantised: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(input_dim, output_dim, **{"mask_zero": True, **kwargs})
        self.order_dim = order_dim
        self.form_dim = form_dim
        self.form_buckets = form_buckets
        self.form_dropout = form_dropout
        self.seed = seed
        self.subword_buckets = subword_buckets
        self.fine_tune = fine_tune
        self.is_quantised = is_quantised
        self.width = output_dim + order_dim + form_dim
        self.reads_unknown_words = form_dim > 0
        self.lookup()  # fails at once if there are no words, or the backend has no strings
        self.vectors = self._new_table("vectors", input_dim, output_dim + order_dim, fine_tune)
        if subword_buckets:
            self.subwords = self._new_table("subwords", subword_buckets, output_dim, False)
        if form_dim:
            self.forms = self._new_table("forms", form_buckets, form_dim, True)
            self.dropout = keras.layers.Dropout(
                form_dropout, (None, None, 1), seed, dtype="float32"
            )
        self.built = True

    @classmethod
    def from_pretrained(
        cls,
        model: PathLike | WordVectors,
        *,
        mode: str = "word",
        order: bool = True,
        **kwargs: Any,
    ) -> Self:
        """Makes a layer with its own copy of whichever of the three tables a model has.

        Args:
            model: A model, a model folder, or a word2vec or GloVe file.
            mode: Which vector stands for a word, as in `DualEmbedding`.
            order: Whether to add the order vectors, if the model has them.
            **kwargs: Those of the constructor, such as `fine_tune` or `form_dim`.

        Returns:
            A built layer, whose output has `width` numbers a token.

        Raises:
            HilbertError: If the model cannot be opened, or has no table for that `mode`.
        """
        check_choice("mode", mode, MODES)
        model = as_verified(model)
        aligned = Alignment(model)
        words = aligned(model.table(mode))
        scale = _scale(words)
        tables = [words * scale]
        arguments = aligned.layer_arguments | {"output_dim": words.shape[1]}
        if order and mode != "order" and getattr(model, "offsets", []):
            orders = aligned(model.table("order"))
            tables.append(orders * _scale(orders))
            arguments["order_dim"] = orders.shape[1]
        vectors = np.hstack(tables)

        subwords = model.subword_vectors
        arguments["subword_buckets"] = 0 if subwords is None else len(subwords)
        layer = cls(**(arguments | kwargs))
        if subwords is not None:
            matrix, shift = mode_map(model, mode)
            vectors[UNKNOWN_ID, : layer.output_dim] = shift * scale
            layer.subwords.fill(subwords.astype(np.float32) @ (matrix * scale))
        layer.vectors.fill(vectors)
        return layer

    def quantised(self, projection: np.ndarray | None = None) -> Self:
        """Returns a copy for serving, at a byte a number. It cannot learn.

        Args:
            projection: [output_dim + order_dim, n], if all that your network does with the word
                and order vectors is to multiply them by this. The copy then holds and gives that
                product in their place, which is smaller.
        """
        config = self.get_config() | {"is_quantised": True}
        names = [name for name in ("vectors", "subwords", "forms") if hasattr(self, name)]
        tables = {name: getattr(self, name).values() for name in names}
        if projection is not None:
            config |= {"output_dim": projection.shape[1], "order_dim": 0}
            tables["vectors"] = tables["vectors"] @ projection
            if self.subword_buckets:
                tables["subwords"] = tables["subwords"] @ projection[: self.output_dim]
        copy = self.from_config(config)
        for name, values in tables.items():
            getattr(copy, name).fill(values)
        return copy

    def call(self, inputs: Tensor, training: bool = False) -> Tensor:
        tokens = adapter.as_tensor(inputs)
        self._check(tokens)
        if is_ragged(tokens):
            return tokens.with_flat_values(self.call(tokens.flat_values, training))
        vectors = adapter.map_distinct(lambda distinct: self._evidence(distinct, training), tokens)
        return ops.cast(vectors, self.compute_dtype)

    def compute_mask(self, inputs: Tensor, previous_mask: object = None) -> Tensor | None:
        return padding_mask(inputs) if self.mask_zero else None

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        return (*input_shape, self.width)

    def compute_output_spec(
        self, inputs: keras.KerasTensor, training: bool = False
    ) -> keras.KerasTensor:
        self._check(inputs)
        shape = self.compute_output_shape(inputs.shape)
        return keras.KerasTensor(shape, self.compute_dtype, ragged=is_ragged(inputs))

    def get_config(self) -> dict[str, Any]:
        return {
            **super().get_config(),
            "order_dim": self.order_dim,
            "form_dim": self.form_dim,
            "form_buckets": self.form_buckets,
            "form_dropout": self.form_dropout,
            "seed": self.seed,
            "subword_buckets": self.subword_buckets,
            "fine_tune": self.fine_tune,
            "is_quantised": self.is_quantised,
        }

    def _new_table(self, name: str, rows: int, dim: int, learns: bool) -> StoredTable:
        return StoredTable(rows, dim, self.is_quantised, learns and self.trainable, name=name)

    def _check(self, tokens: Tensor) -> None:
        if not is_string(tokens):
            raise ValueError(
                f"TokenEmbedding reads a token's letters, so it takes strings, but got "
                f"{tokens.dtype}. For ids, use DualEmbedding."
            )

    def _evidence(self, tokens: Tensor, training: bool) -> Tensor:
        """[n, width] for [n] tokens."""
        forms = self.lookup().forms(tokens)
        rows = self.lookup().rows(forms, tokens)
        ids = string_ids(rows, tokens)
        vectors = self.vectors.rows(ids)
        if self.subword_buckets:
            unknown = ops.where(ids == UNKNOWN_ID, forms, "")
            spelt = adapter.spelt_rows(self.subwords.rows, self.subword_buckets, unknown)
            vectors += ops.pad(spelt, [[0, 0], [0, self.order_dim]])
        if self.form_dim:
            features = adapter.form_features(tokens, forms, rows, self.form_buckets)
            terms = self.dropout(self.forms.rows(features), training=training)
            vectors = ops.concatenate([vectors, ops.sum(terms, 1)], -1)
        return vectors * ops.cast(tokens != "", "float32")[:, None]


def _scale(table: np.ndarray) -> float:
    return DEVIATION / max(float(np.sqrt(np.mean(table**2))), 1e-12)
