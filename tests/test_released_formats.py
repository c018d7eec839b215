"""Folders written by a released format must open, whole, for ever. They are never rewritten.

`tools/record_release.py` made those of 2360dab, and recorded what they gave. Each in a
`version-*` folder was made from ten copies of "dogs chase red cars" (nsubj, root, amod, dobj), or
from the given pairs (dog, animal, 2.5) and (cat, animal, 1).
"""

import json
import math
import pickle
from pathlib import Path

import numpy as np
import pytest

import hilbert_tf as ht
from tools.record_release import TEXTS, answers_of

FIXTURES = Path(__file__).parent / "fixtures"
VERSION_1 = FIXTURES / "version-1"
VERSION_2 = FIXTURES / "version-2"
STORED = FIXTURES / "release-2360dab" / "stored"
ANSWERS = json.loads(STORED.with_name("answers.json").read_bytes())
EARLIER = FIXTURES / "release-6a40fc4"
EARLIER_ANSWERS = json.loads((EARLIER / "answers.json").read_bytes())
EARLIER_OUTPUTS = json.loads((EARLIER / "keras-outputs.json").read_bytes())


def stored(*endings):
    return [name for name in ANSWERS if name.endswith(endings)]


def check_answers(path):
    found = answers_of(path)
    for question, expected in ANSWERS[path.name].items():
        if isinstance(found[question], np.ndarray):
            np.testing.assert_allclose(found[question], expected, 1e-4, 2e-5, err_msg=question)
        else:
            assert found[question] == expected, question


@pytest.mark.parametrize("name", stored("counts"))
def test_counts_hold_what_they_held_also_when_saved_again(name, tmp_path):
    check_answers(STORED / name)
    ht.load_counts(STORED / name).save(tmp_path / name)
    check_answers(tmp_path / name)


@pytest.mark.usefixtures("without_graphs")
@pytest.mark.parametrize("name", stored("model"))
def test_a_model_gives_what_it_gave_also_when_saved_again(name, tmp_path):
    check_answers(STORED / name)
    ht.load(STORED / name).save(tmp_path / name)
    check_answers(tmp_path / name)


@pytest.mark.parametrize("name", stored(".pickle"))
def test_a_pickled_encoder_gives_what_it_gave_also_when_pickled_again(name, tmp_path):
    check_answers(STORED / name)
    encoder = pickle.loads((STORED / name).read_bytes())
    (tmp_path / name).write_bytes(pickle.dumps(encoder))
    check_answers(tmp_path / name)
    if encoder.model_.geometry is None:  # the pickle holds what an earlier call had cached
        assert encoder.model_.induce(["a ripe ___ falls"]).shape == (4,)


@pytest.mark.parametrize("name", stored("tagger", "classifier", ".keras"))
def test_a_network_gives_what_it_gave(name):
    check_answers(STORED / name)


def test_a_new_graph_of_an_old_model_encodes_as_the_old_graph_did(tmp_path):
    import tensorflow as tf

    expected = ANSWERS["layers.keras"]["pooled"]
    layer = ht.layers.TextEmbedding.from_pretrained(STORED / "grouped-model")
    np.testing.assert_allclose(layer(tf.constant(TEXTS)), expected, atol=2e-5)
    ht.export_vectors(STORED / "grouped-model", tmp_path / "again", format="savedmodel")
    loaded = tf.saved_model.load(str(tmp_path / "again"))
    found = loaded.signatures["encode"](texts=tf.constant(TEXTS))["embeddings"]
    np.testing.assert_allclose(found, expected, atol=2e-5)


@pytest.mark.parametrize("version", [VERSION_1, VERSION_2], ids=lambda folder: folder.name)
def test_window_counts(version):
    counts = ht.load_counts(version / "symmetric-counts")
    assert counts.words == ["cars", "chase", "dogs", "red"]
    assert counts.pair("dogs", "cars") == counts.pair("cars", "dogs") == 6
    assert counts.options.window == 5


