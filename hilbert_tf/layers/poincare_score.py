"""The score of Poincaré embeddings."""

from collections.abc import Sequence

import keras
import numpy as np
from keras import ops

from hilbert_tf.layers.score import Score
from hilbert_tf.layers.word_layer import Shape, Tensor, adapter
from hilbert_tf.model.embeddings import Embeddings
from hilbert_tf.model.geometry import LONGEST_IN_THE_BALL, PoincareBall
from hilbert_tf.model.scores.dual import VECTORS
from hilbert_tf.model.scores.score import Weight


@keras.saving.register_keras_serializable(package="hilbert_tf")
class PoincareScore(Score):
    """The negative of the distance of two words in the Poincaré ball (Nickel and Kiela 2017).

    Its gradients are Riemannian, and a constraint keeps the points inside the ball, so plain SGD
    is Riemannian SGD. An unknown word is at the centre.

    Example:
        >>> scores = PoincareScore(1000, 10)([np.array([3, 4]), np.array([7, 7])])
        >>> tuple(scores.shape)
        (2,)
    """

    model_name = "poincare"

    def _declared_weights(self) -> list[Weight]:
        return [VECTORS]

    def build(self, input_shape: Sequence[Shape] | None = None) -> None:
        if not self.built:
            self.vectors = self.add_weight(
                (self.input_dim, self.output_dim),
                keras.initializers.RandomUniform(-1e-3, 1e-3, self.seed),
                constraint=keras.constraints.MaxNorm(LONGEST_IN_THE_BALL, axis=1),
                autocast=False,
                name="vectors",
            )

    def _scores(self, context: Tensor, focal: Tensor, *relation: Tensor) -> Tensor:
        return PoincareBall(ops).score(self._points(context), self._points(focal))

    def _points(self, ids: Tensor) -> Tensor:
        points = ops.cast(adapter.take_rows(self.vectors, ids), adapter.WIDEST_FLOAT)
        fixed = ops.stop_gradient(points)
        inverse_metric = (1 - ops.sum(fixed**2, axis=-1, keepdims=True)) ** 2 / 4
        return fixed + inverse_metric * (points - fixed)  # the same value, and a scaled gradient

    @classmethod
    def _arrays_of(cls, model: Embeddings) -> dict[str, np.ndarray]:
        return {"vectors": model.vectors}
