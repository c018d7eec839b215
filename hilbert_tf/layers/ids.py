"""Reading rows of a table by id."""

import keras
import tensorflow as tf


def checked_ids(ids: tf.Tensor, size: int, name: str) -> tf.Tensor:
    """`ids` as integers. Raises if one is outside [0, size), where a GPU would return zeros."""
    if ids.dtype not in (tf.int32, tf.int64):
        ids = tf.cast(ids, tf.int32)
    message = f"{name} must be between 0 and {size - 1}, but the ids range over"
    if tf.executing_eagerly():  # NumPy takes a tenth of the time of the ops below
        values = ids.numpy()
        if values.size and not 0 <= values.min() <= values.max() < size:
            raise tf.errors.InvalidArgumentError(
                None, None, f"{message} [{values.min()}] [{values.max()}]"
            )
        return ids
    least, most = tf.reduce_min(ids), tf.reduce_max(ids)
    check = tf.raw_ops.Assert(condition=(least >= 0) & (most < size), data=[message, least, most])
    with tf.control_dependencies([check]):
        return tf.identity(ids)


def take_rows(table: keras.Variable, ids: tf.Tensor) -> tf.Tensor:
    """Unlike `keras.ops.take`, this never copies the table and never wraps a negative id."""
    return tf.gather(table.value, ids)
