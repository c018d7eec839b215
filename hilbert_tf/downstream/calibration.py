"""From a classifier's scores to probabilities that held-out rows bear out, and to labels."""

from dataclasses import dataclass

import numpy as np
import tensorflow as tf
from scipy import optimize, special

# The deviation of the prior on a label's own bias. Few held-out rows cannot move it far.
BIAS_DEVIATION = 0.5
THRESHOLDS = (0.5, 0.45, 0.4, 0.35, 0.3, 0.25, 0.2)


@dataclass(frozen=True)
class Calibration:
    """The logits are `slope * scores + biases`.

    Attributes:
        threshold: The probability at which each of several labels is given. None if a text has
            exactly one.
        needs_a_label: Whether the likeliest label is given even below the threshold.
    """

    labels: list[str]
    slope: float = 1.0
    biases: np.ndarray | float = 0.0
    threshold: float | None = None
    needs_a_label: bool = True

    def __call__(self, scores: tf.Tensor) -> dict[str, tf.Tensor]:
        """`probabilities`, and `labels`: [n] or, if several, [n, most], likeliest first."""
        logits = self.slope * scores + tf.constant(self.biases, tf.float32)
        if self.threshold is None:
            labels = tf.gather(self.labels, tf.argmax(logits, -1))
            return {"labels": labels, "probabilities": tf.nn.softmax(logits)}
        probabilities = tf.sigmoid(logits)
        given = tf.math.count_nonzero(probabilities >= self.threshold, -1, dtype=tf.int32)
        given = tf.maximum(given, int(self.needs_a_label))
        is_given = tf.sequence_mask(given)
        _, likeliest = tf.math.top_k(logits, tf.shape(is_given)[1])
        labels = tf.where(is_given, tf.gather(self.labels, likeliest), "")
        return {"labels": labels, "probabilities": probabilities}

    def chosen(self, scores: np.ndarray) -> list[list[str]]:
        """The labels of each row of scores."""
        labels = self(tf.constant(scores, tf.float32))["labels"].numpy()
        return [label_list(own) for own in labels]


def label_list(served: bytes | np.ndarray) -> list[str]:
    """One text's row of `labels`, without its padding."""
    labels = [served] if isinstance(served, bytes) else served
    return [label.decode() for label in labels if label]


def calibrated(
    labels: list[str], scores: np.ndarray, truth: np.ndarray, trained: np.ndarray, multilabel: bool
) -> Calibration:
    """Fits the slope and the biases by the likelihood of held-out rows.

    The biases share a constant and a multiple of the log of a label's share, so that a rare label
    with no held-out row of its own learns from the other rare ones.

    Args:
        scores, truth: [held-out rows, labels]. `truth` is boolean.
        trained: The same as `truth`, for the rows that were trained on.
    """
    log_shares = np.log((trained.sum(0) + 1) / (len(trained) + 1))
    log_shares -= log_shares.mean()
    # As Platt (1999) does: or rows that are all right would drive the probabilities to 0 and 1.
    doubt = 1 / (len(truth) + 2)
    targets = (1 - doubt) * truth + doubt / len(labels)

    def biases_of(parameters: np.ndarray) -> np.ndarray:
        _, constant, by_share = parameters[:3]
        return constant + by_share * log_shares + parameters[3:]

    def loss_and_gradient(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        logits = parameters[0] * scores + biases_of(parameters)
        if multilabel:
            loss = np.sum(np.logaddexp(0, logits) - targets * logits)
            errors = special.expit(logits) - targets
        else:
            log_probabilities = special.log_softmax(logits, axis=1)
            loss = -np.sum(targets * log_probabilities)
            errors = np.exp(log_probabilities) - targets
        by_label = errors.sum(0)
        shared = [np.sum(errors * scores), by_label.sum(), by_label @ log_shares]
        penalised = np.concatenate([[0, 0], parameters[2:]]) / BIAS_DEVIATION**2
        return loss + penalised @ parameters / 2, np.concatenate([shared, by_label]) + penalised

    start = np.concatenate([[1.0], np.zeros(2 + len(labels))])
    bounds = [(0.1, None)] + [(None, None)] * (len(start) - 1)  # the scores keep their order
    fitted = optimize.minimize(loss_and_gradient, start, jac=True, bounds=bounds).x
    slope = float(fitted[0])
    biases = biases_of(fitted)
    if not multilabel:
        return Calibration(labels, slope, biases)
    needs_a_label = bool(trained.any(1).all())
    probabilities = special.expit(slope * scores + biases)
    threshold = _best_threshold(probabilities, truth, needs_a_label)
    return Calibration(labels, slope, biases, threshold, needs_a_label)


def _best_threshold(probabilities: np.ndarray, truth: np.ndarray, needs_a_label: bool) -> float:
    is_likeliest = probabilities == probabilities.max(1, keepdims=True)

    def micro_f1(threshold: float) -> float:
        given = probabilities >= threshold
        if needs_a_label:
            given |= is_likeliest
        return 2 * np.sum(given & truth) / max(given.sum() + truth.sum(), 1)

    return max(THRESHOLDS, key=micro_f1)
