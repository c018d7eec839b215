"""What every score layer shares."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import keras
import numpy as np
import tensorflow as tf

from hilbert_tf.layers.ids import checked_ids

INITIAL_DEVIATION = 0.03


class Ids(NamedTuple):
    context: tf.Tensor
    focal: tf.Tensor
    relation: tf.Tensor | None = None


class Factors(NamedTuple):
    """psi = covector . vector + context_bias + focal_bias. Also holds a gradient for each."""

    covector: tf.Tensor
    vector: tf.Tensor
    context_bias: tf.Tensor
    focal_bias: tf.Tensor


class RowGradient(NamedTuple):
    """The gradient for some rows of a weight. No row is named twice."""

    weight: keras.Variable
    rows: tf.Tensor
    values: tf.Tensor


class Score(keras.layers.Layer):
    """Scores pairs of word ids: `layer([context, focal])`, whose shapes broadcast.

    A subclass gives the factors of its formula, and carries their gradients back to its weights.
    Training scores whole tiles through those two methods.

    Args:
        input_dim: Size of the vocabulary.
        output_dim: Length of a vector.
        seed: Seed of the initial weights.
    """

    def __init__(
        self, input_dim: int, output_dim: int, seed: int | None = None, **kwargs: Any
    ) -> None:
        super().__init__(**{"autocast": False, **kwargs})
        if min(input_dim, output_dim) < 1:
            raise ValueError(
                "input_dim and output_dim must be at least 1, "
                f"but got {input_dim} and {output_dim}."
            )
        self.input_dim = input_dim
        self.output_dim = output_dim
        self.seed = seed

    def factors(self, ids: Ids) -> Factors:
        """[..., dim] rows and [...] biases, for the context ids and for the focal ids."""
        raise NotImplementedError

    def weight_gradients(self, ids: Ids, gradient: Factors) -> list[RowGradient]:
        """The chain rule through `factors`, for a tile. A weight may come up more than once."""
        raise NotImplementedError

    def arrays(self) -> dict[str, np.ndarray]:
        """The weights, under the names of `Tables`."""
        return {weight.name: weight.numpy() for weight in self.weights}

    def id_ranges(self) -> dict[str, int]:
        return {"context": self.input_dim, "focal": self.input_dim}

    def call(self, inputs: Sequence[tf.Tensor]) -> tf.Tensor:
        ranges = self.id_ranges()
        if not isinstance(inputs, list | tuple) or len(inputs) != len(ranges):
            raise ValueError(f"{type(self).__name__} takes a list of ids: [{', '.join(ranges)}].")
        checked = (
            checked_ids(ids, size, f"A {role} id")
            for ids, (role, size) in zip(inputs, ranges.items(), strict=True)
        )
        covector, vector, context_bias, focal_bias = self.factors(Ids(*checked))
        score = tf.reduce_sum(covector * vector, axis=-1) + context_bias + focal_bias
        return tf.cast(score, self.compute_dtype)

    def get_config(self) -> dict[str, Any]:
        sizes = {"input_dim": self.input_dim, "output_dim": self.output_dim}
        return {**super().get_config(), **sizes, "seed": self.seed}

    def _add_table(self, name: str, rows: int) -> keras.Variable:
        seed = None if self.seed is None else (self.seed * 2 + len(self.weights)) % 2**31
        initializer = keras.initializers.RandomNormal(stddev=INITIAL_DEVIATION, seed=seed)
        return self._add(name, (rows, self.output_dim), initializer)

    def _add(self, name: str, shape: tuple[int, ...], initializer: Any = "zeros") -> keras.Variable:
        return self.add_weight(shape, initializer, name=name, autocast=False)
