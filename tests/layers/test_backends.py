import importlib.util
import os
from pathlib import Path

import keras
import numpy as np
import pytest
import tensorflow as tf

from hilbert_tf import DualEmbedding


@pytest.mark.parametrize("backend", ["tensorflow", "jax", "torch"])
def test_every_layer_works_on_ids(python, monkeypatch, checkout, backend):
    if not importlib.util.find_spec(backend):
        if not (packages := list(checkout.glob(f".venv-{backend}/lib/*/site-packages"))):
            stop = pytest.fail if os.environ.get("FAIL_ON_SKIP") else pytest.skip
            stop("needs PyTorch. Run: bash .ci/torch")
        monkeypatch.setenv("PYTHONPATH", str(packages[0]), prepend=os.pathsep)
    monkeypatch.setenv("KERAS_BACKEND", backend)
    assert python(Path(__file__).with_name("on_ids.py")).stdout.split()[-1] == backend


def test_a_pretrained_layer_is_compiled_unless_it_gets_strings(models):
    model, ids = models["subwords"], np.array([[2, 5]])
    network = keras.Sequential([DualEmbedding.from_pretrained(model)])
    network.compile(jit_compile=True)
    assert network.jit_compile
    np.testing.assert_array_equal(network.predict(ids, verbose=0), model.word_vectors[ids - 2])

    strings = keras.Input([None], dtype="string")
    network = keras.Sequential([strings, DualEmbedding.from_pretrained(model)])
    with pytest.warns(UserWarning, match="doesn't support `jit_compile=True`"):
        network.compile(jit_compile=True)


@pytest.mark.slow
@pytest.mark.parametrize("seen_strings", [False, True])
def test_a_pretrained_layer_on_ids_converts_to_tflite(models, tmp_path, seen_strings):
    model, ids = models["subwords"], np.array([[2, 5]], np.int32)
    layer = DualEmbedding.from_pretrained(model)
    if seen_strings:
        layer(["milk"])
    network = keras.Sequential([keras.Input([2], dtype="int32"), layer])
    if seen_strings:  # `export` would save the table of words that it now has
        converter = tf.lite.TFLiteConverter.from_keras_model(network)
    else:
        network.export(tmp_path, verbose=False)
        converter = tf.lite.TFLiteConverter.from_saved_model(str(tmp_path))
    lite = tf.lite.Interpreter(model_content=converter.convert())
    lite.allocate_tensors()
    lite.set_tensor(lite.get_input_details()[0]["index"], ids)
    lite.invoke()
    found = lite.get_tensor(lite.get_output_details()[0]["index"])
    np.testing.assert_array_equal(found, model.word_vectors[ids - 2])
