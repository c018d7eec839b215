"""Vectors from anywhere: a model of ours, a file, or gensim."""

import dataclasses
import os
from pathlib import Path
from typing import Protocol, runtime_checkable

import numpy as np

from hilbert_tf.errors import HilbertError, MissingFileError
from hilbert_tf.io import finding
from hilbert_tf.io.storage import PathLike
from hilbert_tf.model.embeddings import Embeddings
from hilbert_tf.model.foreign.vector_files import read_vector_file
from hilbert_tf.model.stored import load, plain_model
from hilbert_tf.model.tables import POOLING_ARRAYS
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

    Args:
        limit: Keep only this many of the first words, and of a model only their default vectors.
    """
    if limit is not None and not (is_id(limit) and limit >= 1):
        raise HilbertError(f"limit must be at least 1, and whole, but got {limit!r}.")
    if isinstance(keyed := getattr(path, "wv", path), KeyedVectors):
        return WordVectors(list(map(str, keyed.index_to_key[:limit])), keyed.vectors[:limit])
    if not isinstance(keyed, str | os.PathLike):
        raise HilbertError(
            f"A model is a folder, a vector file or gensim's vectors, but got {path!r:.60}. For "
            "your own vectors, pass ht.WordVectors(words, matrix)."
        )
    if not (place := Path(keyed).expanduser()).is_dir():
        return WordVectors(*read_vector_file(_one_file(os.fspath(keyed)), limit))
    model = load(place)
    if limit is None:
        return model
    words = model.words[:limit]
    first = WordVectors(words, model[words], model.subword_vectors, model.frequencies[:limit])
    first.vocabulary.lowercase = model.vocabulary.lowercase
    phrases = model.tokenizer.phrases.intersection(words)
    first.tokenizer = dataclasses.replace(model.tokenizer, phrases=phrases)
    first.pooling = model.pooling._replace(weights=model.pooling.weights[:limit])
    return first


def as_vectors(model: Source) -> WordVectors:
    """The model itself, or what `load_vectors` makes of it."""
    return model if isinstance(model, WordVectors) else load_vectors(model)


def as_embeddings(model: Source) -> Embeddings:
    """The same, with plain vectors made into a model that can be saved."""
    if isinstance(model := as_vectors(model), Embeddings):
        return model
    arrays = {"vectors": model.word_vectors, "subword_vectors": model.subword_vectors}
    if "pooling" in vars(model):  # it may be its own
        arrays |= dict(zip(POOLING_ARRAYS, model.pooling, strict=True))
    return plain_model(model.words, arrays | {"frequencies": model.frequencies}, model.tokenizer)


def _one_file(path: str) -> str:
    if not (finding.is_stream(path) or finding.matches(path)):
        raise MissingFileError(f"No such model folder or vector file: {path}. Check the path.")
    first, *others = finding.find_files(path)
    if others:
        raise HilbertError(f"{path} holds several files. Name one, as in {first}.")
    return first
