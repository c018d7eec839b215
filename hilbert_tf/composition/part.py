"""A phrase's vector: a weighted sum, corrected by a low-rank tensor (Frandsen and Ge 2019)."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from hilbert_tf.arrays import unit
from hilbert_tf.errors import HilbertError, UnknownNameError
from hilbert_tf.model.part import Change, Part
from hilbert_tf.model.word_vectors import Words, WordVectors, in_step
from hilbert_tf.text.relations import TWIN_LABELS


class Composer(NamedTuple):
    """One relation's c = a d + b h + T(d, h), for the directions d and h of a dependent and a head.

    Attributes:
        weights: a and b.
        factors: D, H and C, [3, rank, dim], of the tensor T(d, h) = sum_r (D_r . d) (H_r . h) C_r.
    """

    weights: np.ndarray
    factors: np.ndarray

    def __call__(self, dependents: np.ndarray, heads: np.ndarray) -> np.ndarray:
        """The direction of c, from vectors of unit length."""
        (a, b), (of_dependent, of_head, of_phrase) = self
        correction = (dependents @ of_dependent.T) * (heads @ of_head.T) @ of_phrase
        return unit(a * dependents + b * heads + correction)


@dataclass(frozen=True, eq=False)
class Composition(Part):
    """A `Composer` for each relation.

    Attributes:
        weights: [relations, 2].
        factors: [relations, 3, rank, dim].
    """

    name = "composition"
    described = "weights of composition"

    relations: list[str]
    weights: np.ndarray
    factors: np.ndarray

    def composer(self, relation: str) -> Composer:
        """That of a relation, under spaCy's label or Universal Dependencies'."""
        for label in relation, TWIN_LABELS.get(str(relation)):
            if label in self.relations:
                at = self.relations.index(label)
                return Composer(self.weights[at], self.factors[at])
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
        dependent_lengths = np.linalg.norm(dependents, axis=-1, keepdims=True)
        head_lengths = np.linalg.norm(heads, axis=-1, keepdims=True)
        return composer(unit(dependents), unit(heads)) * (dependent_lengths + head_lengths) / 2

    def after(self, change: Change) -> Self | None:
        """It joins any words of the space that it was trained in, and no other space."""
        return self if change.vector_map is None else None


PART = Composition


def part_vectors(model: WordVectors, part: Any) -> np.ndarray:
    """[dim] for a word or a vector, and [n, dim] for a list of either kind."""
    part = list(part) if isinstance(part, Iterator) else part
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
