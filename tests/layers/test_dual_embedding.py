import keras
import numpy as np
import pytest
import tensorflow as tf

from hilbert_tf import DualEmbedding


def test_modes_of_a_pretrained_layer(model, model_dir):
    row = model.words.index("red")
    vector, covector = model.vectors[row], model.covectors[row]
    expected = {"word": model["red"], "vector": vector, "covector": covector}
    expected |= {"sum": vector + covector, "concat": np.concatenate([vector, covector])}
    for mode, values in expected.items():
        layer = DualEmbedding.from_pretrained(model_dir, mode=mode, subword_buckets=0)
        for inputs in tf.constant([["RED", "zebra", ""]]), np.array([[row + 2, 1, 0]]):
            np.testing.assert_allclose(layer(inputs)[0], [values, 0 * values, 0 * values])
            assert layer.compute_mask(inputs).numpy().tolist() == [[True, True, False]]
        assert not layer.trainable_weights


def test_the_vocabulary_fits_text_vectorization(model):
    layer = DualEmbedding.from_pretrained(model, subword_buckets=0)
    ids = keras.layers.TextVectorization(vocabulary=layer.get_vocabulary())(["red zebra apple"])
    np.testing.assert_array_equal(layer(ids), layer(tf.constant([["red", "zebra", "apple"]])))


def test_ids_can_follow_the_users_text_vectorization(model, caplog):
    to_ids = keras.layers.TextVectorization(standardize=None)
    to_ids.adapt(["zebra zebra zebra Fox Fox apple red"])
    for vocabulary in to_ids, to_ids.get_vocabulary():
        layer = DualEmbedding.from_pretrained(model, vocabulary=vocabulary)
        expected = model[["fox", "zebra", "red"]]
        np.testing.assert_allclose(layer(to_ids(["Fox zebra red"]))[0], expected, atol=1e-6)
        np.testing.assert_allclose(layer(tf.constant(["Fox", "zebra", "red"])), expected, atol=1e-6)
        assert (layer.get_vocabulary(), layer.coverage) == (to_ids.get_vocabulary(), 0.75)
    assert "3 of the vocabulary's 4 words (75.0%). The others, such as 'zebra'" in caplog.text
    with pytest.raises(ValueError, match="starts \\['red'"):
        DualEmbedding.from_pretrained(model, vocabulary=["red", "fox"])


def test_a_fresh_layer_equals_keras_own():
    ours, theirs = DualEmbedding(9, 4, mask_zero=True), keras.layers.Embedding(9, 4, mask_zero=True)
    ids = np.array([[3, 8, 0]])
    expected = theirs(ids)
    ours.build()
    ours.set_weights(theirs.get_weights())
    np.testing.assert_array_equal(ours(ids), expected)
    np.testing.assert_array_equal(ours.compute_mask(ids), theirs.compute_mask(ids))


def test_it_takes_the_arguments_of_keras_own():
    layer = DualEmbedding(3, 3, "zeros", weights=[np.eye(3)], input_length=1)
    np.testing.assert_array_equal(layer(np.array([1])), [[0, 1, 0]])


def test_mistakes_are_named(model_dir, tmp_path):
    with pytest.raises(ValueError, match="mode must be one of .* but got 'both'"):
        DualEmbedding.from_pretrained(model_dir, mode="both")
    with pytest.raises(ValueError, match="not a hilbert_tf model folder"):
        DualEmbedding.from_pretrained(tmp_path)
    with pytest.raises(ValueError, match="takes ids and not strings"):
        DualEmbedding(5, 2)(tf.constant(["red"]))
    with pytest.raises(tf.errors.InvalidArgumentError, match="(?s)between 0 and 4.*-1"):
        DualEmbedding(5, 2)(np.array([-1]))
