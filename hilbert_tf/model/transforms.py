"""Post-processing: a new model from the default word vectors of one or more others."""

import dataclasses
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from hilbert_tf.corpus.options import SourceOptions
from hilbert_tf.errors import HilbertError
from hilbert_tf.log import logger
from hilbert_tf.model import spelling
from hilbert_tf.model.embeddings import Embeddings, carried_over
from hilbert_tf.model.foreign.loading import Source, as_vectors
from hilbert_tf.model.part import Change
from hilbert_tf.model.point_embeddings import GeometricEmbeddings
from hilbert_tf.model.pooling import COMMON_WORDS, Pooling
from hilbert_tf.model.stored import as_model, plain_model
from hilbert_tf.model.tables import POOLING_ARRAYS, Tables
from hilbert_tf.model.word_vectors import WordVectors
from hilbert_tf.options import Options, option, takes
from hilbert_tf.text.vocabulary import Vocabulary


@dataclass(frozen=True)
class TransformOptions(Options):
    centre: bool = option(False, "Subtract the mean vector. All the other options imply it.")
    remove_top: int = option(0, "Remove this many leading principal components.", between=(0, 4096))
    dim: int | None = option(
        None, "Then keep this many principal components. Default: all.", between=(1, 4096)
    )
    spelling: float = option(
        0.0, "Then add what words spelt alike predict, at this weight; 1 is usual.", between=(0, 10)
    )
    subwords: bool = option(False, "Fit character n-grams, so that unseen words get vectors.")


@takes(TransformOptions)
def transform(*models: Source, **options: Any) -> Embeddings:
    """Concatenates models on the words that all have, then centres, removes, reduces and spells.

    One model keeps its scores, as closely as `dim` allows. The result of several, of a geometry,
    of another tool's vectors or of a reduced typed model scores by the dot product of its words.

    Args:
        *models: Models, model folders, or word2vec or GloVe files.
    """
    settings, sources = TransformOptions(**options), list(map(_verified, models))
    if not sources:
        raise HilbertError("There is no model to transform. Give at least one.")
    if any(source.geometry for source in sources):
        logger.warning("The model's geometry is lost: its points are taken as plain vectors.")
    joined = flattened(sources[0]) if len(sources) == 1 else _concatenated(sources)
    if settings.remove_top + (settings.dim or 1) > joined.dim:
        raise HilbertError(
            f"The vectors have {joined.dim} dimensions, too few to remove {settings.remove_top} "
            f"and keep {settings.dim or 'any'}. Lower --remove_top or --dim."
        )
    table, subwords = np.array(joined.word_vectors, np.float32), joined.subword_vectors
    table -= (mean := table.mean(axis=0) * any(vars(settings).values()))
    projection = np.eye(joined.dim, dtype=np.float32)
    if settings.remove_top or settings.dim:
        axes = np.linalg.eigh(table.T.astype(np.float64) @ table)[1][:, ::-1].astype(np.float32)
        axes = axes[:, settings.remove_top :]
        projection = axes[:, : settings.dim] if settings.dim else axes @ axes.T
        table, subwords = table @ projection, None if subwords is None else subwords @ projection
    pooling = None
    if joined is sources[0] and joined.pooling.is_even:  # any other is fitted anew
        weights, centre, to = joined.pooling
        pooling = Pooling(weights, (centre - mean) @ projection, projection.T @ to @ projection)
    frequencies = sources[0].frequencies[sources[0].vocabulary.rows(joined.words)]
    cores, buckets = SourceOptions().cores, spelling.usual_buckets(len(table))
    if settings.spelling:
        # Another tool's file gives only ranks. Its rarest word is taken to be thinly attested.
        times = frequencies * (1 if isinstance(sources[0], Embeddings) else spelling.THIN)
        if not spelling.add_spelling(table, joined.vocabulary, times, settings.spelling, cores):
            logger.warning("Spelling predicts nothing of these vectors, so it is left out.")
    lost_subwords = subwords is None and any(source.subwords for source in sources)
    if settings.subwords or lost_subwords:
        subwords = spelling.subword_table(table, joined.vocabulary, buckets, cores)
    step = {**dataclasses.asdict(settings), "models": len(sources)}
    if isinstance(joined, Embeddings) and not (joined.relations and settings.dim):
        return _with_scores(joined, table, subwords, pooling, step)
    arrays = {"vectors": table, "subword_vectors": subwords, "frequencies": frequencies}
    arrays |= dict(zip(POOLING_ARRAYS, pooling or (), strict=False))
    notes: dict[str, Any] = {"transforms": [step]}
    losses = _parts_left_behind(sources)
    if losses:
        notes["lost_parts"] = losses
    return plain_model(joined.words, arrays, sources[0].tokenizer, **notes)


