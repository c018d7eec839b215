"""The typed score."""

from dataclasses import dataclass

from hilbert_tf.model.scores.dual import Dual
from hilbert_tf.model.scores.rmap import MAP_RATE
from hilbert_tf.model.scores.score import Array, Factor, Score, Weight
from hilbert_tf.options import option


@dataclass(frozen=True)
class Typed(Score):
    """psi_ijk = <i|R_k|j> + b_i + b_j + b_k, with one map a relation (Tsiolis 2019, sec. 8.1)."""

    base: str = option(
        "conditional",
        "What a typed score estimates: PMI within the relation, or the paper's PMI*.",
        choices=["conditional", "unigram"],
    )

    context_weights = (
        *Dual.context_weights,
        Weight("relation_maps", ("relation", "dim", "dim"), "identity", MAP_RATE),
        Weight("relation_bias", ("relation",)),
    )
    focal_weights = Dual.focal_weights
    typed = True

    def context(self, *rows: Array) -> Factor:
        """Under one relation, whose weights come as [1, dim, dim] and [1]."""
        covectors, bias, maps, relation_bias = rows
        return covectors @ maps[0], bias + relation_bias
