"""The identities of tokens inside a TensorFlow graph, equal to those of `model.identity`."""

import tensorflow as tf

from hilbert_tf.graph.tracing import for_any_size
from hilbert_tf.model.identity import GREATEST_LENGTH, LENGTH_POWER
from hilbert_tf.text.ngrams import START
from hilbert_tf.text.sketches import START_WEIGHT, places, sketch_ngrams


def identities(forms: tf.Tensor, ngram_weights: tf.Tensor, dim: int) -> tf.Tensor:
    """[words, dim] for `WordLookup.forms` [words]. That of "" is zeros."""
    found = _identities(forms, ngram_weights, tf.constant(dim, tf.int64))
    return tf.ensure_shape(found, [None, dim])


@for_any_size
def _identities(forms: tf.Tensor, ngram_weights: tf.Tensor, dim: tf.Tensor) -> tf.Tensor:
    words = tf.size(forms, tf.int64)
    starts = tf.fill([words, 1], START)
    points = tf.concat([starts, tf.strings.unicode_decode(forms, "UTF-8")], axis=1)
    by_length = sketch_ngrams(tf.cast(points.values, tf.int64), points.value_rowids())
    owners, hashes, is_start = (tf.concat(parts, 0) for parts in zip(*by_length, strict=True))
    weights = tf.gather(ngram_weights, hashes % tf.size(ngram_weights, tf.int64))
    weights = tf.where(is_start, START_WEIGHT * weights, weights)

    columns, signs = map(tf.stack, zip(*places(hashes, dim), strict=True))
    values = weights * tf.cast(signs, tf.float32)
    cells = tf.math.unsorted_segment_sum(values, owners * dim + columns, words * dim)
    sketches = tf.reshape(cells, [words, dim])
    lengths = tf.maximum(tf.norm(sketches, axis=1, keepdims=True), 1e-12)
    return sketches * (tf.minimum(lengths**LENGTH_POWER, GREATEST_LENGTH) / lengths)
