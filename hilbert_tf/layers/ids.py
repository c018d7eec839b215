"""Reading rows of a table by id."""

import keras
import tensorflow as tf


def checked_ids(ids: tf.Tensor, size: int, name: str) -> tf.Tensor:
    """`ids` as int32. Raises if one is outside [0, size), where a GPU would return zeros."""
    ids = tf.cast(ids, tf.int64)
    outside = tf.boolean_mask(tf.reshape(ids, [-1]), tf.reshape((ids < 0) | (ids >= size), [-1]))
    message = f"{name} must be between 0 and {size - 1}, but got"
    with tf.control_dependencies([tf.debugging.Assert(tf.size(outside) == 0, [message, outside])]):
        return tf.identity(tf.cast(ids, tf.int32))


def take_rows(table: keras.Variable, ids: tf.Tensor) -> tf.Tensor:
    """Unlike `keras.ops.take`, this never copies the table and never wraps a negative id."""
    return tf.gather(table.value, ids)
