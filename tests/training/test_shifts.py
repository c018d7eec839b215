"""A model with groups: its shifts against plain formulas, and each group as an ordinary model."""

import json
import pickle
from pathlib import Path

import numpy as np
import pytest
from scipy.special import logsumexp

import hilbert_tf as ht
from hilbert_tf import analysis
from hilbert_tf.arrays import unit
from hilbert_tf.corpus.labels import places
from hilbert_tf.groups import uses
from hilbert_tf.groups.part import Shifts

FUELS = {"oil", "gas", "coal", "solar", "nuclear", "imports", "barrels", "prices"}


def nearest(model, word):
    return {other for other, _ in model.most_similar(word, topn=3)}


@pytest.mark.parametrize("labels", [["1800", "1810", "1900", "2000"], ["a", "b", "c", "d"]])
def test_a_shift_is_the_posterior_mean_of_a_gaussian_process(labels):
    random = np.random.default_rng(0)
    noise, spread = random.uniform(0.1, 2, (5, 4)), np.array([1, 0.3, 0, 2, 0.5])
    noise[[0, 1, 1, 4, 4, 4], [1, 0, 3, 0, 1, 2]] = np.inf
    seen, scale = random.normal(size=(5, 4, 3)), random.uniform(1, 2, 5)
    departures = seen[np.isfinite(noise)]
    shifts = Shifts(labels, None, departures, noise, spread, scale, *[None] * 6, places(labels))
    tied = np.eye(4)
    if labels[0].isdigit():
        years = np.array(labels, float)
        tied = np.exp(-np.abs(years[:, None] - years) / 100)
    for word, has in enumerate(np.isfinite(noise)):
        prior = spread[word] * tied
        told = np.linalg.solve(prior[has][:, has] + np.diag(noise[word, has]), seen[word, has])
        expected = scale[word] * prior[:, has] @ told
        np.testing.assert_allclose(shifts.path(word), expected, atol=1e-4)
        np.testing.assert_allclose([shifts.shift(k)[word] for k in range(4)], expected, atol=1e-4)


@pytest.mark.usefixtures("plain_sums")
def test_a_use_is_the_mean_of_the_vectors_that_induce_gives(model, story, monkeypatch):
    monkeypatch.setattr(uses, "OCCURRENCES_AT_ONCE", 7)
    monkeypatch.setattr(uses, "PLACES_AT_ONCE", 20)
    texts = ["\n".join(story[at : at + 9]) for at in range(0, 90, 9)]
    counts = ht.count(texts, vocabulary=model.words, group_by=[0, 1] * 5, min_group_size=1)
    words, rows = ["red", "fox"], model.vocabulary.rows(counts.words)
    ranks = np.array(list(map(counts.words.index, words)))
    concordance = uses.Concordance(counts.tokens, counts.grouping, ranks, 1000)
    terms = model._inducer.terms()[None, rows]
    found = [concordance.uses(batch, terms).vectors for batch in concordance.occurrences()]
    expected = [
        np.mean([unit(model.induce(line.replace(word, "___"))) for line in lines], axis=0)
        for word in words
        for text in texts[::2] + texts[1::2]
        if (lines := [line for line in text.split("\n") if word in line.split()])
    ]
    assert len(found) > 1
    np.testing.assert_allclose(np.vstack(found), expected, atol=1e-5)


def test_a_word_that_changed_moves_and_the_others_hardly_do(eras_dir):
    model = ht.load(eras_dir)
    assert model.groups == ["1840", "1880", "1920", "1960"]
    early, late = model.group("1880"), model.group(1960)
    assert nearest(late, "energy") <= FUELS and not nearest(early, "energy") & FUELS
    cosines = np.sum(unit(early.word_vectors) * unit(late.word_vectors), axis=1)
    assert [word for word, cosine in zip(model, cosines, strict=True) if cosine < 0.9] == ["energy"]
    assert late.score("oil", "energy") > early.score("oil", "energy") + 1
    assert late.score("zeal", "energy") < early.score("zeal", "energy") - 1
    assert logsumexp(late.log_prob(late.words, "energy")) == pytest.approx(0, abs=1e-4)
    np.testing.assert_array_equal(late.covectors, model.covectors)


