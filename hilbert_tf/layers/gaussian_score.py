"""The score of Gaussian embeddings."""

from typing import Any

import keras
import numpy as np
from keras import ops

from hilbert_tf.layers.score import Score
from hilbert_tf.layers.word_layer import Tensor
from hilbert_tf.model.embeddings import Embeddings
from hilbert_tf.model.geometry import Gaussians
from hilbert_tf.model.scores.score import Weight
from hilbert_tf.options import check_choice

_CONTEXT_MEANS = Weight("covectors", ("word", "dim"), "normal")
_FOCAL_MEANS = Weight("vectors", ("word", "dim"), "normal")
_CONTEXT_LOG_VARIANCES = Weight("context_log_variances", ("word", "dim"))
_FOCAL_LOG_VARIANCES = Weight("log_variances", ("word", "dim"))


@keras.saving.register_keras_serializable(package="hilbert_tf")
class GaussianScore(Score):
    """The energy of a context's Gaussian and a focal word's (Vilnis and McCallum 2015).

    Variances are diagonal, and are learnt as logarithms. An unknown word is the standard normal.

    Args:
        energy: "kl" for -KL(context || focal), or "inner" for ln of the densities' inner product.

    Example:
        >>> scores = GaussianScore(1000, 16)([np.array([3, 4]), np.array([7, 7])])
        >>> tuple(scores.shape)
        (2,)
    """

    model_name = "gaussian"

    def __init__(self, input_dim: int, output_dim: int, energy: str = "kl", **kwargs: Any) -> None:
        super().__init__(input_dim, output_dim, **kwargs)
        check_choice("energy", energy, ["kl", "inner"])
        self.energy = energy

    def _declared_weights(self) -> list[Weight]:
        return [_CONTEXT_MEANS, _FOCAL_MEANS, _CONTEXT_LOG_VARIANCES, _FOCAL_LOG_VARIANCES]

    def _scores(self, context: Tensor, focal: Tensor, *relation: Tensor) -> Tensor:
        contexts = self._gaussians(context, _CONTEXT_MEANS, _CONTEXT_LOG_VARIANCES)
        words = self._gaussians(focal, _FOCAL_MEANS, _FOCAL_LOG_VARIANCES)
        return Gaussians(self.energy, ops).score(contexts, words)

    def _gaussians(self, ids: Tensor, means: Weight, log_variances: Weight) -> Tensor:
        """[..., 2 * dim]: each id's mean, and then its variances."""
        mean, log_variance = self._rows([means, log_variances], ids)
        return ops.squeeze(ops.concatenate([mean, ops.exp(log_variance)], axis=-1), axis=0)

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "energy": self.energy}

    @classmethod
    def _arguments_of(cls, model: Embeddings) -> dict[str, Any]:
        return {"energy": model.metadata["training"]["energy"]}

    @classmethod
    def _arrays_of(cls, model: Embeddings) -> dict[str, np.ndarray]:
        tables = model.tables
        assert tables.context_variances is not None and tables.variances is not None
        return {
            "covectors": tables.covectors,
            "vectors": tables.vectors,
            "context_log_variances": np.log(tables.context_variances),
            "log_variances": np.log(tables.variances),
        }
