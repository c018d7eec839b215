"""The typed score."""

from collections.abc import Sequence
from typing import Any

import keras
import tensorflow as tf

from hilbert_tf.graph.lookup import UNKNOWN, WordLookup
from hilbert_tf.layers.dual_score import DualScore
from hilbert_tf.layers.ids import checked_ids, take_rows
from hilbert_tf.layers.pretrained import Alignment
from hilbert_tf.layers.score import Factors, Ids, RowGradient
from hilbert_tf.layers.word_layer import listed, untracked
from hilbert_tf.model.embeddings import Embeddings


@keras.saving.register_keras_serializable(package="hilbert_tf")
class TypedScore(DualScore):
    """psi_ijk = <i|R_k|j> + b_i + b_j + b_k, with one map a relation (Tsiolis 2019, section 8.1).

    Called as `layer([context, focal, relation])`. Each R_k starts as the identity.

    Args:
        relations: Their number; or their names, which lets the layer take them as strings.

    Example:
        >>> TypedScore(1000, 16, relations=40)([np.array([3]), np.array([7]), np.array([2])]).shape
        TensorShape([1])
    """

    model_name = "typed"
    roles = ("context", "focal", "relation")

    def __init__(
        self, input_dim: int, output_dim: int, relations: int | Sequence[str], **kwargs: Any
    ) -> None:
        super().__init__(input_dim, output_dim, **kwargs)
        names = relations if isinstance(relations, Sequence) else None
        self.relations = len(relations) if isinstance(relations, Sequence) else relations
        self._relation_names = untracked(names)
        self.relation_lookup = None if names is None else WordLookup(names, lowercase=False)
        self.supports_jit = False  # rows are grouped by relation, in shapes that XLA cannot fix

    def add_weights(self) -> None:
        super().add_weights()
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

    def role_ids(self, role: str, tokens: tf.Tensor) -> tf.Tensor:
        if role != "relation":
            return super().role_ids(role, tokens)
        if tokens.dtype != tf.string:
            return tf.cast(checked_ids(tokens, self.relations, "A relation id"), tf.int32)
        if self.relation_lookup is None:
            raise ValueError("This layer has no names for its relations, so give their ids.")
        ids = tf.where(tokens == "", 0, self.relation_lookup(tokens))  # "" is padding
        unknown = tf.reshape(tokens, [-1])[tf.reshape(ids, [-1]) == UNKNOWN]
        message = f"The relations are {', '.join(listed(self._relation_names) or ())}, but got"
        with tf.control_dependencies([tf.Assert(tf.size(unknown) == 0, [message, unknown])]):
            return tf.identity(ids)

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "relations": listed(self._relation_names) or self.relations}

    @classmethod
    def _pretrained_parts(
        cls, model: Embeddings, aligned: Alignment
    ) -> tuple[dict[str, Any], list[Any]]:
        _, weights = super()._pretrained_parts(model, aligned)
        maps, bias = model.tables.relation_maps, model.tables.relation_bias
        return {"relations": model.relations}, [*weights, maps, bias]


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
