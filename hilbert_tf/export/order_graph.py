"""`order.part` and `order.blanks` in TensorFlow's ops. Their constants are imported, not copied."""

from typing import NamedTuple

import numpy as np
import tensorflow as tf

from hilbert_tf.counts.codes import DISTANCES, EDGE, FIRST_WORD, REACH
from hilbert_tf.graph.tracing import for_any_size
from hilbert_tf.order import blanks
from hilbert_tf.order.part import OFFSETS
from hilbert_tf.order.reading import BLANK

KINDS = ("both", "after", "before")  # of blanks, in the order of the rows of `Window.weights`


class StoredOrder(NamedTuple):
    """The arrays of `Order` that the graph reads."""

    later: tf.Tensor
    later_scales: tf.Tensor
    later_bias: tf.Tensor
    earlier: tf.Tensor
    earlier_scales: tf.Tensor
    earlier_bias: tf.Tensor
    maps: tf.Tensor
    pair_starts: tf.Tensor
    pair_partners: tf.Tensor
    pair_corrections: tf.Tensor


class OrderTables(NamedTuple):
    """The same, ready for use. The corrections of every offset are in order of their `_key`."""

    later: tf.Tensor
    later_bias: tf.Tensor
    earlier: tf.Tensor
    earlier_bias: tf.Tensor
    maps: tf.Tensor
    keys: tf.Tensor
    corrections: tf.Tensor


class Window(NamedTuple):
    """What a blank needs beside the tables of order."""

    covectors: tf.Tensor
    vectors: tf.Tensor
    bias: tf.Tensor
    log_prior: tf.Tensor
    weights: tf.Tensor


@for_any_size
def order_tables(stored: StoredOrder) -> OrderTables:
    """It runs once, when the SavedModel is loaded."""
    codes = tf.shape(stored.later, tf.int64)[0]
    rows = _owners(tf.reshape(stored.pair_starts[:, 1:], [-1]))
    distances = rows // codes + 1
    later = rows % codes
    earlier = tf.cast(stored.pair_partners, tf.int64)

    backward = _key(codes, -distances, later, earlier)  # as they are stored, so in order
    forward = _key(codes, distances, earlier, later)
    places = tf.argsort(forward)
    values = stored.pair_corrections
    return OrderTables(
        later=tf.cast(stored.later, tf.float32) * stored.later_scales[:, None],
        later_bias=stored.later_bias,
        earlier=tf.cast(stored.earlier, tf.float32) * stored.earlier_scales[:, None],
        earlier_bias=stored.earlier_bias,
        maps=stored.maps,
        # A last key, past all others, ends every search.
        keys=tf.concat([backward, tf.gather(forward, places), [tf.int64.max]], 0),
        corrections=tf.concat([values, tf.gather(values, places), [0.0]], 0),
    )


@for_any_size
def pair_scores(
    order: OrderTables, context: tf.Tensor, focal: tf.Tensor, offset: tf.Tensor
) -> tf.Tensor:
    """As `Order.pair_scores`, with one of OFFSETS for each pair, [n]."""
    later = tf.where(offset > 0, context, focal)
    earlier = tf.where(offset > 0, focal, context)
    mapped = tf.gather(order.later, later) @ order.maps
    by_distance = tf.reduce_sum(mapped * tf.gather(order.earlier, earlier), axis=-1)
    by_distance += tf.gather(order.later_bias, later, axis=1)
    by_distance += tf.gather(order.earlier_bias, earlier, axis=1)
    scores = tf.gather(tf.transpose(by_distance), tf.abs(offset) - 1, batch_dims=1)

    wanted = _key(tf.shape(order.later)[0], offset, focal, context)
    places = tf.searchsorted(order.keys, wanted)
    is_found = tf.gather(order.keys, places) == wanted
    return scores + tf.where(is_found, tf.gather(order.corrections, places), 0.0)


