"""The stage of word order, on a chain of items whose true probabilities are known."""

import dataclasses

import numpy as np
import pytest
from scipy.special import log_softmax

import hilbert_tf as ht
from hilbert_tf.order import factorising, weighing
from hilbert_tf.training.tiles.loop import Loop

ITEMS = 40
OPTIONS = {"dim": 8, "steps": 30, "order_steps": 300, "spelling": 0}
NAMES = [str(item) for item in range(ITEMS)]

ON_JAX = f"""
import os, pickle, sys
os.environ["KERAS_BACKEND"] = "jax"
import hilbert_tf as ht
from hilbert_tf.order import factorising
factorising.MOST_DIRECT_CODES = 0
pickle.dump(ht.train("counts", **{OPTIONS}), open("model.pickle", "wb"))
assert "tensorflow" not in sys.modules
"""


@pytest.fixture(scope="module")
def truth():
    """ln p(next | item), [item, next], of rank 4."""
    random = np.random.default_rng(0)
    return log_softmax(0.7 * random.normal(size=(ITEMS, 4)) @ random.normal(size=(4, ITEMS)), 1)


@pytest.fixture(scope="module")
def counts(truth):
    random = np.random.default_rng(1)
    thresholds = np.cumsum(np.exp(truth), axis=1)[:, :-1]
    lines = random.integers(ITEMS, size=(1000, 30))
    for at in range(1, 30):
        lines[:, at] = (thresholds[lines[:, at - 1]] < random.random((1000, 1))).sum(axis=1)
    return ht.count(lines.tolist(), subsample=0)


@pytest.fixture(scope="module")
def on_tiles():
    """As a large vocabulary is fitted."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(factorising, "MOST_DIRECT_CODES", 0)
        yield


@pytest.fixture(scope="module")
def tiled(counts, on_tiles):
    return ht.train(counts, **OPTIONS)


def divergence(truth, log_probs):
    return np.sum(np.exp(truth) * (truth - log_probs), axis=1).mean()


def of_tables(model):
    """ln p(next | item) with no corrections."""
    order = model.order
    codes = model.vocabulary.rows(NAMES) + 2
    later, earlier = order.later_side.table[codes], order.earlier_side.table[codes]
    scores = earlier @ order.maps[0].T @ later.T + order.later_bias[0, codes]
    return log_softmax(scores + order.log_prior[codes], axis=1)


def test_tiles_find_the_chain_and_its_calls_are_calibrated(tiled, truth):
    by_chance = divergence(truth, np.log(np.exp(truth).mean(axis=0)))
    assert by_chance > 0.4
    assert divergence(truth, of_tables(tiled)) < 0.05
    found = np.stack([tiled.log_prob(NAMES, name, offset=1) for name in NAMES])
    assert divergence(truth, found) < 0.06
    predicted = [dict(ranked) for ranked in tiled.predict_next([[name] for name in NAMES], None)]
    assert divergence(truth, np.log([[row[name] for name in NAMES] for row in predicted])) < 0.06

    shares = np.exp(tiled.order.log_prior)
    pmi = tiled.order.scores_near(np.arange(len(shares)), 1, slice(None))
    assert shares @ np.exp(pmi) @ shares == pytest.approx(1, abs=0.1)


def test_held_out_items_show_that_only_the_last_one_matters(tiled):
    *_, last, last_but_one = tiled.order.weights["before"]
    assert last == pytest.approx(1, abs=0.15)
    assert last_but_one < 0.25


def test_overfitted_scores_are_shrunk_and_still_add_up(tiled, counts):
    order = tiled.order
    wild = dataclasses.replace(
        order, maps=3 * order.maps, pair_corrections=0 * order.pair_corrections
    )
    mended = weighing.tempered(wild, counts.offsets.passages)
    assert np.abs(mended.maps[0]).sum() == pytest.approx(np.abs(order.maps[0]).sum(), rel=0.35)
    shares = np.exp(order.log_prior)
    pmi = mended.scores_near(np.arange(len(shares)), 1, slice(None))
    assert shares @ np.exp(pmi) @ shares == pytest.approx(1, abs=0.01)


def test_order_changes_no_word_vector(counts, tiled):
    plain = ht.train(counts, order=False, dim=8, steps=30, spelling=0)
    assert plain.offsets == []
    np.testing.assert_array_equal(plain.word_vectors, tiled.word_vectors)
    with pytest.raises(ht.HilbertError, match="--order_dim does nothing"):
        ht.train(counts, order=False, order_dim=4)


def test_a_crash_in_the_stage_resumes_to_the_same_part(
    counts, tiled, tmp_path, monkeypatch, caplog
):
    train_round = Loop._train_round

    def crash(loop, replica):
        if loop.schedule.steps == OPTIONS["order_steps"] and loop.done == 3:
            raise ZeroDivisionError
        train_round(loop, replica)

    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(Loop, "_train_round", crash)
        ht.train(counts, work_dir=tmp_path, checkpoint_seconds=0, **OPTIONS)
    caplog.set_level("INFO", "hilbert_tf")
    resumed = ht.train(counts, work_dir=tmp_path, resume=True, **OPTIONS)
    assert "going on from step 24." in caplog.text
    np.testing.assert_equal(resumed.order.files(), tiled.order.files())


def test_a_start_hands_on_its_order(counts, tiled, truth):
    continued = ht.train(counts, start_from=tiled, steps=1, order_steps=1, spelling=0)
    assert divergence(truth, of_tables(continued)) < 0.1


def test_words_that_are_kept_from_a_start_have_order_too(ordered, story, monkeypatch):
    monkeypatch.setattr(factorising, "MOST_DIRECT_CODES", 300)
    without_plums = [line for line in story if "plum" not in line]
    options = {"subsample": 0, "tokenizer": "whitespace", "steps": 20}
    grown = ht.train(without_plums, start_from=ordered, keep_words=True, **options)
    assert len(grown.table("order")) == len(grown) == len(ordered)
    assert grown.score("falls", "plum", offset=1) > 1
    assert "plum" in dict(grown.fill("the red ___ falls", topn=None))


@pytest.mark.slow
def test_jax_learns_order_too(counts, truth, python, tmp_path):
    counts.save(tmp_path / "counts")
    python("-c", ON_JAX)
    model = np.load(tmp_path / "model.pickle", allow_pickle=True)
    assert divergence(truth, of_tables(model)) < 0.05


def test_a_model_keeps_no_pair_that_was_seen_once(monkeypatch):
    monkeypatch.setattr(factorising, "MOST_DIRECT_CODES", 300)
    lines = ["a b c", "a b d"]
    model = ht.train(lines, min_count=1, dim=4, steps=20, tokenizer="whitespace")
    names = ["<edge>", "<other>", *model.words]
    focal, context = np.divmod(model.order.corrections(1).keys, len(names))
    kept = {(names[first], names[second]) for first, second in zip(focal, context, strict=True)}
    assert kept == {("<edge>", "a"), ("a", "b")}
    assert model.predict_next("a", topn=1)[0][0] == "b"  # with no passage to fit weights on


def test_the_weights_of_a_softmax_are_recovered():
    random = np.random.default_rng(0)
    true = np.array([1.5, -0.5])
    batches = random.normal(size=(60, 2, 50, 50)).astype(np.float32)
    for batch in batches:  # a right answer's terms are tilted by exp(true . terms)
        batch[:, range(50), range(50)] += true[:, None]
    found = weighing.likeliest_weights(list(batches), np.zeros(2), [(None, None)] * 2)
    np.testing.assert_allclose(found, true, atol=0.08)
