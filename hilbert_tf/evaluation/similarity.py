"""Word similarity: how well cosines rank pairs as people did."""

from collections.abc import Sequence

from hilbert_tf.evaluation.lookup import CaselessVectors
from hilbert_tf.evaluation.rated_pairs import RatedPair
from hilbert_tf.evaluation.result import Result, rank_correlation


def score_similarity(vectors: CaselessVectors, pairs: Sequence[RatedPair]) -> Result:
    """Spearman's coefficient, over the pairs whose words are known."""
    found = ((vectors.similarity(first, second), rating) for first, second, rating in pairs)
    return rank_correlation(found, len(pairs))
