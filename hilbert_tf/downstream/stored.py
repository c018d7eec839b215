"""The folder of a tagger or classifier: a SavedModel, and what Python needs to feed it.

One on a Hugging Face encoder takes vectors, and holds a copy of the encoder that makes them.
"""

import dataclasses
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import keras
import numpy as np
import tensorflow as tf

from hilbert_tf.corpus.formats import objects
from hilbert_tf.distilling.word_encoder import WordEncoder
from hilbert_tf.downstream.batches import Row, padded, prediction_batches
from hilbert_tf.downstream.metrics import Scores
from hilbert_tf.downstream.network import Network
from hilbert_tf.downstream.options import NetworkOptions
from hilbert_tf.downstream.word_states import encoded
from hilbert_tf.export.saved_model import save_signatures
from hilbert_tf.io.storage import FolderFormat, Metadata, StoredFolder
from hilbert_tf.model.folder import ASSETS, MODEL_FORMAT
from hilbert_tf.text.normal_form import FIRST_RULES
from hilbert_tf.text.tokenizer import Tokenizer

TAGGER_FORMAT = FolderFormat("tagger", 3, MODEL_FORMAT.metadata_file)
CLASSIFIER_FORMAT = FolderFormat("classifier", 3, MODEL_FORMAT.metadata_file)
ENCODER = f"{ASSETS}/encoder"

Outputs = dict[str, tf.Tensor]
Texts = Iterable[str | Sequence[str]]


class Served(NamedTuple):
    labels: np.ndarray  # or just bytes, where a text has one
    probabilities: np.ndarray


def results_of(epoch: int, scores: Mapping[str, Scores]) -> Metadata:
    """What `tag` and `classify` return, from the scores of each split."""
    return {
        "epoch": epoch,
        **{split: own.overall for split, own in scores.items()},
        "by_label": {split: own.by_label for split, own in scores.items()},
    }


def described(options: NetworkOptions, tokenizer: Tokenizer, labels: list[str]) -> Metadata:
    """The metadata that taggers and classifiers share."""
    tokenising = {
        "tokenizer": tokenizer.kind,
        "language": tokenizer.language,
        "token_rules": tokenizer.rules,
    }
    return {"options": dataclasses.asdict(options), "tokenising": tokenising, "labels": labels}


def resources(variables: Iterable[keras.Variable], tables: Iterable[tf.Module]) -> tf.Module:
    """What a SavedModel must track. Tracking the layers would store every weight twice."""
    saved = tf.Module()
    saved.weights = [variable.value for variable in variables]
    saved.tables = list(tables)
    return saved


def write_with_encoder(
    network: Network, encoder: WordEncoder, labelled: Callable[[tf.Tensor], Outputs], folder: Path
) -> None:
    """`serving_default` labels `vectors` [batch, time, layers, dim], padded with zeros."""
    encoder.copy_to(folder / ENCODER)
    save_signatures(
        resources(network.variables, []),
        {"serving_default": lambda vectors: labelled(vectors)},
        folder,
        vectors=(network.reads.shape, tf.float16),
    )


def with_a_step(batch: tf.Tensor) -> tf.Tensor:
    """With one more column of padding, because an LSTM cannot run for no steps."""
    margins = [[0, int(axis == 1)] for axis in range(batch.shape.rank)]
    return tf.pad(batch, margins, constant_values=tf.zeros([], batch.dtype))


def listed_texts(given: Texts) -> list[str | list[str]]:
    """Each a string, or a list of tokens without any that are empty."""
    read = [given] if isinstance(given, str) else objects.object_texts(given, None)
    return [item if isinstance(item, str) else list(filter(None, map(str, item))) for item in read]


def stored_tokenizer(metadata: Metadata) -> Tokenizer:
    """It splits as in training, and keeps case. Format 2 lacks the version of the rules."""
    return Tokenizer.from_options({"token_rules": FIRST_RULES, **metadata["tokenising"]})


def served(folder: StoredFolder, sentences: Sequence[list[str]]) -> list[Served]:
    """Each sentence's row of the outputs of `serving_default`, with any padding."""
    loaded = tf.saved_model.load(str(folder.path))
    rows: Sequence[Row] = sentences
    name = "tokens"
    dtype = tf.string
    if "encoder" in folder.metadata and sentences:
        filled = [tokens or [""] for tokens in sentences]
        layers = folder.metadata["encoder"]["layers"]
        rows = encoded(WordEncoder(folder.path / ENCODER), filled, layers)
        name = "vectors"
        dtype = tf.float16
    found: dict[int, Served] = {}
    for batch in prediction_batches(rows):
        inputs = {name: tf.constant(padded(rows, batch), dtype)}
        outputs = loaded.signatures["serving_default"](**inputs)
        answers = map(Served, outputs["labels"].numpy(), outputs["probabilities"].numpy())
        found.update(zip(batch, answers, strict=True))
    return [found[at] for at in range(len(sentences))]
