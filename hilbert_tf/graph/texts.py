"""The words of texts inside a TensorFlow graph: joining phrases, and adding up vectors."""

from collections.abc import Callable, Iterable

import tensorflow as tf

from hilbert_tf.graph.lookup import UNKNOWN, WordLookup
from hilbert_tf.model.text_rules import ADDRESS, TextRules
from hilbert_tf.text.normal_form import EMOJI

_WORDLIKE = rf"(?s).*[\pL\pN{EMOJI}].*"  # as in `text_rules.is_mark`
_ADDRESS = rf"(?s).*(?:{ADDRESS}).*"


def join_phrases(tokens: tf.RaggedTensor, lookup: WordLookup) -> tf.RaggedTensor:
    """As `Tokenizer.join`: from the left, the longest run that is one of the look-up's words."""
    if not lookup.phrase_lengths:
        return tokens
    forms = tokens.with_values(lookup.forms(tokens.values))
    return longest_runs(forms, lookup, lookup.phrase_lengths, separator=" ")


def longest_runs(
    tokens: tf.RaggedTensor, lookup: WordLookup, lengths: Iterable[int], separator: str
) -> tf.RaggedTensor:
    """Joins forms, from the left, into the longest words of these rising lengths."""
    forms = tokens.values
    size = tf.size(forms, tf.int64)
    owners = tokens.value_rowids()
    places = tf.range(size)
    room = tf.gather(tokens.row_limits(), owners) - places  # to the end of the text

    # The longest word that starts at each place, and where it ends.
    words = forms
    ends = places + 1
    for length in lengths:
        spans = tf.minimum(places[:, None] + tf.range(length, dtype=tf.int64), size - 1)
        runs = tf.strings.reduce_join(tf.gather(forms, spans), 1, separator=separator)
        is_phrase = (length <= room) & (lookup.rows(runs) != UNKNOWN)
        words = tf.where(is_phrase, runs, words)
        ends = tf.where(is_phrase, places + length, ends)

    starts = _word_starts(ends)
    return tf.RaggedTensor.from_value_rowids(
        tf.gather(words, starts), tf.gather(owners, starts), tokens.nrows(), validate=False
    )


def text_sums(
    words: tf.RaggedTensor,
    embed: Callable[[tf.Tensor], tf.Tensor],
    lookup: WordLookup,
    rules: TextRules,
) -> tf.Tensor:
    """[texts, dim], in memory that grows only with the distinct words. `embed` gets their forms."""
    distinct, slots = tf.unique(lookup.forms(words.values), out_idx=tf.int64)
    is_wordlike = tf.strings.regex_full_match(distinct, _WORDLIKE)
    is_wordlike &= ~tf.strings.regex_full_match(distinct, _ADDRESS)
    emphasis = tf.where(is_wordlike, 1.0, float(rules.mark_weight))
    vectors = tf.cast(embed(distinct), tf.float32) * emphasis[:, None]

    # How often each text has each word, as the cells of a sparse matrix.
    width = tf.size(distinct, tf.int64)
    cells, _, times = tf.unique_with_counts(words.value_rowids() * width + slots)
    texts = cells // width
    counted = tf.cast(times, tf.float32)
    if rules.repeats is not None:  # as `TextRules.most_repeats`
        sizes = tf.math.unsorted_segment_sum(tf.ones_like(counted), texts, words.nrows())
        limits = tf.maximum(1.0, rules.repeats * tf.sqrt(sizes) - 1)
        counted = tf.minimum(counted, tf.gather(limits, texts))
    counts = tf.SparseTensor(
        indices=tf.stack([texts, cells % width], axis=1),
        values=counted,
        dense_shape=tf.stack([words.nrows(), width]),
    )
    sums = tf.sparse.sparse_dense_matmul(counts, vectors)
    return tf.ensure_shape(sums, [None, vectors.shape[-1]])


def _word_starts(ends: tf.Tensor) -> tf.Tensor:
    """A word starts where the one before it ends. Each round doubles the length of the jumps."""
    size = tf.size(ends, tf.int64)

    def is_unfinished(jumps: tf.Tensor, starts: tf.Tensor) -> tf.Tensor:
        return starts[-1] < size

    def doubled(jumps: tf.Tensor, starts: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        return tf.gather(jumps, jumps), tf.concat([starts, tf.gather(jumps, starts)], 0)

    _, starts = tf.while_loop(
        is_unfinished,
        doubled,
        (tf.concat([ends, [size]], 0), tf.zeros([1], tf.int64)),
        shape_invariants=(tf.TensorShape([None]), tf.TensorShape([None])),
    )
    return starts[starts < size]
