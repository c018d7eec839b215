"""The SavedModel: signatures that need TensorFlow alone."""

import dataclasses
import inspect
import os
import types
from collections.abc import Callable
from pathlib import Path

import numpy as np
import tensorflow as tf

from hilbert_tf.export.stored_arrays import Arrays, StoredArrays, point_at_arrays
from hilbert_tf.graph.lookup import UNKNOWN, WordLookup
from hilbert_tf.graph.relations import by_relation
from hilbert_tf.graph.splitting import can_split, splitter
from hilbert_tf.graph.subwords import spelt_vectors
from hilbert_tf.graph.texts import join_phrases, text_sums
from hilbert_tf.io.staging import DISK_FAULTS
from hilbert_tf.model.embeddings import Embeddings
from hilbert_tf.model.folder import ASSETS
from hilbert_tf.model.geometry import Geometry
from hilbert_tf.model.modes import mode_map

_OPS = types.SimpleNamespace(sum=tf.reduce_sum, log=tf.math.log, log1p=tf.math.log1p, sqrt=tf.sqrt)
# The others are [n] strings. A server can batch requests only if `topn` comes as one for each word.
_INPUTS = {"tokens": ([None, None], tf.string), "topn": (None, tf.int32)}
_UNSERVED = ("_prior", "_offset", "covector_map", "frequencies")


