"""Vectors for unknown words inside a TensorFlow graph, equal to those of `Embeddings`."""

from collections.abc import Callable

import tensorflow as tf

from hilbert_tf.graph.lookup import STRINGS
from hilbert_tf.text.ngrams import END, START, Ngrams, ngrams


def spelt_vectors(table: tf.Tensor, forms: tf.Tensor, unknown: tf.Tensor) -> tf.Tensor:
    """[..., dim] for `WordLookup.forms` [...]: from the n-grams where `unknown`, else zeros."""
    wanted = tf.where(unknown, forms, "")  # "" has no n-gram
    words, slots = tf.unique(tf.reshape(wanted, [-1]))
    found = _ngrams(words, table.shape[0])
    vectors = tf.sparse.segment_sqrt_n(
        table, found.buckets, found.owners, num_segments=tf.size(words)
    )
    vectors = tf.gather(vectors, tf.reshape(slots, tf.shape(forms)))
    return tf.ensure_shape(vectors, forms.shape.concatenate(table.shape[1:]))


def spelt_rows(
    rows_of: Callable[[tf.Tensor], tf.Tensor], buckets: int, forms: tf.Tensor
) -> tf.Tensor:
    """[n, dim] for [n] forms, from a table that only `rows_of` can read. "" gets zeros."""
    found = _ngrams(forms, buckets)
    return tf.math.unsorted_segment_sqrt_n(rows_of(found.buckets), found.owners, tf.size(forms))


@tf.function(input_signature=[STRINGS, tf.TensorSpec([], tf.int64)], autograph=False)
def _ngrams(words: tf.Tensor, bucket_count: tf.Tensor) -> Ngrams:
    """The n-grams of every length, in the order of the words."""
    starts = tf.fill([tf.size(words), 1], START)
    ends = tf.fill([tf.size(words), 1], END)
    points = tf.concat([starts, tf.strings.unicode_decode(words, "UTF-8"), ends], axis=1)
    by_length = list(ngrams(tf.cast(points.values, tf.int64), points.value_rowids(), bucket_count))
    owners = tf.concat([found.owners for found in by_length], 0)
    buckets = tf.concat([found.buckets for found in by_length], 0)
    order = tf.argsort(owners, stable=True)
    return Ngrams(tf.gather(owners, order), tf.gather(buckets, order))
