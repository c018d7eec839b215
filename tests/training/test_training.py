import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from llvmlite import binding

import hilbert_tf as ht
from hilbert_tf.runtime.replicas import Replicas
from hilbert_tf.training.target import Target
from hilbert_tf.training.tiles.backends import on_tensorflow
from hilbert_tf.training.tiles.estimators import ESTIMATORS
from hilbert_tf.training.tiles.sampler import inclusion_chances


def misfit(model, counts):
    """The root mean square of psi - PMI, with PMI worked out here."""
    joint = counts.matrix().toarray() / counts.matrix().sum()
    pmi = np.log(joint / np.outer(joint.sum(axis=1), joint.sum(axis=0)))
    assert pmi.std() > 0.5
    psi = np.array([model.score(context=word, focal=counts.words) for word in counts.words])
    return np.sqrt(np.mean((psi - pmi) ** 2))


@pytest.mark.parametrize(
    ("estimator", "bound"), [("dense", 0.02), ("balanced", 0.02), ("naive", 0.1)]
)
def test_defaults_bring_psi_close_to_pmi(chains, estimator, bound):
    assert misfit(ht.train(chains["right"], estimator=estimator), chains["right"]) < bound


@pytest.mark.parametrize(
    ("context", "options"),
    [
        ("right", {"estimator": "dense", "tile_size": 8, "steps": 3000}),
        ("symmetric", {"estimator": "balanced", "tile_size": 15, "steps": 2000}),
        ("right", {"precision": "bfloat16"}),
        ("right", {"model": "rmap"}),
        ("right", {"temperature": 3}),
    ],
)
def test_other_settings_converge_too(chains, context, options):
    assert misfit(ht.train(chains[context], dim=64, **options), chains[context]) < 0.1


def test_the_vector_model_fits_pmi_off_the_diagonal(chains):
    """|i> . |i> cannot be negative enough for words that avoid themselves."""
    counts = chains["symmetric"]
    model = ht.train(counts, model="vector", dim=64)
    pairs = [(one, other) for one in counts.words for other in counts.words if one != other]
    psi = model.score(*zip(*pairs, strict=True))
    assert np.corrcoef(psi, [counts.pmi(*pair) for pair in pairs])[0, 1] > 0.75
    assert model.covectors is model.vectors


@pytest.mark.parametrize(
    ("name", "window"), [*((name, "right") for name in ESTIMATORS), ("balanced", "symmetric")]
)
def test_every_estimator_averages_to_the_tempered_objective(chains, name, window):
    counts = chains[window]
    estimator = ESTIMATORS[name](Target.of(counts, temperature=2), 16, [0])
    weight, observed = np.zeros((30, 30)), np.zeros((30, 30))
    for context, focal, block, *_ in map(estimator, range(4000)):
        assert len(set(context.ids)) == len(context.ids) == len(estimator(0).context.ids)
        cells = np.ix_(context.ids, focal.ids)
        weight[cells] += np.outer(context.weight, focal.weight)
        observed[cells] += np.outer(context.scale, focal.scale) * block

    joint = counts.matrix().toarray() / counts.total
    independent = np.outer(joint.sum(axis=1), joint.sum(axis=0))
    tempered = np.sqrt(independent) * weight.sum() / np.sqrt(independent).sum()
    noise = {"dense": 1e-5, "balanced": 0.04, "naive": 0.17}[name]
    for found, expected in (weight, tempered), (observed, tempered * joint / independent):
        assert np.abs(found - expected).sum() / expected.sum() < noise


@given(st.lists(st.floats(1e-3, 1e3), min_size=2, max_size=30), st.integers(1, 30))
def test_inclusion_chances_are_proportional_until_they_reach_one(weights, size):
    weights = np.array(weights)
    chances = inclusion_chances(weights, size)
    assert chances.sum() == pytest.approx(min(size, len(weights)))
    ratios = (chances / weights)[chances < 1]
    np.testing.assert_allclose(ratios, ratios[:1].repeat(len(ratios)))


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_seeded_runs_repeat(chains, estimator):
    first, again, other = (
        ht.train(chains["right"], estimator=estimator, dim=8, steps=60, tile_size=20, seed=seed)
        for seed in (3, 3, 4)
    )
    np.testing.assert_array_equal(first.vectors, again.vectors)
    np.testing.assert_array_equal(first.covectors, again.covectors)
    assert not np.allclose(first.vectors, other.vectors)