def _parts_left_behind(sources: Sequence[WordVectors]) -> dict[str, list[str]]:
    """The record of what a model of word vectors alone lacks of its sources."""
    losses: dict[str, list[str]] = {}
    for source in sources:
        if isinstance(source, Embeddings):
            _, metadata = carried_over(source, None)
            losses |= metadata.get("lost_parts", {})
    return losses


def plain_vectors(model: Source) -> WordVectors:
    return flattened(as_vectors(model))


def flattened(model: WordVectors) -> WordVectors:
    """The model itself, unless it has a geometry in which vectors cannot be added."""
    if not isinstance(model, GeometricEmbeddings):
        return model
    table = model.geometry.flattened(model.points()).astype(np.float32)
    return WordVectors(model.vocabulary, table)


def _verified(model: Source) -> WordVectors:
    """Or damage in a folder would be saved under new checksums."""
    if isinstance(model, str | os.PathLike) and Path(model).expanduser().is_dir():
        return as_model(model)
    return as_vectors(model)


def shared_words(models: Sequence[WordVectors]) -> list[str]:
    """In the order of the first."""
    words = [word for word in models[0].words if all(word in other for other in models[1:])]
    if not words:
        raise HilbertError("The models have no words in common. Give models of one language.")
    return words


def _concatenated(models: Sequence[WordVectors]) -> WordVectors:
    """Each is scaled to a mean squared length of 1, so that each counts as much as the others."""
    words = shared_words(models)
    if left_out := len(models[0]) - len(words):
        logger.info("Left out %d words of the first model, which not all others have.", left_out)
    parts = [flattened(model)[words] for model in models]
    scaled = [part / max(np.linalg.norm(part) / len(words) ** 0.5, 1e-12) for part in parts]
    return WordVectors(Vocabulary(words, models[0].vocabulary.lowercase), np.hstack(scaled))


def _with_scores(
    model: Embeddings,
    table: np.ndarray,
    subwords: np.ndarray | None,
    pooling: Pooling | None,
    step: dict[str, Any],
) -> Embeddings:
    tables = dataclasses.replace(model.tables, word_vectors=table, subword_vectors=subwords)
    tables = tables.with_pooling(pooling)
    if step["dim"]:
        tables = _of_lower_rank(tables, step["dim"])
    change = Change(
        neighbours=np.zeros((0, 1), int),
        vector_map=_vector_map(model.word_vectors, table),
        word_vectors=table,
        vectors=tables.vectors,
    )
    parts, metadata = carried_over(model, change)
    metadata["transforms"] = [*metadata.get("transforms", []), step]
    described = metadata["word_vector"].get("formula", "vector")
    metadata["word_vector"] = {**metadata["word_vector"], "formula": f"{described}, transformed"}
    if step["dim"]:
        metadata["training"] = {**metadata.get("training", {}), "model": "dual", "dim": step["dim"]}
    own_contexts = None if model.context_vocabulary is model.vocabulary else model.contexts
    return Embeddings(model.words, tables, metadata, model.relations, own_contexts, parts)


def _vector_map(old: np.ndarray, new: np.ndarray) -> np.ndarray | None:
    """By least squares, which is exact unless spelling was added. None if nothing has moved."""
    if np.array_equal(old, new):
        return None
    old, new = old[:COMMON_WORDS].astype(np.float64), new[:COMMON_WORDS].astype(np.float64)
    solution, *_ = np.linalg.lstsq(old - old.mean(axis=0), new - new.mean(axis=0), rcond=1e-6)
    return solution.astype(np.float32)


def _of_lower_rank(tables: Tables, dim: int) -> Tables:
    """The closest scores that `dim` dimensions and the biases can give."""
    sides = [np.asarray(side, np.float64) for side in (tables.covectors, tables.vectors)]
    context_mean, focal_mean = (side.mean(axis=0) for side in sides)
    (left, first), (right, second) = (np.linalg.qr(side - side.mean(axis=0)) for side in sides)
    u, values, v = np.linalg.svd(first @ second.T, full_matrices=False)
    roots, padding = np.sqrt(values[:dim]), ((0, 0), (0, max(0, dim - len(values))))
    arrays = {
        "covectors": np.pad(left @ u[:, :dim] * roots, padding),
        "vectors": np.pad(right @ v[:dim].T * roots, padding),
        "context_bias": tables.context_bias + (sides[0] - context_mean) @ focal_mean,
        "focal_bias": tables.focal_bias + sides[1] @ context_mean,
        "word_centre": np.zeros(dim),
    }
    arrays = {name: array.astype(np.float32) for name, array in arrays.items()}
    return dataclasses.replace(tables, covector_map=None, **arrays)
