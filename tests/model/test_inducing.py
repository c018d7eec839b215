import dataclasses

import numpy as np
import pytest

import hilbert_tf as ht
from hilbert_tf.arrays import unit
from hilbert_tf.model.stored import new_model
from hilbert_tf.texts.inducing import apart_from

FRUIT, BEAST = ["a ripe ___ falls", "the sweet ___ rots"], ["the wild ___ barks"]


@pytest.fixture(scope="module")
def planted():
    """A model whose contexts follow its scores exactly, with covectors unlike its vectors."""
    random, size, dim = np.random.default_rng(0), 400, 8
    vectors, covectors = random.normal(size=(2, size, dim))
    covectors *= np.linspace(0.15, 0.5, dim)
    turned = vectors @ np.linalg.qr(random.normal(size=(dim, dim)))[0]
    arrays = {"vectors": vectors, "covectors": covectors, "word_vectors": turned}
    arrays |= {"word_centre": np.zeros(dim), "frequencies": np.ones(size)}
    for side in "context", "focal":
        arrays |= {f"{side}_bias": np.zeros(size), f"{side}_log_prior": np.zeros((1, size))}
    counted = {"context": "symmetric", "lowercase": True, "tokenizer": "whitespace"}
    metadata = {"counts": counted, "word_vector": {}}
    return new_model([f"w{n}" for n in range(size)], arrays, metadata)


def test_contexts_drawn_for_a_word_give_back_its_vector(planted):
    random = np.random.default_rng(1)
    for word in planted.words[:5]:
        odds = np.exp(planted.covectors @ planted.vectors[planted.words.index(word)].astype(float))
        drawn = random.choice(planted.words, (100, 6), p=odds / odds.sum())
        found = planted.induce("{} {} {} ___ {} {} {}".format(*row) for row in drawn)
        assert unit(found) @ unit(planted[word]) > 0.85


def test_the_place_may_be_marked_or_spelt_out_and_near_words_count_more(planted):
    marked = planted.induce("w1 w2 ___ w3")
    np.testing.assert_array_equal(planted.induce(["w1 w2 W7  w8 w3"], word="w7 w8"), marked)
    far = planted.induce("w1" + " ?" * 90 + " ___ w2")
    assert unit(far) @ unit(planted.induce("w2")) > 0.95
    with pytest.raises(ht.HilbertError, match="no other word"):
        planted.induce(["___ zebra"])


def test_spelling_counts_as_one_more_text(planted):
    buckets = np.random.default_rng(2).normal(size=(99, planted.dim)).astype(np.float32)
    tables = dataclasses.replace(planted.tables, subword_vectors=buckets)
    spelt = ht.Embeddings(planted.words, tables, planted.metadata)
    expected = unit(unit(planted.induce("w1 ___")) + unit(spelt["zebra"]))
    np.testing.assert_allclose(unit(spelt.induce("w1 zebra", "zebra")), expected, atol=1e-6)


def test_a_model_with_new_words_uses_them_everywhere(model, tmp_path):
    grown = model.with_words({"Mango": FRUIT, "grey wolf": ["the wild grey wolf barks"]})
    grown.save(tmp_path / "grown")
    assert "mango" not in model
    for copy in grown, ht.load(tmp_path / "grown"):
        np.testing.assert_allclose(copy["mango"], model.induce(FRUIT, "mango"), atol=1e-6)
        assert copy.similarity("mango", "apple") > copy.similarity("mango", "fox")
        assert copy.tokenize("a Grey Wolf") == ["a", "grey wolf"]
        assert copy.encode("grey wolf") @ copy.encode("fox") > copy.encode(
            "grey wolf"
        ) @ copy.encode("pear")
        np.testing.assert_allclose(copy.encode("a red fox"), model.encode("a red fox"), atol=1e-6)
        assert copy.score("apple", "red") == model.score("apple", "red")
        assert np.exp(copy.log_prob(copy.words, "mango")).sum() == pytest.approx(1, abs=1e-4)


def test_plain_vectors_take_new_words_and_new_vectors_for_old_ones():
    plain = ht.WordVectors(["a", "b"], np.float32([[1, 0], [0, 1]]))
    grown = plain.with_words({"a": np.array([2.0, 3.0]), "top-up": np.array([4.0, 5.0])})
    assert grown[["a", "b", "top-up"]].tolist() == [[2, 3], [0, 1], [4, 5]]
    assert grown.tokenize("Top-up") == ["top - up"] and "top - up" in grown
    with pytest.raises(ht.HilbertError, match="2 numbers, but got 3"):
        plain.with_words({"c": np.ones(3)})


@pytest.mark.parametrize("name", ["1/typed", "2/labelled", "2/sgns", "2/joined", "2/rmap"])
def test_every_kind_of_model_takes_a_word(checkout, name):
    old = ht.load(checkout / f"tests/fixtures/version-{name}-model")
    grown = old.with_words({"zebra": f"{old.words[0]} ___"})
    scores = grown.score(grown.contexts, "zebra", next(iter(grown.relations), None), raw=True)
    assert grown.words == [*old.words, "zebra"] and np.isfinite(scores).all()


def test_a_vector_is_moved_from_the_nearest_word_around_it_by_hand():
    moved = apart_from(np.array([1.0, 0.5, 2]), np.eye(3)[:2])
    np.testing.assert_allclose(moved, [1 - (1 - 0.7) / 1.3, 0.5, 2])
    np.testing.assert_array_equal(apart_from(np.ones(3), np.zeros((0, 3))), np.ones(3))


def test_a_new_word_is_one_neighbour_however_it_is_spaced():
    plain = ht.WordVectors(["dog", "b"], np.float32([[1, 0], [0, 1]]))
    grown = plain.with_words({"Wi-Fi": [3.0, 1.0], " dog\n": (2, 0), "New  York": [1.0, 1.0]})
    assert grown.words == ["dog", "b", "wi-fi", "wi - fi", "new york"]
    assert grown[["dog", "wi-fi"]].tolist() == [[2, 0], [3, 1]]
    assert [word for word, _ in grown.most_similar("dog")] == ["wi-fi", "new york", "b"]
    for name in "wi-fi", "wi - fi":
        assert [word for word, _ in grown.most_similar(name)] == ["dog", "new york", "b"]
    with pytest.raises(ht.HilbertError, match=r"dict\(pairs\)"):
        plain.with_words([("c", [1.0, 2.0])])
    np.testing.assert_array_equal(plain.induce("dog 42", 42), plain.induce("dog ___"))