@for_any_size
def sides_of(texts: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """What stands before each blank and then after it, [2 * texts]; and whether there is one."""
    parts = tf.strings.split(tf.strings.regex_replace(texts, BLANK.pattern, "___"), "___")
    return tf.reshape(parts.to_tensor(shape=[None, 2]), [-1]), parts.row_lengths() == 2


@for_any_size
def blank_logits(
    order: OrderTables, window: Window, codes: tf.Tensor, row_splits: tf.Tensor
) -> tf.Tensor:
    """As `Blanks.logits`, [blanks, words], from the ragged codes of `sides_of`."""
    passages = _passages(codes, row_splits)
    kinds = tf.where(passages[:, REACH - 1] == EDGE, KINDS.index("after"), KINDS.index("both"))
    kinds = tf.where(passages[:, REACH + 1] == EDGE, KINDS.index("before"), kinds)
    weights = tf.gather(window.weights, kinds)

    salience = blanks.FREQUENT_SHARE / (blanks.FREQUENT_SHARE + tf.exp(window.log_prior))
    terms = {
        "prior": window.log_prior,
        "topic": _topic(window, salience, passages),
        "repeat": _repeat(salience, passages),
    }
    for offset in OFFSETS:
        terms[f"offset {offset}"] = _near(order, passages[:, REACH - offset], offset)
    return sum(weights[:, at, None] * terms[name] for at, name in enumerate(blanks.TERMS))


def _passages(codes: tf.Tensor, row_splits: tf.Tensor) -> tf.Tensor:
    """As `passages_of`. The middle is EDGE."""
    steps = np.arange(-REACH, REACH + 1)
    places = row_splits[1::2, None] + (steps - (steps > 0))
    is_inside = (row_splits[:-1:2, None] <= places) & (places < row_splits[2::2, None])
    places = tf.where(is_inside & (steps != 0), places, tf.size(codes, tf.int64))
    return tf.gather(tf.concat([codes, [EDGE]], 0), places)


def _topic(window: Window, salience: tf.Tensor, passages: tf.Tensor) -> tf.Tensor:
    """Without the passage's own biases, which are the same for every word."""
    rows = tf.maximum(passages - FIRST_WORD, 0)
    distances = np.abs(np.arange(-REACH, REACH + 1, dtype=np.float32)).clip(min=1)
    shares = tf.gather(salience, rows) / distances**blanks.DISTANCE_POWER
    shares = tf.where(passages >= FIRST_WORD, shares, 0.0)
    shares /= 2 * tf.sqrt(tf.maximum(tf.reduce_sum(shares, 1, keepdims=True), 1))

    as_contexts = tf.einsum("bp,bpd->bd", shares, tf.gather(window.covectors, rows))
    as_focal_words = tf.einsum("bp,bpd->bd", shares, tf.gather(window.vectors, rows))
    scores = tf.matmul(as_contexts, window.vectors, transpose_b=True)
    scores += tf.matmul(as_focal_words, window.covectors, transpose_b=True)
    return scores + tf.reduce_sum(shares, 1, keepdims=True) * window.bias


def _repeat(salience: tf.Tensor, passages: tf.Tensor) -> tf.Tensor:
    cells = tf.where(passages >= FIRST_WORD)
    words = tf.cast(tf.gather_nd(passages, cells) - FIRST_WORD, tf.int64)
    shape = [tf.shape(passages, tf.int64)[0], tf.size(salience, tf.int64)]
    times = tf.scatter_nd(tf.stack([cells[:, 0], words], 1), tf.ones_like(words), shape)
    return tf.where(times > 0, salience, 0.0)


def _near(order: OrderTables, neighbours: tf.Tensor, offset: int) -> tf.Tensor:
    """The PMI of each word at `offset` from each neighbour, but for the neighbour's own bias."""
    number = DISTANCES.index(abs(offset))
    if offset > 0:
        queries = tf.gather(order.earlier, neighbours) @ tf.transpose(order.maps[number])
        scores = tf.matmul(queries, order.later, transpose_b=True) + order.later_bias[number]
    else:
        queries = tf.gather(order.later, neighbours) @ order.maps[number]
        scores = tf.matmul(queries, order.earlier, transpose_b=True) + order.earlier_bias[number]

    codes = tf.shape(order.later, tf.int64)[0]
    firsts = _key(codes, offset, neighbours, 0)
    runs = tf.ragged.range(
        tf.searchsorted(order.keys, firsts), tf.searchsorted(order.keys, firsts + codes)
    )
    contexts = tf.gather(order.keys, runs.values) % codes
    cells = tf.stack([_owners(runs.row_splits[1:]), contexts], 1)
    scores = tf.tensor_scatter_nd_add(scores, cells, tf.gather(order.corrections, runs.values))
    return tf.where(neighbours[:, None] == EDGE, 0.0, scores[:, FIRST_WORD:])


def _owners(ends: tf.Tensor) -> tf.Tensor:
    """The run that each item is in, from where the runs end. `tf.repeat` takes many more ops."""
    items = tf.range(tf.maximum(tf.reduce_max(ends), 0))
    return tf.searchsorted(ends, items, side="right", out_type=tf.int64)


def _key(codes: tf.Tensor, offset: tf.Tensor, focal: tf.Tensor, context: tf.Tensor) -> tf.Tensor:
    """In order of the offset (-1, -2, 1, 2), then of the focal code, then of the context's."""
    codes, offset, focal, context = (tf.cast(x, tf.int64) for x in (codes, offset, focal, context))
    rank = tf.where(offset > 0, len(DISTANCES) + offset, -offset)
    return (rank * codes + focal) * codes + context
