"""A phrase's vector: a weighted sum, corrected by a low-rank tensor (Frandsen and Ge 2019)."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from hilbert_tf.arrays import unit
from hilbert_tf.errors import HilbertError, UnknownNameError
from hilbert_tf.model.tables import Tables
from hilbert_tf.model.word_vectors import WordVectors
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


def composer_of(tables: Tables, relations: Sequence[str], name: str) -> Composer:
    """`relations` are those that the tables compose. Either label set will do."""
    if tables.composition_weights is None or tables.composition_factors is None:
        raise HilbertError(
            "This model has not learnt to compose. Train with --context=typed --composition."
        )
    for label in name, TWIN_LABELS.get(str(name)):
        if label in relations:
            at = relations.index(label)
            return Composer(tables.composition_weights[at], tables.composition_factors[at])
    raise UnknownNameError(
        f"The model does not compose under {name!r}. Its relations are: {', '.join(relations)}."
    )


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
