"""Training a small corpus from a larger model, or from another tool's vectors."""

import dataclasses

import numpy as np
import pytest

import hilbert_tf as ht
from hilbert_tf.arrays import unit
from hilbert_tf.training.anchoring import Anchoring, anchored
from hilbert_tf.training.start import as_start

FRUIT = {"apple", "pear", "plum", "red", "ripe", "sweet", "falls", "rots", "grows"}


@pytest.fixture(scope="module")
def orchard(story):
    """No animals, but for a dog that is a fruit five times and a fox that often is."""
    lines = [line for line in story if FRUIT & {*line.split()}]
    lines += [line.replace("pear", "fox").replace("plum", "quince") for line in lines * 3]
    return ht.count([*lines, *["the red dog falls"] * 5], context="right", subsample=0)


def test_the_words_that_a_new_text_lacks_are_counted_or_kept(model, orchard, caplog):
    lost = [word for word in model if word not in orchard.words]
    assert ht.train(orchard, start_from=model, steps=5).words == orchard.words
    assert f"{len(lost)} words of --start_from" in caplog.text and "--keep_words" in caplog.text
    grown = ht.train(orchard, start_from=model, steps=50, keep_words=True)
    assert grown.words == orchard.words + lost
    np.testing.assert_allclose(grown[lost], model[lost], atol=1e-6)
    assert grown.score("wild", "cat") == pytest.approx(model.score("wild", "cat"), abs=1e-5)
    assert np.isfinite(grown.log_prob(grown.words, "cat")).all()


def test_a_word_moves_by_as_much_as_its_evidence(model, orchard):
    def kept(grown, word):
        return unit(grown[word]) @ unit(model[word])

    held, free = (ht.train(orchard, start_from=model, steps=200, anchor=k) for k in (200, 1e-6))
    assert kept(held, "dog") > 0.99 and kept(free, "dog") < 0.95
    assert kept(held, "fox") < 0.95


def test_the_pull_is_back_along_the_chord_whatever_the_new_axes(random_model):
    words, random = [f"w{n}" for n in range(2000)], np.random.default_rng(0)
    model = random_model(words)
    start = unit(random.normal(size=(2000, model.dim)))
    moved, times = start.copy(), np.full(2000, 10_000)
    moved[:3], times[:3] = unit(random.normal(size=(3, model.dim))), [10, 200, 5000]
    turned = np.float32(3 * moved @ np.linalg.qr(random.normal(size=(model.dim,) * 2))[0])
    tables = dataclasses.replace(model.tables, word_vectors=turned, frequencies=times)
    model = ht.Embeddings(words, tables, model.metadata | {"word_vector": {"formula": ""}})
    found = anchored(model, as_start(ht.WordVectors(words, start)), Anchoring(anchor=200))
    back = 200 / (200 + times[:, None])
    expected = unit(back * start + (1 - back) * moved)
    np.testing.assert_allclose(found.word_vectors, expected, atol=0.04)


@pytest.mark.parametrize("format", ["word2vec-binary", "glove"])
def test_a_vector_file_is_a_start(hilbert, model, orchard, format):
    ht.export_vectors(model, "vectors.gz", format)
    orchard.save("counts")
    flags = "--counts=counts", "--start_from=vectors.gz", "--steps=50", "--keep_words"
    status, _, errors = hilbert("train", *flags, "--output=grown")
    assert status == 0, errors
    grown = ht.load("grown")
    assert grown.dim == model.dim and "quince" in grown
    assert unit(grown["dog"]) @ unit(model["dog"]) > 0.99
    np.testing.assert_allclose(grown["cat"], model["cat"], atol=1e-6)


def test_vectors_in_another_case_are_matched_and_strangers_refused(model, orchard):
    upper = ht.WordVectors([word.upper() for word in model], model.word_vectors)
    grown = ht.train(orchard, start_from=upper.to_gensim(), steps=5, keep_words=True)
    assert unit(grown["dog"]) @ unit(model["dog"]) > 0.99 and "cat" in grown.words
    with pytest.raises(ht.HilbertError, match="knows no word"):
        ht.train(orchard, start_from=ht.WordVectors(["x", "y"], np.eye(2)))
    with pytest.raises(ht.HilbertError, match="has --dim=12"):
        ht.train(orchard, start_from=upper, dim=5)


def test_groups_and_kept_words_go_together(model, addresses):
    records = [record | {"text": record["text"] + "\nthe red apple"} for record in addresses]
    options = {"context": "right", "group_by": "year", "group_width": 40, "steps": 200}
    grown = ht.train(records, start_from=model, keep_words=True, subsample=0, **options)
    assert ht.compare_groups(grown)[0].word == "energy"
    np.testing.assert_array_equal(grown.group("1960")["fox"], grown["fox"])
