"""A phrase's vector: the sum of its words', moved by a low-rank tensor (Frandsen and Ge 2019)."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from hilbert_tf.arrays import unit
from hilbert_tf.errors import HilbertError, UnknownNameError
from hilbert_tf.model.part import Change, Part
from hilbert_tf.model.word_vectors import Words, WordVectors, in_step
from hilbert_tf.text.relations import TWIN_LABELS


class Composer(NamedTuple):
    """One relation's phrases: a mixture of the plain sum and a learnt direction.

    That is the direction of a d + b h + T(d, h), for those of a dependent, d, and its head, h.

    Attributes:
        weights: a and b.
        factors: D, H and C, [3, rank, dim], of the tensor T(d, h) = sum_r (D_r . d) (H_r . h) C_r.
        share: That of what was learnt, from 0 to 1.
    """

    weights: np.ndarray
    factors: np.ndarray
    share: float

    def __call__(self, dependents: np.ndarray, heads: np.ndarray) -> np.ndarray:
        """The phrases of these vectors. What was learnt is as long as their mean length."""
        lengths = (_lengths(dependents) + _lengths(heads)) / 2
        learnt = self.learnt_direction(dependents, heads) * lengths
        return self.share * learnt + (1 - self.share) * (dependents + heads)

    def learnt_direction(self, dependents: np.ndarray, heads: np.ndarray) -> np.ndarray:
        d = unit(dependents)
        h = unit(heads)
        a, b = self.weights
        of_dependent, of_head, of_phrase = self.factors
        correction = ((d @ of_dependent.T) * (h @ of_head.T)) @ of_phrase
        return unit(a * d + b * h + correction)


@dataclass(frozen=True, eq=False)
class Composition(Part):
    """A `Composer` for each relation.

    Attributes:
        weights: [relations, 2].
        factors: [relations, 3, rank, dim].
        shares: One for each relation.
    """

    name = "composition"
    described = "weights of composition"

    relations: list[str]
    weights: np.ndarray
    factors: np.ndarray
    shares: list[float]

    def composer(self, relation: str) -> Composer:
        """That of a relation, under spaCy's label or Universal Dependencies'."""
        for label in relation, TWIN_LABELS.get(str(relation)):
            if label in self.relations:
                at = self.relations.index(label)
                return Composer(self.weights[at], self.factors[at], self.shares[at])
        raise UnknownNameError(
            f"The model does not compose under {relation!r}. Its relations are: "
            f"{', '.join(self.relations)}."
        )

    def compose(
        self,
        model: WordVectors,
        dependent: Words | np.ndarray,
        head: Words | np.ndarray,
        relation: str,
    ) -> np.ndarray:
        """See `Embeddings.compose`."""
        composer = self.composer(relation)
        dependents, heads = in_step(part_vectors(model, dependent), part_vectors(model, head))
        return composer(dependents, heads)

    def after(self, change: Change) -> Self | None:
        """It joins any words of the space that it was trained in, and no other space."""
        return self if change.vector_map is None else None


PART = Composition


def part_vectors(model: WordVectors, part: Words | np.ndarray) -> np.ndarray:
    """[dim] for a word or a vector, and [n, dim] for a list of either kind."""
    if isinstance(part, Iterator):
        part = list(part)
    try:
        vectors = np.asarray(part)
    except ValueError:
        raise HilbertError("A list must hold only words, or vectors of one length.") from None
    if vectors.dtype.kind != "f" or vectors.shape == (0,):
        return model[part]
    if vectors.shape[-1:] != (model.dim,) or vectors.ndim > 2 or not np.isfinite(vectors).all():
        raise HilbertError(
            f"A vector of this model has {model.dim} finite numbers, but got {part!r:.60}, of the "
            f"shape {vectors.shape}. Give a word, or a result of compose."
        )
    return vectors.astype(np.float32)


def _lengths(vectors: np.ndarray) -> np.ndarray:
    return np.linalg.norm(vectors, axis=-1, keepdims=True)
