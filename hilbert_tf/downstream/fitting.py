"""Training a network, with early stopping on development data."""

from collections.abc import Iterator, Sequence
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from hilbert_tf.downstream.examples import Example, Metric
from hilbert_tf.downstream.network import Network
from hilbert_tf.downstream.options import NetworkOptions
from hilbert_tf.errors import DivergedError
from hilbert_tf.layers.word_layer import padding_mask
from hilbert_tf.runtime.progress import progress_bar

PREDICTION_BATCH = 256
_IDS = tf.TensorSpec([None, None], tf.int32)


class Fitter:
    """A network with its labels. The first value of `metric` decides when to stop."""

    def __init__(self, network: Network, labels: list[str], metric: Metric) -> None:
        self._network, self._labels, self._metric = network, labels, metric
        # Ids are quicker, but only a string can tell an unknown word's spelling.
        self._as_strings = bool(network.embedding.subword_buckets)
        self._input = tf.TensorSpec([None, None], tf.string) if self._as_strings else _IDS
        self._logits = tf.function(network.__call__, input_signature=[self._input], autograph=False)

    def fit(self, train: Sequence[Example], dev: Sequence[Example], options: NetworkOptions) -> int:
        """Leaves the network with the weights of its best epoch, and returns that epoch."""
        network, index = self._network, {label: at for at, label in enumerate(self._labels)}
        optimiser = keras.optimizers.Adam(options.learning_rate, global_clipnorm=5)
        optimiser.build(network.trainable_weights)

        @tf.function(input_signature=[self._input, _IDS], autograph=False)
        def step(ids: tf.Tensor, targets: tf.Tensor) -> tf.Tensor:
            with tf.GradientTape() as tape:
                logits = network(ids, training=True)
                if network.pooled:
                    targets = targets[:, 0]
                else:
                    logits, targets = logits[padding_mask(ids)], targets[padding_mask(ids)]
                loss = tf.reduce_mean(
                    tf.nn.sparse_softmax_cross_entropy_with_logits(targets, logits)
                )
            gradients = tape.gradient(loss, network.trainable_weights)
            optimiser.apply(list(map(tf.convert_to_tensor, gradients)), network.trainable_weights)
            return loss

        ids = self._ids(train)
        targets = [[index[label] for label in example.labels] for example in train]
        random = np.random.default_rng(options.seed)
        best, best_epoch, best_weights = -1.0, 0, []
        with progress_bar("Training", options.epochs * len(train)) as advance:
            for epoch in range(1, options.epochs + 1):
                for batch in length_batches(ids, options.batch_size, random):
                    if not np.isfinite(
                        step(padded(ids, batch, self._input.dtype), padded(targets, batch))
                    ):
                        raise DivergedError("Training diverged. Lower --learning_rate.")
                    advance(len(batch))
                name, value = next(iter(self.score(dev).items()))
                if value >= best:  # a tie goes to the longer training
                    best_weights = [weight.numpy() for weight in network.trainable_weights]
                    best, best_epoch = value, epoch
                advance(0, note=f"epoch {epoch}, best development {name} {best:.4f}")
                if epoch - best_epoch >= options.patience:
                    break
        for weight, values in zip(network.trainable_weights, best_weights, strict=True):
            weight.assign(values)
        return best_epoch

    def score(self, examples: Sequence[Example]) -> dict[str, float]:
        ids, predicted = self._ids(examples), {}
        for batch in length_batches(ids, PREDICTION_BATCH):
            choices = np.argmax(
                self._logits(padded(ids, batch, self._input.dtype)), axis=-1
            ).reshape(len(batch), -1)
            for at, row in zip(batch, choices, strict=True):
                predicted[at] = [self._labels[choice] for choice in row[: len(examples[at].labels)]]
        truth = [example.labels for example in examples]
        return self._metric(truth, [predicted[at] for at in range(len(examples))])

    def _ids(self, examples: Sequence[Example]) -> Sequence[Any]:
        if self._as_strings:
            return [example.tokens for example in examples]
        tokens = tf.constant([token for example in examples for token in example.tokens])
        ends = np.cumsum([len(example.tokens) for example in examples])
        return np.split(self._network.embedding.word_ids(tokens).numpy(), ends[:-1])


def length_batches(
    rows: Sequence, size: int, random: np.random.Generator | None = None
) -> Iterator[list[int]]:
    """Indices of rows of similar length, which need little padding; shuffled if `random`."""
    lengths = np.array(list(map(len, rows)), float)
    order = np.argsort(lengths * random.uniform(0.9, 1.1, len(rows)) if random else lengths)
    starts = np.arange(0, len(rows), size)
    for start in random.permutation(starts) if random else starts:
        yield order[start : start + size].tolist()


def padded(rows: Sequence, batch: list[int], dtype: tf.DType = tf.int32) -> tf.Tensor:
    """Some rows of ids, or of strings, as [batch, time]."""
    kind, value = (object, "") if dtype == tf.string else ("int32", 0)
    chosen = [rows[at] for at in batch]
    return tf.constant(keras.utils.pad_sequences(chosen, None, kind, "post", value=value), dtype)
