import collections
import dataclasses
import itertools
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hilbert_tf as ht
from hilbert_tf.arrays import unit
from hilbert_tf.model import pooling
from hilbert_tf.model.stored import plain_model
from hilbert_tf.text.tokenizer import Tokenizer
from hilbert_tf.texts import encoding

WORDS = ["w" + "".join(letters) for letters in itertools.permutations("abcde", 3)]
TOKENS = [*WORDS[:19], "zebra", "z", "茶壶", "t恤"]
TEXTS = st.lists(st.lists(st.sampled_from(TOKENS), max_size=60).map(" ".join))


@pytest.fixture(scope="module")
def toy():
    random = np.random.default_rng(0)
    arrays = {"vectors": random.normal(1, [1, 2, 3, 4], (60, 4)), "frequencies": 600 // np.r_[1:61]}
    return plain_model(WORDS, arrays, Tokenizer("whitespace"))


def by_the_formula(model, text):
    weights, centre, to, identity, _ = model.pooling
    total = np.zeros(model.dim)
    counted = collections.Counter(text.split())
    for token, times in counted.items():
        times = min(times, max(1, 0.6 * len(counted) ** 0.5 - 1))
        row = model.words.index(token) if token in model else -1
        if token in model:
            total += times * weights[row] * (model[token] - centre) @ to
        elif model.subwords and not identity:
            total += times * np.median(weights) * (model[token] - centre) @ to
        if identity:
            total += times * identity.strengths[row] * identity_by_hand(token, identity, model.dim)
    return unit(total)


def identity_by_hand(word, identity, dim):
    points = [0x110000, *map(ord, word)]
    ngrams = [points[at : at + n] for n in (2, 3, 4) for at in range(len(points) - n + 1)]
    ngrams = [ngram for ngram in ngrams if not any(0x3400 <= point < 0x110000 for point in ngram)]
    ngrams += [[point] for point in points[1:] if point >= 0x3400]
    sketch = np.zeros(dim)
    for ngram in ngrams:
        code = sum(p * 1_103_515_245**power for power, p in enumerate(ngram[::-1])) % (2**31 - 1)
        weight = identity.ngram_weights[code % len(identity.ngram_weights)]
        for _ in range(4):
            code = code * (code + 1_103_515_245) % (2**31 - 1)
            sketch[code // 2 % dim] += weight * (1 + (ngram[0] == 0x110000)) * (-1) ** (code + 1)
    return unit(sketch) * min(np.linalg.norm(sketch) ** 0.25, 1.25)


def test_a_model_that_carries_its_pooling_by_hand(tmp_path):
    arrays = {
        "vectors": np.array([[2, 1], [1, 2], [1, -1]]),
        "text_weights": np.array([0.75, 1, 1]),
        "text_centre": np.ones(2),
        "text_map": np.array([[0, 1], [1, 0]]),
    }
    plain_model(["ca", "n't", "new york"], arrays, Tokenizer()).save(tmp_path / "own")
    model = ht.load(tmp_path / "own")
    assert model.tokenize("I can't visit New  York!") == [
        "i",
        "ca",
        "n't",
        "visit",
        "new york",
        "!",
    ]
    found = model.encode(["Can't n't", "New York", "", "york"])
    np.testing.assert_allclose(found, [[0.8, 0.6], [-1, 0], [0, 0], [0, 0]], atol=1e-7)
    assert (found.dtype, model.encode("ca").shape, model.encode([]).shape) == ("f", (2,), (0, 2))


@given(TEXTS)
def test_a_text_has_the_same_bits_in_any_batch(toy, monkeypatch, texts):
    monkeypatch.setattr(encoding, "SMALL_BATCH", 200)
    monkeypatch.setattr(encoding, "REMEMBERED_CHUNKS", 8)
    for text, vector in zip(texts, toy.encode(texts), strict=True):
        np.testing.assert_array_equal(vector, toy.encode(text))
        np.testing.assert_allclose(vector, by_the_formula(toy, text), atol=1e-5)


@given(st.lists(st.text(max_size=30) | st.text("aBé茶🙂-", max_size=9)), st.integers(1, 400))
def test_compiled_identities_have_the_same_bits(toy, words, dim):
    of_words = toy.pooling.identity.of_words
    np.testing.assert_array_equal(
        of_words(words, toy.vocabulary, dim, compiled=True), of_words(words, toy.vocabulary, dim)
    )


@pytest.mark.parametrize("phrase", ["a.", "ca b"])
def test_large_and_small_batches_split_untidy_text_alike(monkeypatch, phrase):
    words = ["a", "b", "ca", "n't", ".", "é", "?", "(", phrase]
    model = ht.WordVectors(words, np.random.default_rng(0).normal(size=(9, 3)))
    pieces = [*"aBÉ.( \t\r\n\0\x1c\x85\xa0\ufeff\u200e\ud800", "can't", "e\u0301", "ca b"]

    @given(st.lists(st.lists(st.sampled_from(pieces), max_size=9).map("".join), min_size=1))
    def check(texts):
        small = model.encode(texts)
        with monkeypatch.context() as patch:
            patch.setattr(encoding, "SMALL_BATCH", 0)
            np.testing.assert_array_equal(model.encode(texts), small)

    check()


def test_the_fitted_pooling_is_as_documented(toy):
    words = ["1990s", "...", "😀", *WORDS[3:]]
    names = [word if at < 3 else "a" * at for at, word in enumerate(words)]
    weights, centre, to, *_ = pooling.fit_pooling(names, toy.word_vectors, toy.frequencies)
    idf = np.log(1 + toy.frequencies.sum() / (10 * toy.frequencies))
    np.testing.assert_allclose(weights / idf, [2, 0.25, *[1] * 58], rtol=1e-5)
    np.testing.assert_allclose(centre, toy.word_vectors.mean(axis=0), atol=1e-5)
    spread = np.cov(np.repeat(toy.word_vectors @ to, toy.frequencies, axis=0).T)
    np.testing.assert_allclose(spread / spread.diagonal().max(), np.eye(4), atol=0.15)


@pytest.mark.parametrize("small", [0, 99])
def test_without_identity_an_unknown_word_counts_by_its_spelling(toy, monkeypatch, small):
    monkeypatch.setattr(encoding, "SMALL_BATCH", small)
    buckets = np.random.default_rng(1).normal(size=(50, 4)).astype(np.float32)
    tables = dataclasses.replace(toy.tables, subword_vectors=buckets)
    spelt = ht.Embeddings(WORDS, tables, toy.metadata)
    spelt.pooling = toy.pooling._replace(identity=None)
    texts = ["wabc fox fox dog", "", "wabd", "dog"]
    expected = [by_the_formula(spelt, text) for text in texts]
    np.testing.assert_allclose(spelt.encode(texts), expected, atol=1e-5)


def test_a_stream_is_read_as_it_is_used_and_in_order_by_several_threads(toy, monkeypatch):
    monkeypatch.setattr(encoding, "TEXTS_AT_ONCE", 2)
    stream = iter(WORDS)
    batches = toy.encode_batches(stream, workers=2)
    first = next(batches)
    assert stream.__length_hint__() >= 48
    np.testing.assert_array_equal(np.vstack([first, *batches]), list(map(toy.encode, WORDS)))


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        (["w1", None], "Text 1 is None"),
        ([("w1", "label")], "not a string or a list of tokens"),
        (np.array([["w1", "w2"]]), r"one column .* shape \(1, 2\)"),
        ({"text": "w1"}, "not as dict"),
        (b"w1", "not as bytes"),
    ],
)
def test_what_is_not_text_is_refused(toy, texts, message):
    with pytest.raises(ht.HilbertError, match=message):
        toy.encode(texts)


