import itertools

import numpy as np
import pytest

import hilbert_tf as ht
from hilbert_tf.model.word_vectors import unit
from hilbert_tf.training import spelling
from hilbert_tf.training.word_vector import whitened

STEMS = ["".join(letters) for letters in itertools.product("bdgk", "aeiou", "lmn", "ao")]
ENDINGS = ["ing", "ed", "ers"]
WORDS = [stem + "t" + ending for stem in STEMS for ending in ENDINGS]


def test_whitening_takes_a_power_of_the_singular_values():
    table = np.random.default_rng(0).normal(size=(50, 4)) @ np.diag([9.0, 3, 1, 0.5])
    left, values, right = np.linalg.svd(table, full_matrices=False)
    expected = left * values**0.7 @ right
    expected *= np.linalg.norm(table) / np.linalg.norm(expected)
    np.testing.assert_allclose(whitened(table, 0.3), expected, atol=1e-5)


def test_the_fit_is_the_ridge_solution(monkeypatch):
    monkeypatch.setattr(spelling, "ITERATIONS", 100)
    spelt = spelling.Spelling(WORDS[:40], 300, lowercase=True)
    targets = np.random.default_rng(0).normal(size=(40, 35))
    features = spelt.matrix.toarray()
    penalties = 0.3 * np.sqrt(np.maximum(np.count_nonzero(features, axis=0), 1))
    expected = np.linalg.solve(features.T @ features + np.diag(penalties), features.T @ targets)
    predicted = spelt.fit(targets, threads=2, table=(table := np.empty((300, 35))))
    np.testing.assert_allclose(table, expected, atol=1e-4)
    np.testing.assert_allclose(predicted, features @ expected, atol=1e-4)


def corpus(names):
    """Each of six topics has its own stems, whatever their endings."""
    random = np.random.default_rng(0)
    topics = np.reshape(names, (6, -1))
    return [random.choice(topics[line % 6], 12).tolist() for line in range(1800)]


def trained(names, **options):
    counts = ht.count(corpus(names), subsample=0)
    return ht.train(counts, dim=16, steps=150, **options)


def test_spelling_moves_the_word_vectors_and_never_the_scores():
    plain, spelt = (trained(WORDS, spelling=weight) for weight in (0, 1))
    assert spelt.metadata["word_vector"]["spelling"] == 1
    np.testing.assert_array_equal(plain.vectors, spelt.vectors)
    assert plain.score(WORDS[0], WORDS[5]) == spelt.score(WORDS[0], WORDS[5])

    def same_stem(model):
        return np.mean(np.sum(unit(model[WORDS[0::3]]) * unit(model[WORDS[1::3]]), axis=1))

    assert 1 - same_stem(spelt) < 0.8 * (1 - same_stem(plain))


def test_spelling_that_means_nothing_is_left_out():
    codes = [f"sku{number}" for number in np.random.default_rng(0).permutation(9999)[: len(WORDS)]]
    assert trained(codes).metadata["word_vector"]["spelling"] == 0


def test_an_unseen_word_lands_among_its_kin():
    model = trained(WORDS, subwords=True)
    unseen = [stem + "tation" for stem in STEMS]
    assert not any(word in model for word in unseen)
    nearest = [WORDS.index(model.most_similar(word, topn=1)[0][0]) for word in unseen]
    assert np.mean(np.array(nearest) // 60 == np.arange(len(STEMS)) // 20) > 0.95
    with pytest.raises(KeyError):
        model.score(unseen[0], WORDS[0])
