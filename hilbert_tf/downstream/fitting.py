"""Training a network with `Model.fit`, which stops early by the task's own metric."""

import math
from collections.abc import Callable, Iterator, Sequence

import keras
import numpy as np
import tensorflow as tf

from hilbert_tf.downstream.batches import Row, length_batches, padded, prediction_batches
from hilbert_tf.downstream.examples import Example, Metric
from hilbert_tf.downstream.network import Network
from hilbert_tf.downstream.options import NetworkOptions
from hilbert_tf.errors import DivergedError
from hilbert_tf.runtime.backend import untuned
from hilbert_tf.runtime.progress import progress_bar

NO_LABEL = -1
TIE = 1e-6  # a little more for each epoch, so that a tie goes to the longer training


def fit(
    network: Network, train: Sequence[Example], judge: Callable[[], float], options: NetworkOptions
) -> int:
    """Leaves the network with the weights that `judge` scores highest, and returns their epoch."""
    tokens = _inputs(train)
    random = np.random.default_rng(options.seed)
    index = {label: at for at, label in enumerate(network.labels)}
    targets = [[index[label] for label in example.labels] for example in train]

    def batches() -> Iterator[tuple[np.ndarray, np.ndarray]]:
        for batch in length_batches(tokens, options.batch_size, random):
            wanted = padded(targets, batch, NO_LABEL)
            if network.pooled:  # a text has one label
                wanted = wanted[:, 0]
            yield padded(tokens, batch), wanted

    labels_spec = tf.TensorSpec([None] if network.pooled else [None, None], tf.int32)
    specs = network.reads, labels_spec
    steps = math.ceil(len(train) / options.batch_size)
    data = untuned(tf.data.Dataset.from_generator(batches, output_signature=specs))
    network.compile(
        keras.optimizers.Adam(options.learning_rate, global_clipnorm=5),
        keras.losses.SparseCategoricalCrossentropy(from_logits=True, ignore_class=NO_LABEL),
        jit_compile=False,
    )
    stopping = keras.callbacks.EarlyStopping(
        "dev", patience=options.patience, mode="max", restore_best_weights=True
    )
    with progress_bar("Training", options.epochs * steps) as advance:
        network.fit(
            data.apply(tf.data.experimental.assert_cardinality(steps)),
            epochs=options.epochs,
            callbacks=[_Watcher(judge, advance), stopping],
            shuffle=False,
            verbose=0,
        )
    return stopping.best_epoch + 1


def score(network: Network, examples: Sequence[Example], metric: Metric) -> dict[str, float]:
    """The metric's scores for the network's labels of these examples."""
    tokens = _inputs(examples)
    predicted = {}
    for batch in prediction_batches(tokens):
        # A tf.function converts its argument, but not while functions are run eagerly.
        logits = network.logits(tf.constant(padded(tokens, batch), network.reads.dtype))
        best = np.argmax(logits, axis=-1).reshape(len(batch), -1)
        for at, choices in zip(batch, best, strict=True):
            unpadded = choices[: len(examples[at].labels)]
            predicted[at] = [network.labels[choice] for choice in unpadded]
    truth = [example.labels for example in examples]
    return metric(truth, [predicted[at] for at in range(len(examples))])


def _inputs(examples: Sequence[Example]) -> list[Row]:
    return [one.tokens if one.vectors is None else one.vectors for one in examples]


class _Watcher(keras.callbacks.Callback):
    """Shows progress, stops a run that has diverged, and logs each epoch's score as "dev"."""

    def __init__(self, judge: Callable[[], float], advance: Callable[..., None]) -> None:
        super().__init__()
        self._judge = judge
        self._advance = advance

    def on_train_batch_end(self, batch: int, logs: dict[str, float]) -> None:
        if not np.isfinite(logs["loss"]):
            raise DivergedError("Training diverged. Lower --learning_rate.")
        self._advance(1)

    def on_epoch_end(self, epoch: int, logs: dict[str, float]) -> None:
        dev_score = self._judge()
        logs["dev"] = dev_score + TIE * epoch
        self._advance(0, note=f"epoch {epoch + 1}, development score {dev_score:.4f}")
