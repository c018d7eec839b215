"""The arrays of a trained model, in parts with one job each. A field is stored as NAME.npy."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, Self

import numpy as np

from hilbert_tf.model.pooling import Pooling

Rows = np.ndarray | slice
POOLING_ARRAYS = ("text_weights", "text_centre", "text_map")


@dataclass(frozen=True, eq=False)
class Factors:
    """psi_ijk = covectors[i] @ relation_maps[k] @ vectors[j] + the three biases.

    An untyped model has one nameless relation, 0, with no map and no bias.
    """

    vectors: np.ndarray  # [words, dim]
    covectors: np.ndarray  # [contexts, dim]; the same array as `vectors` in a vector-only model
    context_bias: np.ndarray
    focal_bias: np.ndarray
    _: KW_ONLY
    covector_map: np.ndarray | None = None  # R, where the covectors are vectors @ R
    relation_maps: np.ndarray | None = None  # [relations, dim, dim]
    relation_bias: np.ndarray | None = None
    variances: np.ndarray | None = None  # of Gaussians, whose means are the two tables
    context_variances: np.ndarray | None = None

    def pair_scores(self, context: np.ndarray, focal: np.ndarray, relation: int) -> np.ndarray:
        """psi for rows that broadcast against each other."""
        rows = self.covectors[context]
        rows = rows if self.relation_maps is None else rows @ self.relation_maps[relation]
        product = np.sum(rows * self.vectors[focal], axis=-1)
        return product + self._context_bias(context, relation) + self.focal_bias[focal]

    def tile_scores(self, context: Rows, focal: Rows, relation: int) -> np.ndarray:
        """psi for every pair, [context, focal]."""
        maps = [] if self.relation_maps is None else [self.relation_maps[relation]]
        product = np.linalg.multi_dot([self.covectors[context], *maps, self.vectors[focal].T])
        return product + self._context_bias(context, relation)[:, None] + self.focal_bias[focal]

    def _context_bias(self, context: Rows, relation: int) -> np.ndarray:
        bias = self.context_bias[context]
        return bias if self.relation_bias is None else bias + self.relation_bias[relation]


@dataclass(frozen=True, eq=False)
class Priors:
    """What turns psi into a probability, or into the objective's own score."""

    context_log_prior: np.ndarray  # ln p_i in the denominator of PMI, [relations, contexts]
    focal_log_prior: np.ndarray  # ln p_j, [relations, words]
    _: KW_ONLY
    relation_log_prior: np.ndarray | None = None  # ln p_k
    context_offset: np.ndarray | None = None  # what the objective's score adds; as the priors
    focal_offset: np.ndarray | None = None


@dataclass(frozen=True, eq=False)
class WordTables:
    """What makes the default word vector."""

    word_centre: np.ndarray  # [dim], subtracted from vector
    _: KW_ONLY
    word_vectors: np.ndarray | None = None  # the finished vectors, where they need more than that
    subword_vectors: np.ndarray | None = None  # a row for each bucket of character n-grams
    frequencies: np.ndarray | None = None  # how often the corpus holds each word


@dataclass(frozen=True, eq=False)
class TextTables:
    """The `Pooling` of `encode`. Without them, it is fitted to the word vectors and frequencies."""

    _: KW_ONLY
    text_weights: np.ndarray | None = None  # [words]
    text_centre: np.ndarray | None = None  # [dim]
    text_map: np.ndarray | None = None  # [dim, dim]


@dataclass(frozen=True, eq=False)
class Tables(TextTables, WordTables, Priors, Factors):
    """Every array of a model."""

    def with_pooling(self, pooling: Pooling | None) -> Self:
        """A copy that holds this pooling, or none."""
        weights, centre, text_map = pooling or (None, None, None)
        return replace(self, text_weights=weights, text_centre=centre, text_map=text_map)

    def with_rows(self, neighbours: np.ndarray, as_contexts: bool) -> Self:
        """A copy with more words, each the mean of some rows, [new, k], and the least prior."""
        arrays: dict[str, Any] = {}
        for table, side in [("vectors", "focal"), ("covectors", "context")][: 1 + as_contexts]:
            for name, axis in {table: 0, f"{side}_bias": 0, f"{side}_offset": 1}.items():
                if (old := getattr(self, name)) is not None:
                    new = old.take(neighbours, axis).mean(axis + 1)
                    arrays[name] = np.concatenate([old, new], axis)
            name, added = f"{side}_log_prior", ((0, 0), (0, len(neighbours)))
            arrays[name] = np.pad(getattr(self, name), added, "minimum")
        if self.covectors is self.vectors:
            arrays["covectors"] = arrays["vectors"]
        return replace(self, **arrays)

    @classmethod
    def of(cls, arrays: Mapping[str, np.ndarray]) -> Self:
        """All but "frequencies" become float32. Without "covectors", the vectors serve as both."""
        cast = {}
        for name, array in arrays.items():
            cast[name] = np.asarray(array, None if name == "frequencies" else np.float32)
        cast.setdefault("covectors", cast["vectors"])
        return cls(**cast)

    def arrays(self) -> dict[str, np.ndarray]:
        """The inverse of `of`."""
        arrays = {name: array for name, array in vars(self).items() if array is not None}
        if self.covectors is self.vectors:
            del arrays["covectors"]
        return arrays
