"""The typed score."""

from typing import Any

import keras
import tensorflow as tf

from hilbert_tf.layers.dual_score import DualScore
from hilbert_tf.layers.ids import take_rows
from hilbert_tf.layers.score import Factors, Ids, RowGradient


@keras.saving.register_keras_serializable(package="hilbert_tf")
class TypedScore(DualScore):
    """psi_ijk = <i|R_k|j> + b_i + b_j + b_k, with one map a relation (Tsiolis 2019, section 8.1).

    Called as `layer([context, focal, relation])`. Each R_k starts as the identity.

    Args:
        relations: Number of relations.

    Example:
        >>> TypedScore(1000, 16, relations=40)([np.array([3]), np.array([7]), np.array([2])]).shape
        TensorShape([1])
    """

    def __init__(self, input_dim: int, output_dim: int, relations: int, **kwargs: Any) -> None:
        super().__init__(input_dim, output_dim, **kwargs)
        self.relations = relations

    def build(self, input_shape: Any = None) -> None:
        super().build(input_shape)
        self.relation_maps = self._add(
            "relation_maps",
            (self.relations, self.output_dim, self.output_dim),
            lambda shape, dtype: tf.eye(shape[1], batch_shape=shape[:1], dtype=dtype),
        )
        self.relation_bias = self._add("relation_bias", (self.relations,))

    def factors(self, ids: Ids) -> Factors:
        plain = super().factors(ids)
        return plain._replace(
            covector=apply_maps(plain.covector, self.relation_maps.value, ids.relation),
            context_bias=plain.context_bias + take_rows(self.relation_bias, ids.relation),
        )

    def weight_gradients(self, ids: Ids, gradient: Factors) -> list[RowGradient]:
        relation = tf.reshape(ids.relation, [1])
        unmapped = take_rows(self.covectors, ids.context)
        matrix = take_rows(self.relation_maps, ids.relation)
        for_map = tf.matmul(unmapped, gradient.covector, transpose_a=True)
        for_rows = tf.matmul(gradient.covector, matrix, transpose_b=True)
        return [
            *super().weight_gradients(ids, gradient._replace(covector=for_rows)),
            RowGradient(self.relation_maps, relation, for_map[None]),
            RowGradient(self.relation_bias, relation, tf.reduce_sum(gradient.context_bias)[None]),
        ]

    def id_ranges(self) -> dict[str, int]:
        return {**super().id_ranges(), "relation": self.relations}

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "relations": self.relations}


def apply_maps(covectors: tf.Tensor, maps: tf.Variable, relations: tf.Tensor) -> tf.Tensor:
    """<i|R_k for covectors [..., dim] and relation ids [...], which broadcast."""
    if relations.shape.rank == 0:
        return tf.tensordot(covectors, tf.gather(maps, relations), 1)
    # One product a relation: gathering a map for each pair would take dim^2 floats a pair.
    count, dim = maps.shape[0], maps.shape[-1]
    covectors += tf.zeros_like(relations, covectors.dtype)[..., None]
    groups = tf.reshape(tf.broadcast_to(relations, tf.shape(covectors)[:-1]), [-1])
    places = tf.dynamic_partition(tf.range(tf.size(groups)), groups, count)
    rows = tf.dynamic_partition(tf.reshape(covectors, [-1, dim]), groups, count)
    mapped = tf.dynamic_stitch(places, list(map(tf.matmul, rows, tf.unstack(maps))))
    return tf.ensure_shape(tf.reshape(mapped, tf.shape(covectors)), covectors.shape)
