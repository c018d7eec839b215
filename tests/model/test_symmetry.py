"""A model of symmetric counts has one score for both orders of a pair."""

import keras
import numpy as np
import pytest
import tensorflow as tf

import hilbert_tf as ht

WORDS = ["new", "york", "city", "of", "the"]
CONTEXTS = np.repeat(WORDS, 5).tolist()
FOCALS = WORDS * 5


@pytest.fixture(scope="module")
def symmetric(random_model):
    return random_model(WORDS, context="symmetric")


@pytest.fixture(scope="module")
def ordered(symmetric):
    tables = symmetric.tables
    return tables.covectors @ tables.vectors.T + tables.context_bias[:, None] + tables.focal_bias


def test_a_score_is_the_mean_of_both_orders(symmetric, ordered):
    scores = symmetric.score(CONTEXTS, FOCALS).reshape(5, 5)
    np.testing.assert_array_equal(scores, scores.T)
    np.testing.assert_allclose(scores, (ordered + ordered.T) / 2, atol=1e-6)
    raw = symmetric.score(CONTEXTS, FOCALS, raw=True)
    np.testing.assert_allclose(raw, ordered.ravel(), atol=1e-6)
    as_focal, as_context, _ = symmetric.selection_table("new")["new"].values()
    assert as_focal == as_context


def test_the_layers_give_that_mean_and_keep_it_when_saved(symmetric, ordered, tmp_path):
    mean = (ordered + ordered.T) / 2
    layer = ht.layers.DualScore.from_pretrained(symmetric)
    found = layer([tf.constant(CONTEXTS), tf.constant(FOCALS)])
    np.testing.assert_allclose(found, mean.ravel(), atol=1e-5)

    ids = np.array([[layer.get_vocabulary().index(word) for word in WORDS]])
    pairwise = ht.layers.PairwiseScores.from_pretrained(symmetric)
    keras.Sequential([keras.Input((None,), dtype="int32"), pairwise]).save(tmp_path / "a.keras")
    loaded = keras.models.load_model(tmp_path / "a.keras")
    np.testing.assert_allclose(loaded(ids)[0], mean, atol=1e-5)


def test_the_graph_gives_that_mean(symmetric, ordered, tmp_path):
    symmetric.save(tmp_path / "model")
    loaded = tf.saved_model.load(str(tmp_path / "model"))
    found = loaded.signatures["score"](context=tf.constant(CONTEXTS), focal=tf.constant(FOCALS))
    np.testing.assert_allclose(found["score"], ((ordered + ordered.T) / 2).ravel(), atol=1e-5)
