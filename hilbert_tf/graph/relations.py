"""One product a relation. Gathering a map for each pair would take dim^2 floats a pair."""

from collections.abc import Callable

import tensorflow as tf


def by_relation(
    rows_of: Callable[[tf.Tensor, int], tf.Tensor], ids: tf.Tensor, relations: tf.Tensor, count: int
) -> tf.Tensor:
    """[..., width] for ids and relations that broadcast. `rows_of` gets [n] ids of one relation."""
    broadcast_ids = tf.cast(ids, tf.int32) + tf.zeros_like(relations, tf.int32)
    shape = tf.shape(broadcast_ids)
    flat_ids = tf.reshape(broadcast_ids, [-1])
    flat_relations = tf.reshape(tf.broadcast_to(tf.cast(relations, tf.int32), shape), [-1])

    places = tf.dynamic_partition(tf.range(tf.size(flat_ids)), flat_relations, count)
    ids_by_relation = tf.dynamic_partition(flat_ids, flat_relations, count)
    parts = [rows_of(some, relation) for relation, some in enumerate(ids_by_relation)]
    flat_rows = tf.dynamic_stitch(places, parts)

    width = flat_rows.shape[-1:]
    rows = tf.reshape(flat_rows, tf.concat([shape, width], 0))
    return tf.ensure_shape(rows, broadcast_ids.shape.concatenate(width))
