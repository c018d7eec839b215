"""A trained tagger or classifier as a SavedModel that takes raw tokens or texts.

One on a Hugging Face encoder takes vectors, and holds a copy of the encoder that makes them.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import tensorflow as tf

from hilbert_tf.distilling.word_encoder import WordEncoder
from hilbert_tf.downstream.batches import padded, prediction_batches
from hilbert_tf.downstream.network import Network
from hilbert_tf.downstream.word_states import encoded
from hilbert_tf.export.saved_model import save_signatures
from hilbert_tf.graph.lemmas import Lemmatiser
from hilbert_tf.graph.lookup import UNKNOWN
from hilbert_tf.graph.splitting import can_split, splitter
from hilbert_tf.graph.texts import join_phrases
from hilbert_tf.io import storage
from hilbert_tf.model.folder import ASSETS, MODEL_FORMAT
from hilbert_tf.text.tokenizer import Tokenizer

TAGGER_FORMAT = storage.FolderFormat("tagger", 3, MODEL_FORMAT.metadata_file)
CLASSIFIER_FORMAT = storage.FolderFormat("classifier", 3, MODEL_FORMAT.metadata_file)
ENCODER = f"{ASSETS}/encoder"


def write_network(network: Network, tokenizer: Tokenizer, limit: int | None, folder: Path) -> None:
    """`serving_default` labels `tokens` [batch, time], and `texts` labels raw `texts` [n].

    A classifier takes lemmas and joins phrases as its model does, and
    reads no more than `limit` words.
    """
    assert network.embedding
    split = splitter(tokenizer.kind, tokenizer.language, tokenizer.rules)
    lookup = network.embedding.lookup()
    lemmas = tokenizer.lemmas if network.pooled else {}
    lemmatise = Lemmatiser(lemmas, tokenizer.lowercase, tokenizer.rules)

    def labelled(words: tf.Tensor) -> dict[str, tf.Tensor]:
        found = _labelled(network, words)
        return (
            found
            if network.pooled
            else found | {"labels": tf.where(words == "", "", found["labels"])}
        )

    def classified(tokens: tf.RaggedTensor) -> dict[str, tf.Tensor]:
        return labelled(join_phrases(lemmatise(tokens), lookup)[:, :limit].to_tensor())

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

    saved = _weights(network)
    saved.lookup = lookup
    saved.lemmatise = lemmatise
    raw = {}
    if can_split(tokenizer.kind, tokenizer.language, tokenizer.rules):
        raw["texts"] = from_texts
    save_signatures(saved, {"serving_default": from_tokens, **raw}, folder)


def write_with_encoder(network: Network, encoder: WordEncoder, folder: Path) -> None:
    """`serving_default` labels `vectors` [batch, time, layers, dim], padded with zeros."""
    encoder.copy_to(folder / ENCODER)
    functions = {"serving_default": lambda vectors: _labelled(network, vectors)}
    save_signatures(_weights(network), functions, folder, vectors=(network.reads.shape, tf.float16))


def predict(
    folder: storage.PathLike, metadata: dict[str, Any], sentences: Sequence[list[str]]
) -> list[Any]:
    """For each sentence, the tags of its tokens or its one label."""
    folder = Path(folder).expanduser()
    rows: Sequence = sentences
    loaded, name, kind = tf.saved_model.load(str(folder)), "tokens", tf.string
    if "encoder" in metadata and sentences:
        encoder, name, kind = WordEncoder(folder / ENCODER), "vectors", tf.float16
        rows = encoded(encoder, [s or [""] for s in sentences], metadata["encoder"]["layers"])
    results: dict[int, Any] = {}
    for batch in prediction_batches(rows):
        inputs = {name: tf.constant(padded(rows, batch), kind)}
        labels = loaded.signatures["serving_default"](**inputs)["labels"].numpy()
        for at, row in zip(batch, labels, strict=True):
            size = len(sentences[at])
            results[at] = row.decode() if labels.ndim == 1 else [t.decode() for t in row[:size]]
    return [results[at] for at in range(len(sentences))]


def _labelled(network: Network, batch: tf.Tensor) -> dict[str, tf.Tensor]:
    # One more column of padding, because the LSTM cannot run for no steps.
    margins = [[0, int(axis == 1)] for axis in range(batch.shape.rank)]
    logits = network.logits(tf.pad(batch, margins, constant_values=tf.zeros([], batch.dtype)))
    logits = logits if network.pooled else logits[:, :-1]
    labels = tf.gather(network.labels, tf.argmax(logits, axis=-1))
    return {"labels": labels, "probabilities": tf.nn.softmax(logits)}


def _weights(network: Network) -> tf.Module:
    saved = tf.Module()  # tracking the Keras model itself would store every weight twice
    saved.weights = [variable.value for variable in network.variables]
    return saved
