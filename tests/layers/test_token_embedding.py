import keras
import numpy as np
import pytest
import tensorflow as tf

from hilbert_tf.layers import TokenEmbedding

WORDS = ["the", "joined", "apple"]


@pytest.fixture
def layer(random_model):
    """With its forms as if they had been learnt."""
    layer = TokenEmbedding.from_pretrained(random_model(WORDS), form_dim=8, form_buckets=5000)
    layer.forms.fill(np.random.default_rng(0).standard_normal(layer.forms.shape, np.float32))
    return layer


def test_it_gives_the_model_s_vectors_at_one_scale_and_masks_padding(random_model):
    model = random_model(WORDS)
    layer = TokenEmbedding.from_pretrained(model)
    tokens = tf.constant([["The", "apple", ""]])
    found = layer(tokens).numpy()[0]
    scale = np.linalg.norm(found[0]) / np.linalg.norm(model["the"])
    np.testing.assert_allclose(found[:2, : model.dim], scale * model[["the", "apple"]], 1e-5)
    assert not found[:, model.dim :].any() and not found[2].any()
    assert layer.compute_mask(tokens).numpy().tolist() == [[True, True, False]]
    assert [weight.path.split("/")[-2] for weight in layer.trainable_weights] == ["forms"]


def test_it_tells_capitals_and_unknown_words_apart_in_any_script(layer):
    tokens = ["Apple", "apple", "APPLE", "Zorvath", "blorfing", "Жуков", "жуков", "12", "北京"]
    assert len(np.unique(layer(tf.constant(tokens)), axis=0)) == len(tokens)
    composed, decomposed = layer(tf.constant(["Zo\u00eb", "Zoe\u0308"]))
    np.testing.assert_allclose(composed, decomposed)


def test_a_quantised_copy_is_a_quarter_of_the_size_and_nearly_the_same(layer):
    small = layer.quantised()
    tokens = tf.ragged.constant([["The", "Zorvath"], [], ["joined"]])
    np.testing.assert_allclose(small(tokens).values, layer(tokens).values, atol=0.05)
    assert small.forms.table.numpy().nbytes * 4 == layer.forms.table.numpy().nbytes
    assert not small.trainable_weights


@pytest.mark.parametrize("quantised", [False, True])
def test_a_network_with_it_is_saved_whole(layer, quantised, tmp_path):
    layer = layer.quantised() if quantised else layer
    network = keras.Sequential([keras.Input([None], dtype="string"), layer])
    network.save(tmp_path / "a.keras")
    tokens = tf.constant([["The", "Zorvath", ""]])
    again = keras.saving.load_model(tmp_path / "a.keras")
    np.testing.assert_array_equal(again(tokens), network(tokens))


def test_ids_are_refused(layer):
    with pytest.raises(ValueError, match="takes strings"):
        layer(np.array([[2, 3]]))