def test_old_models_and_plain_vectors_encode(checkout):
    folders = sorted(checkout.glob("tests/fixtures/version-*/*-model"))
    for model in [*map(ht.load, folders), ht.WordVectors(["a", "b"], [[1.0, 0], [0, 1]])]:
        assert np.linalg.norm(model.encode(model.words[-1].upper())) == pytest.approx(1)


def test_texts_of_one_topic_are_close_and_stay_so_when_stored(model, model_dir):
    texts = ["The ripe apple falls", "a sweet pear rots", "the wild fox runs"]
    apple, pear, fox = vectors = model.encode(texts)
    assert apple @ pear > apple @ fox + 0.5
    for copy in ht.load(model_dir), pickle.loads(pickle.dumps(model)):
        np.testing.assert_allclose(copy.encode(texts), vectors, atol=1e-6)
    assert ht.transform(model_dir, dim=3).encode(texts).shape == (3, 3)


def test_encoding_needs_no_tensorflow_scipy_or_numba(python, model_dir):
    code = f"import sys, hilbert_tf as ht; ht.load({str(model_dir)!r}).encode('red apple')"
    done = python("-c", f"{code}; print({{'tensorflow', 'scipy', 'numba'}} & set(sys.modules))")
    assert done.stdout.strip() == "set()"


def test_token_lists_and_a_table_of_one_column_are_texts(toy):
    expected = toy.encode(["w1 w2", "w3"])
    for texts in [["w1", "w2"], "w3"], np.array([["w1 w2"], ["w3"]]):
        np.testing.assert_array_equal(toy.encode(texts), expected)


def test_frequencies_are_a_number_for_each_word():
    listed, held = (ht.WordVectors(["a", "b"], np.eye(2), None, f) for f in ([3, 1], np.r_[3, 1]))
    np.testing.assert_array_equal(listed.encode("a a b"), held.encode("a a b"))
    for wrong in [3], ["3", "1"]:
        with pytest.raises(ht.HilbertError, match="a number for each of the 2 words"):
            ht.WordVectors(["a", "b"], np.eye(2), frequencies=wrong)
