"""Keras classifiers on raw strings, beside TF-IDF with logistic regression, on Banking77."""

import math
import time
import warnings
from collections.abc import Callable

import keras
import numpy as np
import tensorflow as tf
from absl import app, flags
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline, make_union

from benchmarks.measure import machine, print_markdown
from hilbert_tf.downstream.batches import length_batches
from hilbert_tf.downstream.labelled_texts import read_table
from hilbert_tf.downstream.options import ClassifyOptions
from hilbert_tf.layers import TextEmbedding

Predictor = Callable[[list[str]], np.ndarray]
BATCH, EPOCHS = 64, 8


def words(texts: list[str], labels: np.ndarray, *more: TfidfVectorizer) -> Predictor:
    features = make_union(TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True), *more)
    return make_pipeline(features, LogisticRegression(C=30)).fit(texts, labels).predict


def letters(texts: list[str], labels: np.ndarray) -> Predictor:
    ngrams = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True)
    return words(texts, labels, ngrams)


def pooled(texts: list[str], labels: np.ndarray) -> Predictor:
    embedding = TextEmbedding.from_pretrained(_MODEL.value)
    return _fitted([embedding, keras.layers.Rescaling(5), keras.layers.Dense(512)], texts, labels)


def convolution(texts: list[str], labels: np.ndarray) -> Predictor:
    layers = [
        TextEmbedding.from_pretrained(_MODEL.value, pooled=False),
        keras.layers.UnitNormalization(),
        keras.layers.Rescaling(5),
        keras.layers.SpatialDropout1D(0.2),
        # Padding is zeros, so with no bias it never wins the maximum, and needs no mask.
        keras.layers.Conv1D(512, 2, padding="same", use_bias=False),
        keras.layers.GlobalMaxPooling1D(),
    ]
    return _fitted(layers, texts, labels)


def _fitted(layers: list[keras.Layer], texts: list[str], labels: np.ndarray) -> Predictor:
    targets = keras.utils.to_categorical(labels).astype(np.float32)
    head = [keras.layers.ReLU(), keras.layers.Dropout(0.4), keras.layers.Dense(targets.shape[1])]
    network = keras.Sequential([keras.Input([], dtype="string"), *layers, *head])
    steps = EPOCHS * math.ceil(len(texts) / BATCH)
    network.compile(
        keras.optimizers.Adam(keras.optimizers.schedules.CosineDecay(3e-3, steps)),
        keras.losses.CategoricalCrossentropy(from_logits=True, label_smoothing=0.1),
    )
    random = np.random.default_rng(_SEED.value)
    batches = [batch for _ in range(EPOCHS) for batch in length_batches(texts, BATCH, random)]
    data = tf.data.Dataset.from_tensor_slices(tf.ragged.constant(batches))
    data = data.map(lambda batch: (tf.gather(texts, batch), tf.gather(targets, batch)))
    network.fit(data, shuffle=False, verbose=0)
    return lambda new: network.predict(tf.constant(new), verbose=0).argmax(axis=1)


RUNS = {run.__name__: run for run in (words, letters, pooled, convolution)}

_MODEL = flags.DEFINE_string("model_dir", None, "A model folder.", required=True)
_TRAIN = flags.DEFINE_string("train", None, "Rows of a label and a text.", required=True)
_TEST = flags.DEFINE_string("test", None, "The same. Default: a fifth of --train, for tuning.")
_RUNS = flags.DEFINE_list("runs", list(RUNS), "Which classifiers.")
_SEED = flags.DEFINE_integer("seed", 0, "Seed of the networks.")


def main(argv: list[str]) -> None:
    warnings.filterwarnings("ignore", ".*does not support masking")
    train = list(read_table(_TRAIN.value, ClassifyOptions()))
    if _TEST.value:
        test = list(read_table(_TEST.value, ClassifyOptions()))
    else:
        classes = [row.labels[0] for row in train]
        train, test = train_test_split(train, test_size=0.2, stratify=classes, random_state=0)
    names, labels = np.unique([row.labels[0] for row in train], return_inverse=True)
    rows = []
    for name in _RUNS.value:
        keras.utils.set_random_seed(_SEED.value)
        started = time.process_time()
        predict = RUNS[name]([row.text for row in train], labels)
        right = names[predict([row.text for row in test])] == [row.labels[0] for row in test]
        rows.append([name, f"{right.mean():.4f}", f"{time.process_time() - started:.0f}"])
    print(f"{machine()}\n")
    print_markdown(["classifier", "accuracy", "processor seconds"], rows)


if __name__ == "__main__":
    app.run(main)
