"""The score of Poincaré embeddings."""

from typing import Any

import keras
import tensorflow as tf

from hilbert_tf.layers.ids import take_rows
from hilbert_tf.layers.pretrained import Alignment
from hilbert_tf.layers.score import Ids, Score
from hilbert_tf.model.embeddings import Embeddings
from hilbert_tf.model.geometry import LONGEST_IN_THE_BALL, PoincareBall


@keras.saving.register_keras_serializable(package="hilbert_tf")
class PoincareScore(Score):
    """The negative of the distance of two words in the Poincaré ball (Nickel and Kiela 2017).

    Its gradients are Riemannian, and a constraint keeps the points inside the ball, so plain SGD
    is Riemannian SGD. An unknown word is at the centre.

    Example:
        >>> PoincareScore(input_dim=1000, output_dim=10)([np.array([3, 4]), np.array([7, 7])]).shape
        TensorShape([2])
    """

    model_name = "poincare"

    def add_weights(self) -> None:
        self.vectors = self.add_weight(
            (self.input_dim, self.output_dim),
            keras.initializers.RandomUniform(-1e-3, 1e-3, self.seed),
            constraint=keras.constraints.MaxNorm(LONGEST_IN_THE_BALL, axis=1),
            autocast=False,
            name="vectors",
        )

    def scores(self, ids: Ids) -> tf.Tensor:
        return PoincareBall(keras.ops).score(*map(self._points, ids[:2]))

    def _points(self, ids: tf.Tensor) -> tf.Tensor:
        points = tf.cast(take_rows(self.vectors, ids), tf.float64)
        fixed = tf.stop_gradient(points)
        inverse_metric = (1 - tf.reduce_sum(fixed**2, axis=-1, keepdims=True)) ** 2 / 4
        return fixed + inverse_metric * (points - fixed)  # the same value, and a scaled gradient

    @classmethod
    def _pretrained_parts(
        cls, model: Embeddings, aligned: Alignment
    ) -> tuple[dict[str, Any], list[Any]]:
        return {}, [aligned(model.vectors)]
