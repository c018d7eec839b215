"""Making a model from its arrays, and opening a stored one."""

import dataclasses
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from hilbert_tf.bilm.language_model import LANGUAGE_MODEL, LanguageModel
from hilbert_tf.counts.grouping import GROUPS
from hilbert_tf.groups.shifts import Shifts
from hilbert_tf.io import storage
from hilbert_tf.model.embeddings import ASSETS, Embeddings
from hilbert_tf.model.embeddings import MODEL_FORMAT as MODEL_FORMAT
from hilbert_tf.model.geometry import geometry_of
from hilbert_tf.model.point_embeddings import GeometricEmbeddings
from hilbert_tf.model.tables import Tables
from hilbert_tf.text.tokenizer import Tokenizer


def new_model(
    words: Sequence[str],
    arrays: Mapping[str, np.ndarray],
    metadata: dict[str, Any],
    relations: Sequence[str] = (),
    contexts: Sequence[str] | None = None,
) -> Embeddings:
    """A model of the class that suits its geometry.

    Args:
        arrays: Under the names of `Tables`. All but "frequencies" become float32. Without
            "covectors", the vectors serve as both.
        contexts: What the covectors belong to, unless it is the words.
    """
    cast = {n: np.asarray(a, None if n == "frequencies" else np.float32) for n, a in arrays.items()}
    tables = Tables(**{"covectors": cast["vectors"], **cast})
    kind = GeometricEmbeddings if geometry_of(metadata.get("training", {})) else Embeddings
    return kind(words, tables, metadata, relations, contexts)


def plain_model(
    words: Sequence[str],
    arrays: Mapping[str, np.ndarray | None],
    tokenizer: Tokenizer,
    **notes: Any,
) -> Embeddings:
    """A model that scores by the dot product of its "vectors". `notes` join its metadata."""
    given = {name: array for name, array in arrays.items() if array is not None}
    bias, dim = np.zeros(len(words)), given["vectors"].shape[1]
    prior = bias[None] - np.log(len(words))
    neutral = {"context_bias": bias, "focal_bias": bias, "word_centre": np.zeros(dim)}
    split = {"tokenizer": tokenizer.kind, "language": tokenizer.language}
    metadata = {
        "counts": {"context": "none", "lowercase": tokenizer.lowercase, **split},
        "training": {"model": "vector", "dim": dim},
        "score": {"estimates": "the dot product of word vectors", "gives_pmi": False},
        "word_vector": {"formula": "vector", "covector_share": 0.0},
    }
    priors = {"context_log_prior": prior, "focal_log_prior": prior}
    return new_model(words, neutral | priors | given, metadata | notes)


def load(path: storage.PathLike, verify: bool = False) -> Embeddings:
    """Opens a model folder, memory-mapped, without importing TensorFlow.

    Args:
        verify: Read every byte, to find damage that left the size of a large array alone.
    """
    metadata = MODEL_FORMAT.read_metadata(path, verify)
    folder = Path(path).expanduser() / ASSETS
    names = storage.read_json(folder / "vocabulary.json")
    files = (folder / f"{field.name}.npy" for field in dataclasses.fields(Tables))
    arrays = {file.stem: storage.read_array(file) for file in files if file.exists()}
    model = new_model(names["words"], arrays, metadata, names["relations"], names["contexts"])
    if (folder / GROUPS).exists():
        model.shifts = Shifts.read(folder / GROUPS)
    if (folder / LANGUAGE_MODEL).exists():
        model.language_model = LanguageModel.read(folder / LANGUAGE_MODEL)
    return model


def as_model(model: Embeddings | storage.PathLike) -> Embeddings:
    """The model itself, or the one in that folder, verified: its tables are about to be copied."""
    return model if isinstance(model, Embeddings) else load(model, verify=True)
