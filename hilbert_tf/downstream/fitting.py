"""Training a network, and keeping the epoch that the task's own metric likes best."""

import math
from collections.abc import Callable, Sequence

import numpy as np
import tensorflow as tf

from hilbert_tf.adam import linear_decay
from hilbert_tf.downstream.batches import Row, length_batches, padded, prediction_batches
from hilbert_tf.downstream.examples import Example
from hilbert_tf.downstream.network import Network
from hilbert_tf.downstream.optimiser import RowwiseAdam
from hilbert_tf.downstream.options import NetworkOptions
from hilbert_tf.errors import DivergedError
from hilbert_tf.runtime.progress import progress_bar

NO_LABEL = -1
LONGEST_GRADIENT = 5.0
FEWEST_EPOCHS = 5
MOST_EPOCHS = 40
USUAL_STEPS = 500  # between those bounds, small data gets enough epochs for so many


def fit(
    network: Network,
    train: Sequence[Example],
    labels: list[str],
    judge: Callable[[], float],
    options: NetworkOptions,
    multilabel: bool = False,
) -> int:
    """Leaves the network with the weights that `judge` scores highest, and returns their epoch."""
    inputs = _inputs(train)
    index = {label: at for at, label in enumerate(labels)}
    targets = [[index[label] for label in example.labels] for example in train]
    steps_an_epoch = math.ceil(len(train) / options.batch_size)
    usual_epochs = min(max(USUAL_STEPS // steps_an_epoch, FEWEST_EPOCHS), MOST_EPOCHS)
    epochs = options.epochs or usual_epochs
    steps = epochs * steps_an_epoch
    labels_a_batch = sum(map(len, targets)) / steps_an_epoch

    weights = [variable.value for variable in network.variables if variable.trainable]
    train_step = _train_step(network, weights, labels_a_batch, multilabel)
    random = np.random.default_rng(options.seed)
    best_score = -math.inf
    with progress_bar("Training", steps) as advance:
        for epoch in range(1, epochs + 1):
            batches = length_batches(inputs, options.batch_size, random)
            for step, batch in enumerate(batches, (epoch - 1) * steps_an_epoch):
                loss = train_step(
                    tf.constant(padded(inputs, batch), network.reads.dtype),
                    tf.constant(padded(targets, batch, NO_LABEL)),
                    tf.constant(linear_decay(options.learning_rate, step, steps)),
                )
                if not np.isfinite(loss):
                    raise DivergedError("Training diverged. Lower --learning_rate.")
                advance()
            score = judge()
            advance(0, note=f"epoch {epoch}, development score {score:.4f}")
            if score >= best_score:  # a tie goes to the longer training
                best_score = score
                best_epoch = epoch
                best_weights = [weight.numpy() for weight in weights]
            elif epoch - best_epoch == options.patience:
                break
    for weight, best in zip(weights, best_weights, strict=True):
        weight.assign(best)
    return best_epoch


def logits_of(network: Network, examples: Sequence[Example]) -> list[np.ndarray]:
    """For each example [tokens, labels] or, if the network pools, [labels]."""
    inputs = _inputs(examples)
    found = {}
    for batch in prediction_batches(inputs):
        # A tf.function converts its argument, but not while functions are run eagerly.
        logits = network.logits(tf.constant(padded(inputs, batch), network.reads.dtype)).numpy()
        for at, own in zip(batch, logits, strict=True):
            found[at] = own if network.pooled else own[: len(inputs[at])]
    return [found[at] for at in range(len(examples))]


def _train_step(
    network: Network, weights: list[tf.Variable], labels_a_batch: float, multilabel: bool
) -> Callable[[tf.Tensor, tf.Tensor, tf.Tensor], tf.Tensor]:
    optimiser = RowwiseAdam(weights)

    def step(batch: tf.Tensor, targets: tf.Tensor, rate: tf.Tensor) -> tf.Tensor:
        with tf.GradientTape() as tape:
            logits = network(batch, training=True)
            wanted = tf.one_hot(targets, logits.shape[-1])  # zeros for NO_LABEL
            if network.pooled:
                wanted = tf.reduce_sum(wanted, axis=1)
            if multilabel:
                losses = tf.nn.sigmoid_cross_entropy_with_logits(wanted, logits)
            else:
                losses = -wanted * tf.nn.log_softmax(logits)
            # Not the batch's own mean, in which the tokens of short sentences would count more.
            loss = tf.reduce_sum(losses) / labels_a_batch
        gradients, _ = tf.clip_by_global_norm(tape.gradient(loss, weights), LONGEST_GRADIENT)
        optimiser.step(gradients, rate)
        return loss

    specs = [network.reads, tf.TensorSpec([None, None], tf.int32), tf.TensorSpec([])]
    return tf.function(step, input_signature=specs, autograph=False)


def _inputs(examples: Sequence[Example]) -> list[Row]:
    return [one.tokens if one.vectors is None else one.vectors for one in examples]
