"""One table in place of two, for symmetric counts."""

import dataclasses

import numpy as np
import pytest
import tensorflow as tf
from scipy import sparse

import hilbert_tf as ht
from hilbert_tf.counts.options import CountOptions
from hilbert_tf.training.config import TrainConfig
from hilbert_tf.training.defaults import resolve
from hilbert_tf.training.tiles.estimators import Balanced, Dense
from hilbert_tf.training.tiles.tied import Tied, negative_axes


def planted(words, signs, pairs):
    """Symmetric counts whose PMI is W S W' but for a term for each word, and that matrix."""
    random = np.random.default_rng(0)
    table = random.normal(0, 0.5, (words, len(signs)))
    scores = table * signs @ table.T
    shares = np.arange(1, words + 1) ** -0.5
    expected = np.exp(scores) * np.outer(shares, shares)
    cells = np.tril(random.poisson(pairs * expected / expected.sum())).astype(np.uint32)
    frequencies = cells.sum(axis=0) + cells.sum(axis=1)
    names = [f"w{number}" for number in range(words)]
    options = CountOptions(subsample=0, order=False)
    return ht.Counts(
        names, frequencies, [sparse.csr_array(cells)], options, triangular=True
    ), scores


@pytest.fixture(scope="module")
def many_words():
    return planted(1100, [1, 1, 1, -1], pairs=2e7)


def settled(counts, earlier=None, **options):
    config = TrainConfig.parse({"dim": 4, **options}, counts.options, earlier is not None)
    return resolve(config, counts, earlier).trainer


@pytest.mark.parametrize("negative", [0, 1, 3, 5])
def test_the_planted_number_of_negative_axes_is_found(negative):
    counts, _ = planted(200, [1] * (5 - negative) + [-1] * negative, pairs=1e7)
    assert negative_axes(counts, 5) == negative


def test_the_slopes_are_those_of_the_damped_loss_by_autodiff(chains, prepared, slopes):
    counts = chains["symmetric"]
    target, step, weights = prepared(counts, tied=True, context_smoothing=1)
    step = dataclasses.replace(step, score=Tied(2))
    joint = counts.matrix().toarray() / counts.total
    independent = np.outer(joint.sum(axis=1), joint.sum(axis=0))
    tensors = {name: tf.Variable(values) for name, values in weights.items()}
    with tf.GradientTape() as tape:
        table = tensors["vectors"]
        psi = (table * [1, 1, 1, 1, -1, -1]) @ tf.transpose(table)
        logit = psi + tensors["context_bias"][:, None] + tensors["focal_bias"] - np.log(5)
        losses = joint * tf.nn.softplus(-logit) + 5 * independent * tf.nn.softplus(logit)
        loss = joint.size * tf.reduce_sum(losses)
    expected = tape.gradient(loss, tensors)
    for name, found in slopes(step, weights, map(Dense(target, 15, [0]), range(4))).items():
        bound = 1e-4 * np.abs(expected[name]).max()
        np.testing.assert_allclose(found, expected[name], atol=bound, err_msg=name)


def test_a_word_that_is_seldom_drawn_takes_longer_steps(chains, prepared, slopes):
    target, step, weights = prepared(chains["symmetric"], tied=True)
    estimator = Balanced(target, 10, [0])
    tile = estimator(0)
    paced = slopes(step, weights, [tile])["focal_bias"]
    even = slopes(dataclasses.replace(step, pace_power=0), weights, [tile])["focal_bias"]
    ids = tile.focal.ids
    rarity = 10 / 30 / estimator.column_sampler.chances[ids]
    assert np.ptp(rarity) > 0.3
    np.testing.assert_allclose(np.take(paced, ids), np.take(even, ids) * rarity**0.25, rtol=1e-3)


def test_the_default_finds_planted_scores_that_need_a_negative_axis(many_words):
    counts, scores = many_words
    model = ht.train(counts, dim=4, tile_size=250, whitening=0, folding=0)
    assert model.metadata["training"]["tied"]

    def centred(matrix):
        matrix = matrix - matrix.mean(axis=0)
        return matrix - matrix.mean(axis=1, keepdims=True)

    found = centred(model.covectors @ model.vectors.T)
    assert np.linalg.norm(found - centred(scores)) < 0.15 * np.linalg.norm(centred(scores))
    pairs = [("w0", "w1"), ("w2", "w7"), ("w5", "w3")]
    pmi = [counts.pmi(*pair) for pair in pairs]
    np.testing.assert_allclose([model.score(*pair) for pair in pairs], pmi, atol=0.15)


def test_it_is_the_default_only_where_it_is_safe(many_words, chains):
    counts, _ = many_words
    tied, untied = settled(counts), settled(counts, tied=False)
    assert tied.tied and 2 * tied.steps < untied.steps
    for options in {"damping": 0}, {"objective": "sgns"}, {"model": "rmap"}, {"dim": 400}:
        assert not settled(counts, **options).tied
    assert not settled(dataclasses.replace(counts, triangular=False)).tied
    assert not settled(chains["symmetric"]).tied


def test_a_model_that_goes_on_from_a_tied_one_keeps_its_scores(many_words):
    counts, _ = many_words
    first = ht.train(counts, dim=4, tile_size=100, steps=100)
    second = ht.train(counts, start_from=first, tile_size=100, steps=2, learning_rate=1e-4)
    assert not second.metadata["training"]["tied"]
    words = counts.words[:20]
    np.testing.assert_allclose(second.score("w3", words), first.score("w3", words), atol=0.05)
    with pytest.raises(ht.HilbertError, match="--tied cannot go on from --start_from"):
        settled(counts, first, tied=True)


@pytest.mark.parametrize(
    ("context", "options"),
    [("right", {}), ("symmetric", {"damping": 0}), ("symmetric", {"objective": "glove"})],
)
def test_it_is_refused_where_it_would_be_wrong(chains, context, options):
    with pytest.raises(ht.HilbertError, match="--tied needs --context=symmetric"):
        settled(chains[context], tied=True, **options)
