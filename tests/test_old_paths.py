"""A module that has moved is still found where a release had it."""

import importlib
import pickle
from pathlib import Path

import numpy as np
import pytest

import hilbert_tf as ht
from hilbert_tf.old_paths import MOVED

FIXTURES = Path(__file__).parent / "fixtures"


def test_an_old_path_gives_the_module_itself():
    for old, new in MOVED.items():
        assert importlib.import_module(old) is importlib.import_module(new), old
    with pytest.raises(ModuleNotFoundError):
        importlib.import_module("hilbert_tf.embeddings.absent")


def test_a_program_builds_vectors_from_the_old_paths():
    from hilbert_tf.corpus.vocabulary import Vocabulary
    from hilbert_tf.embeddings.model import Embeddings, load
    from hilbert_tf.embeddings.tables import Tables

    vectors = ht.WordVectors(Vocabulary(["a", "b"], True), np.float32([[1, 0], [3, 4]]))
    assert vectors.similarity("A", "b") == pytest.approx(0.6)
    assert isinstance(load(FIXTURES / "version-1" / "symmetric-model").tables, Tables)
    assert Embeddings is ht.Embeddings


def test_a_model_pickled_by_the_release_answers_as_its_folder_does():
    model = pickle.loads((FIXTURES / "release-6a40fc4" / "symmetric-model.pickle").read_bytes())
    stored = ht.load(FIXTURES / "version-1" / "symmetric-model")
    assert model.most_similar("dogs") == stored.most_similar("dogs")
    assert model.score("dogs", "cars") == stored.score("dogs", "cars")


def test_train_is_found_in_the_trainer():
    from hilbert_tf.training.trainer import train

    assert train is ht.train
