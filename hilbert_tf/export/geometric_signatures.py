"""The signatures of a model whose words are Gaussians, or points in the Poincaré ball."""

import dataclasses
import types

import tensorflow as tf

from hilbert_tf.export.served_model import ServedModel
from hilbert_tf.export.signatures import Signature, Signatures, pair_outputs
from hilbert_tf.export.stored_arrays import Arrays

# What a geometry's formulas call, under NumPy's names.
_OPS = types.SimpleNamespace(sum=tf.reduce_sum, log=tf.math.log, log1p=tf.math.log1p, sqrt=tf.sqrt)


class GeometricSignatures(Signatures):
    """Scores and similarities by a model's own geometry, in float64 as `ht.load` has them."""

    def __init__(self, served: ServedModel) -> None:
        super().__init__(served)
        assert self.model.geometry
        self.geometry = dataclasses.replace(self.model.geometry, ops=_OPS)

    def by_name(self) -> dict[str, Signature]:
        return {**super().by_name(), "entailment": self.entailment}

    def entailment(self, specific: tf.Tensor, general: tf.Tensor) -> Arrays:
        """Higher where the first word is a kind of the second."""
        i = self.served.words(specific)
        j = self.served.words(general)
        scores = self.geometry.entailment(self._word_points(i), self._word_points(j))
        return pair_outputs(scores, i, j)

    def _ordered_scores(self, i: tf.Tensor, j: tf.Tensor) -> tf.Tensor:
        return self.geometry.score(self._context_points(i), self._word_points(j))

    def _similarities(self, rows: tf.Tensor, queries: tf.Tensor) -> tf.Tensor:
        all_words = self._word_points(tf.range(len(self.model)))

        def with_all_words(point: tf.Tensor) -> tf.Tensor:
            return self.geometry.similarity(point, all_words)

        return tf.cast(tf.map_fn(with_all_words, self._word_points(rows)), tf.float32)

    def _word_points(self, rows: tf.Tensor) -> tf.Tensor:
        return self._points(rows, "vectors", "variances")

    def _context_points(self, rows: tf.Tensor) -> tf.Tensor:
        return self._points(rows, "covectors", "context_variances")

    def _points(self, rows: tf.Tensor, means: str, variances: str) -> tf.Tensor:
        """Rows of the array `means`, followed by those of `variances` if the model has it."""
        arrays = self.served.arrays
        rows = tf.maximum(rows, 0)
        columns = [tf.gather(arrays[means], rows)]
        if variances in arrays:
            columns.append(tf.gather(arrays[variances], rows))
        return tf.cast(tf.concat(columns, axis=-1), tf.float64)
