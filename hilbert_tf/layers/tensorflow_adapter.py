"""What the layers need of TensorFlow itself: strings, ragged batches and checks inside a graph."""

from collections.abc import Callable
from typing import Any

import keras
import tensorflow as tf

from hilbert_tf.graph.identity import identities as identities
from hilbert_tf.graph.lemmas import Lemmatiser as Lemmatiser
from hilbert_tf.graph.lookup import UNKNOWN
from hilbert_tf.graph.lookup import WordLookup as WordLookup
from hilbert_tf.graph.relations import by_relation as by_relation
from hilbert_tf.graph.segmenting import can_find_tokens as can_find_tokens
from hilbert_tf.graph.segmenting import find_tokens as find_tokens
from hilbert_tf.graph.splitting import splitter as splitter
from hilbert_tf.graph.subwords import spelt_rows as spelt_rows
from hilbert_tf.graph.subwords import spelt_vectors as spelt_vectors
from hilbert_tf.graph.texts import join_phrases as join_phrases
from hilbert_tf.graph.texts import text_sums
from hilbert_tf.graph.token_forms import form_features as form_features
from hilbert_tf.model.text_rules import TextRules

WIDEST_FLOAT = "float64"
INDEX = "int64"  # a variable of int32 cannot be on a GPU
map_tokens = tf.ragged.map_flat_values


def compiles_unasked() -> bool:
    """Whether `Model.compile` would turn XLA on, which has no strings, before it sees an input."""
    return any(device.device_type != "CPU" for device in tf.config.list_physical_devices())


def as_tensor(tokens: Any) -> tf.Tensor | tf.RaggedTensor:
    return tokens if isinstance(tokens, tf.RaggedTensor) else tf.convert_to_tensor(tokens)


def take_rows(table: keras.Variable, ids: tf.Tensor) -> tf.Tensor:
    """Unlike `keras.ops.take`, this never copies the table and never wraps a negative id."""
    return tf.gather(table.value, ids)


def map_distinct(rows_of: Callable[[tf.Tensor], tf.Tensor], tokens: tf.Tensor) -> tf.Tensor:
    """[..., width] for [...] tokens. `rows_of` is given each of them once."""
    distinct, slots = tf.unique(tf.reshape(tokens, [-1]))
    rows = rows_of(distinct)
    mapped = tf.gather(rows, tf.reshape(slots, tf.shape(tokens)))
    return tf.ensure_shape(mapped, tokens.shape.concatenate(rows.shape[1:]))


def checked_ids(ids: tf.Tensor, size: int, role: str) -> tf.Tensor:
    """`ids` as integers. Raises if one is outside [0, size), where a GPU would return zeros."""
    if ids.dtype not in (tf.int32, tf.int64):
        ids = tf.cast(ids, tf.int32)
    message = f"A {role} id must be between 0 and {size - 1}, but the ids range over"
    if tf.executing_eagerly():  # NumPy takes a tenth of the time of the ops below
        values = ids.numpy()
        if values.size and not 0 <= values.min() <= values.max() < size:
            raise tf.errors.InvalidArgumentError(
                None, None, f"{message} [{values.min()}] [{values.max()}]"
            )
        return ids
    least = tf.reduce_min(ids)
    most = tf.reduce_max(ids)
    check = tf.raw_ops.Assert(condition=(least >= 0) & (most < size), data=[message, least, most])
    with tf.control_dependencies([check]):
        return tf.identity(ids)


def padded(words: tf.RaggedTensor) -> tf.Tensor:
    """[batch, time] with at least one step, because a recurrent layer cannot run for none."""
    dense = words.to_tensor()
    return tf.pad(dense, [[0, 0], [0, tf.maximum(1 - tf.shape(dense)[1], 0)]], constant_values="")


def step_mask(words: tf.Tensor) -> tf.Tensor:
    """True at each word of a padded batch, and at the first step of a text that has none.

    A mean over no steps would be NaN.
    """
    return (words != "") | (tf.range(tf.shape(words)[1]) == 0)


def unit_sums(
    words: tf.RaggedTensor,
    terms: Callable[[tf.Tensor], tf.Tensor],
    lookup: WordLookup,
    rules: TextRules,
) -> tf.Tensor:
    """A sum of zero has no direction, so it gets no gradient."""
    sums = text_sums(words, terms, lookup, rules)
    has_length = tf.cast(tf.reduce_any(sums != 0, -1, keepdims=True), sums.dtype)
    return tf.math.l2_normalize(sums, -1, 1e-24) * has_length


def relation_ids(lookup: WordLookup, names: tf.Tensor, known: list[str]) -> tf.Tensor:
    ids = tf.where(names == "", 0, lookup(names))  # "" is padding
    unknown = tf.reshape(names, [-1])[tf.reshape(ids, [-1]) == UNKNOWN]
    message = f"The relations are {', '.join(known)}, but got"
    with tf.control_dependencies([tf.Assert(tf.size(unknown) == 0, [message, unknown])]):
        return tf.identity(ids)
