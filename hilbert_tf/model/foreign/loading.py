"""Vectors from anywhere: a model of ours, a file, or gensim."""

import dataclasses
import os
from pathlib import Path
from typing import Protocol, runtime_checkable

import numpy as np

from hilbert_tf.errors import HilbertError, MissingFileError
from hilbert_tf.io import finding
from hilbert_tf.io.array_files import check_finite
from hilbert_tf.io.storage import PathLike
from hilbert_tf.model.cut_vectors import CutVectors
from hilbert_tf.model.embeddings import Embeddings, left_behind
from hilbert_tf.model.foreign.vector_files import read_vector_file
from hilbert_tf.model.stored import load, plain_model
from hilbert_tf.model.tables import pooling_arrays
from hilbert_tf.model.word_vectors import WordVectors
from hilbert_tf.text.values import is_id


@runtime_checkable
class KeyedVectors(Protocol):
    """What we read of gensim's class."""

    index_to_key: list
    vectors: np.ndarray


Source = WordVectors | KeyedVectors | PathLike


def load_vectors(path: PathLike | KeyedVectors, limit: int | None = None) -> WordVectors:
    """Opens a model folder of ours, a word2vec, GloVe or fastText file, or gensim's vectors.

    A word whose vector is all zeros, as other tools mark an unknown one, is left out.

    >>> len(ht.load_vectors("saved_models/news", limit=10))
    10

    Args:
        limit: Keep only this many of the first words, and of a model only their default vectors.

    Returns:
        `Embeddings` for a whole model of ours, and else `WordVectors`.

    Raises:
        HilbertError: The file is missing or damaged, or is not one of vectors.
    """
    if limit is not None and not (is_id(limit) and limit >= 1):
        raise HilbertError(f"limit must be at least 1, and whole, but got {limit!r}.")
    source = getattr(path, "wv", path)  # a gensim model holds its vectors there
    if isinstance(source, KeyedVectors):
        return _from_gensim(source, limit)
    if not isinstance(source, str | os.PathLike):
        raise HilbertError(
            f"A model is a folder, a vector file or gensim's vectors, but got {path!r:.60}. For "
            "your own vectors, pass ht.WordVectors(words, matrix)."
        )
    place = Path(source).expanduser()
    if not place.is_dir():
        words, vectors = read_vector_file(_one_file(os.fspath(source)), limit)
        return WordVectors(words, vectors)
    model = load(place)
    return model if limit is None else _first_words(model, limit)


def as_vectors(model: Source) -> WordVectors:
    """The model itself, or what `load_vectors` makes of it."""
    return model if isinstance(model, WordVectors) else load_vectors(model)


def as_verified(model: Source) -> WordVectors:
    """The same, for a caller that copies its numbers, and so would pass on any damage."""
    vectors = as_vectors(model)
    if isinstance(vectors, Embeddings):
        vectors.verify()
    else:
        check_finite("vectors", vectors.word_vectors)
    return vectors


def as_embeddings(model: Source) -> Embeddings:
    """`as_vectors`, with plain vectors made into a model that can be saved."""
    model = as_vectors(model)
    if isinstance(model, Embeddings):
        return model
    arrays = {
        "vectors": model.word_vectors,
        "subword_vectors": model.subword_vectors,
        "frequencies": model.frequencies,
    }
    if "pooling" in vars(model):  # it may be its own
        arrays |= pooling_arrays(model.pooling)
    return plain_model(model.words, arrays, model.tokenizer, model.text_rules)


def _from_gensim(keyed: KeyedVectors, limit: int | None) -> WordVectors:
    words = [str(key) for key in keyed.index_to_key[:limit]]
    counts = _gensim_counts(keyed)
    frequencies = None if counts is None else counts[: len(words)]
    return WordVectors(words, keyed.vectors[:limit], frequencies=frequencies)


def _gensim_counts(keyed: KeyedVectors) -> np.ndarray | None:
    """None if it has none. For a file without counts, gensim makes up n, n - 1, ..., 1."""
    counts = getattr(keyed, "expandos", {}).get("count")
    if counts is None or len(counts) < len(keyed.index_to_key):
        return None
    given = counts[counts > 0].astype(np.float64)  # words that were added later have 0
    are_made_up = np.all(np.diff(given) == -1)
    return None if are_made_up else np.array(counts)


def _first_words(model: Embeddings, limit: int) -> WordVectors:
    model.verify()
    words = model.words[:limit]
    vocabulary = model.vocabulary.of_words(words)
    first = CutVectors(vocabulary, model[words], model.subword_vectors, model.frequencies[:limit])
    phrases = model.tokenizer.phrases.intersection(words)
    first.tokenizer = dataclasses.replace(model.tokenizer, phrases=phrases)
    first.pooling = model.pooling.resized(len(words))
    first.text_rules = model.text_rules
    first.lost_parts = left_behind(model)
    return first


def _one_file(path: str) -> str:
    if not (finding.is_stream(path) or finding.matches(path)):
        raise MissingFileError(f"No such model folder or vector file: {path}. Check the path.")
    first, *others = finding.find_files(path)
    if others:
        raise HilbertError(f"{path} holds several files. Name one, as in {first}.")
    return first
