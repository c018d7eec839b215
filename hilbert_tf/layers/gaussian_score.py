"""The score of Gaussian embeddings."""

from typing import Any

import keras
import numpy as np
import tensorflow as tf

from hilbert_tf.layers.ids import take_rows
from hilbert_tf.layers.pretrained import Alignment
from hilbert_tf.layers.score import Ids, Score
from hilbert_tf.model.embeddings import Embeddings
from hilbert_tf.model.geometry import Gaussians
from hilbert_tf.options import check_choice


@keras.saving.register_keras_serializable(package="hilbert_tf")
class GaussianScore(Score):
    """The energy of a context's Gaussian and a focal word's (Vilnis and McCallum 2015).

    Variances are diagonal, and are learnt as logarithms. An unknown word is the standard normal.

    Args:
        energy: "kl" for -KL(context || focal), or "inner" for ln of the densities' inner product.

    Example:
        >>> GaussianScore(input_dim=1000, output_dim=16)([np.array([3, 4]), np.array([7, 7])]).shape
        TensorShape([2])
    """

    model_name = "gaussian"

    def __init__(self, input_dim: int, output_dim: int, energy: str = "kl", **kwargs: Any) -> None:
        super().__init__(input_dim, output_dim, **kwargs)
        check_choice("energy", energy, ["kl", "inner"])
        self.energy = energy

    def add_weights(self) -> None:
        shape = self.input_dim, self.output_dim
        self.covectors = self._add_table("covectors", self.input_dim)
        self.vectors = self._add_table("vectors", self.input_dim)
        self.context_log_variances = self._add("context_log_variances", shape)
        self.log_variances = self._add("log_variances", shape)

    def scores(self, ids: Ids) -> tf.Tensor:
        context, focal = (
            tf.concat([take_rows(means, rows), tf.exp(take_rows(log_variances, rows))], axis=-1)
            for means, log_variances, rows in [
                (self.covectors, self.context_log_variances, ids.context),
                (self.vectors, self.log_variances, ids.focal),
            ]
        )
        return Gaussians(self.energy, keras.ops).score(context, focal)

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "energy": self.energy}

    @classmethod
    def _pretrained_parts(
        cls, model: Embeddings, aligned: Alignment
    ) -> tuple[dict[str, Any], list[Any]]:
        variances: list[Any] = [model.tables.context_variances, model.tables.variances]
        tables = [model.covectors, model.vectors, *map(np.log, variances)]
        return {"energy": model.metadata["training"]["energy"]}, list(map(aligned, tables))
