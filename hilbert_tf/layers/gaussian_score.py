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

_MEANS = [Weight(name, ("word", "dim"), "normal") for name in ("covectors", "vectors")]
_SPREADS = [Weight(name, ("word", "dim")) for name in ("context_log_variances", "log_variances")]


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

    def _declared(self) -> list[Weight]:
        return _MEANS + _SPREADS

    def _scores(self, context: Tensor, focal: Tensor, *relation: Tensor) -> Tensor:
        sides = map(self._rows, zip(_MEANS, _SPREADS, strict=True), (context, focal))
        points = [ops.concatenate([mean, ops.exp(spread)], -1)[0] for mean, spread in sides]
        return Gaussians(self.energy, ops).score(*points)

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "energy": self.energy}

    @classmethod
    def _arguments_of(cls, model: Embeddings) -> dict[str, Any]:
        return {"energy": model.metadata["training"]["energy"]}

    @classmethod
    def _arrays_of(cls, model: Embeddings) -> dict[str, Any]:
        arrays = vars(model.tables)
        return arrays | {w.name: np.log(arrays[w.name.replace("log_", "")]) for w in _SPREADS}
