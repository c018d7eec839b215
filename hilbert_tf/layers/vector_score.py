"""The vector-only score."""

from typing import Any

import keras
import numpy as np

from hilbert_tf.layers.ids import take_rows
from hilbert_tf.layers.pretrained import Alignment
from hilbert_tf.layers.score import Factors, Ids, RowGradient, Score
from hilbert_tf.model.embeddings import Embeddings


@keras.saving.register_keras_serializable(package="hilbert_tf")
class VectorScore(Score):
    """psi_ij = |i> . |j> + b_i + b_j, with one table and one bias (Tsiolis 2019, section 5).

    It is symmetric in i and j, so it cannot fit asymmetric counts.

    Example:
        >>> VectorScore(input_dim=1000, output_dim=16)([np.array([3, 4]), np.array([7, 7])]).shape
        TensorShape([2])
    """

    model_name = "vector"

    def add_weights(self) -> None:
        self.vectors = self._add_table("vectors", self.input_dim)
        self.word_bias = self._add("word_bias", (self.input_dim,))

    def factors(self, ids: Ids) -> Factors:
        return Factors(
            take_rows(self.vectors, ids.context),
            take_rows(self.vectors, ids.focal),
            take_rows(self.word_bias, ids.context),
            take_rows(self.word_bias, ids.focal),
        )

    def weight_gradients(self, ids: Ids, gradient: Factors) -> list[RowGradient]:
        return [
            RowGradient(self.vectors, ids.context, gradient.covector),
            RowGradient(self.vectors, ids.focal, gradient.vector),
            RowGradient(self.word_bias, ids.context, gradient.context_bias),
            RowGradient(self.word_bias, ids.focal, gradient.focal_bias),
        ]

    def arrays(self) -> dict[str, np.ndarray]:
        vectors, bias = self.vectors.numpy(), self.word_bias.numpy()
        return {"vectors": vectors, "covectors": vectors, "context_bias": bias, "focal_bias": bias}

    @classmethod
    def _pretrained_parts(
        cls, model: Embeddings, aligned: Alignment
    ) -> tuple[dict[str, Any], list[Any]]:
        return {}, [aligned(model.vectors), aligned(model.tables.focal_bias)]
