"""Checks every layer on ids under the backend that KERAS_BACKEND names. test_backends runs it."""

import json
import os
import sys
from pathlib import Path

if os.environ["KERAS_BACKEND"] != "tensorflow":
    sys.modules["tensorflow"] = None  # importing it now fails

import keras
import numpy as np
import pytest

import hilbert_tf as ht
from hilbert_tf import layers

FIXTURES = Path(__file__).parents[1] / "fixtures"
FOLDERS = {
    layers.DualScore: "version-2/labelled-model",
    layers.VectorScore: "version-2/joined-model",
    layers.RMapScore: "version-2/rmap-model",
    layers.TypedScore: "version-1/typed-model",
    layers.GaussianScore: "version-2/gaussian-model",
    layers.PoincareScore: "version-2/poincare-model",
}
ROWS = np.array([[0, 1, 2], [2, 0, 0]])
MODELS = {layer: ht.load(FIXTURES / folder) for layer, folder in FOLDERS.items()}


def check(layer, inputs, expected):
    """Saved and loaded, it must predict `expected`. Then `fit` must move every trainable weight."""
    placeholders = [keras.Input([None], dtype="int32") for _ in inputs]
    one = len(inputs) == 1
    network = keras.Model(placeholders, layer(placeholders[0] if one else placeholders))
    network.save("network.keras")
    found = keras.saving.load_model("network.keras").predict(inputs, verbose=0)
    np.testing.assert_allclose(found, expected, 1e-3, 1e-4)
    before = [weight.numpy().copy() for weight in layer.trainable_weights]
    network.compile(
        keras.optimizers.SGD(1e-4), lambda wanted, found: keras.ops.mean((wanted - found) ** 2)
    )
    losses = network.fit(inputs, expected - 1, epochs=2, verbose=0).history["loss"]
    assert losses[1] < losses[0], layer
    assert before
    for old, weight in zip(before, layer.trainable_weights, strict=True):
        assert not np.array_equal(old, weight.numpy()), weight.path


for kind, model in MODELS.items():
    relation = [ROWS[:, ::-1].copy()] if model.relations else []
    pairs = zip(ROWS.flat, ROWS[::-1].flat, np.ravel(relation or 0 * ROWS), strict=True)
    expected = [model.pair_scores(np.array([i]), np.array([j]), k) for i, j, k in pairs]
    inputs = [ROWS + 2, ROWS[::-1] + 2, *relation]
    check(kind.from_pretrained(model, trainable=True), inputs, np.reshape(expected, ROWS.shape))

spelt, typed = ht.load(FIXTURES / "version-2/sgns-model"), MODELS[layers.TypedScore]
embedding = ht.DualEmbedding.from_pretrained(spelt, "concat", trainable=True)
check(embedding, [ROWS + 2], spelt.table("concat")[ROWS])
assert keras.ops.convert_to_numpy(embedding.compute_mask(ROWS)).tolist() == (ROWS > 0).tolist()

tiles = [typed.tile_scores(ROWS[0], ROWS[0], k) for k in range(len(typed.relations))]
psi = np.stack(tiles, -1)
check(layers.PairwiseScores.from_pretrained(typed, trainable=True), [ROWS[:1] + 2], psi[None])
none = 0 * psi[0, 0]
near = [[none, none, psi[1, 0], psi[0, 1]], [psi[0, 1], psi[1, 0], none, none]]
neighbours = layers.NeighbourScores.from_pretrained(typed, window=1, trainable=True)
check(neighbours, [ROWS[:1, :2] + 2], np.reshape(near, (1, 2, -1)))

fresh = layers.OffsetScore(6, 2, corrected_pairs=2, seed=0)
fresh.build()
pairs = [np.array([[4, 3, 4, 4]]), np.array([[3, 4, 3, 5]]), np.array([[1, -1, 2, 1]])]
plain = keras.ops.convert_to_numpy(fresh(pairs))
fresh.pair_starts.assign(np.repeat([0, 2], [5, 8]))  # both are of id 4, at distance 1
fresh.pair_partners.assign(np.array([2, 3]))
fresh.pair_corrections.assign(np.float32([7, 9]))
check(fresh, pairs, plain + [9, 9, 0, 0])

contextual = layers.ContextualEmbedding(ht.DualEmbedding.from_pretrained(spelt), size=2, depth=1)
alone = keras.ops.convert_to_numpy(contextual(np.array([[2, 3]])))
check(contextual, [np.array([[2, 3, 0]])], np.pad(alone, [(0, 0), (0, 1), (0, 0)]))

released = json.loads((FIXTURES / "release-6a40fc4/keras-outputs.json").read_bytes())["ids"]
network = keras.saving.load_model(FIXTURES / "release-6a40fc4/ids.keras")
for name, found in network.predict([np.array(released["inputs"][0])], verbose=0).items():
    np.testing.assert_allclose(found, released["outputs"][name], atol=1e-5)

for wrong in -1, embedding.input_dim:
    with pytest.raises(Exception, match="id must be between|index out of range"):
        embedding(np.array([wrong]))
if keras.backend.backend() != "tensorflow":
    for strings in [["red"]], np.array(["red"]), keras.Input([None], dtype="string"):
        with pytest.raises(ht.HilbertError, match="has no strings"):
            embedding(strings)
    with pytest.raises(ht.HilbertError, match="has no strings"):
        layers.TextEmbedding.from_pretrained(spelt)
print(keras.backend.backend())
