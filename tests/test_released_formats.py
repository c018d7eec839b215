"""Folders written by a released format must open, whole, for ever. They are never rewritten.

Each was made from ten copies of "dogs chase red cars" (nsubj, root, amod, dobj).
"""

import math
from pathlib import Path

import pytest

import hilbert_tf as ht

VERSION_1 = Path(__file__).parent / "fixtures" / "version-1"


def test_window_counts():
    counts = ht.load_counts(VERSION_1 / "symmetric-counts")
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
