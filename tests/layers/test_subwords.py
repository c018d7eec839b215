import dataclasses
import json

import keras
import numpy as np
import pytest
import tensorflow as tf
from hypothesis import example, given
from hypothesis import strategies as st

import hilbert_tf as ht
from hilbert_tf import DualEmbedding
from hilbert_tf.text.normal_form import decomposed

WORDS = ["red", "apple", "café", "fox"]
BUCKETS = 97


@pytest.fixture(scope="module")
def spelt(random_model):
    plain, random = random_model(WORDS), np.random.default_rng(0)
    more = {"word_vectors": (4, 6), "subword_vectors": (BUCKETS, 6)}
    arrays = {name: random.normal(size=shape).astype("float32") for name, shape in more.items()}
    metadata = {**plain.metadata, "counts": {**plain.metadata["counts"], "tokenizer": "spacy"}}
    return ht.Embeddings(WORDS, dataclasses.replace(plain.tables, **arrays), metadata)


@pytest.fixture(scope="module")
def folder(spelt, tmp_path_factory):
    spelt.save(path := tmp_path_factory.mktemp("subwords") / "model")
    return path


@pytest.fixture(scope="module")
def three_ways(folder):
    return ht.load(folder), DualEmbedding.from_pretrained(folder), tf.saved_model.load(str(folder))


def by_hand(word, table):
    points = [0x110000, *map(ord, decomposed(word, lowercase=True)), 0x110001]
    grams = [points[at : at + n] for n in range(3, 7) for at in range(len(points) - n + 1)]
    sums = [sum(p * 1_103_515_245**power for power, p in enumerate(g[::-1])) for g in grams]
    return sum(table[value % (2**31 - 1) % BUCKETS] for value in sums) / len(grams) ** 0.5


ANY_STRING = st.text(st.characters(exclude_categories=["Cs", "Cn"]), min_size=1)


@given(st.lists(ANY_STRING.filter(lambda word: decomposed(word, lowercase=True)), min_size=1))
@example(
    ["Apples", "ΟΔΟΣ", "한국어", "İx", "q\u0323\u0307", "q\u0307\u0323", "a", "a b\n", "CAFE\u0301"]
)
def test_every_word_has_one_vector_everywhere(spelt, three_ways, words):
    model, layer, saved = three_ways
    expected = [
        spelt.tables.word_vectors[model.vocabulary.row(word)]
        if word in model
        else by_hand(word, spelt.subword_vectors)
        for word in words
    ]
    tokens = tf.constant([[*words, ""]])
    served = saved.signatures["serving_default"](tokens=tokens)
    np.testing.assert_allclose(model[words], expected, atol=1e-4)
    for found in layer(tokens)[0], served["embeddings"][0]:
        np.testing.assert_allclose(found, [*expected, np.zeros(6)], atol=1e-4)
    assert served["known"].numpy()[0, :-1].tolist() == [word in model for word in words]


def test_the_saved_model_finds_the_same_neighbours(three_ways):
    model, _, saved = three_ways
    words = ["apples", "red"]
    found = saved.signatures["most_similar"](words=tf.constant(words), topn=tf.constant(3))
    for word, names, cosines in zip(words, found["words"].numpy(), found["cosines"], strict=True):
        expected = dict(model.most_similar(word, topn=3))
        assert [name.decode() for name in names] == list(expected)
        np.testing.assert_allclose(cosines, list(expected.values()), atol=1e-5)


@pytest.mark.parametrize("mode", ["vector", "covector", "sum", "concat"])
def test_an_unseen_word_is_in_the_space_of_the_known_ones(random_model, mode):
    """Here each raw table is an exact function of the word vectors, which an unseen word obeys."""
    plain, random = random_model(list("abcdefghijkl")), np.random.default_rng(0)
    words, spelling, one, other = (random.normal(size=(n, 6)) for n in (12, BUCKETS, 6, 6))
    spaces = {"vector": lambda rows: rows @ one + 3, "covector": lambda rows: rows @ other - 1}
    arrays = {f"{name}s": space(words) for name, space in spaces.items()}
    arrays |= {"word_vectors": words, "subword_vectors": spelling}
    tables = dataclasses.replace(plain.tables, **{n: np.float32(a) for n, a in arrays.items()})
    model = ht.Embeddings(plain.words, tables, plain.metadata)
    vector, covector = (space(by_hand("apples", spelling)) for space in spaces.values())
    expected = {"vector": vector, "covector": covector, "sum": vector + covector}
    expected["concat"] = np.concatenate([vector, covector])
    found = DualEmbedding.from_pretrained(model, mode)(tf.ragged.constant([["apples"], []]))
    np.testing.assert_allclose(found[0][0], expected[mode], atol=1e-3)
    mine = DualEmbedding.from_pretrained(model, mode, vocabulary=["", "[UNK]", "apples", "a"])
    np.testing.assert_allclose(mine(np.array(2)), expected[mode], atol=1e-3)


