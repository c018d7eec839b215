import collections
import signal

import keras
import numpy as np
import pytest
import tensorflow as tf
from scipy.special import expit, softmax

import hilbert_tf as ht
from hilbert_tf.bilm.pieces import Pieces
from hilbert_tf.layers import ContextualEmbedding

SMALL = {"model": "bilm", "dim": 12, "lstm_size": 8, "steps": 100, "subsample": 0}
SMALL |= {"lstm_tokens": 302 * 480}  # a batch has 480 on average


@pytest.fixture(scope="module")
def lines():
    """Each end tells the other, across a word that tells nothing. "cats" is followed 3 to 1."""
    kinds = [["cats", "often", "purr"]] * 3 + [["cats", "often", "hunt"]]
    return (kinds + [["dogs", "often", "bark"]] * 4) * 100


@pytest.fixture(scope="module")
def model(lines, tmp_path_factory, interrupt):
    """From a run that was interrupted near its end. It is right only if that run's work is kept."""
    folder, read, steps = tmp_path_factory.mktemp("bilm") / "model", Pieces.__call__, []

    def interrupted(self, step):
        steps.append(step)
        if len(steps) == 300:
            interrupt(signal.SIGINT)
        return read(self, step)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Pieces, "__call__", interrupted)
        (folder.with_suffix(".partial") / "checkpoint.shard").mkdir(parents=True)  # another run's
        with pytest.raises(KeyboardInterrupt):
            ht.train(lines, output=folder, overwrite=True, **SMALL)
        with pytest.raises(ht.HilbertError, match="was made with --lstm_"):
            ht.train(lines, output=folder, resume=True, dim=12, steps=100, subsample=0)
        ht.train(lines, output=folder, resume=True, **SMALL)
    assert steps == list(range(302))
    return ht.load(folder, verify=True)


def scaled(rows):
    return rows / np.sqrt(np.mean(rows**2, -1, keepdims=True))


def states(model, words, direction):
    """Each layer's, in the order of reading, from the stored arrays."""
    arrays, inputs, found = model.language_model, scaled(model[words]), []
    for k, kernel in enumerate([arrays.first_kernels[direction], *arrays.later_kernels[direction]]):
        state, cell, outputs = np.zeros(arrays.size), 0, []
        for row in inputs:
            gates = row @ kernel + state @ arrays.recurrent_kernels[direction, k]
            enter, forget, new, leave = np.split(gates + arrays.biases[direction, k], 4)
            cell = expit(forget) * cell + expit(enter) * np.tanh(new)
            outputs.append(state := expit(leave) * np.tanh(cell))
        found.append(inputs := np.array(outputs))
    return found


def following(model, words, direction):
    focal = np.append(states(model, words, direction)[-1][-1], 1)
    scores = model.covectors @ (focal @ model.language_model.readouts[direction])
    chances = softmax(scores + model.tables.context_bias + np.log(model.frequencies))
    return dict(zip(model.words, chances, strict=True))


def check_that_the_full_softmax_gives_the_true_chances(model):
    after = following(model, ["cats", "often"], 0)
    assert [after[word] for word in ("purr", "hunt")] == pytest.approx([0.75, 0.25], abs=0.06)
    assert following(model, ["dogs", "often"], 0)["bark"] > 0.9
    assert following(model, ["bark", "often"], 1)["dogs"] > 0.9
    assert following(model, ["hunt", "often"], 1)["cats"] > 0.9


def check_that_the_layer_equals_numpy_whatever_the_padding(model):
    words = ["dogs", "often", "purr"]
    both = zip(states(model, words, 0), states(model, words[::-1], 1), strict=True)
    layers = [np.pad(model[words], [(0, 0), (0, 4)]), *(np.c_[f, b[::-1]] for f, b in both)]
    expected = scaled(np.stack(layers, 1))
    batch = tf.constant([[*words, ""], ["", *words], ["dogs", "", *words[1:]]])
    found = ContextualEmbedding.from_pretrained(model, mixed=False)(batch).numpy()
    np.testing.assert_allclose(found[batch != ""], np.tile(expected, (3, 1, 1)), atol=1e-4)
    assert not found[batch == ""].any()
    layer = ContextualEmbedding.from_pretrained(model)
    assert [weight.name for weight in layer.trainable_weights] == ["shares", "scale"]
    layer.shares.assign(np.log([1, 2, 5]))
    layer.scale.assign(4)
    mixed = layer(tf.ragged.constant([words, ["unheard"]]))
    np.testing.assert_allclose(mixed[0], np.array([1, 2, 5]) / 2 @ expected, atol=1e-4)
    assert len(ContextualEmbedding.from_pretrained(model, fine_tune=True).trainable_weights) == 14


def check_that_a_network_is_stored_with_its_mix(model, tmp_path):
    layer = ContextualEmbedding.from_pretrained(model.with_words({"pups": ["pups often bark"]}))
    network = keras.Sequential([keras.Input([None], dtype="string"), layer])
    tokens = tf.constant([["cats", "often"], ["pups", ""]])
    with tf.GradientTape() as tape:
        loss = tf.reduce_sum(network(tokens))
    layer.shares.assign_sub(tape.gradient(loss, layer.shares))
    assert np.ptp(layer.shares.numpy()) > 0.1
    network.save(tmp_path / "network.keras")
    found = keras.saving.load_model(tmp_path / "network.keras")(tokens)
    np.testing.assert_allclose(found, network(tokens), atol=1e-5)
    assert found._keras_mask.numpy().tolist() == [[True, True], [True, False]]


@pytest.mark.slow
def test_a_trained_language_model(model, lines, tmp_path, caplog):
    """One test, or each of pytest's workers might train the model."""
    check_that_the_full_softmax_gives_the_true_chances(model)
    check_that_the_layer_equals_numpy_whatever_the_padding(model)
    check_that_a_network_is_stored_with_its_mix(model, tmp_path)
    assert ht.transform(model, centre=True).language_model is None
    assert ht.train(lines, start_from=model, steps=1, subsample=0).language_model is None
    assert "has no LSTMs" in caplog.text and "not its LSTMs" in caplog.text


def test_a_pass_gives_each_piece_of_each_line_once():
    random = np.random.default_rng(0)
    lines = [random.integers(1, 50, size).tolist() for size in random.integers(0, 80, 300)]
    cut = [tuple(line[at : at + 32]) for line in lines for at in range(0, len(line), 32)]
    expected = collections.Counter(piece for piece in cut if len(piece) > 1)
    pieces = Pieces(np.array([code for line in lines for code in [*line, 0]], np.uint8), 0)
    steps = round(sum(map(len, expected.elements())) / pieces.tokens_a_batch)
    rows = (tuple(row[row > 0].tolist()) for step in range(steps) for row in pieces(step))
    assert collections.Counter(filter(None, rows)) == expected


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"lstm_size": 4}, "--lstm_size needs --model=bilm"),
        ({"model": "bilm", "objective": "cca"}, "Use --objective=hilbert"),
        ({"model": "bilm", "context": "typed"}, "Count with --context=symmetric or"),
        ({"objective": "cbow", "context": "document"}, "count with --context=symmetric or"),
    ],
)
def test_senseless_options_are_refused_before_counting(options, message):
    with pytest.raises(ht.HilbertError, match=message):
        ht.train("absent.txt", **options)


def test_a_model_without_lstms_is_refused(lines):
    with pytest.raises(ht.HilbertError, match="Train one with --model=bilm"):
        ContextualEmbedding.from_pretrained(ht.train(lines, objective="cca", dim=2))
