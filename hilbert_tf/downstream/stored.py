"""A trained tagger or classifier as a SavedModel that takes raw tokens or texts."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import tensorflow as tf

from hilbert_tf.downstream.fitting import PREDICTION_BATCH, length_batches, padded
from hilbert_tf.downstream.network import Network
from hilbert_tf.export.saved_model import save_signatures
from hilbert_tf.graph.lookup import UNKNOWN
from hilbert_tf.graph.splitting import can_split, splitter
from hilbert_tf.graph.texts import join_phrases
from hilbert_tf.io import storage
from hilbert_tf.model.stored import MODEL_FORMAT
from hilbert_tf.text.tokenizer import Tokenizer

TAGGER_FORMAT = storage.FolderFormat("tagger", 1, MODEL_FORMAT.metadata_file)
CLASSIFIER_FORMAT = storage.FolderFormat("classifier", 1, MODEL_FORMAT.metadata_file)


def write_network(network: Network, tokenizer: Tokenizer, limit: int | None, folder: Path) -> None:
    """`serving_default` labels `tokens` [batch, time], and `texts` labels raw `texts` [n].

    A classifier joins phrases, and reads no more than `limit` words.
    """
    split, lookup = splitter(tokenizer.kind, tokenizer.language), network.embedding.lookup()

    def labelled(words: tf.Tensor) -> dict[str, tf.Tensor]:
        # One more column of padding, because the LSTM cannot run for no steps.
        logits = network.logits(tf.pad(words, [[0, 0], [0, 1]], constant_values=""))
        logits = logits if network.pooled else logits[:, :-1]
        chosen = tf.gather(network.labels, tf.argmax(logits, axis=-1))
        return {
            "labels": chosen if network.pooled else tf.where(words == "", "", chosen),
            "probabilities": tf.nn.softmax(logits),
        }

    def classified(tokens: tf.RaggedTensor) -> dict[str, tf.Tensor]:
        return labelled(join_phrases(tokens, lookup)[:, :limit].to_tensor())

    def from_tokens(tokens: tf.Tensor) -> dict[str, tf.Tensor]:
        if not network.pooled:
            return labelled(tokens)
        # An unknown "token" with a space in it is a text, and so is split.
        flat = tf.reshape(tokens, [-1])
        is_text = tf.strings.regex_full_match(flat, r"(?s).*\s.*") & (lookup(flat) == UNKNOWN)
        kept = tf.ragged.boolean_mask(flat[:, None], (~is_text & (flat != ""))[:, None])
        cells = tf.concat([kept, split(tf.where(is_text, flat, ""))], axis=1)
        rows, width = tf.unstack(tf.shape(tokens, tf.int64))
        ends = tf.gather(cells.row_splits, tf.range(rows + 1) * width)
        return classified(tf.RaggedTensor.from_row_splits(cells.values, ends, validate=False))

    def from_texts(texts: tf.Tensor) -> dict[str, tf.Tensor]:
        if network.pooled:
            return classified(split(texts))
        return {"tokens": (tokens := split(texts).to_tensor()), **labelled(tokens)}

    saved = tf.Module()  # tracking the Keras model itself would store every weight twice
    saved.weights, saved.lookup = [variable.value for variable in network.variables], lookup
    raw = {"texts": from_texts} if can_split(tokenizer.kind, tokenizer.language) else {}
    save_signatures(saved, {"serving_default": from_tokens, **raw}, folder)


def predict(folder: storage.PathLike, sentences: Sequence[list[str]]) -> list[Any]:
    """For each sentence, the tags of its tokens or its one label."""
    loaded = tf.saved_model.load(str(Path(folder).expanduser()))
    results: dict[int, Any] = {}
    for batch in length_batches(sentences, PREDICTION_BATCH):
        tokens = tf.constant(padded(sentences, batch), tf.string)
        labels = loaded.signatures["serving_default"](tokens=tokens)
        for at, row in zip(batch, labels["labels"].numpy(), strict=True):
            results[at] = row.decode() if isinstance(row, bytes) else [t.decode() for t in row if t]
    return [results[at] for at in range(len(sentences))]
