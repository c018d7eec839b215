"""`encode` is tuned on a collection's own documents, where that pays."""

import itertools

import numpy as np
import pytest
import tensorflow as tf

import hilbert_tf as ht
from hilbert_tf.arrays import unit
from hilbert_tf.counts.token_ids import TokenIds
from hilbert_tf.layers import TextEmbedding
from hilbert_tf.training import text_tuning

WORDS = np.array(["".join(letters) for letters in itertools.product("bdg", "aeiou", "klmnr", "xy")])
BETWEEN = [first + second for first in "stvw" for second in "aeiouyhj"]
PLAIN = {"tokenizer": "whitespace", "language": "en", "subsample": 0, "order": False, "window": 1}


def collection(seed, documents=600):
    """Each is about two of 15 topics, of which a window of one word sees nothing."""
    random = np.random.default_rng(seed)
    topics = np.random.default_rng(0).permutation(WORDS).reshape(15, -1)
    texts = []
    for _ in range(documents):
        words = random.choice(topics[random.choice(15, 2, replace=False)].ravel(), 65)
        between = random.choice(BETWEEN, 65)
        texts.append(" ".join(np.column_stack([words, between]).ravel()))
    return texts


@pytest.fixture(scope="module")
def counts():
    return ht.count(iter(collection(1)), **PLAIN)


def test_counts_keep_documents_and_no_shorter_lines(counts, tmp_path):
    def texts(counts):
        return [" ".join(counts.words[rank] for rank in line) for line in counts.documents]

    counts.save(tmp_path / "to-share")
    assert ht.load_counts(tmp_path / "to-share").documents is None
    assert not (tmp_path / "to-share" / "documents.npy").exists()
    ht.count(iter(collection(1)), keep_tokens=True, **PLAIN).save(tmp_path / "counts")
    assert texts(ht.load_counts(tmp_path / "counts")) == collection(1)
    more = ht.count(iter(collection(2)), vocabulary=counts, **PLAIN)
    assert texts(ht.add_counts(counts, more)) == collection(1) + collection(2)
    sentences = (text[at : at + 100] for text in collection(1) for at in range(0, 600, 100))
    assert ht.count(sentences, **PLAIN).documents is None


def test_spans_of_new_documents_find_them_better_and_nothing_else_moves(counts, tmp_path):
    quick = {"objective": "ppmi-svd", "dim": 30}
    plain = ht.train(counts, tuning_steps=0, **quick)
    tuned = ht.train(counts, tuning_steps=20, output=tmp_path / "model", **quick)
    texts = collection(3, documents=200)

    def found(model):
        spans = model.encode([text[:64] for text in texts])
        cosines = spans @ model.encode([text[64:] for text in texts]).T
        return np.mean(1 / np.sum(cosines >= np.diag(cosines)[:, None], axis=1))

    assert found(tuned) > found(plain) + 0.03
    np.testing.assert_array_equal(tuned.word_vectors, plain.word_vectors)
    np.testing.assert_array_equal(tuned.score(WORDS, WORDS[0]), plain.score(WORDS, WORDS[0]))

    short = [f"{text[:30]} unheard" for text in texts[:5]]
    served = tf.saved_model.load(str(tmp_path / "model"))
    for vectors in (
        served.signatures["encode"](texts=tf.constant(short))["embeddings"],
        TextEmbedding.from_pretrained(tmp_path / "model")(short),
        ht.load(tmp_path / "model").with_words({"new": tuned["bakx"]}).encode(short),
    ):
        np.testing.assert_allclose(vectors, tuned.encode(short), atol=1e-5)


def test_tuning_that_does_not_pay_is_left_out():
    random = np.random.default_rng(0)
    model = ht.transform(ht.WordVectors(WORDS.tolist(), random.normal(size=(len(WORDS), 30))))
    codes = np.pad(random.integers(2, 2 + len(WORDS), (600, 130)), [(0, 0), (0, 1)])
    assert text_tuning.tuned_shifts(model, TokenIds(codes.ravel()), steps=10, seed=0) is None


def test_the_gradient_is_that_of_the_loss():
    def loss(sums):
        spans, documents = np.split(unit(sums), 2)
        scores = spans @ documents.T / text_tuning.TEMPERATURE
        return np.sum(np.log(np.exp(scores).sum(axis=1)) - np.diag(scores))

    sums, direction = np.random.default_rng(0).normal(size=(2, 10, 6))
    slope = (loss(sums + 1e-6 * direction) - loss(sums - 1e-6 * direction)) / 2e-6
    gradient = text_tuning.cloze_gradient(sums) / text_tuning.TEMPERATURE
    assert np.vdot(gradient, direction) == pytest.approx(slope, rel=1e-5)
