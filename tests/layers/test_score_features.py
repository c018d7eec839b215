import numpy as np
import pytest
import tensorflow as tf

import hilbert_tf as ht
from hilbert_tf import layers


def test_neighbour_scores_are_psi_in_both_directions(model):
    words = ["the", "red", "apple"]
    found = layers.NeighbourScores.from_pretrained(model, window=2)(tf.constant([[*words, ""]]))
    expected = np.zeros((4, 4, 2))
    for at, word in enumerate(words):
        for slot, offset in enumerate([-2, -1, 1, 2]):
            if 0 <= at + offset < 3:
                other = words[at + offset]
                expected[at, slot] = model.score(other, word), model.score(word, other)
    np.testing.assert_allclose(found[0], expected.reshape(4, 8), atol=1e-5)


def test_the_matrix_is_context_by_focal_by_relation(model, typed_dir):
    found = layers.PairwiseScores.from_pretrained(model)(tf.constant([["red", "apple", ""]]))
    expected = [[*model.score(word, ["red", "apple"]), 0] for word in ("red", "apple")]
    np.testing.assert_allclose(found[0], [*expected, [0, 0, 0]], atol=1e-5)

    typed, words = ht.load(typed_dir), ["girl", "eat", "apple"]
    found = layers.PairwiseScores.from_pretrained(typed)(tf.constant([words]))[0]
    expected = [[typed.score(word, words, k) for k in typed.relations] for word in words]
    np.testing.assert_allclose(found, np.swapaxes(expected, 1, 2), atol=1e-5)
    near = layers.NeighbourScores.from_pretrained(typed, window=1)(tf.constant([words]))[0, 1]
    np.testing.assert_allclose(
        near, np.ravel([found[0, 1], found[1, 0], found[2, 1], found[1, 2]]), atol=1e-5
    )


def test_an_unknown_relation_is_named(typed_dir):
    layer = layers.TypedScore.from_pretrained(typed_dir)
    with pytest.raises(
        tf.errors.InvalidArgumentError, match="(?s)amod, dobj, dobj_amod, nsubj.*pobj"
    ):
        layer([tf.constant([word]) for word in ("apple", "eat", "pobj")])


def test_a_labelled_model_scores_its_own_contexts_but_not_sentences(treebank):
    model = ht.train(ht.count(treebank, context="labelled"), dim=4, steps=20)
    layer = layers.DualScore.from_pretrained(model)
    copy = layers.DualScore.from_config(layer.get_config())
    copy.build()
    copy.set_weights(layer.get_weights())
    found = copy([tf.constant("ripe/amod"), tf.constant("pear")])
    assert float(found) == pytest.approx(model.score("ripe/amod", "pear"), abs=1e-5)
    with pytest.raises(ValueError, match="are not words"):
        layers.PairwiseScores.from_pretrained(model)


def test_freezing_the_wrapper_freezes_its_score():
    layer = layers.NeighbourScores(layers.DualScore(5, 2), trainable=False)
    layer(np.array([[1, 2]]))
    assert [weight.trainable for weight in layer.weights] == [False] * 4
