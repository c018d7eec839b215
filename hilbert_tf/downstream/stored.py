"""A trained tagger or classifier as a SavedModel that takes raw tokens."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import tensorflow as tf

from hilbert_tf.downstream.fitting import PREDICTION_BATCH, length_batches, padded
from hilbert_tf.downstream.network import Network
from hilbert_tf.io import storage
from hilbert_tf.model.stored import MODEL_FORMAT

TAGGER_FORMAT = storage.FolderFormat("tagger", 1, MODEL_FORMAT.metadata_file)
CLASSIFIER_FORMAT = storage.FolderFormat("classifier", 1, MODEL_FORMAT.metadata_file)


def write_network(network: Network, labels: list[str], folder: Path) -> None:
    """`serving_default` maps `tokens` [batch, time] to `labels` and `probabilities`."""

    def serve(tokens: tf.Tensor) -> dict[str, tf.Tensor]:
        # One more column of padding, because the LSTM cannot run for no steps.
        logits = network(tf.pad(tokens, [[0, 0], [0, 1]], constant_values=""))
        logits = logits if network.pooled else logits[:, :-1]
        chosen = tf.gather(labels, tf.argmax(logits, axis=-1))
        return {
            "labels": chosen if network.pooled else tf.where(tokens == "", "", chosen),
            "probabilities": tf.nn.softmax(logits),
        }

    # Tracking the Keras model itself would store every weight twice.
    module = tf.Module()
    module.weights = [variable.value for variable in network.variables]
    module.lookup = network.embedding.lookup
    tokens = tf.TensorSpec([None, None], tf.string, "tokens")
    signature = tf.function(serve, autograph=False).get_concrete_function(tokens)
    tf.saved_model.save(module, str(folder), signatures=signature)


def predict(folder: storage.PathLike, sentences: Sequence[list[str]]) -> list[Any]:
    """For each sentence, the tags of its tokens or its one label."""
    loaded = tf.saved_model.load(str(Path(folder).expanduser()))
    results: dict[int, Any] = {}
    for batch in length_batches(sentences, PREDICTION_BATCH):
        labels = loaded.signatures["serving_default"](tokens=padded(sentences, batch, tf.string))
        for at, row in zip(batch, labels["labels"].numpy(), strict=True):
            results[at] = row.decode() if isinstance(row, bytes) else [t.decode() for t in row if t]
    return [results[at] for at in range(len(sentences))]
