"""Making a model from its arrays, and opening a stored one."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from hilbert_tf.io import storage
from hilbert_tf.model.embeddings import Embeddings, parts_of
from hilbert_tf.model.folder import read_folder
from hilbert_tf.model.geometry import geometry_of
from hilbert_tf.model.migrations import upgrade
from hilbert_tf.model.part import Part
from hilbert_tf.model.point_embeddings import GeometricEmbeddings
from hilbert_tf.model.tables import Tables
from hilbert_tf.model.text_rules import USUAL_TEXT_RULES, TextRules
from hilbert_tf.text.tokenizer import Tokenizer


def new_model(
    words: Sequence[str],
    arrays: Mapping[str, np.ndarray],
    metadata: dict[str, Any],
    relations: Sequence[str] = (),
    contexts: Sequence[str] | None = None,
    parts: Iterable[Part] = (),
) -> Embeddings:
    """A model of the class that suits its geometry.

    Args:
        arrays: Under the names of `Tables`. All but "frequencies" become float32. Without
            "covectors", the vectors serve as both.
        contexts: What the covectors belong to, unless it is the words.
    """
    kind = GeometricEmbeddings if geometry_of(metadata.get("training", {})) else Embeddings
    return kind(words, Tables.of(arrays), metadata, relations, contexts, parts)


def plain_model(
    words: Sequence[str],
    arrays: Mapping[str, np.ndarray | None],
    tokenizer: Tokenizer,
    text_rules: TextRules = USUAL_TEXT_RULES,
    **notes: Any,
) -> Embeddings:
    """A model that scores by the dot product of its "vectors". `notes` join its metadata."""
    given = {name: array for name, array in arrays.items() if array is not None}
    dim = given["vectors"].shape[1]
    bias = np.zeros(len(words))
    prior = bias[None] - np.log(len(words))
    neutral = {"context_bias": bias, "focal_bias": bias, "word_centre": np.zeros(dim)}
    split = {
        "tokenizer": tokenizer.kind,
        "language": tokenizer.language,
        "token_rules": tokenizer.rules,
    }
    metadata = {
        "counts": {"context": "none", "lowercase": tokenizer.lowercase, **split},
        "training": {"model": "vector", "dim": dim},
        "score": {"estimates": "the dot product of word vectors", "gives_pmi": False},
        "word_vector": {"formula": "vector"},
        "text_rules": text_rules._asdict(),
        "lemmas": dict(tokenizer.lemmas),
    }
    priors = {"context_log_prior": prior, "focal_log_prior": prior}
    return new_model(words, neutral | priors | given, metadata | notes)


def load(path: storage.PathLike, verify: bool = False) -> Embeddings:
    """Opens a model folder, without importing TensorFlow.

    If another process is replacing the folder, it gives the old model or the new one, whole.

    >>> model = ht.load("saved_models/news")
    >>> "apple" in model
    True

    Args:
        verify: Read every byte now, to find damage that left the size of a large array alone.
            Whatever saves, copies or trains from the model does so in any case.

    Returns:
        The model, with its tables memory-mapped.

    Raises:
        HilbertError: The folder is missing, holds no model, is of a newer format, or is damaged.
    """
    stored = upgrade(read_folder(path, verify))
    return new_model(
        stored.words,
        stored.arrays,
        stored.metadata,
        stored.relations,
        stored.contexts,
        parts_of(stored),
    )


def as_model(model: Embeddings | storage.PathLike) -> Embeddings:
    """The model itself, or the one in that folder, verified: its tables are about to be copied."""
    opened = model if isinstance(model, Embeddings) else load(model, verify=True)
    opened.verify()
    return opened
