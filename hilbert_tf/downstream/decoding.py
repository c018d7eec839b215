"""From logits to the likeliest tags that a scheme allows, in training and in the SavedModel."""

from collections.abc import Sequence

import numpy as np
import tensorflow as tf

from hilbert_tf.downstream.batches import padded, prediction_batches
from hilbert_tf.downstream.schemes import OUTSIDE, Scheme

# Finite, so that a sentence gets tags even if the tag set has no valid sequence of its length.
FORBIDDEN = -1e6


class Decoder:
    """Chooses among `labels`.

    Attributes:
        outside_penalty: Taken from the logit of O. More of it finds more spans, less precisely.
    """

    def __init__(self, labels: list[str], scheme: Scheme) -> None:
        self.labels = labels
        self.scheme = scheme
        self.outside_penalty = 0.0
        specs = [tf.TensorSpec([None, None, len(labels)]), tf.TensorSpec([None, None], tf.bool)]
        self._best = tf.function(self._best_places, input_signature=specs, autograph=False)

    def __call__(self, logits: tf.Tensor, mask: tf.Tensor) -> tf.Tensor:
        """[batch, time] tags, with "" for padding."""
        penalties = [self.outside_penalty * (label == OUTSIDE) for label in self.labels]
        places = self._best(logits - tf.constant(penalties), mask)
        return tf.where(mask, tf.gather(self.labels, places), "")

    def tags(self, logits: Sequence[np.ndarray]) -> list[list[str]]:
        """Those of each sentence, from its [tokens, labels]."""
        found = {}
        for batch in prediction_batches(logits):
            mask = tf.sequence_mask([len(logits[at]) for at in batch])
            for at, tags in zip(batch, self(padded(logits, batch), mask).numpy(), strict=True):
                found[at] = [tag.decode() for tag in tags if tag]
        return [found[at] for at in range(len(logits))]

    def _best_places(self, scores: tf.Tensor, mask: tf.Tensor) -> tf.Tensor:
        if self.scheme.forbids_sequences:
            return best_paths(scores, mask, self.scheme.allowed(self.labels))
        return tf.argmax(scores, -1, tf.int32)


def best_paths(scores: tf.Tensor, mask: tf.Tensor, allowed: np.ndarray) -> tf.Tensor:
    """The tags, int32 [batch, time], whose scores have the greatest sum, by Viterbi's algorithm.

    Args:
        scores: [batch, time, tags], with at least one step.
        mask: [batch, time], false at padding, which is skipped wherever it stands.
        allowed: What `Scheme.allowed` gives.
    """
    penalties = np.where(allowed, 0, FORBIDDEN).astype(np.float32)
    # The sentence's edge is one more state, in which every path starts and no token is.
    edge = len(allowed) - 1
    scores = tf.pad(scores, [[0, 0], [0, 0], [0, 1]], constant_values=-np.inf)
    batch = tf.shape(scores)[0]
    stay = tf.tile(tf.range(edge + 1)[None], [batch, 1])
    at_the_edge = tf.where(stay == edge, 0.0, -np.inf)

    def forward(
        state: tuple[tf.Tensor, tf.Tensor], step: tuple[tf.Tensor, tf.Tensor]
    ) -> tuple[tf.Tensor, tf.Tensor]:
        """The score of the best path to each tag, and the tag before it on that path."""
        totals, _ = state
        token_scores, is_token = step
        paths = totals[:, None, :] + penalties.T
        extended = tf.reduce_max(paths, -1) + token_scores
        extended -= tf.reduce_max(extended, -1, keepdims=True)  # or a long text loses precision
        sources = tf.argmax(paths, -1, tf.int32)
        return tf.where(is_token, extended, totals), tf.where(is_token, sources, stay)

    def backward(tags: tf.Tensor, sources: tf.Tensor) -> tf.Tensor:
        return tf.gather(sources, tags, batch_dims=1)

    steps = tf.transpose(scores, [1, 0, 2]), tf.transpose(mask)[..., None]
    totals, sources = tf.scan(forward, steps, (at_the_edge, stay))
    last = tf.argmax(totals[-1] + penalties[:, edge], -1, tf.int32)
    earlier = tf.scan(backward, sources, last, reverse=True)
    path = tf.transpose(tf.concat([earlier[1:], last[None]], 0))
    return tf.where(mask, path, 0)
