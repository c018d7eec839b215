"""The vector-only score."""

from dataclasses import dataclass

from hilbert_tf.model.scores.dual import VECTORS
from hilbert_tf.model.scores.score import Score, Weight


@dataclass(frozen=True)
class Vector(Score):
    """psi_ij = |i> . |j> + b_i + b_j, with one table and one bias (Tsiolis 2019, section 5)."""

    context_weights = focal_weights = (VECTORS, Weight("word_bias", ("word",)))
    shares_words = symmetric = True
