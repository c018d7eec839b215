"""Variants of a word are one word, and marks glue no words together."""

import json
import pickle
import shutil

import keras
import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given, settings
from hypothesis import strategies as st

import hilbert_tf as ht
from hilbert_tf.layers import TextEmbedding

# A text as it is found, and the plain words that it holds.
HOLDS = {
    "terrible.<br /><br />Awful": "terrible awful",
    "<p>terrible</p><P>awful<BR>": "terrible awful",
    'a <a href="x">terrible</a>awful': "terrible awful",
    "terrible&nbsp;awful &quot;volcano&quot;": "terrible awful volcano",
    "volcano.[12]": "volcano",
    "terrible[1][2], awful.[citation needed]": "terrible awful",
    "volcano.¹² awful.12 terrible²": "volcano awful terrible",
    "volcano(terrible)awful": "volcano terrible awful",
    "terrible!Awful?volcano;financial": "terrible awful volcano financial",
    "terrible,—“Awful”--volcano|financial": "terrible awful volcano financial",
    "-Terrible,-- --awful-- -volcano": "terrible awful volcano",
    "›Wasser‹ ‹volcano›": "wasser volcano",
    "ﬁnancial": "financial",
    "ＶＯＬＣＡＮＯ 𝐀𝐰𝐟𝐮𝐥 Waſſer": "volcano awful wasser",
    "O’Brien": "o'brien",
    "O&#39;Brien": "o'brien",
    "Oʼbrien’s": "o'brien",
    "РЕБЁНОК": "ребенок",
    "ребе\u0308нок за\u0301мок": "ребенок замок",
    "كِتَـاب ﺑﻴﺖ שָׁלוֹם": "كتاب بيت שלום",
}
WORDS = sorted(set(" ".join(HOLDS.values()).split()))


@pytest.fixture(scope="module")
def plain(random_model):
    return random_model(WORDS, dim=24)


def test_a_corpus_gives_the_plain_words():
    counts = ht.count(iter(HOLDS), min_count=1, keep_tokens=True, language="en")
    for line, expected in zip(counts.tokens, HOLDS.values(), strict=True):
        words = [counts.words[rank] for rank in line]
        assert [word for word in words if word in WORDS] == expected.split()
    assert not [word for word in counts.words if word.endswith("br")]


def test_python_and_the_graph_find_the_plain_words(plain, tmp_path):
    plain.save(tmp_path / "m")
    loaded = tf.saved_model.load(str(tmp_path / "m"))
    texts = list(HOLDS)
    served = loaded.signatures["encode"](texts=tf.constant(texts))["embeddings"]
    for text, expected in HOLDS.items():
        assert [word for word in plain.tokenize(text) if word in WORDS] == expected.split()
    for found in TextEmbedding.from_pretrained(plain)(texts), served:
        np.testing.assert_allclose(found, plain.encode(texts), atol=1e-5)
    assert plain.similarity("O’Brien", "o'brien") == pytest.approx(1)


@pytest.mark.parametrize(
    "token", ["https://a.org/b?c=d;e(f)g", "km²", "3.14", "й", "naïve", ";-)", "-5", "-lrb-"]
)
def test_what_is_one_word_stays_so(plain, token):
    assert plain.tokenize(f"a {token} b") == ["a", token, "b"]


@settings(max_examples=300)
@given(st.lists(st.sampled_from([*"a1.,:;!?()[]<>/|&\"'-—²“”", "word", "br", "&lt;"]), max_size=9))
def test_the_quick_tests_miss_no_glued_chunk(pieces):
    from hilbert_tf.text import rewriting, ungluing

    chunk = "".join(pieces)
    expected = rewriting.rewritten(chunk, ungluing.MARKUP)
    if "://" not in expected and ".word" not in expected and ".a" not in expected:
        expected = rewriting.rewritten(expected, ungluing.GLUED)
        assert ungluing.unglued(f"a\n{chunk}\nb\n") == f"a\n{expected}\nb\n"


def test_a_released_model_keeps_its_rules(checkout, tmp_path):
    old = ht.load(checkout / "tests/fixtures/version-2/sgns-model")
    old.save(tmp_path / "again")
    copies = [old, ht.load(tmp_path / "again"), pickle.loads(pickle.dumps(old))]
    copies += [old.with_words({"wolf": old["dogs"]}), ht.load_vectors(tmp_path / "again", limit=3)]
    for model in copies:
        assert model.tokenize("dogs.[12] ﬁr ёж") == ["dogs.[12", "]", "ﬁr", "ёж"]
        assert not np.allclose(model["ёжик"], model["ежик"])
    texts = ["dogs.[12] ﬁr ёж", "dogs dogs dogs = cars"]
    layer = TextEmbedding.from_pretrained(old)
    config = json.loads(json.dumps(keras.layers.serialize(layer)))
    del config["config"]["text_rules"], config["config"]["lemmas"]
    del config["config"]["embedding"]["config"]["token_rules"]
    released = keras.layers.deserialize(config)
    released.build()
    released.set_weights(layer.get_weights())
    loaded = tf.saved_model.load(str(tmp_path / "again"))
    served = loaded.signatures["encode"](texts=tf.constant(texts))["embeddings"]
    for found in layer(texts), released(texts), served:
        np.testing.assert_allclose(found, old.encode(texts), atol=1e-5)


def test_released_counts_keep_their_rules(checkout, tmp_path):
    shutil.copytree(checkout / "tests/fixtures/version-1/symmetric-counts", tmp_path / "old")
    before = ht.load_counts(tmp_path / "old")
    grown = ht.count_to_folder(["red cars dogs.[12]"], tmp_path / "new", add_to=[before])
    assert grown.pair("red", "cars") == before.pair("red", "cars") + 1
    assert grown.pair("dogs", "cars") == before.pair("dogs", "cars")
    assert ht.train(grown, objective="ppmi-svd", dim=2).tokenize("ёж") == ["ёж"]
    with pytest.raises(ht.HilbertError, match="--token_rules=1 and --token_rules=2"):
        ht.add_counts(before, ht.count(["dogs chase red cars"] * 5))


def test_a_released_tagger_keeps_its_rules(checkout):
    (tagged,) = ht.apply_tagger(checkout / "tests/fixtures/version-1/tagger", ["dogs.[12] ёж"])
    assert [token for token, _ in tagged] == ["dogs.[12", "]", "ёж"]