class Signatures:
    """An unknown word has `known` false, and gives zeros unless the model has subwords."""

    def __init__(self, model: Embeddings, folder: Path) -> None:
        self.model, self.saved = model, tf.Module()
        names = sorted(file.stem for file in (folder / ASSETS).glob("*.npy"))
        served = [name for name in names if not name.endswith(_UNSERVED)]
        self.arrays = StoredArrays(folder, served, self._completed)
        lowercase = model.vocabulary.lowercase
        self.words = self.contexts = WordLookup(model.words, lowercase, model.subwords)
        if model.context_vocabulary is not model.vocabulary:
            self.contexts = WordLookup(model.contexts, lowercase)
        self.relations = WordLookup(model.relations, False) if model.relations else None
        self.saved.resources = [self.arrays, self.words, self.contexts, self.relations]
        self.names = tf.constant(model.words)

    def by_name(self) -> dict[str, Callable[..., Arrays]]:
        score = self.typed_score if self.relations else self.score
        others: dict[str, Callable[..., Arrays]] = {"most_similar": self.most_similar}
        if can_split(self.model.tokenizer.kind, self.model.tokenizer.language):
            others["encode"] = self.encode
        return {"serving_default": self.embed, "score": score, **others}

    def embed(self, tokens: tf.Tensor) -> Arrays:
        arrays, (rows, words) = self.arrays.read(), self._word_vectors(tokens)
        outputs = {"embeddings": words, "mask": tokens != "", "known": rows != UNKNOWN}
        # Words have no covectors where the contexts have a vocabulary of their own.
        outputs["covectors"] = tf.zeros_like(words)
        for mode in ["vector", "covector"] if self.contexts is self.words else ["vector"]:
            found = _take(arrays[f"{mode}s"], rows)
            if self.model.subwords:
                matrix, shift = mode_map(self.model, mode)
                unseen = outputs["mask"] & ~outputs["known"]
                found = tf.where(unseen[..., None], words @ matrix + shift, found)
            outputs[f"{mode}s"] = found
        if "variances" in arrays:
            outputs["variances"] = _take(arrays["variances"], rows)
        return outputs

    def encode(self, texts: tf.Tensor) -> Arrays:
        arrays, tokenizer = self.arrays.read(), self.model.tokenizer
        words = join_phrases(splitter(tokenizer.kind, tokenizer.language)(texts), self.words)
        unseen = self.model.pooling.unseen_weight if self.model.subwords else 0.0

        def terms(distinct: tf.Tensor) -> tf.Tensor:
            rows, vectors = self._word_vectors(distinct)
            weights = tf.where(rows == UNKNOWN, unseen, _take(arrays["text_weights"], rows))
            return weights[:, None] * (vectors - arrays["text_centre"])

        mapped = text_sums(words, terms) @ arrays["text_map"]
        return {"embeddings": tf.math.l2_normalize(mapped, -1, 1e-24)}

    def score(self, context: tf.Tensor, focal: tf.Tensor) -> Arrays:
        i = self.contexts(context)
        return self._psi(_take(self.arrays.read()["covectors"], i), 0.0, i, self.words(focal))

    def typed_score(self, context: tf.Tensor, focal: tf.Tensor, relation: tf.Tensor) -> Arrays:
        assert self.relations
        arrays, k = self.arrays.read(), self.relations(relation)
        i, maps = tf.where(k == UNKNOWN, k, self.contexts(context)), arrays["relation_maps"]
        mapped = by_relation(
            lambda rows, one: tf.gather(arrays["covectors"], rows) @ maps[one],
            *(tf.maximum(i, 0), tf.maximum(k, 0), maps.shape[0]),
        )
        return self._psi(mapped, _take(arrays["relation_bias"], k), i, self.words(focal))

    def most_similar(self, words: tf.Tensor, topn: tf.Tensor) -> Arrays:
        (rows, queries), size = self._word_vectors(words), len(self.model)
        answered = ((rows != UNKNOWN) | tf.reduce_any(queries != 0, axis=-1))[:, None]
        near = tf.where(tf.range(size) == rows[:, None], -np.inf, self._near(rows, queries))
        wanted = tf.reshape(topn, [-1, 1])
        most = tf.clip_by_value(tf.reduce_max(wanted), 0, size - 1)
        (cosines, best), answered = tf.math.top_k(near, most), answered & (tf.range(most) < wanted)
        return {
            "words": tf.where(answered, tf.gather(self.names, best), ""),
            "cosines": tf.where(answered, cosines, 0.0),
            "known": rows != UNKNOWN,
        }

    def _completed(self, read: Arrays) -> Arrays:
        arrays = {"covectors": read["vectors"], **read}
        if "word_vectors" not in arrays:
            arrays["word_vectors"] = arrays["vectors"] - arrays["word_centre"]
        return {**arrays, "lengths": tf.maximum(tf.norm(arrays["word_vectors"], axis=1), 1e-12)}

    def _word_vectors(self, words: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """The words' rows, and their default vectors."""
        arrays, forms = self.arrays.read(), self.words.forms(words)
        vectors = _take(arrays["word_vectors"], rows := self.words.rows(forms, words))
        if self.model.subwords:
            vectors += spelt_vectors(arrays["subword_vectors"], forms, rows == UNKNOWN)
        return rows, vectors

    def _psi(self, covectors: tf.Tensor, bias: tf.Tensor, i: tf.Tensor, j: tf.Tensor) -> Arrays:
        arrays = self.arrays.read()
        bias += _take(arrays["context_bias"], i) + _take(arrays["focal_bias"], j)
        return _scored(tf.reduce_sum(covectors * _take(arrays["vectors"], j), -1) + bias, i, j)

    def _near(self, rows: tf.Tensor, queries: tf.Tensor) -> tf.Tensor:
        """The similarity of each query with every word, [queries, words]."""
        arrays, directions = self.arrays.read(), tf.math.l2_normalize(queries, axis=-1)
        return tf.matmul(directions, arrays["word_vectors"], transpose_b=True) / arrays["lengths"]


class GeometricSignatures(Signatures):
    """Scores and similarities by a model's own geometry, in float64 as `ht.load` has them."""

    @property
    def geometry(self) -> Geometry:
        assert self.model.geometry
        return dataclasses.replace(self.model.geometry, ops=_OPS)

    def by_name(self) -> dict[str, Callable[..., Arrays]]:
        return {**super().by_name(), "entailment": self.entailment}

    def score(self, context: tf.Tensor, focal: tf.Tensor) -> Arrays:
        i, j = self.words(context), self.words(focal)
        return _scored(self.geometry.score(self._points(i, as_context=True), self._points(j)), i, j)

    def entailment(self, specific: tf.Tensor, general: tf.Tensor) -> Arrays:
        i, j = self.words(specific), self.words(general)
        return _scored(self.geometry.entailment(self._points(i), self._points(j)), i, j)

    def _near(self, rows: tf.Tensor, queries: tf.Tensor) -> tf.Tensor:
        everything = self._points(tf.range(len(self.model)))
        near = tf.map_fn(lambda one: self.geometry.similarity(one, everything), self._points(rows))
        return tf.cast(near, tf.float32)

    def _points(self, rows: tf.Tensor, as_context: bool = False) -> tf.Tensor:
        arrays = self.arrays.read()
        names = ("covectors", "context_variances") if as_context else ("vectors", "variances")
        parts = [tf.gather(arrays[name], tf.maximum(rows, 0)) for name in names if name in arrays]
        return tf.cast(tf.concat(parts, axis=-1), tf.float64)


def write_saved_model(model: Embeddings, folder: Path) -> None:
    """Adds the graph to a folder that already holds the model's arrays."""
    signatures = (GeometricSignatures if model.geometry else Signatures)(model, folder)
    save_signatures(signatures.saved, signatures.by_name(), folder)
    point_at_arrays(folder)


def save_signatures(
    saved: tf.Module, functions: dict[str, Callable], folder: Path, **shapes: tuple
) -> None:
    """`saved` holds the resources that the functions use. Their arguments name the inputs."""
    traced, known = {}, _INPUTS | shapes
    for name, function in functions.items():
        inputs = inspect.signature(function).parameters
        specs = [tf.TensorSpec(*known.get(one, ([None], tf.string)), one) for one in inputs]
        traced[name] = tf.function(function, autograph=False).get_concrete_function(*specs)
    options = tf.saved_model.SaveOptions(experimental_custom_gradients=False)
    try:
        tf.saved_model.save(saved, str(folder), traced, options)
    except tf.errors.OpError as error:  # such as a full disk
        code = next((code for code in DISK_FAULTS if os.strerror(code) in error.message), None)
        raise OSError(
            code, f"Cannot write the SavedModel: {error.message.splitlines()[0]}"
        ) from None


def _scored(scores: tf.Tensor, i: tf.Tensor, j: tf.Tensor) -> Arrays:
    known = (i != UNKNOWN) & (j != UNKNOWN)
    return {"score": tf.where(known, tf.cast(scores, tf.float32), 0.0), "known": known}


def _take(table: tf.Tensor, rows: tf.Tensor) -> tf.Tensor:
    """Rows of a table, and zeros for UNKNOWN."""
    known = rows != UNKNOWN
    found = tf.gather(table, tf.maximum(rows, 0))
    return tf.where(known[..., None] if table.shape.rank == 2 else known, found, 0.0)
