"""What every score layer shares."""

import functools
from collections.abc import Sequence
from typing import Any, ClassVar, NamedTuple, Self

import keras
import numpy as np
import tensorflow as tf

from hilbert_tf.errors import HilbertError
from hilbert_tf.io.storage import PathLike
from hilbert_tf.layers.pretrained import Alignment
from hilbert_tf.layers.word_layer import WordLayer, as_tensor, is_ragged, padding_mask
from hilbert_tf.model.embeddings import Embeddings
from hilbert_tf.model.stored import as_model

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

    def with_biases(self, multiple: int = 1) -> tuple[tf.Tensor, tf.Tensor]:
        """[covector, b_i, 1] and [vector, 1, b_j], whose product is psi.

        Zeros follow, to make their length a multiple of `multiple`.
        """
        spare = -(self.vector.shape[-1] + 2) % multiple

        def extended(rows: tf.Tensor, bias: tf.Tensor, place: int) -> tf.Tensor:
            ones = tf.one_hot(1 - place, 2 + spare, dtype=bias.dtype)
            tail = bias[..., None] * tf.one_hot(place, 2 + spare, dtype=bias.dtype) + ones
            return tf.concat([rows, tail], axis=-1)

        return extended(self.covector, self.context_bias, 0), extended(
            self.vector, self.focal_bias, 1
        )


class RowGradient(NamedTuple):
    """The gradient for some rows of a weight. No row is named twice."""

    weight: keras.Variable
    rows: tf.Tensor
    values: tf.Tensor


class Score(WordLayer):
    """Scores pairs of words or ids: `layer([context, focal])`, whose shapes broadcast.

    A subclass gives the factors of its formula, and carries their gradients back to its weights.
    Training scores whole tiles through those two methods. A geometry gives `scores` instead.

    Args:
        seed: Seed of the initial weights.
        **kwargs: Those of `WordLayer`. With `mask_zero`, a pair is masked if either word is.
    """

    model_name: ClassVar[str]  # the --model that trains this score
    roles: ClassVar[tuple[str, ...]] = ("context", "focal")

    def __init__(
        self, input_dim: int, output_dim: int, *, seed: int | None = None, **kwargs: Any
    ) -> None:
        super().__init__(input_dim, output_dim, **kwargs)
        self.seed = seed

    @classmethod
    def from_pretrained(
        cls,
        model: PathLike | Embeddings,
        *,
        trainable: bool = False,
        vocabulary: Any = None,
        **kwargs: Any,
    ) -> Self:
        """A layer that gives a trained model's scores. See `DualEmbedding.from_pretrained`."""
        model = as_model(model)
        if (trained := model.metadata["training"]["model"]) != cls.model_name:
            raise HilbertError(
                f"{cls.__name__} needs a model trained with --model={cls.model_name}, but this "
                f"one has --model={trained}. Use the score layer of that name."
            )
        aligned = Alignment(model, vocabulary)
        arguments, weights = cls._pretrained_parts(model, aligned)
        layer = cls(trainable=trainable, **{**aligned.layer_arguments, **arguments, **kwargs})
        layer.build()
        layer.set_weights(weights)
        layer.coverage = aligned.coverage
        return layer

    def add_weights(self) -> None:
        raise NotImplementedError

    def factors(self, ids: Ids) -> Factors:
        """[..., dim] rows and [...] biases, for the context ids and for the focal ids."""
        raise NotImplementedError

    def weight_gradients(self, ids: Ids, gradient: Factors) -> list[RowGradient]:
        """The chain rule through `factors`, for a tile. A weight may come up more than once."""
        raise NotImplementedError

    def scores(self, ids: Ids) -> tf.Tensor:
        covector, vector, *biases = self.factors(ids)
        return tf.reduce_sum(covector * vector, axis=-1) + sum(biases)

    def arrays(self) -> dict[str, np.ndarray]:
        """The weights, under the names of `Tables`."""
        return {weight.name: weight.numpy() for weight in self.weights}

    def role_ids(self, role: str, tokens: tf.Tensor) -> tf.Tensor:
        return self.word_ids(tokens, f"A {role} id")

    def build(self, input_shape: Any = None) -> None:
        if not self.built:
            self.add_weights()

    def call(self, inputs: Sequence[Any]) -> tf.Tensor | tf.RaggedTensor:
        if not isinstance(inputs, list | tuple) or len(inputs) != len(self.roles):
            raise ValueError(f"{type(self).__name__} takes a list: [{', '.join(self.roles)}].")
        return tf.ragged.map_flat_values(self._scores, *map(as_tensor, inputs))

    def compute_mask(self, inputs: Sequence[Any], previous_mask: Any = None) -> Any:
        if not self.mask_zero or any(map(is_ragged, inputs)):
            return None
        return keras.ops.logical_and(*map(padding_mask, inputs[:2]))

    def compute_output_shape(self, input_shape: Any) -> tuple[int | None, ...]:
        return tuple(functools.reduce(tf.broadcast_static_shape, map(tf.TensorShape, input_shape)))

    def compute_output_spec(self, inputs: Sequence[Any]) -> keras.KerasTensor:
        shape = self.compute_output_shape([tokens.shape for tokens in inputs])
        return keras.KerasTensor(shape, self.compute_dtype, ragged=any(map(is_ragged, inputs)))

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "seed": self.seed}

    @classmethod
    def _pretrained_parts(
        cls, model: Embeddings, aligned: Alignment
    ) -> tuple[dict[str, Any], list[Any]]:
        """Further arguments for the constructor, and the weights in the order they are added."""
        raise NotImplementedError

    def _scores(self, *inputs: tf.Tensor) -> tf.Tensor:
        return tf.cast(
            self.scores(Ids(*map(self.role_ids, self.roles, inputs))), self.compute_dtype
        )

    def _add_table(self, name: str, rows: int) -> keras.Variable:
        seed = None if self.seed is None else (self.seed * 2 + len(self.weights)) % 2**31
        initializer = keras.initializers.RandomNormal(stddev=INITIAL_DEVIATION, seed=seed)
        return self._add(name, (rows, self.output_dim), initializer)

    def _add(self, name: str, shape: tuple[int, ...], initializer: Any = "zeros") -> keras.Variable:
        return self.add_weight(shape, initializer, name=name, autocast=False)