def test_collocations_that_few_tiles_hold_are_learnt():
    random = np.random.default_rng(0)
    lines = (random.zipf(1.2, (6000, 12)) % 1000).astype(str).tolist()
    pairs = [[f"los{number}", f"angeles{number}"] for number in range(20)]
    counts = ht.count(lines + pairs * 60, context="right", subsample=0, order=False)
    model = ht.train(counts, tile_size=200, steps=1500)
    misses = [counts.pmi(second, first) - model.score(second, first) for first, second in pairs]
    assert np.abs(misses).max() < 2


def test_word_order_is_learnt(model):
    assert model.score(context="apple", focal="red") > model.score(context="red", focal="apple") + 2


def test_a_word_with_no_pairs_spreads_no_nan(story):
    model = ht.train(ht.count(story + ["hermit"] * 9, context="right"), dim=8, steps=100)
    assert np.isfinite(model.log_prob(context=model.words, focal="hermit")).all()
    assert np.isfinite(model.log_prob(context="hermit", focal=model.words)).all()


@pytest.mark.parametrize("rate", [5, 1e9])
def test_a_diverged_run_stops_with_advice(story_counts, rate):
    with pytest.raises(ht.HilbertError, match="diverged.*--learning_rate"):
        ht.train(story_counts, learning_rate=rate, steps=100)


def test_the_vector_model_refuses_asymmetric_counts(story_counts):
    with pytest.raises(ht.HilbertError, match="cannot fit the asymmetric counts"):
        ht.train(story_counts, model="vector")


@pytest.mark.parametrize(
    ("name", "features", "onednn", "expected"),
    [
        ("znver4", {"avx512bf16": True}, "1", "bfloat16"),
        ("znver4", {"avx512bf16": True}, "0", "float32"),
        ("znver3", {"avx512bf16": False, "avx2": True}, "1", "float32"),
        ("sapphirerapids", {"avx512bf16": True, "amx-bf16": True}, "1", "bfloat16"),
        ("sapphirerapids", {"avx512bf16": True, "amx-bf16": False}, "1", "float32"),
    ],
)
def test_bfloat16_is_used_where_it_is_fast(monkeypatch, name, features, onednn, expected):
    monkeypatch.setattr(binding, "get_host_cpu_name", lambda: name)
    monkeypatch.setattr(binding, "get_host_cpu_features", lambda: features)
    monkeypatch.setattr(on_tensorflow, "has_onednn", lambda: onednn == "1")
    assert on_tensorflow.fastest_precision(Replicas()) == expected


@pytest.mark.parametrize(
    ("name", "tile_size", "momentum"), [("dual", 8, 0), ("rmap", 8, 0.9), ("dual", 100, 0.9)]
)
def test_only_plain_rows_that_most_tiles_lack_go_without_momentum(
    story_counts, name, tile_size, momentum
):
    model = ht.train(story_counts, model=name, tile_size=tile_size, dim=2, steps=1)
    assert model.metadata["training"]["momentum"] == momentum


def test_a_corpus_takes_phrases_from_an_iterator_and_a_vocabulary(story, story_counts):
    quick = {"dim": 2, "steps": 2, "tokenizer": "whitespace"}
    assert "red apple" in ht.train(story, phrases=iter(["red apple"]), **quick)
    words = ["red", "apple", "wild", "fox"]
    assert sorted(ht.train(story, vocabulary=words, **quick).words) == sorted(words)
    with pytest.raises(ht.HilbertError, match="Counts have their vocabulary"):
        ht.train(story_counts, vocabulary=words)
