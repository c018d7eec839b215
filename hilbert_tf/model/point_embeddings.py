"""A trained model whose queries use a geometry of its own."""

from collections.abc import Callable
from typing import NoReturn

import numpy as np

from hilbert_tf.errors import HilbertError
from hilbert_tf.model.embeddings import Embeddings
from hilbert_tf.model.geometry import Geometry
from hilbert_tf.model.queries.ranking import WeightedTerm
from hilbert_tf.model.tables import Rows
from hilbert_tf.model.word_vectors import Values, Words, in_step


class GeometricEmbeddings(Embeddings):
    """Gaussians, or points in the Poincaré ball. `model[word]` is a mean, or the coordinates."""

    geometry: Geometry

    def points(self, rows: Rows = slice(None), as_context: bool = False) -> np.ndarray:
        """In float64, which distances near the edge of the ball need."""
        if as_context:
            centres = self.covectors
            variances = self.tables.context_variances
        else:
            centres = self.vectors
            variances = self.tables.variances
        if variances is None:
            return centres[rows].astype(np.float64)
        return np.concatenate([centres[rows], variances[rows]], axis=-1, dtype=np.float64)

    def similarity(self, first: Words, second: Words) -> Values:
        """The geometry's own: at most 0, which is for a word and itself."""
        return self._between(self.geometry.similarity, first, second)

    def entailment(self, specific: Words, general: Words) -> Values:
        """How far the first word is a kind of the second. Takes lists too."""
        return self._between(self.geometry.entailment, specific, general)

    def generality(self, words: Words) -> Values:
        """Greater for a broader word. Takes a list too."""
        return self._between(self.geometry.generality, words)

    def with_words(self, words: object) -> NoReturn:
        """Refused: a point of a geometry cannot be made by adding others."""
        raise HilbertError("Words cannot be added in this geometry. Apply ht.transform first.")

    def _ordered_pair_scores(
        self, context: np.ndarray, focal: np.ndarray, relation: int
    ) -> np.ndarray:
        return self.geometry.score(self.points(context, as_context=True), self.points(focal))

    def _ordered_tile_scores(self, context: Rows, focal: Rows, relation: int) -> np.ndarray:
        contexts = self.points(context, as_context=True)
        return self.geometry.score(contexts[:, None], self.points(focal))

    def _closeness(self, terms: list[WeightedTerm], among: int | None) -> np.ndarray:
        query, *others = terms
        if others or query.weight < 0 or not isinstance(query.term, str):
            raise HilbertError("Words cannot be added in this geometry. Give one word.")
        point = self.points(self.vocabulary.rows(query.term))
        return self.geometry.similarity(point, self.points(slice(among)))

    def _between(self, formula: Callable[..., np.ndarray], *arguments: Words) -> Values:
        """The formula of the points of some words, or of some lists of words taken in step."""
        points = [self.points(self.vocabulary.rows(words)) for words in arguments]
        values = formula(*in_step(*points))
        return values if np.ndim(values) else float(values)
