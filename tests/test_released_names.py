"""What a program written against a release relies on: names, arguments, flags and .keras files.

Each `fixtures/release-*` folder was recorded by that release, and is never rewritten.
"""

import functools
import importlib
import inspect
import json
from pathlib import Path

import numpy as np
import pytest

import hilbert_tf as ht

FIXTURES = Path(__file__).parent / "fixtures"
RELEASE = FIXTURES / "release-6a40fc4"
NAMES, FLAGS, ANSWERS, OUTPUTS = (
    json.loads((RELEASE / f"{name}.json").read_bytes())
    for name in ("names", "flags", "answers", "keras-outputs")
)


del NAMES["hilbert_tf:Embeddings.covector_share"]  # see the changelog


def kept(name, then, now):
    """More paths may be counted by default, as long as each released one still is."""
    if name in ("base", "preset"):  # the chosen method gives their default
        return now in (then, None)
    return set(then.split(",")) <= set(now.split(",")) if name == "paths" else then == now


@pytest.mark.parametrize("name", NAMES)
def test_a_name_takes_the_arguments_that_it_took(name):
    module, _, path = name.partition(":")
    found = functools.reduce(getattr, path.split("."), importlib.import_module(module))
    if NAMES[name] is None:
        return
    now = {n: p for n, p in inspect.signature(found).parameters.items() if n != "self"}
    takes_any = any(p.kind is p.VAR_KEYWORD for p in now.values())
    for place, then in enumerate(NAMES[name]):
        if then["kind"] == "VAR_KEYWORD":
            assert takes_any
        elif then["kind"] != "KEYWORD_ONLY":
            assert list(now)[place] == then["name"]
            assert now[then["name"]].kind.name == then["kind"]
        if then["name"] not in now:
            assert takes_any, then
        elif "default" in then:
            default = now[then["name"]].default
            assert default is not inspect.Parameter.empty
            assert then["default"] == [] or kept(then["name"], then["default"], default)
    released = {then["name"] for then in NAMES[name]}
    for added in (p for n, p in now.items() if n not in released):
        assert added.default is not added.empty or added.kind is added.VAR_KEYWORD


@pytest.mark.parametrize("command", FLAGS)
def test_a_command_takes_the_flags_that_it_took(command):
    flags = importlib.import_module(f"hilbert_tf.pipelines.{command}").COMMAND.flags
    for name, (kind, default) in FLAGS[command].items():
        assert flags[name].flag_type() == kind
        assert kept(name, default, flags[name].default), name


@pytest.mark.parametrize("folder", ANSWERS)
def test_a_stored_model_answers_as_it_did_also_when_saved_again(folder, tmp_path):
    then = ANSWERS[folder]
    ht.load(FIXTURES / folder).save(tmp_path / "again")
    for model in ht.load(FIXTURES / folder), ht.load(tmp_path / "again"):
        relation = next(iter(model.relations), None)
        scores = [model.score(word, model.words, relation) for word in model.contexts]
        assert model.words == then["words"]
        np.testing.assert_allclose(scores, then["scores"], atol=1e-5)
        np.testing.assert_allclose(model.word_vectors, then["word_vectors"], atol=1e-6)
        near = [value for _, value in model.most_similar(model.words[0], topn=2)]
        assert near == pytest.approx([value for _, value in then["similar"]], abs=1e-5)


@pytest.mark.parametrize("name", OUTPUTS)
def test_a_keras_file_gives_what_it_gave(name):
    import keras
    import tensorflow as tf

    from hilbert_tf import DualEmbedding  # noqa: F401 (the import registers every layer)

    network = keras.saving.load_model(RELEASE / f"{name}.keras")
    found = network(list(map(tf.constant, OUTPUTS[name]["inputs"])))
    for layer, expected in OUTPUTS[name]["outputs"].items():
        np.testing.assert_allclose(found[layer], expected, atol=1e-5, err_msg=layer)


def test_parses_a_tagger_and_a_classifier():
    first = FIXTURES / "version-1"
    assert ht.count(first / "parses", context="typed", min_count=1).pair("red", "cars", "amod") == 1
    (tagged,) = ht.apply_tagger(first / "tagger", ["dogs chase red cars"])
    assert [tag for _, tag in tagged] == ["NOUN", "VERB", "ADJ", "NOUN"]
    labels = ht.apply_classifier(first / "classifier", ["dogs chase", "red cars"])
    assert labels == ["animal", "thing"]
