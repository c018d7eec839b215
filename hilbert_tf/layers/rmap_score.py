"""The R-map score."""

from typing import Any

import keras
import numpy as np
import tensorflow as tf

from hilbert_tf.layers.pretrained import Alignment
from hilbert_tf.layers.score import Factors, Ids, RowGradient
from hilbert_tf.layers.vector_score import VectorScore
from hilbert_tf.model.embeddings import Embeddings


@keras.saving.register_keras_serializable(package="hilbert_tf")
class RMapScore(VectorScore):
    """psi_ij = (|i>R) . |j> + b_i + b_j: one table, and a map that stands in for the covectors.

    R is [dim, dim] and starts as the identity (Tsiolis 2019, section 5).

    Example:
        >>> RMapScore(input_dim=1000, output_dim=16)([np.array([3, 4]), np.array([7, 7])]).shape
        TensorShape([2])
    """

    model_name = "rmap"

    def add_weights(self) -> None:
        super().add_weights()
        self.covector_map = self._add("covector_map", (self.output_dim,) * 2, "identity")

    def factors(self, ids: Ids) -> Factors:
        plain = super().factors(ids)
        return plain._replace(covector=tf.tensordot(plain.covector, self.covector_map.value, 1))

    def weight_gradients(self, ids: Ids, gradient: Factors) -> list[RowGradient]:
        unmapped = super().factors(ids).covector
        for_map = tf.matmul(unmapped, gradient.covector, transpose_a=True)
        for_rows = tf.matmul(gradient.covector, self.covector_map.value, transpose_b=True)
        return [
            *super().weight_gradients(ids, gradient._replace(covector=for_rows)),
            RowGradient(self.covector_map, tf.range(self.output_dim), for_map),
        ]

    def arrays(self) -> dict[str, np.ndarray]:
        plain, matrix = super().arrays(), self.covector_map.numpy()
        return {**plain, "covectors": plain["vectors"] @ matrix, "covector_map": matrix}

    @classmethod
    def _pretrained_parts(
        cls, model: Embeddings, aligned: Alignment
    ) -> tuple[dict[str, Any], list[Any]]:
        arguments, weights = super()._pretrained_parts(model, aligned)
        return arguments, [*weights, model.tables.covector_map]
