"""Each export is opened by the tool that it is for."""

import numpy as np
import pytest
import spacy
from gensim.models import KeyedVectors
from tensorboard.plugins import base_plugin
from tensorboard.plugins.projector import projector_plugin
from werkzeug.test import Client

import hilbert_tf as ht

MODES = ["word", "covector", "concat"]


@pytest.mark.parametrize("mode", MODES)
def test_gensim_opens_glove(model, tmp_path, mode):
    for overwrite in False, True:
        ht.export_vectors(model, tmp_path / "v.txt", "glove", mode, overwrite)
    peer = KeyedVectors.load_word2vec_format(str(tmp_path / "v.txt"), no_header=True)
    assert peer.index_to_key == model.words
    np.testing.assert_array_equal(peer.vectors, model.table(mode))


@pytest.mark.parametrize("mode", MODES)
def test_spacy_finds_words_in_any_case(random_model, tmp_path, mode):
    model = random_model(["new york", "a\u00a0b", "apple", "red"])
    for overwrite in False, True:
        ht.export_vectors(model, tmp_path / "nlp", "spacy", mode, overwrite)
    nlp = spacy.load(tmp_path / "nlp")
    doc = nlp("Red apple pie")
    np.testing.assert_array_equal([token.vector for token in doc[:2]], model.table(mode)[[3, 2]])
    assert not doc[2].has_vector
    np.testing.assert_array_equal(nlp.vocab["new york"].vector, model.table(mode)[0])


def test_spacy_names_its_neighbours_as_the_model_does(random_model, tmp_path):
    model = random_model(["new york", "apple", "red", "fox"])
    ht.export_vectors(model, tmp_path / "nlp", "spacy")
    vocab = spacy.load(tmp_path / "nlp").vocab
    (keys,), _, _ = vocab.vectors.most_similar(np.array([vocab["Red"].vector]), n=4)
    assert [vocab.strings[key] for key in keys] == ["red", *dict(model.most_similar("red"))]


@pytest.mark.parametrize("mode", MODES)
def test_tensorboard_serves_the_projector(random_model, tmp_path, mode):
    model = random_model(["x\ny", "a\tb", "café"])
    ht.export_vectors(model, tmp_path / "logs", "projector", mode)
    plugin = projector_plugin.ProjectorPlugin(base_plugin.TBContext(logdir=str(tmp_path / "logs")))

    def get(route):
        return Client(plugin.get_plugin_apps()[route]).get("/?run=.&name=words").data

    np.testing.assert_array_equal(np.frombuffer(get("/tensor"), "f4"), model.table(mode).ravel())
    assert get("/metadata").decode().split("\n") == ["x_y", "a_b", "café", ""]
