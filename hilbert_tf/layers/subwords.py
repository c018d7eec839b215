"""Vectors for unknown words inside a TensorFlow graph, equal to those of `Embeddings`."""

import tensorflow as tf

from hilbert_tf.layers.word_lookup import WordLookup
from hilbert_tf.text.ngrams import END, START, ngrams


def made_up_vectors(
    lookup: WordLookup, table: tf.Variable, tokens: tf.Tensor, unknown: tf.Tensor
) -> tf.Tensor:
    """[..., dim] for strings [...]: from the n-grams where `unknown`, and zeros elsewhere."""
    words, slots = tf.unique(tf.reshape(tf.where(unknown, tokens, ""), [-1]))  # "" has no n-gram
    count = tf.size(words, tf.int64)
    marks = [tf.fill([count, 1], mark) for mark in (START, END)]
    points = tf.concat([marks[0], lookup.code_points(words), marks[1]], axis=1)
    found = ngrams(tf.cast(points.values, tf.int64), points.value_rowids(), table.shape[0])
    owners, buckets = (tf.concat(list(part), 0) for part in zip(*found, strict=True))
    order = tf.argsort(owners, stable=True)
    vectors = tf.sparse.segment_sqrt_n(
        table, tf.gather(buckets, order), tf.gather(owners, order), num_segments=count
    )
    vectors = tf.gather(vectors, tf.reshape(slots, tf.shape(tokens)))
    return tf.ensure_shape(vectors, tokens.shape.concatenate(table.shape[1:]))