def test_a_users_vocabulary_is_filled_from_spelling(spelt):
    layer = DualEmbedding.from_pretrained(spelt, vocabulary=["", "[UNK]", "foxes", "red"])
    np.testing.assert_allclose(layer(np.array([2, 3])), spelt[["foxes", "red"]], atol=1e-6)
    assert layer.coverage == 0.5


def test_the_ngrams_outlast_fine_tuning_saving_and_export(spelt, tmp_path):
    layer = DualEmbedding.from_pretrained(spelt, trainable=True)
    network = keras.Sequential([keras.Input([None], dtype="string"), layer])
    tokens = tf.constant([["red", "apples"]])
    network.compile("sgd", "mse")
    network.fit(tokens, tf.ones([1, 2, 6]), verbose=0)
    np.testing.assert_array_equal(layer.subword_vectors, spelt.subword_vectors)
    network.save(tmp_path / "a.keras")
    network.export(tmp_path / "exported", verbose=False)
    exported = tf.saved_model.load(str(tmp_path / "exported"))
    for again in keras.models.load_model(tmp_path / "a.keras"), exported.serve:
        np.testing.assert_allclose(again(tokens), network(tokens), atol=1e-6)


def test_queries_and_benchmarks_cover_unseen_words(hilbert, folder, tmp_path):
    _, table, _ = hilbert("query", f"--model_dir={folder}", "--json", "apples")
    assert sorted(json.loads(table)["apples"]["similar"]) == sorted(WORDS)
    (tmp_path / "pairs.tsv").write_text("apples\tfoxes\t1\nred\treddish\t9\n")
    assert ht.evaluate(folder, tmp_path / "pairs.tsv")["similarity"]["pairs"].coverage == 1


@pytest.mark.slow
def test_a_tagger_tells_unseen_words_apart(folder, tmp_path):
    tags = tmp_path / "tags.tsv"
    tags.write_text("walking\tVERB\n\nkindness\tNOUN\n\n" * 20)
    ht.tag(folder, tags, output=tmp_path / "tagger", hidden=8, epochs=8, learning_rate=0.1)
    tagged = ht.apply_tagger(tmp_path / "tagger", ["walking", "kindness"])
    assert tagged == [[("walking", "VERB")], [("kindness", "NOUN")]]


@pytest.mark.parametrize(("mode", "buckets"), [("concat", 16), ("covector", 0)])
def test_weights_with_less_spelling_load_and_give_what_they_gave(mode, buckets, tmp_path):
    def network(**spelling):
        layer = DualEmbedding(4, 3, mode=mode, words=["a", "b"], **spelling)
        return keras.Sequential([keras.Input([None], dtype="string"), layer])

    stored = network(subword_buckets=buckets)
    fresh = network(subword_buckets=16, subword_dim=stored.output_shape[-1])
    for seed, each in enumerate([stored, fresh]):
        each.set_weights([np.random.default_rng(seed).normal(size=w.shape) for w in each.weights])
    stored.save_weights(file := tmp_path / "stored.weights.h5")
    fresh.load_weights(file)
    tokens = tf.constant([["a", "zebra"]])
    np.testing.assert_allclose(fresh(tokens), stored(tokens), atol=1e-6)
    assert fresh.layers[0].word_ids(tokens, name="An id").numpy().tolist() == [[2, 1]]


def test_an_unknown_phrase_gets_no_neighbours_by_its_spelling(spelt):
    assert len(spelt.most_similar("redapple", topn=2)) == 2
    with pytest.raises(KeyError, match="several words"):
        spelt.most_similar("red apple")
    with pytest.raises(KeyError, match="several words"):
        spelt.neighbours(["fox", "red apple"])
