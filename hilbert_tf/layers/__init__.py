"""Keras layers: embeddings of words and texts, the scores, and those scores as features."""

from hilbert_tf.layers.contextual_embedding import ContextualEmbedding
from hilbert_tf.layers.dual_embedding import DualEmbedding
from hilbert_tf.layers.dual_score import DualScore
from hilbert_tf.layers.gaussian_score import GaussianScore
from hilbert_tf.layers.neighbour_scores import NeighbourScores
from hilbert_tf.layers.offset_score import OffsetScore
from hilbert_tf.layers.pairwise_scores import PairwiseScores
from hilbert_tf.layers.poincare_score import PoincareScore
from hilbert_tf.layers.rmap_score import RMapScore
from hilbert_tf.layers.text_embedding import TextEmbedding
from hilbert_tf.layers.token_embedding import TokenEmbedding
from hilbert_tf.layers.typed_score import TypedScore
from hilbert_tf.layers.vector_score import VectorScore

__all__ = [
    "ContextualEmbedding",
    "DualEmbedding",
    "DualScore",
    "GaussianScore",
    "NeighbourScores",
    "OffsetScore",
    "PairwiseScores",
    "PoincareScore",
    "RMapScore",
    "TextEmbedding",
    "TokenEmbedding",
    "TypedScore",
    "VectorScore",
]
