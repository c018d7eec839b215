"""Folders written by a released format must open, whole, for ever. They are never rewritten.

Each was made from ten copies of "dogs chase red cars" (nsubj, root, amod, dobj), or from the given
pairs (dog, animal, 2.5) and (cat, animal, 1).
"""

import math
from pathlib import Path

import pytest

import hilbert_tf as ht

VERSION_1 = Path(__file__).parent / "fixtures" / "version-1"
VERSION_2 = VERSION_1.with_name("version-2")


@pytest.mark.parametrize("version", [VERSION_1, VERSION_2], ids=lambda folder: folder.name)
def test_window_counts(version):
    counts = ht.load_counts(version / "symmetric-counts")
    assert counts.words == ["cars", "chase", "dogs", "red"]
    assert counts.pair("dogs", "cars") == counts.pair("cars", "dogs") == 6
    assert counts.options.window == 5


def test_typed_counts():
    counts = ht.load_counts(VERSION_1 / "typed-counts")
    assert counts.pair("red", "cars", "amod") == counts.pair("red", "chase", "dobj_amod") == 10


def test_a_window_model():
    model = ht.load(VERSION_1 / "symmetric-model")
    assert model.score("dogs", "cars") == pytest.approx(math.log(6 * 104 / (24 * 24)), abs=0.1)
    assert model["dogs"].shape == (8,)


def test_a_typed_model():
    model = ht.load(VERSION_1 / "typed-model")
    assert model.profile("cars", topn=1)["amod"]["its dependents"] == ["red"]


def test_counts_of_given_pairs():
    counts = ht.load_counts(VERSION_2 / "pairs-counts")
    assert (counts.pair("dog", "animal"), counts.pair("animal", "dog")) == (2.5, 0)


def test_a_skip_gram_model_with_subwords():
    model = ht.load(VERSION_2 / "sgns-model")
    pmi = math.log(6 * 104 / (24 * 24))
    assert model.score("dogs", "cars") == pytest.approx(pmi, abs=0.1)
    assert model.score("dogs", "cars", raw=True) == pytest.approx(pmi - math.log(5), abs=0.1)
    assert model.most_similar("chased", topn=1)[0][0] == "chase"


def test_a_gaussian_model():
    model = ht.load(VERSION_2 / "gaussian-model")
    assert model.score("dog", "animal") > model.score("animal", "animal")
    assert model.tables.variances.shape == (3, 2)


def test_counts_with_narrow_indices_phrases_and_tokens():
    counts = ht.load_counts(VERSION_1.with_name("version-3") / "phrase-counts")
    assert counts.words == ["chase", "dogs", "red cars"]
    assert counts.pair("dogs", "red cars") == 8
    assert [line.tolist() for line in counts.tokens] == [[1, 0, 2]] * 10
