import shutil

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
        layer = DualEmbedding.from_pretrained(model_dir, mode=mode)
        for inputs in tf.constant([["RED", "zebra", ""]]), np.array([[row + 2, 1, 0]]):
            np.testing.assert_allclose(layer(inputs)[0], [values, 0 * values, 0 * values])
            assert layer.compute_mask(inputs).numpy().tolist() == [[True, True, False]]
        assert not layer.trainable_weights


def test_the_vocabulary_fits_text_vectorization(model):
    layer = DualEmbedding.from_pretrained(model)
    ids = keras.layers.TextVectorization(vocabulary=layer.get_vocabulary())(["red zebra apple"])
    np.testing.assert_array_equal(layer(ids), layer(tf.constant([["red", "zebra", "apple"]])))


def test_a_fresh_layer_has_two_different_tables():
    vector, covector = np.split(DualEmbedding(9, 4, mode="concat")(np.arange(9)).numpy(), 2, axis=1)
    assert not np.allclose(vector, covector)


@pytest.mark.parametrize("pretrained", [True, False])
def test_a_keras_model_learns_and_reloads(model_dir, tmp_path, pretrained):
    keras.utils.set_random_seed(0)
    if pretrained:
        shutil.copytree(model_dir, tmp_path / "source")
        layer = DualEmbedding.from_pretrained(tmp_path / "source")
        shutil.rmtree(tmp_path / "source")
        inputs = tf.constant([["red", "apple"], ["wild", "fox"], ["pear", ""], ["dog", ""]])
    else:
        layer = DualEmbedding(input_dim=9, output_dim=8, mask_zero=True)
        inputs = tf.constant([[1, 2], [3, 4], [5, 0], [6, 0]])
    pool, dense = keras.layers.GlobalAveragePooling1D(), keras.layers.Dense(1, "sigmoid")
    network = keras.Sequential([keras.Input([None], dtype=inputs.dtype.name), layer, pool, dense])
    network.compile(keras.optimizers.Adam(0.1), "binary_crossentropy")
    network.fit(inputs, np.array([0, 1, 0, 1]), epochs=25, verbose=0)
    predicted = network.predict(inputs, verbose=0)
    assert predicted.round().ravel().tolist() == [0, 1, 0, 1]
    np.testing.assert_allclose(network(inputs[2:, :1]), predicted[2:], atol=1e-6)  # masked padding

    network.save(tmp_path / "network.keras")
    reloaded = keras.saving.load_model(tmp_path / "network.keras")
    np.testing.assert_allclose(reloaded(inputs), predicted, atol=1e-6)


def test_mistakes_are_named(model_dir, tmp_path):
    with pytest.raises(ValueError, match="mode must be one of .* but got 'both'"):
        DualEmbedding.from_pretrained(model_dir, mode="both")
    with pytest.raises(ValueError, match="not a hilbert_tf model folder"):
        DualEmbedding.from_pretrained(tmp_path)
    with pytest.raises(ValueError, match="takes ids and not strings"):
        DualEmbedding(5, 2)(tf.constant(["red"]))
    with pytest.raises(tf.errors.InvalidArgumentError, match="(?s)between 0 and 4.*-1"):
        DualEmbedding(5, 2)(np.array([-1]))
