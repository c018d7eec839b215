import itertools

import numpy as np
import pytest

import hilbert_tf as ht
from hilbert_tf.arrays import unit
from hilbert_tf.model import spelling
from hilbert_tf.text.ngrams import ngram_matrix
from hilbert_tf.training.config import TrainConfig
from hilbert_tf.training.defaults import resolve
from hilbert_tf.training.word_vector import folding
from hilbert_tf.training.word_vector.recipe import add_frequency, add_rotated, whiten

STEMS = ["".join(letters) for letters in itertools.product("bdgk", "aeiou", "lmn", "ao")]
ENDINGS = ["ing", "ed", "ers"]
WORDS = [stem + "t" + ending for stem in STEMS for ending in ENDINGS]


def test_whitening_takes_a_power_of_the_singular_values():
    table = np.random.default_rng(0).normal(size=(50, 4)) @ np.diag([9.0, 3, 1, 0.5])
    left, values, right = np.linalg.svd(table, full_matrices=False)
    expected = left * values**0.7 @ right
    expected *= np.linalg.norm(table) / np.linalg.norm(expected)
    whiten(table, 0.3)
    np.testing.assert_allclose(table, expected, atol=1e-5)


def test_a_rotated_copy_with_its_own_noise_halves_the_error():
    random = np.random.default_rng(0)
    truth, rotation = random.normal(size=(2000, 5)), np.linalg.qr(random.normal(size=(5, 5)))[0]
    table, other = truth + random.normal(0, 0.3, (2, 2000, 5))
    table -= table.mean(axis=0)
    add_rotated(table, other @ rotation + 7)
    assert np.mean((table - truth) ** 2) == pytest.approx(0.3**2 / 2, rel=0.1)


def test_frequency_takes_the_place_of_the_weakest_axis():
    table = np.array([[3.0, 0.1], [3, -0.1], [-4, 0]])
    add_frequency(table, np.exp([3.0, 2, 1]), 0.5)
    np.testing.assert_allclose(table, [[3, 1.5], [3, 0], [-4, -2]], atol=1e-2)


@pytest.mark.parametrize("context", ["symmetric", "right", "labelled"])
@pytest.mark.parametrize("words_at_once", [17, 1000])
def test_folding_in_equals_dense_numpy(varied_corpus, monkeypatch, context, words_at_once):
    counts = ht.count(varied_corpus, context=context, subsample=0, vocab_size=50)
    monkeypatch.setattr(folding, "STRIP_CELLS", 100)
    monkeypatch.setattr(folding, "WORDS_AT_ONCE", words_at_once)
    monkeypatch.setattr(folding, "RIDGE", 0)
    random, cells = np.random.default_rng(0), counts.matrix().toarray()
    table, contexts = (unit(np.float32(random.normal(size=(n, 4)))) for n in cells.shape[::-1])
    smoothed = cells.sum(axis=1) ** 0.75
    exp_pmi = cells / np.outer(smoothed / smoothed.sum(), cells.sum(axis=0))
    sums = unit((np.sqrt(cells) * np.log1p(exp_pmi)).T @ contexts)
    sums, times = sums - sums.mean(axis=0), counts.frequencies[:, None]
    trust = np.minimum(times, 1000) ** 0.25
    predicted = unit(sums @ np.linalg.lstsq(trust * sums, trust * table)[0])
    expected = table + 2 * 0.5 * (1 + 4 * 100 / (100 + times)) * predicted
    folding.fold_in(table, contexts, counts, amount=2, cores=2)
    np.testing.assert_allclose(table, unit(expected), atol=1e-2)


def test_folding_in_finds_the_topics_that_a_few_tiles_do_not():
    def same_topic(model):
        nearest = [WORDS.index(model.most_similar(word, topn=1)[0][0]) for word in WORDS]
        return np.mean(np.array(nearest) // 60 == np.arange(360) // 60)

    options = {"dim": 32, "steps": 6, "tile_size": 30, "spelling": 0}
    counts = ht.count(corpus(WORDS), subsample=0, order=False)
    plain, folded = ht.train(counts, folding=0, **options), ht.train(counts, **options)
    np.testing.assert_array_equal(plain.vectors, folded.vectors)
    assert same_topic(folded) > same_topic(plain) + 0.2


def test_the_fit_is_the_ridge_solution(monkeypatch):
    monkeypatch.setattr(spelling, "ITERATIONS", 100)
    ngrams = ngram_matrix(WORDS[:40], 300, lowercase=True)
    targets, features = np.random.default_rng(0).normal(size=(40, 35)), ngrams.toarray()
    penalties = np.sqrt(np.maximum(np.count_nonzero(features, axis=0), 1))
    expected = np.linalg.solve(features.T @ features + np.diag(penalties), features.T @ targets)
    regression = spelling.Regression(ngrams)
    np.testing.assert_allclose(regression.coefficients(targets), expected, atol=1e-4)
    np.testing.assert_allclose(regression.fitted(targets), features @ expected, atol=1e-4)


def corpus(names):
    """Each of six topics has its own stems, whatever their endings."""
    random = np.random.default_rng(0)
    topics = np.reshape(names, (6, -1))
    return [random.choice(topics[line % 6], 12).tolist() for line in range(1800)]


def trained(names, **options):
    counts = ht.count(corpus(names), subsample=0, order=False)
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
    model = trained(codes)
    assert model.metadata["word_vector"]["spelling"] == 0
    with pytest.raises(KeyError):
        model["sku10000"]


def test_an_unseen_word_lands_among_its_kin():
    model = trained(WORDS)
    unseen = [stem + "tation" for stem in STEMS]
    assert not any(word in model for word in unseen)
    nearest = [WORDS.index(model.most_similar(word, topn=1)[0][0]) for word in unseen]
    assert np.mean(np.array(nearest) // 60 == np.arange(len(STEMS)) // 20) > 0.95
    slips = {word[:2] + word[3] + word[2] + word[4:]: word for word in model.words[:60]}
    assert np.mean([model.most_similar(slip)[0][0] == word for slip, word in slips.items()]) > 0.5
    with pytest.raises(KeyError):
        model.score(unseen[0], WORDS[0])


def test_spelling_can_be_added_to_any_vectors_and_a_slip_lands_on_its_word():
    random = np.random.default_rng(0)
    topics = random.normal(size=(len(STEMS), 32)).repeat(3, axis=0)
    plain = ht.WordVectors(WORDS, np.float32(topics + random.normal(size=topics.shape)))
    spelt = ht.transform(plain, spelling=1, subwords=True)
    before, after = (np.mean(np.sum(unit(m[WORDS]) * unit(topics), axis=1)) for m in (plain, spelt))
    assert after > before + 0.02
    slips = {word[:2] + word[3] + word[2] + word[4:]: word for word in WORDS[:60]}
    found = [spelt.most_similar(slip, topn=1)[0][0][:5] == word[:5] for slip, word in slips.items()]
    assert np.mean(found) > 0.9


def test_a_step_that_was_asked_for_and_is_left_out_is_named(story_counts, caplog):
    resolve(TrainConfig.parse({"dim": 12, "whitening": 0}), story_counts)
    resolve(TrainConfig.parse({"dim": 2, "whitening": 0.5}), story_counts)
    assert "words a dimension" not in caplog.text
    resolve(TrainConfig.parse({"dim": 12, "whitening": 0.5}), story_counts)
    assert "--whitening does nothing with fewer than 10 words a dimension" in caplog.text
