"""The SavedModel: signatures that need TensorFlow alone."""

import dataclasses
from collections.abc import Callable
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf

from hilbert_tf.layers.subwords import made_up_vectors
from hilbert_tf.layers.typed_score import apply_maps
from hilbert_tf.layers.word_lookup import UNKNOWN, WordLookup
from hilbert_tf.model.embeddings import Embeddings
from hilbert_tf.model.geometry import Geometry

Outputs = dict[str, tf.Tensor]


class ServingModule(tf.Module):
    """A model's tables, each stored once.

    An unknown word has `known` false, and gives zeros unless the model has subwords.
    """

    def __init__(self, model: Embeddings) -> None:
        super().__init__(name="hilbert")
        tables, lowercase = model.tables, model.vocabulary.lowercase
        self._covector_share = model.covector_share
        self.words = _variable(np.array(model.words, dtype=object))
        self.word_rows = self.context_rows = WordLookup(model.words, lowercase, model.subwords)
        if model.context_vocabulary is not model.vocabulary:
            self.context_rows = WordLookup(model.contexts, lowercase)
        self.vectors = self.covectors = _variable(tables.vectors)
        if tables.covectors is not tables.vectors:
            self.covectors = _variable(tables.covectors)
        self.context_bias = _variable(tables.context_bias)
        self.focal_bias = _variable(tables.focal_bias)
        self.word_centre = _variable(tables.word_centre)
        self.word_vectors, self.subword_vectors = (
            None if array is None else _variable(array)
            for array in (tables.word_vectors, tables.subword_vectors)
        )
        self.word_norms = _variable(np.maximum(np.linalg.norm(model.word_vectors, axis=1), 1e-12))
        if tables.relation_maps is not None and tables.relation_bias is not None:
            self.relation_rows = WordLookup(model.relations, lowercase=False)
            self.relation_maps = _variable(tables.relation_maps)
            self.relation_bias = _variable(tables.relation_bias)

    def embed(self, tokens: tf.Tensor) -> Outputs:
        rows = self.word_rows(tokens)
        known = rows != UNKNOWN
        made_up = self._made_up(tokens, rows)
        vectors = _take(self.vectors, rows) + made_up
        # Words have no covectors where the contexts have a vocabulary of their own.
        shared = self.context_rows is self.word_rows
        return {
            "embeddings": self._word_vectors(rows) + made_up,
            "vectors": vectors,
            "covectors": _take(self.covectors, rows) if shared else tf.zeros_like(vectors),
            "mask": tokens != "",
            "known": known,
        }

    def score(
        self, context: tf.Tensor, focal: tf.Tensor, relation: tf.Tensor | None = None
    ) -> Outputs:
        i, j = self.context_rows(context), self.word_rows(focal)
        known = (i != UNKNOWN) & (j != UNKNOWN)
        covectors = _take(self.covectors, i)
        bias = _take(self.context_bias, i) + _take(self.focal_bias, j)
        if relation is not None:
            k = self.relation_rows(relation)
            known &= k != UNKNOWN
            covectors = apply_maps(covectors, self.relation_maps, tf.maximum(k, 0))
            bias += _take(self.relation_bias, k)
        psi = tf.reduce_sum(covectors * _take(self.vectors, j), axis=-1) + bias
        return {"score": tf.where(known, psi, 0.0), "known": known}

    def most_similar(self, words: tf.Tensor, topn: tf.Tensor) -> Outputs:
        rows = self.word_rows(words)
        known, size = rows != UNKNOWN, self.words.shape[0]
        cosines, answered = self._similarities(words, rows)
        cosines = tf.where(tf.range(size) == rows[:, None], -np.inf, cosines)
        cosines, best = tf.math.top_k(cosines, tf.minimum(topn, size - 1))
        return {
            "words": tf.where(answered[:, None], tf.gather(self.words, best), ""),
            "cosines": tf.where(answered[:, None], cosines, 0.0),
            "known": known,
        }

    def _similarities(self, words: tf.Tensor, rows: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """With every word, [queries, words], and which of the queries have a vector."""
        queries = self._word_vectors(rows) + self._made_up(words, rows)
        products = self._products(tf.math.l2_normalize(queries, axis=-1))
        return products / self.word_norms, (rows != UNKNOWN) | tf.reduce_any(queries != 0, axis=-1)

    def _products(self, queries: tf.Tensor) -> tf.Tensor:
        """With every word's default vector, [queries, words]."""
        if self.word_vectors is not None:
            return tf.matmul(queries, self.word_vectors, transpose_b=True)
        products = tf.matmul(queries, self.vectors, transpose_b=True)
        if self._covector_share:
            products += self._covector_share * tf.matmul(queries, self.covectors, transpose_b=True)
        return products - tf.linalg.matvec(queries, self.word_centre)[:, None]

    def _made_up(self, tokens: tf.Tensor, rows: tf.Tensor) -> tf.Tensor | float:
        if self.subword_vectors is None:
            return 0.0
        return made_up_vectors(self.word_rows, self.subword_vectors, tokens, rows == UNKNOWN)

    def _word_vectors(self, rows: tf.Tensor) -> tf.Tensor:
        if self.word_vectors is not None:
            return _take(self.word_vectors, rows)
        centred = _take(self.vectors, rows) - self.word_centre
        if self._covector_share:
            centred += self._covector_share * _take(self.covectors, rows)
        return tf.where((rows != UNKNOWN)[..., None], centred, 0.0)


class GeometricModule(ServingModule):
    """Scores and similarities by a model's own geometry, in float64 as `ht.load` has them."""

    def __init__(self, model: Embeddings, geometry: Geometry) -> None:
        super().__init__(model)
        self._geometry = lambda: dataclasses.replace(geometry, ops=keras.ops)  # so, not tracked
        self.variances, self.context_variances = (
            None if array is None else _variable(array)
            for array in (model.tables.variances, model.tables.context_variances)
        )

    def embed(self, tokens: tf.Tensor) -> Outputs:
        outputs = super().embed(tokens)
        if self.variances is not None:
            outputs["variances"] = _take(self.variances, self.word_rows(tokens))
        return outputs

    def score(
        self, context: tf.Tensor, focal: tf.Tensor, relation: tf.Tensor | None = None
    ) -> Outputs:
        return self._between(self._geometry().score, context, focal, as_context=True)

    def entailment(self, specific: tf.Tensor, general: tf.Tensor) -> Outputs:
        return self._between(self._geometry().entailment, specific, general, as_context=False)

    def _similarities(self, words: tf.Tensor, rows: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        everything = self._points(tf.range(self.words.shape[0]))
        near = tf.map_fn(
            lambda one: self._geometry().similarity(one, everything), self._points(rows)
        )
        return tf.cast(near, tf.float32), rows != UNKNOWN

    def _between(
        self, formula: Callable, first: tf.Tensor, second: tf.Tensor, as_context: bool
    ) -> Outputs:
        i, j = self.word_rows(first), self.word_rows(second)
        known = (i != UNKNOWN) & (j != UNKNOWN)
        scores = tf.cast(formula(self._points(i, as_context), self._points(j)), tf.float32)
        return {"score": tf.where(known, scores, 0.0), "known": known}

    def _points(self, rows: tf.Tensor, as_context: bool = False) -> tf.Tensor:
        context, focal = (self.covectors, self.context_variances), (self.vectors, self.variances)
        tables = [table for table in (context if as_context else focal) if table is not None]
        parts = [tf.gather(table, tf.maximum(rows, 0)) for table in tables]
        return tf.cast(tf.concat(parts, axis=-1), tf.float64)


def write_saved_model(model: Embeddings, folder: Path) -> None:
    module = GeometricModule(model, model.geometry) if model.geometry else ServingModule(model)
    pair = ["context", "focal", *(["relation"] if model.relations else [])]
    signatures: dict[str, tuple[Callable, list[tf.TensorSpec]]] = {
        "serving_default": (module.embed, [_strings("tokens", 2)]),
        "score": (module.score, [_strings(name, 1) for name in pair]),
        "most_similar": (
            module.most_similar,
            [_strings("words", 1), tf.TensorSpec([], tf.int32, "topn")],
        ),
    }
    if isinstance(module, GeometricModule):
        signatures["entailment"] = (
            module.entailment,
            [_strings("specific", 1), _strings("general", 1)],
        )
    traced = {
        name: tf.function(method, autograph=False).get_concrete_function(*inputs)
        for name, (method, inputs) in signatures.items()
    }
    tf.saved_model.save(module, str(folder), signatures=traced)


def _strings(name: str, rank: int) -> tf.TensorSpec:
    return tf.TensorSpec([None] * rank, tf.string, name)


def _variable(array: np.ndarray) -> tf.Variable:
    return tf.Variable(array, trainable=False)


def _take(table: tf.Variable, rows: tf.Tensor) -> tf.Tensor:
    """Rows of a table, and zeros for UNKNOWN."""
    known = rows != UNKNOWN
    found = tf.gather(table, tf.maximum(rows, 0))
    return tf.where(known[..., None] if table.shape.rank == 2 else known, found, 0.0)
