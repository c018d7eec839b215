"""A trained model whose queries use a geometry of its own."""

from collections.abc import Callable

import numpy as np

from hilbert_tf.errors import HilbertError
from hilbert_tf.model.embeddings import Embeddings
from hilbert_tf.model.geometry import Geometry
from hilbert_tf.model.tables import Rows
from hilbert_tf.model.word_vectors import Terms, Values, Words, check_ranking, top_words


class GeometricEmbeddings(Embeddings):
    """Gaussians, or points in the Poincaré ball. `model[word]` is a mean, or the coordinates."""

    geometry: Geometry

    def points(self, rows: Rows = slice(None), as_context: bool = False) -> np.ndarray:
        """In float64, which distances near the edge of the ball need."""
        context = self.covectors, self.tables.context_variances
        focal = self.vectors, self.tables.variances
        parts = [part[rows] for part in (context if as_context else focal) if part is not None]
        return np.concatenate(parts, axis=-1, dtype=np.float64)

    def similarity(self, first: str, second: str) -> float:
        """The geometry's own: at most 0, which is for a word and itself."""
        return float(self._between(self.geometry.similarity, first, second))

    def entailment(self, specific: Words, general: Words) -> Values:
        """How far the first word is a kind of the second. Takes lists too."""
        return self._between(self.geometry.entailment, specific, general)

    def generality(self, words: Words) -> Values:
        """Greater for a broader word. Takes a list too."""
        return self._between(self.geometry.generality, words)

    def most_similar(
        self, positive: Terms = (), negative: Terms = (), topn: int = 10, among: int | None = None
    ) -> list[tuple[str, float]]:
        """The words nearest to one word, by `similarity`."""
        check_ranking(topn, among)
        words = [positive] if isinstance(positive, str) else list(positive)
        if len(words) != 1 or list(negative) or not isinstance(word := words[0], str):
            raise HilbertError(
                "Words cannot be added in this geometry. Give most_similar one word."
            )
        row = self.vocabulary.rows(word)
        near = self.geometry.similarity(self.points(row), self.points(slice(among)))
        return top_words(self.words, near, topn, [int(row)])

    def pair_scores(self, context: np.ndarray, focal: np.ndarray, relation: int) -> np.ndarray:
        return self.geometry.score(self.points(context, as_context=True), self.points(focal))

    def tile_scores(self, context: Rows, focal: Rows, relation: int) -> np.ndarray:
        return self.geometry.score(self.points(context, True)[:, None], self.points(focal))

    def _between(self, formula: Callable[..., np.ndarray], *words: Words) -> Values:
        values = formula(*(self.points(self.vocabulary.rows(given)) for given in words))
        return values if np.ndim(values) else float(values)
