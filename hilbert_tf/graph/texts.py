"""The words of texts inside a TensorFlow graph: joining phrases, and adding up vectors."""

from collections.abc import Callable

import tensorflow as tf

from hilbert_tf.graph.lookup import UNKNOWN, WordLookup


def join_phrases(tokens: tf.RaggedTensor, lookup: WordLookup) -> tf.RaggedTensor:
    """As `Tokenizer.join`: from the left, the longest run that is one of the look-up's words."""
    if not lookup.phrase_lengths:
        return tokens
    words = forms = lookup.forms(tokens.values)
    size, owners = tf.size(forms, tf.int64), tokens.value_rowids()
    at = tf.range(size)
    room, following = tf.gather(tokens.row_limits(), owners) - at, at + 1
    for length in lookup.phrase_lengths:
        places = tf.minimum(at[:, None] + tf.range(length, dtype=tf.int64), size - 1)
        runs = tf.strings.reduce_join(tf.gather(forms, places), 1, separator=" ")
        found = (length <= room) & (lookup.rows(runs) != UNKNOWN)
        words, following = tf.where(found, runs, words), tf.where(found, at + length, following)

    # A word starts where the one before it ends. Each round doubles the length of the jumps.
    _, starts = tf.while_loop(
        lambda jumps, starts: starts[-1] < size,
        lambda jumps, starts: (
            tf.gather(jumps, jumps),
            tf.concat([starts, tf.gather(jumps, starts)], 0),
        ),
        (tf.concat([following, [size]], 0), tf.zeros([1], tf.int64)),
        shape_invariants=(tf.TensorShape([None]), tf.TensorShape([None])),
    )
    starts = starts[starts < size]
    return tf.RaggedTensor.from_value_rowids(
        tf.gather(words, starts), tf.gather(owners, starts), tokens.nrows(), validate=False
    )


def text_sums(words: tf.RaggedTensor, embed: Callable[[tf.Tensor], tf.Tensor]) -> tf.Tensor:
    """[texts, dim], in memory that grows only with the distinct words."""
    distinct, slots = tf.unique(words.values)
    vectors = tf.cast(embed(distinct), tf.float32)
    return tf.sparse.segment_sum(vectors, slots, words.value_rowids(), num_segments=words.nrows())
