"""One product a relation. Gathering a map for each pair would take dim^2 floats a pair."""

from collections.abc import Callable

import tensorflow as tf


def by_relation(
    rows_of: Callable[[tf.Tensor, int], tf.Tensor], ids: tf.Tensor, relations: tf.Tensor, count: int
) -> tf.Tensor:
    """[..., width] for ids and relations that broadcast. `rows_of` gets [n] ids of one relation."""
    shaped = tf.cast(ids, tf.int32) + tf.zeros_like(relations, tf.int32)
    groups = tf.reshape(tf.broadcast_to(tf.cast(relations, tf.int32), tf.shape(shaped)), [-1])
    places = tf.dynamic_partition(tf.range(tf.size(groups)), groups, count)
    parts = tf.dynamic_partition(tf.reshape(shaped, [-1]), groups, count)
    rows = tf.dynamic_stitch(places, list(map(rows_of, parts, range(count))))
    width = rows.shape[-1:]
    rows = tf.reshape(rows, tf.concat([tf.shape(shaped), width], 0))
    return tf.ensure_shape(rows, shaped.shape.concatenate(width))
