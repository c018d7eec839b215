"""NumPy, the layers and the SavedModel give one score, one word vector and one text vector."""

import itertools

import numpy as np
import pytest
import tensorflow as tf

from hilbert_tf import layers
from hilbert_tf.model.modes import unseen_rows

LAYERS = {
    "dual": layers.DualScore,
    "vector": layers.VectorScore,
    "rmap": layers.RMapScore,
    "typed": layers.TypedScore,
    "gaussian": layers.GaussianScore,
    "poincare": layers.PoincareScore,
    "subwords": layers.DualScore,
}
TEXTS = ["The girl's dog can't eat RIPE apples!", "Cold milk, cold water", "zebra", "", " \n"]


@pytest.fixture(scope="module", params=LAYERS)
def three_ways(request, models, tmp_path_factory):
    model = models[request.param]
    model.save(folder := tmp_path_factory.mktemp("agreement") / "model")
    loaded = tf.saved_model.load(str(folder))

    def serve(signature, **inputs):
        return loaded.signatures[signature](**{n: tf.constant(v) for n, v in inputs.items()})

    return model, LAYERS[request.param], serve


def test_scores(three_ways):
    model, layer, serve = three_ways
    roles = [model.words, model.words, *([model.relations] if model.relations else [])]
    columns = list(map(list, zip(*itertools.product(*roles), strict=True)))
    served = serve("score", **dict(zip(layer.roles, columns, strict=True)))["score"]
    for found in served, layer.from_pretrained(model)(list(map(tf.constant, columns))):
        np.testing.assert_allclose(found, model.score(*columns), atol=1e-5)


@pytest.mark.parametrize("mode", ["word", "vector", "covector"])
def test_word_vectors(three_ways, mode):
    model, _, serve = three_ways
    unseen = unseen_rows(model, ["apples"], mode) if model.subwords else np.zeros((1, model.dim))
    expected = [*model.table(mode), *unseen, np.zeros(model.dim)]
    tokens = [[*map(str.title, model.words), "apples", ""]]
    served = serve("serving_default", tokens=tokens)["embeddings" if mode == "word" else f"{mode}s"]
    for found in served, layers.DualEmbedding.from_pretrained(model, mode)(tokens):
        np.testing.assert_allclose(found[0], expected, atol=1e-4)


def test_text_vectors(three_ways):
    model, _, serve = three_ways
    served = serve("encode", texts=TEXTS)["embeddings"]
    for found in served, layers.TextEmbedding.from_pretrained(model)(TEXTS):
        np.testing.assert_allclose(found, model.encode(TEXTS), atol=1e-5)
