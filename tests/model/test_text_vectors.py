"""A text's vector is that of its words, in Python, the layer and the SavedModel."""

import os
import pickle

import keras
import numpy as np
import pytest
import tensorflow as tf

import hilbert_tf as ht
from hilbert_tf.layers import TextEmbedding
from hilbert_tf.model.stored import plain_model
from hilbert_tf.text.splitters import usual_splitter
from hilbert_tf.text.tokenizer import Tokenizer


def everywhere(model, texts, folder):
    """The texts' vectors, once every way to get them is known to agree."""
    model.save(folder / "model")
    network = keras.Sequential(
        [keras.Input([], dtype="string"), TextEmbedding.from_pretrained(folder / "model")]
    )
    network.save(folder / "network.keras")
    loaded = tf.saved_model.load(str(folder / "model"))
    vectors = model.encode(texts)
    for found in (
        loaded.signatures["encode"](texts=tf.constant(texts))["embeddings"],
        keras.models.load_model(folder / "network.keras")(tf.constant(texts)),
        ht.load(folder / "model").encode(texts * 1000)[: len(texts)],
        pickle.loads(pickle.dumps(model)).encode(texts),
    ):
        np.testing.assert_allclose(found, vectors, atol=1e-5)
    return vectors


def test_rules_symbols_and_repeats_do_not_outweigh_words(tmp_path):
    random = np.random.default_rng(0)
    words = [first + second for first in "bcdfgh" for second in "aeiou"]
    symbols = [*"=*_#~|^+<>§•→─"]
    vocabulary = [*words, *symbols, "spam", "😀"]
    model = ht.transform(
        ht.WordVectors(
            vocabulary,
            random.normal(size=(len(vocabulary), 200)),
            subword_vectors=random.normal(size=(99, 200)),
            frequencies=np.full(len(vocabulary), 9),
        )
    )
    one, other = " ".join(words[:15]), " ".join(words[15:])
    marks = [*(mark * 72 for mark in "=*_-─"), "=-" * 36, "* " * 36, " ".join(symbols * 5)]
    marks += ["https://www.example.com/a/b?source=feed&id=11", "www.example.org"]
    repeats = ["Spam spam SPAM " * 70, "😀" * 50, "unheard " * 99]
    texts = [f"{text}\n{tail}" for tail in ["", *marks, *repeats] for text in (one, other)]
    vectors = everywhere(model, texts, tmp_path)
    ones, others = vectors[0::2], vectors[1::2]
    assert (ones[: 1 + len(marks)] @ ones[0]).min() > 0.95
    assert (ones @ ones[0]).min() > 0.9
    unrelated = np.sum(ones * others, axis=1)
    assert unrelated[: 1 + len(marks)].max() < unrelated[0] + 0.1
    assert unrelated.max() < 0


def test_every_token_counts(tmp_path):
    words = ["my", "router", "keeps", "failing", "refund", "order", "late", "the", "a", "is"]
    vectors = np.random.default_rng(0).normal(size=(len(words), 100))
    model = ht.transform(ht.WordVectors(words, vectors))
    names = ["Zorvath", "Quillebeck", "Ærøskøbing", "Ἀθῆναι", "한국어", "茶壶", "48213", "🦊"]
    tickets = everywhere(model, [*(f"My {name} keeps failing" for name in names), ""], tmp_path)
    assert not tickets[-1].any()
    cosines = (tickets @ tickets.T)[np.triu_indices(len(names), 1)]
    assert cosines.min() > 0.3 and cosines.max() < 0.85


def test_a_misspelt_word_finds_the_word():
    random = np.random.default_rng(0)
    words = list({"".join(random.choice(list("abcdefnru"), 6)): 0 for _ in range(1000)})
    words.insert(500, "refund")
    model = ht.WordVectors(words, random.normal(size=(len(words), 100)))
    assert (model.encode(words) @ model.encode("refnd")).argsort()[::-1].tolist().index(500) < 5


