"""Each analysis finds an answer that was planted."""

import dataclasses

import numpy as np
import pytest
from scipy import stats

import hilbert_tf as ht
from hilbert_tf import analysis
from hilbert_tf.analysis.dimension import dimension_of
from hilbert_tf.evaluation.analogy_files import Analogy
from hilbert_tf.text.vocabulary import Vocabulary

RANDOM = np.random.default_rng(0)
TABLE = RANDOM.normal(size=(200, 8)) * np.linspace(2, 0.5, 8)
TURN = stats.ortho_group.rvs(8, random_state=0)


def space(table, prefix="w", order=None):
    order = np.arange(len(table)) if order is None else order
    return ht.WordVectors(
        Vocabulary([f"{prefix}{n}" for n in order], True), np.float32(table[order])
    )


def test_procrustes_finds_a_rotation_and_the_words_that_moved():
    found = analysis.procrustes(space(TABLE), space(3 * TABLE @ TURN, order=np.arange(200)[::-1]))
    np.testing.assert_allclose(found.matrix, TURN, atol=1e-5)
    changed = TABLE.copy()
    changed[[7, 99]] *= -1
    moved = analysis.moved_words(space(TABLE), space(changed @ TURN), topn=3)
    assert {word for word, distance in moved if distance > 0.1} == {"w7", "w99"}


def test_gromov_wasserstein_finds_a_shuffle_of_renamed_words():
    order = np.random.default_rng(1).permutation(200)
    found = analysis.gromov_wasserstein(space(TABLE), space(TABLE @ TURN, "x", order))
    assert found.matches == {f"w{n}": f"x{n}" for n in range(200)}
    assert (
        found.distance
        < 1e-9
        < 0.01
        < analysis.gromov_wasserstein(space(TABLE), space(TABLE**3)).distance
    )


def test_pip_distance_equals_its_definition_and_ignores_rotation():
    other = TABLE[:, :5] + np.random.default_rng(1).normal(size=(200, 5))
    one, two = (t @ t.T / np.linalg.norm(t @ t.T) for t in (TABLE, other))
    assert analysis.pip_distance(space(TABLE), space(other)) == pytest.approx(
        np.linalg.norm(one - two)
    )
    assert analysis.pip_distance(space(TABLE), space(2 * TABLE @ TURN)) < 1e-3


def test_overlap_is_low_only_for_the_word_that_changed_cluster():
    centres = np.repeat(np.eye(8), 4, axis=0)
    seeds = [
        centres + np.random.default_rng(seed).normal(0, 0.02, centres.shape) for seed in range(3)
    ]
    assert set(analysis.neighbour_overlap(*map(space, seeds), topn=3).values()) == {1}
    seeds[2][0] = centres[31]
    overlap = analysis.neighbour_overlap(*map(space, seeds), topn=3)
    assert (overlap["w0"], overlap["w10"]) == (pytest.approx(1 / 3), 1)


def test_the_recommended_dimension_is_a_planted_rank():
    random = np.random.default_rng(0)
    signal = random.normal(size=(150, 7)) @ random.normal(size=(7, 120))
    assert dimension_of(signal + random.normal(0, 0.5, signal.shape), 0.5).best == 7
    topics = [
        (random.integers(20, size=10) + 20 * (n % 6)).astype(str).tolist() for n in range(3000)
    ]
    assert analysis.recommend_dimension(ht.count(topics, subsample=0)).best == 6