def test_typed_counts():
    counts = ht.load_counts(VERSION_1 / "typed-counts")
    assert counts.pair("red", "cars", "amod") == counts.pair("red", "chase", "dobj_amod") == 10


def test_a_window_model():
    model = ht.load(VERSION_1 / "symmetric-model")
    assert model.score("dogs", "cars") == pytest.approx(math.log(6 * 104 / (24 * 24)), abs=0.1)
    assert model["dogs"].shape == (8,)


def test_a_typed_model():
    model = ht.load(VERSION_1 / "typed-model")
    assert model.profile("cars", topn=1)["amod"]["its dependents"] == ["red"]


def test_counts_of_given_pairs():
    counts = ht.load_counts(VERSION_2 / "pairs-counts")
    assert (counts.pair("dog", "animal"), counts.pair("animal", "dog")) == (2.5, 0)


def test_a_skip_gram_model_with_subwords():
    model = ht.load(VERSION_2 / "sgns-model")
    pmi = math.log(6 * 104 / (24 * 24))
    assert model.score("dogs", "cars") == pytest.approx(pmi, abs=0.1)
    assert model.score("dogs", "cars", raw=True) == pytest.approx(pmi - math.log(5), abs=0.1)
    assert model.most_similar("chased", topn=1)[0][0] == "chase"


def test_a_gaussian_model():
    model = ht.load(VERSION_2 / "gaussian-model")
    assert model.score("dog", "animal") > model.score("animal", "animal")
    assert model.tables.variances.shape == (3, 2)


def test_counts_with_narrow_indices_phrases_and_tokens():
    counts = ht.load_counts(VERSION_1.with_name("version-3") / "phrase-counts")
    assert counts.words == ["chase", "dogs", "red cars"]
    assert counts.pair("dogs", "red cars") == 8
    assert [line.tolist() for line in counts.tokens] == [[1, 0, 2]] * 10


@pytest.mark.usefixtures("without_graphs")
@pytest.mark.parametrize("folder", EARLIER_ANSWERS)
def test_an_earlier_model_answers_as_it_did_also_when_saved_again(folder, tmp_path):
    then = EARLIER_ANSWERS[folder]
    ht.load(FIXTURES / folder).save(tmp_path / "again")
    for model in ht.load(FIXTURES / folder), ht.load(tmp_path / "again"):
        relation = next(iter(model.relations), None)
        scores = [model.score(word, model.words, relation) for word in model.contexts]
        assert model.words == then["words"]
        expected = np.array(then["scores"])
        if model.context == "symmetric" and model.geometry is None:  # either order will do
            scores, expected = np.add(scores, np.transpose(scores)), expected + expected.T
        np.testing.assert_allclose(scores, expected, atol=2e-5)
        np.testing.assert_allclose(model.word_vectors, then["word_vectors"], atol=1e-6)
        near = [value for _, value in model.most_similar(model.words[0], topn=2)]
        assert near == pytest.approx([value for _, value in then["similar"]], abs=1e-5)


@pytest.mark.parametrize("name", EARLIER_OUTPUTS)
def test_an_earlier_keras_file_gives_what_it_gave(name):
    import keras
    import tensorflow as tf

    from hilbert_tf import DualEmbedding  # noqa: F401 (the import registers every layer)

    network = keras.saving.load_model(EARLIER / f"{name}.keras")
    found = network(list(map(tf.constant, EARLIER_OUTPUTS[name]["inputs"])))
    for layer, expected in EARLIER_OUTPUTS[name]["outputs"].items():
        np.testing.assert_allclose(found[layer], expected, atol=1e-5, err_msg=layer)


def test_parses_a_tagger_and_a_classifier():
    first = VERSION_1
    assert ht.count(first / "parses", context="typed", min_count=1).pair("red", "cars", "amod") == 1
    (tagged,) = ht.apply_tagger(first / "tagger", ["dogs chase red cars"])
    assert [tag for _, tag in tagged] == ["NOUN", "VERB", "ADJ", "NOUN"]
    labels = ht.apply_classifier(first / "classifier", ["dogs chase", "red cars"])
    assert labels == ["animal", "thing"]
