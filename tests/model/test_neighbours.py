import numpy as np
import pytest
import tensorflow as tf
from gensim.models import KeyedVectors, Word2Vec

import hilbert_tf as ht

WORDS = ["tea", "coffee", "milk", "stone", "sand", "clay"]


@pytest.fixture(scope="module")
def rare_neighbour(random_model):
    """The word most like "w0" is the last of 2,500."""
    model = random_model([f"w{rank}" for rank in range(2500)], dim=16)
    model.tables.vectors[-1] = model.tables.vectors[0] + 0.01
    return model


def test_similar_words_come_from_the_whole_vocabulary(rare_neighbour):
    nearest = [word for word, _ in rare_neighbour.most_similar("w0", topn=5)]
    assert nearest[0] == "w2499"
    assert rare_neighbour.selection_table("w0")["w0"]["similar"] == nearest
    assert "w2499" not in rare_neighbour.selection_table("w0", among=2000)["w0"]["similar"]


def test_rows_of_zeros_are_unknown_words(tmp_path):
    file = tmp_path / "1900.txt"
    file.write_text("4 2\ntea 1 0\nradio 0 0\ncoffee 1 1\nlaser 0 0\n")
    keyed = KeyedVectors.load_word2vec_format(file)
    given = ht.WordVectors(keyed.index_to_key, keyed.vectors, frequencies=[9, 0, 7, 0])
    for model in ht.load_vectors(file), ht.load_vectors(keyed), given:
        assert model.words == ["tea", "coffee"]
        assert model["coffee"].tolist() == [1, 1]
        assert "radio" not in model
    assert given.frequencies.tolist() == [9, 7]


def test_a_vector_among_the_terms_is_added_as_gensim_adds_it():
    random = np.random.default_rng(0)
    keyed = KeyedVectors(4)
    keyed.add_vectors(WORDS, random.normal(size=(6, 4)))
    offset = random.normal(size=4).astype(np.float32)
    for query in (
        {"positive": ["tea", 0.1 * offset]},
        {"positive": ["tea"], "negative": [3 * offset]},
        {"positive": [("tea", 2.0), (offset, 0.2)]},
    ):
        found = dict(ht.load_vectors(keyed).most_similar(**query))
        assert found == pytest.approx(dict(keyed.most_similar(**query)), abs=1e-5)


def test_gensims_counts_go_both_ways_unless_it_made_them_up(tmp_path):
    peer = Word2Vec(vector_size=4, min_count=1)
    peer.build_vocab([["tea"] * 90 + ["milk"] * 7 + ["clay"] * 2])
    model = ht.load_vectors(peer)
    assert model.frequencies.tolist() == [90, 7, 2]
    assert ht.load_vectors(peer, limit=2).frequencies.tolist() == [90, 7]
    assert model.to_gensim().get_vecattr("milk", "count") == 7

    peer.wv.save_word2vec_format(tmp_path / "v.txt")
    from_file = ht.load_vectors(KeyedVectors.load_word2vec_format(tmp_path / "v.txt"))
    assert from_file.frequencies.tolist() == [3, 1.5, 1]  # Zipf's law


def test_the_graph_shows_a_new_word_under_one_spelling(random_model, tmp_path):
    model = random_model(WORDS)
    model = model.with_words({"iced-tea": model["tea"] + 0.1})
    assert "iced - tea" in model
    model.save(tmp_path / "model")
    loaded = tf.saved_model.load(str(tmp_path / "model"))
    queries = ["tea", "iced-tea", "iced - tea"]
    found = loaded.signatures["most_similar"](words=tf.constant(queries), topn=tf.constant(10))
    for query, words in zip(queries, found["words"].numpy(), strict=True):
        assert [word.decode() for word in words] == [w for w, _ in model.most_similar(query)]
