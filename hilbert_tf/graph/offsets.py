"""Tokens and their places in raw texts, inside a TensorFlow graph, as `text.offsets` finds them."""

from typing import NamedTuple

import tensorflow as tf

from hilbert_tf.graph.lookup import rewritten
from hilbert_tf.graph.splitting import splitter
from hilbert_tf.text.offsets import UNCOUNTED, Pieces, pieces_of

_ANY_SPACE = r"[\t-\r\x1c-\x1f\x85\pZ]"


class LocatedTokens(NamedTuple):
    """Each is [texts, (tokens)]. `starts` and `ends` count characters, not bytes."""

    tokens: tf.RaggedTensor
    starts: tf.RaggedTensor
    ends: tf.RaggedTensor


def located_tokens(texts: tf.Tensor, kind: str, language: str, rules: int) -> LocatedTokens:
    """The tokens that `splitter` finds in [n] texts."""
    valid = tf.strings.unicode_transcode(texts, "UTF-8", "UTF-8")
    chunks = tf.strings.split(tf.strings.regex_replace(valid, _ANY_SPACE, " "), " ")
    chunk_starts = _sums_before(chunks, _length(chunks.values) + 1)
    distinct, slots = tf.unique(chunks.values)
    tokens = splitter(kind, language, rules)(distinct)
    within_chunk = _located(tokens, distinct, pieces_of(kind, rules))

    tokens, starts, ends = (tf.gather(each, slots) for each in within_chunk)
    shifts = tf.gather(chunk_starts, tokens.value_rowids())
    text_splits = tf.gather(tokens.row_splits, chunks.row_splits)
    tokens = tf.RaggedTensor.from_row_splits(tokens.values, text_splits, validate=False)
    return LocatedTokens(
        tokens, tokens.with_values(starts.values + shifts), tokens.with_values(ends.values + shifts)
    )


def _located(tokens: tf.RaggedTensor, chunks: tf.Tensor, rules: Pieces) -> LocatedTokens:
    """Within each chunk."""
    pieces = tf.strings.split(tf.strings.regex_replace(chunks, rules.pattern, r"\0 "))
    piece_lengths = _length(pieces.values)
    piece_starts = _sums_before(pieces, piece_lengths)
    totals = tf.cumsum(_length(rewritten(pieces.values, rules.counted)))  # over all the chunks

    owners = tokens.value_rowids()
    lowest = tf.gather(pieces.row_starts(), owners)
    highest = tf.gather(pieces.row_limits(), owners) - 1
    sizes = _length(rewritten(tokens.values, [UNCOUNTED]))
    passed = tf.gather(tf.pad(totals, [[1, 0]]), lowest) + _sums_before(tokens, sizes)
    first = tf.minimum(tf.searchsorted(totals, passed, "right", tf.int64), highest)
    last = tf.searchsorted(totals, passed + sizes, "left", tf.int64)
    last = tf.minimum(tf.maximum(last, first), highest)
    return LocatedTokens(
        tokens,
        tokens.with_values(tf.gather(piece_starts, first)),
        tokens.with_values(tf.gather(piece_starts + piece_lengths, last)),
    )


def _length(strings: tf.Tensor) -> tf.Tensor:
    return tf.strings.length(strings, unit="UTF8_CHAR")


def _sums_before(rows: tf.RaggedTensor, numbers: tf.Tensor) -> tf.Tensor:
    """Given a number for each value, the sum of those that come before it in its row."""
    sums = tf.cumsum(numbers, exclusive=True)
    return sums - tf.gather(sums, tf.gather(rows.row_starts(), rows.value_rowids()))
