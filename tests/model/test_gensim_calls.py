import numpy as np
import pytest
from gensim.models import FastText, KeyedVectors
from gensim.models.fasttext import save_facebook_model

import hilbert_tf as ht

WORDS = ["the", "apple", "pear", "fox", "dog", "red", "runs", "new york"]


@pytest.fixture(scope="module")
def peer():
    keyed = KeyedVectors(20)
    keyed.add_vectors(WORDS, np.random.default_rng(0).normal(size=(8, 20)))
    return keyed


@pytest.fixture(scope="module")
def ours(peer):
    return ht.load_vectors(peer)


def test_similarities_are_gensims(peer, ours):
    expected = [peer.similarity(word, "fox") for word in WORDS]
    assert ours.similarity(WORDS, "fox") == pytest.approx(expected, abs=1e-6)
    assert ours.similarity(WORDS, ["fox"] * 8) == pytest.approx(expected, abs=1e-6)
    sets = ["red", "apple", "zebra"], WORDS[3:]
    assert ours.n_similarity(*sets) == pytest.approx(peer.n_similarity(*sets), abs=1e-6)
    for start in range(6):
        words = ["zebra", *WORDS[start:]]
        assert ours.doesnt_match(words) == peer.doesnt_match(words)


def test_most_similar_takes_gensims_arguments(peer, ours):
    for query in (
        {"positive": "fox", "restrict_vocab": 5},
        {"positive": ["fox"], "negative": None},
        {"positive": [("fox", 2.0), ("red", -0.5)], "negative": ["dog"]},
    ):
        found, expected = (tool.most_similar(**query, topn=3) for tool in (ours, peer))
        assert found == [(word, pytest.approx(cosine, abs=1e-6)) for word, cosine in expected]
    assert ours.most_similar("fox", topn=None) == ours.most_similar("fox", topn=7)
    assert ours.most_similar(peer["fox"].tolist(), topn=1) == [("fox", pytest.approx(1))]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda m: m.most_similar("fox", 5), "topn=5"),
        (lambda m: m.most_similar("fox", topn=2.5), "whole"),
        (lambda m: m.most_similar(np.ones(3)), "20 numbers, but got 3"),
        (lambda m: m.most_similar(np.zeros(20)), "zero"),
        (lambda m: m.most_similar("fox", "fox"), "zero"),
        (lambda m: m.most_similar(np.full(20, np.nan)), "finite"),
        (lambda m: m.most_similar([("fox", np.nan)]), "finite"),
        (lambda m: m.most_similar(np.array(0.5)), "not a word"),
        (lambda m: m[None], "string or an integer"),
        (lambda m: ht.load_vectors({"fox": [1]}), "WordVectors"),
        (lambda m: ht.WordVectors(["a"], [[np.nan]]), "finite"),
        (lambda m: ht.evaluate(m, similarity=[("fox", "dog", 1)]), "not a path"),
        (lambda m: m.similarity(WORDS, WORDS[:2]), "one length"),
        (lambda m: m.doesnt_match(["zebra"]), "None of"),
        (lambda m: ht.WordVectors(WORDS, np.ones((3, 2))), "a row each"),
    ],
)
def test_a_query_with_no_answer_says_why(ours, call, message):
    with pytest.raises(ht.HilbertError, match=message):
        call(ours)


def test_integers_are_words_wherever_a_word_is():
    table = np.random.default_rng(0).normal(size=(6, 3))
    ids = ht.WordVectors([1990, 5, 7, 8, 0, 1], table)
    assert (1990 in ids, 2 in ids, True in ids) == (True, False, False)
    np.testing.assert_array_equal([ids[1990], *ids[np.array([5, 7])]], table[:3])
    assert ids.similarity(5, 7) == ids.similarity("5", "7")
    for given, spelt in [
        (np.int64(5), "5"),
        ([5, 7], ["5", "7"]),
        ([5, 7, 8], ["5", "7", "8"]),
        (["5", 7], ["5", "7"]),
        ([(5, 0.5), 7], [("5", 0.5), "7"]),
        (np.array([1, 0, 0]), [1.0, 0.0, 0.0]),
    ]:
        assert ids.most_similar(given, [1990]) == ids.most_similar(spelt, "1990")
    with pytest.raises(ht.HilbertError, match="topn=5"):
        ids.most_similar(1990, 5)
    with pytest.raises(KeyError, match="'2' is not"):
        ids.most_similar([5, 2])


def test_one_call_trains_from_text_and_points_from_gensims_names(story, story_file):
    options = {"window": 2, "dim": 4, "steps": 2, "tokenizer": "whitespace"}
    one, other = (ht.train(c, **options) for c in (str(story_file), [s.split() for s in story]))
    np.testing.assert_array_equal(one.vectors, other.vectors)
    for theirs, ours in ("epochs", "preset"), ("vector_size", "dim"):
        with pytest.raises(ht.HilbertError, match=f"gensim's name: see {ours}"):
            ht.train(story, **{theirs: 5})


@pytest.mark.parametrize("binary", [False, True])
def test_a_phrase_shifts_no_row_of_gensims_file(tmp_path, binary):
    words = ["a", "new york", "web 2.0", "el niño", "apollo 11", "a b c", "the U.S. navy", "z"]
    for dim in 2, 50:
        keyed = KeyedVectors(dim)
        keyed.add_vectors(words, np.random.default_rng(0).normal(size=(len(words), dim)))
        keyed.save_word2vec_format(str(tmp_path / "v"), binary=binary)
        assert (loaded := ht.load_vectors(tmp_path / "v")).words == words
        np.testing.assert_array_equal(loaded.word_vectors, keyed.vectors)


def test_vectors_go_to_gensim_and_back(model, model_dir):
    keyed = model.to_gensim()
    assert keyed.most_similar("fox")[0][0] == model.most_similar("fox")[0][0]
    for source in keyed, model_dir:
        first = ht.load_vectors(source, limit=5)
        assert first.words == model.words[:5]
        np.testing.assert_array_equal(first.word_vectors, model.word_vectors[:5])


@pytest.mark.parametrize("binary", [False, True])
def test_gensims_file_with_a_phrase_loads_whole_or_in_part(peer, tmp_path, hilbert, binary):
    peer.save_word2vec_format(str(file := tmp_path / "vectors"), binary=binary)
    for limit in None, 3, 99:
        loaded = ht.load_vectors(file, limit)
        assert loaded.words == WORDS[:limit]
        np.testing.assert_array_equal(loaded.word_vectors, peer.vectors[:limit])
    assert peer.most_similar("fox")[0][0] in hilbert("query", "--model_dir", file, "fox")[1]


def test_a_fasttext_model_loads_and_a_pickle_never_does(peer, tmp_path):
    trained = FastText([WORDS[:7]], vector_size=4, min_count=1, bucket=10, workers=1, epochs=1)
    save_facebook_model(trained, str(tmp_path / "model.bin"))
    np.testing.assert_allclose(ht.load_vectors(tmp_path / "model.bin")["fox"], trained.wv["fox"])
    peer.save(str(tmp_path / "vectors.kv"))
    with pytest.raises(ht.HilbertError, match="pickle.*save_word2vec_format"):
        ht.load_vectors(tmp_path / "vectors.kv")


def test_gensims_argument_names_point_to_ours(model):
    with pytest.raises(ht.HilbertError, match="no vector_size. That is gensim's name: see dim"):
        ht.transform(model, vector_size=3)
