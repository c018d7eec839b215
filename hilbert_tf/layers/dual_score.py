"""The covector-vector score."""

from collections.abc import Sequence
from typing import Any

import keras
import tensorflow as tf

from hilbert_tf.graph.lookup import WordLookup
from hilbert_tf.layers.ids import take_rows
from hilbert_tf.layers.pretrained import Alignment
from hilbert_tf.layers.score import Factors, Ids, RowGradient, Score
from hilbert_tf.layers.word_layer import listed, untracked
from hilbert_tf.model.embeddings import Embeddings
from hilbert_tf.model.word_vectors import WordVectors


@keras.saving.register_keras_serializable(package="hilbert_tf")
class DualScore(Score):
    """psi_ij = <i|j> + b_i + b_j, with two tables and two biases (Tsiolis 2019, eq. 8).

    Args:
        context_dim: Number of contexts, where they have a vocabulary of their own.
        contexts: Their names, from id 2 on, as `words` has those of the words.

    Example:
        >>> DualScore(input_dim=1000, output_dim=16)([np.array([3, 4]), np.array([7, 7])]).shape
        TensorShape([2])
    """

    model_name = "dual"

    def __init__(
        self,
        input_dim: int,
        output_dim: int,
        *,
        context_dim: int | None = None,
        contexts: Sequence[str] | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(input_dim, output_dim, **kwargs)
        self.own_contexts = context_dim is not None
        self.context_dim = context_dim or input_dim
        self._contexts = untracked(contexts)
        self.context_lookup = None if contexts is None else WordLookup(contexts, self.lowercase)

    def add_weights(self) -> None:
        self.covectors = self._add_table("covectors", self.context_dim)
        self.vectors = self._add_table("vectors", self.input_dim)
        self.context_bias = self._add("context_bias", (self.context_dim,))
        self.focal_bias = self._add("focal_bias", (self.input_dim,))

    def factors(self, ids: Ids) -> Factors:
        return Factors(
            take_rows(self.covectors, ids.context),
            take_rows(self.vectors, ids.focal),
            take_rows(self.context_bias, ids.context),
            take_rows(self.focal_bias, ids.focal),
        )

    def weight_gradients(self, ids: Ids, gradient: Factors) -> list[RowGradient]:
        return [
            RowGradient(self.covectors, ids.context, gradient.covector),
            RowGradient(self.vectors, ids.focal, gradient.vector),
            RowGradient(self.context_bias, ids.context, gradient.context_bias),
            RowGradient(self.focal_bias, ids.focal, gradient.focal_bias),
        ]

    def role_ids(self, role: str, tokens: tf.Tensor) -> tf.Tensor:
        if role == "context" and self.own_contexts:
            return self._ids(tokens, self.context_lookup, self.context_dim, "A context id")
        return super().role_ids(role, tokens)

    def get_config(self) -> dict[str, Any]:
        own = {"context_dim": self.context_dim, "contexts": listed(self._contexts)}
        return {**super().get_config(), **(own if self.own_contexts else {})}

    @classmethod
    def _pretrained_parts(
        cls, model: Embeddings, aligned: Alignment
    ) -> tuple[dict[str, Any], list[Any]]:
        arguments, rows = {}, aligned
        if model.context_vocabulary is not model.vocabulary:
            rows = Alignment(WordVectors(model.context_vocabulary, model.covectors))
            arguments = {
                "context_dim": rows.layer_arguments["input_dim"],
                "contexts": model.contexts,
            }
        biases = [rows(model.tables.context_bias), aligned(model.tables.focal_bias)]
        return arguments, [rows(model.covectors), aligned(model.vectors), *biases]
