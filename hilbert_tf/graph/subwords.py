"""Vectors for unknown words inside a TensorFlow graph, equal to those of `Embeddings`."""

import tensorflow as tf

from hilbert_tf.graph.lookup import STRINGS
from hilbert_tf.text.ngrams import END, START, ngrams


def spelt_vectors(table: tf.Tensor, forms: tf.Tensor, unknown: tf.Tensor) -> tf.Tensor:
    """[..., dim] for `WordLookup.forms` [...]: from the n-grams where `unknown`, else zeros."""
    words, slots = tf.unique(tf.reshape(tf.where(unknown, forms, ""), [-1]))  # "" has no n-gram
    owners, buckets = _ngrams(words, table.shape[0])
    vectors = tf.sparse.segment_sqrt_n(table, buckets, owners, num_segments=tf.size(words))
    vectors = tf.gather(vectors, tf.reshape(slots, tf.shape(forms)))
    return tf.ensure_shape(vectors, forms.shape.concatenate(table.shape[1:]))


@tf.function(input_signature=[STRINGS, tf.TensorSpec([], tf.int64)], autograph=False)
def _ngrams(words: tf.Tensor, buckets: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """The word and the bucket of each n-gram, in the order of the words."""
    marks = [tf.fill([tf.size(words), 1], mark) for mark in (START, END)]
    points = tf.concat([marks[0], tf.strings.unicode_decode(words, "UTF-8"), marks[1]], axis=1)
    found = ngrams(tf.cast(points.values, tf.int64), points.value_rowids(), buckets)
    owners, rows = (tf.concat(list(part), 0) for part in zip(*found, strict=True))
    order = tf.argsort(owners, stable=True)
    return tf.gather(owners, order), tf.gather(rows, order)