def test_a_word_made_of_two_has_both_their_senses():
    random = np.random.default_rng(0)
    topics = random.normal(size=(12, 40))
    table = np.repeat(topics, 25, axis=0) + random.normal(0, 0.3, (300, 40))
    table[299] = table[0] + table[100]
    atoms = analysis.discourse_atoms(space(table), atoms=12)

    def topics_of(word):
        return [{int(w[1:]) // 25 for w in sense.words} for sense in atoms.senses(word)]

    assert sorted(topics_of("w299")[:2], key=min) == [{0}, {4}]
    assert topics_of("w130") == [{5}]


def test_geometry(random_model):
    model = random_model([f"w{n}" for n in range(200)], dim=8)
    lean = np.float32(10 * TURN[0])
    model.tables = dataclasses.replace(
        model.tables, vectors=model.vectors + lean, covectors=model.covectors - lean
    )
    found = analysis.cone(model)
    assert found.vectors.min() > 0.9 > -0.9 > found.covectors.max()
    assert analysis.cone(space(TABLE)).covectors is None
    flat = TABLE[:, :3] @ TURN[:3]
    np.testing.assert_allclose(
        analysis.spectrum(space(flat + 5)), np.linalg.svd(flat - flat.mean(0))[1], atol=1e-2
    )
    assert analysis.isotropy(space(np.vstack([TURN, -TURN]) * 1.0)) > 0.99
    assert analysis.isotropy(space(np.tile([1.0, 0], (5, 1)))) == pytest.approx(
        np.exp(-2 * 0.2**0.5)
    )


def test_lengths_that_follow_frequency(story_counts):
    table = np.sqrt(np.log(story_counts.frequencies))[:, None] * TURN[0]
    model = ht.WordVectors(Vocabulary(story_counts.words[::-1], True), np.float32(table[::-1]))
    assert analysis.norm_against_frequency(model, story_counts).correlation == pytest.approx(1)
    assert analysis.norm_against_frequency(model).correlation < 0


def test_fit_sees_a_planted_bias(story_counts):
    exact = ht.train(story_counts, objective="ppmi-svd", dim=20, shift=1e-3, context_smoothing=1)
    exact.tables = dataclasses.replace(exact.tables, focal_bias=exact.tables.focal_bias + 0.5)
    (band,) = analysis.pmi_fit(exact, story_counts)
    assert (band.bias, band.error, band.correlation) == pytest.approx((0.5, 0.5, 1), abs=1e-3)
    with pytest.raises(ht.HilbertError, match="no training curve"):
        analysis.training_curve(exact)


def test_a_typed_fit_is_against_pmi_within_the_relation(treebank):
    counts = ht.count(treebank, context="typed")
    (band,) = analysis.pmi_fit(ht.train(counts, base="unigram", dim=12, steps=600), counts)
    assert band.error < 0.2


def test_held_out_likelihood_equals_a_sum_over_pairs(model, story):
    held_out = ht.count([*story[:200], "a red zebra " * 9], context="right", subsample=0)
    words = [word for word in held_out.words if word in model]
    times = np.array([[held_out.pair(context, focal) for focal in words] for context in words])
    expected = np.sum(times * [model.log_prob(word, words) for word in words]) / times.sum()
    found = analysis.held_out_likelihood(model, held_out)
    assert found.model == pytest.approx(expected, abs=1e-4)
    assert found.frequency_alone < found.model - 0.3
    assert analysis.held_out_likelihood(model, held_out, words=12).model == pytest.approx(
        expected, abs=0.25
    )
    curve = analysis.training_curve(model)
    assert curve[-1, 0] == 400 and curve[-1, 1] < curve[0, 1]


def test_cs_pmi_is_constant_where_it_was_made_so():
    """A pair that occurs only together has csPMI 0, whatever its count."""
    pairs = [(f"a{n}", f"b{n}", 10**n) for n in range(3)] + [
        (f"c{n}", f"d{n}", 1) for n in range(3)
    ]
    counts = ht.count([*pairs, ("c1", "x", 1), ("c2", "x", 3)], context="pairs")
    categories = {
        x: [Analogy(f"{x}{m}", (f"{y}{m}",), f"{x}{m + 1}", (f"{y}{m + 1}",)) for m in range(3)]
        for x, y in ("ab", "cd")
    }
    found = analysis.analogy_support(counts, categories)
    assert found["a"] == pytest.approx((0, 0, 3, 4))
    assert found["c"].deviation == pytest.approx(np.std(np.log([1, 2, 4])))


def test_what_an_analysis_lacks_is_named(model, story):
    with pytest.raises(ht.HilbertError, match="no words in common"):
        analysis.pip_distance(space(TABLE), space(TABLE, "x"))
    with pytest.raises(ht.HilbertError, match="not vectors alone"):
        analysis.pmi_fit(space(TABLE), ht.count(story))
    with pytest.raises(ht.HilbertError, match="counts of the model's --context=right"):
        analysis.held_out_likelihood(model, ht.count(story))
