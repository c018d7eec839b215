"""One suite for every layer: each must behave as Keras's own do."""

import json
import shutil

import keras
import numpy as np
import pytest
import tensorflow as tf

from hilbert_tf import layers

SENTENCES = [["Girl", "eat", "ripe"], ["dog", "zebra"], ["milk"], ["cold", "water"]]
TARGETS = np.array([1.0, 0, 1, 0], np.float32)

# The layer, the model that it can start from, and its number of inputs.
CASES = {
    "DualEmbedding": ("dual", 1),
    "DualScore": ("dual", 2),
    "VectorScore": ("vector", 2),
    "RMapScore": ("rmap", 2),
    "TypedScore": ("typed", 3),
    "OffsetScore": ("order", 3),
    "GaussianScore": ("gaussian", 2),
    "PoincareScore": ("poincare", 2),
    "NeighbourScores": ("dual", 1),
    "PairwiseScores": ("typed", 1),
}


class Case:
    def __init__(self, name, models):
        self.cls, self.model = getattr(layers, name), models[CASES[name][0]]
        self.arity = CASES[name][1]

    def pretrained(self, **options):
        return self.cls.from_pretrained(self.model, **options)

    def fresh(self):
        size = {"input_dim": 2 + len(self.model), "output_dim": 6, "mask_zero": True}
        if self.cls in (layers.NeighbourScores, layers.PairwiseScores):
            return self.cls(layers.DualScore(**size))
        return self.cls(**size, **({"relations": 3} if self.model.relations else {}))

    def inputs(self, strings=True, ragged=False):
        words = {word: row + 2 for row, word in enumerate(self.model.words)}
        relations = [["dobj"] * len(sentence) for sentence in SENTENCES]
        parts = [SENTENCES, [sentence[::-1] for sentence in SENTENCES], relations][: self.arity]
        if not strings:
            ids = {**words, **{name: at for at, name in enumerate(self.model.relations)}}
            parts = [[[ids.get(t.lower(), 1) for t in row] for row in part] for part in parts]
        if self.model.offsets:
            parts[2] = [[-2, 1, 2][: len(sentence)] for sentence in SENTENCES]
        tensors = [tf.ragged.constant(part) for part in parts]
        tensors = tensors if ragged else [tensor.to_tensor() for tensor in tensors]
        return tensors if self.arity > 1 else tensors[0]


@pytest.fixture(params=CASES)
def case(request, models):
    keras.utils.set_random_seed(0)
    return Case(request.param, models)


def symbolic(inputs, **options):
    return tf.nest.map_structure(
        lambda t: keras.Input([None], dtype=t.dtype.name, **options), inputs
    )


def functional(layer, inputs):
    placeholders = symbolic(inputs)
    return keras.Model(placeholders, layer(placeholders))


def regression(layer):
    """A subclassed model that predicts the mean of the layer's outputs."""

    class Mean(keras.Model):
        def __init__(self):
            super().__init__()
            self.inner = layer
            self.shift = self.add_weight((), "zeros")

        def call(self, inputs):
            outputs = tf.cast(self.inner(inputs), tf.float32)
            return tf.reduce_mean(outputs, range(1, outputs.shape.rank)) + self.shift

    return Mean()


def learnt_weights(layer):
    """All but the corrections of word order, which come from counts."""
    return [weight.numpy() for weight in layer.weights if not weight.name.startswith("pair_")]


def test_strings_and_ids_agree_in_every_kind_of_model(case):
    layer = case.pretrained()
    expected = layer(case.inputs()).numpy()
    assert np.abs(expected).max() > 0.01
    for inputs in case.inputs(), case.inputs(strings=False):
        network = functional(layer, inputs)
        assert network.output.shape[3:] == expected.shape[3:]
        batches = tf.data.Dataset.from_tensor_slices(((*inputs,),) if case.arity > 1 else inputs)
        for found in (
            network.predict(inputs, verbose=0),
            network.predict(batches.batch(3), verbose=0),
            keras.Sequential([symbolic(inputs), layer] if case.arity == 1 else [layer])(inputs),
            tf.function(layer)(inputs),
        ):
            np.testing.assert_allclose(found, expected, atol=1e-5)


@pytest.mark.parametrize("strings", [True, False])
def test_padding_is_masked_and_ragged_batches_agree(case, strings):
    layer, padded, ragged = case.pretrained(), case.inputs(strings), case.inputs(strings, True)
    expected = tf.sequence_mask([3, 2, 1, 2]).numpy()  # the unknown "zebra" is not masked
    np.testing.assert_array_equal(layer(padded)._keras_mask, expected)
    np.testing.assert_array_equal(functional(layer, padded)(padded)._keras_mask, expected)
    placeholders = symbolic(ragged, ragged=True)
    for found in layer(ragged), keras.Model(placeholders, layer(placeholders))(ragged):
        assert found.row_lengths().numpy().tolist() == [3, 2, 1, 2]
        np.testing.assert_allclose(found.to_tensor()[expected], layer(padded)[expected], atol=1e-5)


