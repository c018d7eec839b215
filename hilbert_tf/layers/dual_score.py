"""The covector-vector score."""

from typing import Any

import keras

from hilbert_tf.layers.ids import take_rows
from hilbert_tf.layers.score import Factors, Ids, RowGradient, Score


@keras.saving.register_keras_serializable(package="hilbert_tf")
class DualScore(Score):
    """psi_ij = <i|j> + b_i + b_j, with two tables and two biases (Tsiolis 2019, eq. 8).

    Args:
        context_dim: Number of contexts, where they have a vocabulary of their own.

    Example:
        >>> DualScore(input_dim=1000, output_dim=16)([np.array([3, 4]), np.array([7, 7])]).shape
        TensorShape([2])
    """

    def __init__(
        self, input_dim: int, output_dim: int, context_dim: int | None = None, **kwargs: Any
    ) -> None:
        super().__init__(input_dim, output_dim, **kwargs)
        self.context_dim = context_dim or input_dim

    def build(self, input_shape: Any = None) -> None:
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

    def id_ranges(self) -> dict[str, int]:
        return {**super().id_ranges(), "context": self.context_dim}

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "context_dim": self.context_dim}
