"""The arrays of a trained model, in parts with one job each. A field is stored as NAME.npy."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, fields, replace
from typing import Any, Self

import numpy as np

from hilbert_tf.model.identity import Identity
from hilbert_tf.model.pooling import Pooling

Rows = np.ndarray | slice

_INTEGER_ARRAYS = ("frequencies", "counted_relations", "counted_contexts", "counted_words")
_HALF_ARRAYS = ("word_vectors", "subword_vectors", "text_shifts")  # these may be float16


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
        covectors = self.covectors[context]
        if self.relation_maps is not None:
            covectors = covectors @ self.relation_maps[relation]
        product = np.sum(covectors * self.vectors[focal], axis=-1)
        return product + self._context_bias(context, relation) + self.focal_bias[focal]

    def tile_scores(self, context: Rows, focal: Rows, relation: int) -> np.ndarray:
        """psi for every pair, [context, focal]."""
        covectors = self.covectors[context]
        vectors = self.vectors[focal]
        if self.relation_maps is None:
            product = covectors @ vectors.T
        else:  # the map is applied to whichever side has fewer rows
            product = np.linalg.multi_dot([covectors, self.relation_maps[relation], vectors.T])
        return product + self._context_bias(context, relation)[:, None] + self.focal_bias[focal]

    def _context_bias(self, context: Rows, relation: int) -> np.ndarray:
        if self.relation_bias is None:
            return self.context_bias[context]
        return self.context_bias[context] + self.relation_bias[relation]


@dataclass(frozen=True, eq=False)
class Priors:
    """What turns psi into a probability, or into the objective's own score."""

    context_log_prior: np.ndarray  # ln p_i in the denominator of PMI, [relations, contexts]
    focal_log_prior: np.ndarray  # ln p_j, [relations, words]
    _: KW_ONLY
    keep_rates: np.ndarray | None = None  # the share of each word that subsampling kept
    context_keep_rates: np.ndarray | None = None  # the same, where the contexts are not the words
    sharpness: np.ndarray | None = None  # [1], the factor of psi in a probability
    relation_log_prior: np.ndarray | None = None  # ln p_k
    context_offset: np.ndarray | None = None  # what the objective's score adds; as the priors
    focal_offset: np.ndarray | None = None


@dataclass(frozen=True, eq=False)
class CountedPairs:
    """Pairs that occur often enough to take their probabilities from counts. Each is [pairs]."""

    _: KW_ONLY
    counted_relations: np.ndarray | None = None
    counted_contexts: np.ndarray | None = None  # the row of each pair's context
    counted_words: np.ndarray | None = None  # that of its focal word
    counted_given_focal: np.ndarray | None = None  # p(context | focal)
    counted_given_context: np.ndarray | None = None  # p(focal | context)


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
    text_strengths: np.ndarray | None = None  # of the identities, [words + 1]
    text_ngram_weights: np.ndarray | None = None  # [buckets]
    text_shifts: np.ndarray | None = None  # [some of the first words, dim]

    @property
    def pooling(self) -> Pooling | None:
        """The one that they hold, if any."""
        if self.text_weights is None or self.text_centre is None or self.text_map is None:
            return None
        identity = None
        if self.text_strengths is not None and self.text_ngram_weights is not None:
            identity = Identity(self.text_strengths, self.text_ngram_weights)
        return Pooling(
            self.text_weights, self.text_centre, self.text_map, identity, self.text_shifts
        )


@dataclass(frozen=True, eq=False)
class Tables(TextTables, WordTables, CountedPairs, Priors, Factors):
    """Every array of a model."""

    def with_pooling(self, pooling: Pooling | None) -> Self:
        """A copy that holds this pooling, or none."""
        arrays: dict[str, Any] = dict.fromkeys(field.name for field in fields(TextTables))
        if pooling is not None:
            arrays |= pooling_arrays(pooling)
        return replace(self, **arrays)

    def with_rows(self, neighbours: np.ndarray, as_contexts: bool) -> Self:
        """A copy with more words. Each has the mean of some rows, and the least prior.

        Args:
            neighbours: The rows for each new word, [new words, k].
            as_contexts: Whether the new words are contexts too.
        """
        added = len(neighbours)

        def extended(array: np.ndarray, axis: int = 0) -> np.ndarray:
            means = array.take(neighbours, axis).mean(axis + 1)
            return np.concatenate([array, means], axis)

        def extended_prior(log_prior: np.ndarray) -> np.ndarray:
            return np.pad(log_prior, ((0, 0), (0, added)), "minimum")

        arrays: dict[str, Any] = {
            "vectors": extended(self.vectors),
            "focal_bias": extended(self.focal_bias),
            "focal_log_prior": extended_prior(self.focal_log_prior),
        }
        if self.focal_offset is not None:
            arrays["focal_offset"] = extended(self.focal_offset, axis=1)
        if self.keep_rates is not None:
            arrays["keep_rates"] = np.pad(self.keep_rates, (0, added), "maximum")
        if as_contexts:
            arrays["covectors"] = extended(self.covectors)
            arrays["context_bias"] = extended(self.context_bias)
            arrays["context_log_prior"] = extended_prior(self.context_log_prior)
            if self.context_offset is not None:
                arrays["context_offset"] = extended(self.context_offset, axis=1)
        if self.covectors is self.vectors:
            arrays["covectors"] = arrays["vectors"]
        return replace(self, **arrays)

    @classmethod
    def of(cls, arrays: Mapping[str, np.ndarray]) -> Self:
        """All but integers and halves become float32. Without "covectors", vectors are both."""
        typed = {}
        for name, array in arrays.items():
            is_half = name in _HALF_ARRAYS and np.asarray(array).dtype == np.float16
            dtype = None if is_half or name in _INTEGER_ARRAYS else np.float32
            typed[name] = np.asarray(array, dtype)
        typed.setdefault("covectors", typed["vectors"])
        return cls(**typed)

    def arrays(self) -> dict[str, np.ndarray]:
        """The inverse of `of`."""
        arrays = {name: array for name, array in vars(self).items() if array is not None}
        if self.covectors is self.vectors:
            del arrays["covectors"]
        return arrays


def pooling_arrays(pooling: Pooling) -> dict[str, np.ndarray]:
    """Its arrays, under the names of `Tables`."""
    arrays = {
        "text_weights": pooling.weights,
        "text_centre": pooling.centre,
        "text_map": pooling.map,
    }
    if pooling.identity is not None:
        arrays["text_strengths"] = pooling.identity.strengths
        arrays["text_ngram_weights"] = pooling.identity.ngram_weights
    if pooling.shifts is not None:
        arrays["text_shifts"] = pooling.shifts
    return arrays
