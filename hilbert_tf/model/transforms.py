"""Post-processing: a new model from the default word vectors of one or more others."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from hilbert_tf.corpus.options import SourceOptions
from hilbert_tf.errors import HilbertError
from hilbert_tf.log import logger
from hilbert_tf.model import spelling
from hilbert_tf.model.derived import Losses
from hilbert_tf.model.embeddings import Embeddings, beyond_word_vectors, carried_over, left_behind
from hilbert_tf.model.foreign.loading import Source, as_vectors, as_verified
from hilbert_tf.model.part import Change
from hilbert_tf.model.point_embeddings import GeometricEmbeddings
from hilbert_tf.model.pooling import COMMON_WORDS, Pooling
from hilbert_tf.model.stored import plain_model
from hilbert_tf.model.subwords import subword_table, usual_buckets
from hilbert_tf.model.tables import Tables, pooling_arrays
from hilbert_tf.model.word_vectors import WordVectors
from hilbert_tf.options import Options, option, takes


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

    @property
    def centres(self) -> bool:
        """Every option implies `centre`."""
        return any(dataclasses.astuple(self))


class Transformed(NamedTuple):
    """The word vectors of a transformed model, and what goes with them.

    Attributes:
        pooling: None if it is to be fitted anew.
    """

    word_vectors: np.ndarray
    subword_vectors: np.ndarray | None
    pooling: Pooling | None


@takes(TransformOptions)
def transform(*models: Source, **options: Any) -> Embeddings:
    """Concatenates models on the words that all have, then centres, removes, reduces and spells.

    One model keeps its scores, as closely as `dim` allows. The result of several, of a geometry,
    of another tool's vectors or of a reduced typed model scores by the dot product of its words.

    >>> ht.transform("saved_models/news", remove_top=1, dim=4).dim
    4

    Returns:
        A new model. Those that were given are left as they are.

    Raises:
        HilbertError: The models share no word, have too few dimensions, or are damaged.

    Args:
        *models: Models, model folders, or word2vec or GloVe files.
    """
    settings = TransformOptions(**options)
    sources = [as_verified(model) for model in models]
    if not sources:
        raise HilbertError("There is no model to transform. Give at least one.")
    first = sources[0]
    joined = flattened(first) if len(sources) == 1 else _concatenated(sources)
    if settings.remove_top + (settings.dim or 1) > joined.dim:
        raise HilbertError(
            f"The vectors have {joined.dim} dimensions, too few to remove {settings.remove_top} "
            f"and keep {settings.dim or 'any'}. Lower --remove_top or --dim."
        )
    table, subwords, pooling = _projected(joined, settings, keeps_pooling=joined is first)
    frequencies = first.frequencies[first.vocabulary.rows(joined.words)]
    cores = SourceOptions().cores
    if settings.spelling:
        evidence = frequencies
        if not (first.knows_frequencies or isinstance(first, Embeddings)):
            evidence = frequencies * spelling.THIN  # only ranks: the last is thinly attested
        if not spelling.add_spelling(table, joined.vocabulary, evidence, settings.spelling, cores):
            logger.warning("Spelling predicts nothing of these vectors, so it is left out.")
    lost_subwords = subwords is None and any(source.subwords for source in sources)
    if settings.subwords or lost_subwords:
        buckets = usual_buckets(len(table))
        subwords = subword_table(table, joined.vocabulary, buckets, cores)

    result = Transformed(table, subwords, pooling)
    if isinstance(joined, Embeddings) and not (joined.relations and settings.dim):
        return _with_scores(joined, result, settings)
    return _without_scores(joined.words, frequencies, result, settings, sources)


def _projected(model: WordVectors, settings: TransformOptions, keeps_pooling: bool) -> Transformed:
    """Centres the vectors, removes their leading components and reduces them, as asked."""
    table = np.array(model.word_vectors, np.float32)
    subwords = model.subword_vectors
    mean = table.mean(axis=0) if settings.centres else np.zeros(model.dim, np.float32)
    table -= mean
    projection = np.eye(model.dim, dtype=np.float32)
    if settings.remove_top or settings.dim:
        axes = _principal_axes(table)[:, settings.remove_top :]
        projection = axes[:, : settings.dim] if settings.dim else axes @ axes.T
        table = table @ projection
        if subwords is not None:
            subwords = (subwords @ projection).astype(subwords.dtype)
    pooling = None
    if keeps_pooling and model.pooling.is_even:
        pooling = model.pooling._replace(
            centre=(model.pooling.centre - mean) @ projection,
            map=projection.T @ model.pooling.map @ projection,
        )
    return Transformed(table, subwords, pooling)


def _principal_axes(centred: np.ndarray) -> np.ndarray:
    """As columns, that of the largest variance first."""
    _, ascending = np.linalg.eigh(centred.T.astype(np.float64) @ centred)
    return np.flip(ascending, axis=1).astype(np.float32)


def _without_scores(
    words: list[str],
    frequencies: np.ndarray,
    result: Transformed,
    settings: TransformOptions,
    sources: Sequence[WordVectors],
) -> Embeddings:
    arrays = {
        "vectors": result.word_vectors,
        "subword_vectors": result.subword_vectors,
        "frequencies": frequencies,
    }
    if result.pooling is not None:
        arrays |= pooling_arrays(result.pooling)
    step = {**dataclasses.asdict(settings), "models": len(sources)}
    notes: dict[str, object] = {"transforms": [step]}
    losses = _parts_left_behind(sources)
    if losses:
        notes["lost_parts"] = losses
    return plain_model(words, arrays, sources[0].tokenizer, sources[0].text_rules, **notes)


def _parts_left_behind(sources: Sequence[WordVectors]) -> Losses:
    """The record of what a model of word vectors alone lacks of its sources. It warns of that."""
    losses: Losses = {}
    for source in sources:
        described = " and ".join(beyond_word_vectors(source))
        if described:
            logger.warning("The result has plain word vectors, and not the model's %s.", described)
        losses |= left_behind(source)
    return losses


def plain_vectors(model: Source) -> WordVectors:
    """Whatever `load_vectors` takes, as vectors that can be added."""
    return flattened(as_vectors(model))


def flattened(model: WordVectors) -> WordVectors:
    """The model itself, unless it has a geometry in which vectors cannot be added."""
    if not isinstance(model, GeometricEmbeddings):
        return model
    table = model.geometry.flattened(model.points()).astype(np.float32)
    return WordVectors(model.vocabulary, table)


def shared_words(models: Sequence[WordVectors]) -> list[str]:
    """In the order of the first."""
    first, *others = models
    words = [word for word in first.words if all(word in other for other in others)]
    if not words:
        raise HilbertError("The models have no words in common. Give models of one language.")
    return words


def _concatenated(models: Sequence[WordVectors]) -> WordVectors:
    """Each is scaled to a mean squared length of 1, so that each counts as much as the others."""
    words = shared_words(models)
    left_out = len(models[0]) - len(words)
    if left_out:
        logger.info("Left out %d words of the first model, which not all others have.", left_out)
    scaled = []
    for model in models:
        table = flattened(model)[words]
        typical_length = np.linalg.norm(table) / len(words) ** 0.5
        scaled.append(table / max(typical_length, 1e-12))
    return WordVectors(models[0].vocabulary.of_words(words), np.hstack(scaled))


def _with_scores(model: Embeddings, result: Transformed, settings: TransformOptions) -> Embeddings:
    table = result.word_vectors
    tables = dataclasses.replace(
        model.tables, word_vectors=table, subword_vectors=result.subword_vectors
    )
    tables = tables.with_pooling(result.pooling)
    if settings.dim:
        tables = _of_lower_rank(tables, settings.dim)
    change = Change(
        neighbours=np.zeros((0, 1), int),
        vector_map=_vector_map(model.word_vectors, table),
        word_vectors=table,
        vectors=tables.vectors,
    )
    parts, metadata = carried_over(model, change)
    step = {**dataclasses.asdict(settings), "models": 1}
    metadata["transforms"] = [*metadata.get("transforms", []), step]
    described = metadata["word_vector"].get("formula", "vector")
    metadata["word_vector"] = {**metadata["word_vector"], "formula": f"{described}, transformed"}
    if settings.dim:
        metadata["training"] = {
            **metadata.get("training", {}),
            "model": "dual",
            "dim": settings.dim,
        }
    own_contexts = None if model.context_vocabulary is model.vocabulary else model.contexts
    return Embeddings(model.words, tables, metadata, model.relations, own_contexts, parts)


def _vector_map(old: np.ndarray, new: np.ndarray) -> np.ndarray | None:
    """By least squares, which is exact unless spelling was added. None if nothing has moved."""
    if np.array_equal(old, new):
        return None
    old = old[:COMMON_WORDS].astype(np.float64)
    new = new[:COMMON_WORDS].astype(np.float64)
    solution, *_ = np.linalg.lstsq(old - old.mean(axis=0), new - new.mean(axis=0), rcond=1e-6)
    return solution.astype(np.float32)


def _of_lower_rank(tables: Tables, dim: int) -> Tables:
    """The closest scores that `dim` dimensions and the biases can give."""
    covectors = np.asarray(tables.covectors, np.float64)
    vectors = np.asarray(tables.vectors, np.float64)
    context_mean = covectors.mean(axis=0)
    focal_mean = vectors.mean(axis=0)
    # The SVD of the centred product, by way of each side's QR, so that it is never formed.
    context_basis, context_factor = np.linalg.qr(covectors - context_mean)
    focal_basis, focal_factor = np.linalg.qr(vectors - focal_mean)
    left, singular_values, right = np.linalg.svd(
        context_factor @ focal_factor.T, full_matrices=False
    )
    roots = np.sqrt(singular_values[:dim])
    padding = ((0, 0), (0, dim - len(roots)))
    arrays = {
        "covectors": np.pad(context_basis @ left[:, :dim] * roots, padding),
        "vectors": np.pad(focal_basis @ right[:dim].T * roots, padding),
        "context_bias": tables.context_bias + (covectors - context_mean) @ focal_mean,
        "focal_bias": tables.focal_bias + vectors @ context_mean,
        "word_centre": np.zeros(dim),
    }
    arrays = {name: array.astype(np.float32) for name, array in arrays.items()}
    return dataclasses.replace(tables, covector_map=None, **arrays)
