"""Keras layers: `DualEmbedding` for users' models, and the scores that training fits."""

from hilbert_tf.layers.dual_embedding import DualEmbedding
from hilbert_tf.layers.dual_score import DualScore
from hilbert_tf.layers.rmap_score import RMapScore
from hilbert_tf.layers.typed_score import TypedScore
from hilbert_tf.layers.vector_score import VectorScore

__all__ = ["DualEmbedding", "DualScore", "RMapScore", "TypedScore", "VectorScore"]
