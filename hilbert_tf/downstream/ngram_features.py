"""The words, word pairs and character n-grams of texts, counted in TensorFlow's own ops.

Training and the SavedModel share this one definition.
"""

from typing import NamedTuple

import tensorflow as tf

BUCKETS = 1 << 22  # for each kind of feature; so many that few features share one
KINDS = WORDS, WORD_PAIRS, CHARACTERS = range(3)
CHARACTER_LENGTHS = (2, 3, 4, 5)


class FeatureCounts(NamedTuple):
    """The cells of a sparse [texts, features] matrix. A feature is kind * BUCKETS + its hash."""

    texts: tf.Tensor
    features: tf.Tensor
    times: tf.Tensor


def count_features(words: tf.RaggedTensor) -> FeatureCounts:
    """Of [texts, (words)] in normal form."""
    texts = words.value_rowids()
    distinct, slots = tf.unique(words.values, out_idx=tf.int64)
    letters = tf.strings.unicode_split(tf.strings.join([" ", distinct, " "]), "UTF-8")
    runs = tf.strings.ngrams(letters, CHARACTER_LENGTHS, separator="")
    characters = tf.gather(runs.with_values(_hashed(runs.values, CHARACTERS)), slots)
    pairs = tf.strings.ngrams(words, 2, pad_values="")

    owners = [texts, pairs.value_rowids(), tf.gather(texts, characters.value_rowids())]
    features = [_hashed(words.values, WORDS), _hashed(pairs.values, WORD_PAIRS), characters.values]
    width = len(KINDS) * BUCKETS
    cells, _, times = tf.unique_with_counts(tf.concat(owners, 0) * width + tf.concat(features, 0))
    return FeatureCounts(cells // width, cells % width, times)


def _hashed(strings: tf.Tensor, kind: int) -> tf.Tensor:
    return kind * BUCKETS + tf.strings.to_hash_bucket_fast(strings, BUCKETS)