@pytest.mark.parametrize(
    ("case", "start"),
    [
        *(("DualEmbedding", start) for start in ("frozen", "fine-tuned", "fresh")),
        *(("NeighbourScores", start) for start in ("frozen", "fresh")),
        *(pytest.param(name, "fine-tuned", marks=pytest.mark.slow) for name in list(CASES)[1:]),
    ],
    indirect=["case"],
)
def test_fit_moves_the_weights_unless_they_are_frozen(case, start):
    layer = case.fresh() if start == "fresh" else case.pretrained(trainable=start != "frozen")
    inputs = case.inputs(strings=start != "fresh")
    layer(inputs)
    before, network = learnt_weights(layer), regression(layer)
    network.compile(keras.optimizers.Adam(0.01), "mse")
    data = tf.data.Dataset.from_tensors((tuple(inputs) if case.arity > 1 else inputs, TARGETS))
    losses = network.fit(data, epochs=5, verbose=0, shuffle=False).history["loss"]
    assert losses[-1] < losses[0]
    moved = [not np.array_equal(*pair) for pair in zip(before, learnt_weights(layer), strict=True)]
    assert moved == [start != "frozen"] * len(before)


@pytest.mark.parametrize("policy", ["mixed_float16", "mixed_bfloat16"])
def test_mixed_precision(case, policy):
    expected = case.pretrained()(case.inputs())
    keras.mixed_precision.set_global_policy(policy)
    try:
        layer = case.pretrained(trainable=True)
    finally:
        keras.mixed_precision.set_global_policy("float32")
    with tf.GradientTape() as tape:
        found = layer(case.inputs())
    assert found.dtype.name == policy.removeprefix("mixed_")
    assert {weight.dtype for weight in layer.trainable_weights} == {"float32"}
    assert None not in tape.gradient(found, layer.trainable_weights)
    np.testing.assert_allclose(tf.cast(found, tf.float32), expected, rtol=0.01, atol=1e-3)


@pytest.mark.parametrize("pretrained", [True, False])
def test_config_and_keras_files_round_trip(case, tmp_path, pretrained):
    layer, inputs = case.pretrained() if pretrained else case.fresh(), case.inputs(pretrained)
    network = functional(layer, inputs)
    copy = type(layer).from_config(json.loads(json.dumps(layer.get_config())))
    copy(inputs)
    copy.set_weights(layer.get_weights())
    np.testing.assert_array_equal(copy(inputs), layer(inputs))
    network.save(tmp_path / "network.keras")
    reloaded = keras.saving.load_model(tmp_path / "network.keras")
    np.testing.assert_array_equal(reloaded(inputs), layer(inputs))
    assert bool(reloaded.trainable_weights) != pretrained


def test_a_keras_file_outlives_the_model_folder(models, tmp_path):
    case = Case("PairwiseScores", models)
    case.model.save(tmp_path / "source")
    network = functional(case.cls.from_pretrained(tmp_path / "source"), case.inputs())
    network.save(tmp_path / "network.keras")
    shutil.rmtree(tmp_path / "source")
    reloaded = keras.saving.load_model(tmp_path / "network.keras")
    np.testing.assert_array_equal(reloaded(case.inputs()), network(case.inputs()))


@pytest.mark.slow
@pytest.mark.parametrize("strings", [True, False])
def test_export_gives_a_saved_model(case, tmp_path, strings):
    inputs = case.inputs(strings)
    network = functional(case.pretrained(), inputs)
    network.export(tmp_path / "exported", verbose=False)
    loaded = tf.saved_model.load(str(tmp_path / "exported"))
    np.testing.assert_allclose(loaded.serve(inputs), network(inputs), atol=1e-5)


@pytest.mark.parametrize("wrong", [-1, 99])
def test_an_id_out_of_range_is_named(case, wrong):
    layer = case.pretrained()
    inputs = tf.nest.map_structure(lambda ids: ids * 0 + wrong, case.inputs(strings=False))
    for call in layer, tf.function(layer):
        with pytest.raises(tf.errors.InvalidArgumentError, match=f"id must be between 0 .*{wrong}"):
            call(inputs)


@pytest.mark.parametrize("name", [name for name in CASES if name.endswith("Score")])
def test_a_score_needs_a_model_of_its_own_kind(models, name):
    with pytest.raises(ValueError, match="needs (a model trained with --model=|word order)"):
        getattr(layers, name).from_pretrained(models["vector" if name == "DualScore" else "dual"])
