"""`make test-lowest` runs these too: Keras's versions differ in how a model records a mask."""

import keras
import numpy as np
import pytest
import tensorflow as tf

from hilbert_tf.layers import DualEmbedding, TextEmbedding

BATCHES = {
    "ids": ([[2, 3, 0], [2, 2, 2]], [[2, 3]]),
    "tokens": ([["a", "b", ""], ["a", "a", "a"]], [["a", "b"]]),
    "texts": (["a b", "a a a"], ["a b"]),
}


@pytest.mark.filterwarnings("ignore:.*does not support masking")
@pytest.mark.parametrize("kind", BATCHES)
def test_a_later_layer_skips_the_padding_also_once_saved(tmp_path, kind):
    padded, alone = map(tf.constant, BATCHES[kind])
    layer = DualEmbedding(4, 3, words=["a", "b"], mask_zero=True)
    if kind == "texts":
        layer = TextEmbedding(layer, pooled=False, tokenizer="whitespace")
    inputs = keras.Input([None] * (padded.ndim - 1), dtype=padded.dtype.name)
    network = keras.Model(inputs, keras.layers.LSTM(2)(layer(inputs)))
    network.save(tmp_path / "network.keras")
    for found in network, keras.saving.load_model(tmp_path / "network.keras"):
        np.testing.assert_allclose(found(padded)[:1], network(alone), atol=1e-6)