def test_ids_that_are_spelt_alike_are_not_alike():
    ids = [f"item_{number}" for number in range(10_000, 11_000)]
    model = ht.WordVectors(ids, np.random.default_rng(0).normal(size=(len(ids), 100)))
    vectors = model.encode(ids)
    assert abs(np.sum(vectors[1:] * vectors[:-1], axis=1).mean()) < 0.02


@pytest.mark.parametrize(
    ("language", "text"),
    [("zh", "我们喜欢北京大学，iPhone15 很贵。<br>茶"), ("ja", "私はコーヒーが好きです。")],
)
def test_the_graph_splits_text_without_spaces(language, text, tmp_path):
    tokenizer = Tokenizer(usual_splitter(language), language)
    words = list(dict.fromkeys([*tokenizer(text), "北京", "大学", "好"]))
    vectors = np.random.default_rng(0).normal(size=(len(words), 20))
    model = plain_model(words, {"vectors": vectors}, tokenizer)
    (found,) = TextEmbedding.from_pretrained(model).tokenize([text]).to_list()
    assert [model.vocabulary.normalise(word.decode()) for word in found] == model.tokenize(text)
    everywhere(model, [text, "", "猫"], tmp_path)


def test_a_model_of_lemmas_knows_their_forms(tmp_path):
    sentences = ["Dogs/dog barked/bark", "cats/cat saw/see mice/mouse", "a/a dog/dog sees/see"] * 6
    sentences += ["a/a saw/saw cuts/cut"] * 5
    rows = []
    for sentence in sentences:
        for number, token in enumerate(sentence.split(), 1):
            form, lemma = token.split("/")
            rows.append(f"{number}\t{form}\t{lemma}\t_\t_\t_\t{number - 1}\tdep\t_\t_\n")
    (tmp_path / "a.conllu").write_text("".join(rows))
    ht.count(tmp_path / "a.conllu", lemmas=True).save(tmp_path / "counts")
    model = ht.train(tmp_path / "counts", objective="ppmi-svd", dim=4)

    texts = ["DOGS barked", "cats saw mice", "dog bark", "cat see mouse"]
    vectors = everywhere(model, texts, tmp_path)
    assert vectors.any(axis=1).all()
    np.testing.assert_array_equal(vectors[:2], vectors[2:])
    ((best, _),) = ht.search(model, texts[:2], ["mouse"], topn=1, bm25=False)[0]
    assert best == 1
    for copy in model.with_words({"wolf": model["dog"]}), ht.transform(model, model):
        assert copy.tokenize("Dogs barked") == ["dog", "bark"]


def test_a_blank_text_does_no_harm_to_a_mean_over_words(random_model):
    words = TextEmbedding.from_pretrained(random_model(["a", "b"]), pooled=False, trainable=True)
    network = keras.Sequential(
        [keras.Input([], dtype="string"), words, keras.layers.GlobalAveragePooling1D()]
    )
    with tf.GradientTape() as tape:
        means = network(tf.constant(["a b", "", " \n", "a"]))
    (gradient,) = tape.gradient(means, network.trainable_weights)
    assert np.isfinite(tf.convert_to_tensor(gradient)).all()
    np.testing.assert_array_equal(means[1:3], 0)
    np.testing.assert_array_equal(means[3], words(["a"])[0, 0])


FORKING = """
import os, signal, threading, time
import numpy as np
import hilbert_tf as ht

model = ht.WordVectors(["a", "b"], np.eye(2))
model.tokenizer = type(model.tokenizer)("whitespace")
inside = threading.Event()
splitting = type(model.tokenizer).split_lines

def slowly(self, lines):
    if threading.current_thread() is not threading.main_thread():
        inside.set()
        time.sleep(0.3)
    return splitting(self, lines)

type(model.tokenizer).split_lines = slowly
texts = ["a b a"] * 5000
threading.Thread(target=model.encode, args=[texts]).start()
inside.wait()
child = os.fork()
if not child:
    signal.alarm(20)
    os._exit(0 if model.encode(texts).any() else 1)
print(os.waitpid(child, 0)[1])
"""


@pytest.mark.slow
@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_child_forked_while_a_thread_encodes_can_encode(python):
    assert python("-c", FORKING).stdout.strip() == "0"