@pytest.mark.parametrize("change", ["added", "reduced", "pickled"])
def test_groups_still_answer_once_the_words_or_vectors_change(eras_dir, tmp_path, change):
    model = ht.load(eras_dir)
    if change == "added":
        changed = model.with_words({"petrol": ["oil gas petrol coal barrels"]})
    elif change == "reduced":
        changed = ht.transform(model, dim=8)
    else:
        changed = pickle.loads(pickle.dumps(model))
    changed.save(tmp_path / "changed", graph=False)
    changed = ht.load(tmp_path / "changed")
    assert ht.compare_groups(changed, explain=0) == ht.compare_groups(model, explain=0)
    first = ht.compare_groups(changed, explain=1)[0]
    assert first.word == "energy" and len(FUELS & {*first.rose}) >= 4
    early, late = changed.group("1880"), changed.group("1960")
    assert len(nearest(late, "energy") & FUELS) >= 2 and not nearest(early, "energy") & FUELS
    assert late.score("oil", "energy") > early.score("oil", "energy") + 1
    path = analysis.word_paths(changed, "energy")
    assert {*path[-1].neighbours} <= FUELS and not {*path[0].neighbours} & FUELS
    if change == "added":
        np.testing.assert_array_equal(late["petrol"], changed["petrol"])
        assert [stage.times for stage in analysis.word_paths(changed, "petrol")] == [0] * 4


def test_a_group_is_an_ordinary_model(hilbert, eras_dir):
    late, flags = ht.load(eras_dir).group("1960"), (f"--model_dir={eras_dir}", "--group=1960")
    assert late.encode("energy") @ late.encode("oil") > late.encode("energy") @ late.encode("zeal")
    printed = json.loads(hilbert("query", *flags, "--json", "energy")[1])
    assert printed == late.selection_table("energy")
    assert hilbert("export", *flags, "--output=late.txt")[0] == 0
    np.testing.assert_array_equal(ht.load_vectors("late.txt")["energy"], late["energy"])
    assert hilbert("export", *flags, "--format=savedmodel", "--output=late")[0] == 0
    layer = ht.DualEmbedding.from_pretrained("late")
    np.testing.assert_allclose(layer(np.array([["energy"]], object))[0, 0], late["energy"], 1e-5)
    assert ht.load("late").groups == []
    assert "The groups are '1840'" in hilbert("query", flags[0], "--group=1961", "energy")[2]


@pytest.mark.parametrize("options", [{"objective": "ppmi-svd"}, {"model": "vector", "steps": 200}])
def test_stored_counts_give_groups_to_other_methods(addresses, tmp_path, options):
    ht.count(addresses, group_by="year", group_width=40, subsample=0).save(tmp_path / "counts")
    model = ht.train(tmp_path / "counts", dim=8, spelling=0, **options)
    assert ht.compare_groups(model, explain=0)[0].word == "energy"
    assert nearest(model.group("1960"), "energy") <= FUELS


def test_groups_that_cannot_be_fitted_are_refused_before_training(addresses, monkeypatch):
    counts = ht.count(addresses, group_by="party")
    monkeypatch.setattr("hilbert_tf.training.tiles.trainer.TileTrainer.fit", None)
    with pytest.raises(ht.HilbertError, match="cannot have groups"):
        ht.train(counts, model="gaussian")
    with pytest.raises(ht.HilbertError, match="counted with --group_by=party"):
        ht.train(counts, group_by=np.arange(3))
    with pytest.raises(ht.HilbertError, match="No word occurs 5 times in one group"):
        ht.train(["a b"] * 6, group_by=[0, 1] * 3, min_group_size=1)
    with pytest.raises(ht.HilbertError, match="--memory allows.*--group_width"):
        by_year = ht.count(addresses, group_by="year", min_group_size=1)
        ht.train(by_year, memory="400M", objective="ppmi-svd", dim=4096)


def test_a_grouped_model_keeps_its_groups_when_its_graph_is_added(hilbert, eras_dir):
    ht.load(eras_dir).save("copy", graph=False)
    assert hilbert("export", "--model_dir=copy", "--format=savedmodel")[0] == 0
    assert ht.compare_groups("copy", explain=0) == ht.compare_groups(eras_dir, explain=0)


def test_only_a_grouped_model_has_a_group_to_ask(hilbert, model, model_dir):
    ht.export_vectors(model, "vectors.txt")
    for source in model_dir, "vectors.txt":
        status, _, errors = hilbert("query", f"--model_dir={source}", "--group=1960", "red")
        assert status == 1 and "--group_by" in errors


def test_a_damaged_file_of_shifts_is_named(hilbert, eras_dir):
    ht.load(eras_dir).save("copy")
    file = Path("copy/assets.extra/groups/departures.npy")
    file.write_bytes(file.read_bytes()[:200])
    status, _, errors = hilbert("compare", "--model_dir=copy")
    assert status == 1 and "departures.npy" in errors
