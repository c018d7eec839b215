import keras
import numpy as np
import pytest
import tensorflow as tf

from hilbert_tf.layers import DualEmbedding, TextEmbedding

TEXTS = ["The girl can't eat.", "COLD milk", ""]


def test_each_word_gets_a_vector_and_padding_is_masked(models):
    model = models["dual"]
    layer = TextEmbedding.from_pretrained(model, pooled=False, mode="concat")
    tokens = [["the", "girl", "ca", "n't", "eat", "."], ["cold milk", *[""] * 5], [""] * 6]
    expected = DualEmbedding.from_pretrained(model, "concat")(tokens)
    network = keras.Sequential([keras.Input([], dtype="string"), layer])
    for found in layer(TEXTS), layer([[text] for text in TEXTS]), network(tf.constant(TEXTS)):
        np.testing.assert_array_equal(found, expected)
        np.testing.assert_array_equal(found._keras_mask, np.arange(6) < [[6], [1], [1]])
    assert layer([""]).shape == (1, 1, 12)
    assert TextEmbedding.from_pretrained(model, pooled=False, max_tokens=2)(TEXTS).shape[1] == 2


@pytest.mark.slow
@pytest.mark.parametrize("pooled", [True, False])
def test_a_classifier_on_raw_strings_learns_and_is_saved(models, tmp_path, pooled):
    layer = TextEmbedding.from_pretrained(models["subwords"], pooled=pooled, trainable=True)
    summary = [] if pooled else [keras.layers.GlobalAveragePooling1D()]
    network = keras.Sequential(
        [keras.Input([], dtype="string"), layer, *summary, keras.layers.Dense(2, "softmax")]
    )
    network.compile(keras.optimizers.Adam(0.2), "sparse_categorical_crossentropy")
    texts, before = tf.constant(TEXTS[:2]), layer.trainable_weights[0].numpy()
    network.fit(texts, np.array([0, 1]), epochs=10, verbose=0)
    assert np.argmax(network(texts), -1).tolist() == [0, 1]
    assert not np.array_equal(layer.trainable_weights[0].numpy(), before)
    network.save(tmp_path / "a.keras")
    network.export(tmp_path / "exported", verbose=False)
    exported = tf.saved_model.load(str(tmp_path / "exported"))
    for again in keras.models.load_model(tmp_path / "a.keras"), exported.serve:
        np.testing.assert_allclose(again(texts), network(texts), atol=1e-6)


def test_mistakes_are_named(models):
    layer = TextEmbedding.from_pretrained(models["dual"])
    assert not layer.trainable_weights
    for tokens in [["a", "dog"]], np.array([2, 3]):
        with pytest.raises(ValueError, match="one string a text"):
            layer(tokens)
    with pytest.raises(ValueError, match="cannot find the words of language 'th'"):
        TextEmbedding.from_pretrained(models["dual"], language="th")
    with pytest.raises(ValueError, match="pass pooled=False"):
        TextEmbedding.from_pretrained(models["dual"], mode="concat")


def test_a_blank_text_has_no_gradient(random_model):
    layer = TextEmbedding.from_pretrained(random_model(["a", "b"]), pooled=True, trainable=True)

    def gradient(*texts):
        with tf.GradientTape() as tape:
            total = tf.reduce_sum(layer(tf.constant(texts)))
        return tf.convert_to_tensor(tape.gradient(total, layer.trainable_weights)[0]).numpy()

    assert gradient("a").any()
    np.testing.assert_allclose(gradient("a", " ", ""), gradient("a"), atol=1e-6)
