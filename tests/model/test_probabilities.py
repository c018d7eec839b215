"""`log_prob` gives the probabilities of the text as it was given, whatever subsampling dropped."""

import dataclasses
import pickle

import numpy as np
import pytest

import hilbert_tf as ht
from hilbert_tf import analysis

OPTIONS = {"tokenizer": "whitespace", "order": False, "subsample": 1e-3}
QUICK = {"objective": "ppmi-svd", "dim": 8, "spelling": 0}


def made_up_text(seed, lines=1200):
    """Words by Zipf's law, with a common phrase, "of the", and a rare one, "hong kong"."""
    random = np.random.default_rng(seed)
    pieces = ["of the", *(f"w{rank}" for rank in range(150)), "hong kong"]
    shares = 1 / np.arange(1, len(pieces) + 1)
    lengths = random.integers(1, 40, lines)
    return [" ".join(random.choice(pieces, size, p=shares / shares.sum())) for size in lengths]


@pytest.fixture(scope="module")
def text():
    return made_up_text(0)


@pytest.fixture(scope="module")
def trained(text):
    return ht.train(text, context="right", **OPTIONS, **QUICK)


def exact_counts(lines, context, words):
    counts = ht.count(lines, context=context, vocabulary=words, **OPTIONS | {"subsample": 0})
    rows = [counts.words.index(word) for word in words]
    return counts.matrix().toarray()[np.ix_(rows, rows)]


def probabilities(model, given="focal"):
    """[contexts, focal words]."""
    size = len(model)
    logs = model.log_prob(np.repeat(model.words, size).tolist(), model.words * size, given=given)
    return np.exp(logs).reshape(size, size)


@pytest.mark.parametrize("context", ["symmetric", "left", "right"])
def test_frequent_pairs_have_the_probabilities_of_held_out_text(text, context):
    model = ht.train(text, context=context, **OPTIONS, **QUICK)
    held_out = exact_counts(made_up_text(1), context, model.words)
    frequent = held_out >= 200
    assert frequent.sum() > 20
    for given, axis in ("focal", 0), ("context", 1):
        found = probabilities(model, given)
        np.testing.assert_allclose(found.sum(axis), 1, atol=1e-4)
        counted = held_out / held_out.sum(axis, keepdims=True)
        np.testing.assert_allclose(found[frequent], counted[frequent], rtol=0.4)


@pytest.mark.parametrize("subsample", [0, 1e-3])
def test_a_strong_pair_of_rare_words_has_its_probability(text, subsample, monkeypatch):
    monkeypatch.setattr("hilbert_tf.counts.unthinned.FREQUENT_WORDS", 10)
    model = ht.train(text, **OPTIONS | {"subsample": subsample}, **QUICK)
    counts = exact_counts(text, "symmetric", model.words)
    hong, kong = model.vocabulary.rows(["hong", "kong"])
    assert hong > 10
    expected = counts[kong, hong] / counts[:, hong].sum()
    assert np.exp(model.log_prob("kong", "hong")) == pytest.approx(expected, rel=0.15)
    assert model.log_prob("kong", "hong") == pytest.approx(
        model.log_prob("hong", "kong", given="context")
    )


def test_copies_keep_the_probabilities(trained, tmp_path):
    expected = trained.log_prob("the", "of")
    trained.save(tmp_path / "model")
    for copy in (
        ht.load(tmp_path / "model"),
        pickle.loads(pickle.dumps(trained)),
        trained.with_words({"new": trained["w9"]}),
        ht.transform(trained, dim=2),
    ):
        assert copy.log_prob("the", "of") == pytest.approx(expected, abs=1e-4)
        assert np.exp(copy.log_prob(copy.words, "of")).sum() == pytest.approx(1, abs=1e-4)


def test_tables_and_likelihood_agree_with_log_prob(trained):
    found = probabilities(trained)
    of = trained.vocabulary.row("of")
    likeliest = [trained.words[row] for row in np.argsort(-found[:, of]) if row != of]
    table = trained.selection_table("of", rank_by="log_prob")
    assert table["of"]["comes after"] == likeliest[:5]

    lines = made_up_text(1)
    held_out = exact_counts(lines, "right", trained.words)
    expected = np.sum(held_out * np.log(found)) / held_out.sum()
    for subsample in 0, 1e-3:
        counts = ht.count(lines, context="right", **OPTIONS | {"subsample": subsample})
        likelihood = analysis.held_out_likelihood(trained, counts)
        assert likelihood.model == pytest.approx(expected, abs=1e-3)


def test_a_group_has_the_probabilities_of_its_own_text():
    early = made_up_text(0, 600)
    late = [line.replace("w7 ", "w30 ") for line in made_up_text(1, 600)]
    labels = ["early"] * len(early) + ["late"] * len(late)
    model = ht.train(early + late, group_by=labels, **OPTIONS, **QUICK)
    for label, lines in ("early", early), ("late", late):
        counts = exact_counts(lines, "symmetric", model.words)
        rows = model.vocabulary.rows(["the", "w30"])
        of = model.vocabulary.row("of")
        found = probabilities(model.group(label))
        np.testing.assert_allclose(found.sum(axis=0), 1, atol=1e-4)
        np.testing.assert_allclose(found[rows, of], counts[rows, of] / counts[:, of].sum(), 0.3)


def test_a_model_of_an_earlier_release_gives_frequent_words_their_share(trained, text):
    state = trained.__getstate__()
    arrays = state["arrays"].items()
    state["arrays"] = {k: v for k, v in arrays if not k.startswith(("keep_", "counted_", "sharp"))}
    earlier = ht.Embeddings.__new__(ht.Embeddings)
    earlier.__setstate__(state | {"version": 2})
    counts = exact_counts(text, "right", trained.words)
    shares = probabilities(earlier) @ counts.sum(axis=0) / counts.sum()
    np.testing.assert_allclose(shares[:5], counts.sum(axis=1)[:5] / counts.sum(), rtol=0.4)


@pytest.mark.parametrize(("keep_tokens", "factor"), [(False, 2), (True, 1.01)])
def test_counts_of_an_earlier_release_give_what_they_can(keep_tokens, factor):
    lines = made_up_text(0, 6000)
    counts = ht.count(lines, keep_tokens=keep_tokens, **OPTIONS)
    model = ht.train(dataclasses.replace(counts, unthinned=None), **QUICK)
    exact = exact_counts(lines, "symmetric", model.words)
    errors = np.log(probabilities(model) / (exact / exact.sum(axis=0) + 1e-12))
    assert np.abs(errors[exact >= 500]).max() < np.log(factor)


def made_up_parses(path, sentences=4000):
    """Verbs with one object each, both by Zipf's law. The first verb favours the second noun."""
    random = np.random.default_rng(0)
    verbs, nouns = np.minimum(random.zipf(1.5, (2, sentences)), 20)
    nouns[(verbs == 1) & (random.random(sentences) < 0.5)] = 2
    rows = "1\tv{}\t_\t_\t_\t_\t0\troot\t_\t_\n2\tn{}\t_\t_\t_\t_\t1\tobj\t_\t_\n\n"
    path.write_text("".join(map(rows.format, verbs, nouns)))
    return np.mean(nouns[verbs == 1] == 2)


@pytest.mark.parametrize("context", ["dependency", "labelled", "typed"])
def test_subsampled_arcs_have_the_probabilities_of_the_treebank(context, tmp_path):
    share = made_up_parses(tmp_path / "a.conllu")
    method = {"steps": 30, "dim": 4} if context == "typed" else QUICK
    model = ht.train(tmp_path / "a.conllu", context=context, subsample=0.02, **method)
    noun = "n2/obj" if context == "labelled" else "n2"
    relation = "obj" if context == "typed" else None
    assert np.exp(model.log_prob(noun, "v1", relation)) == pytest.approx(share, rel=0.15)
    log_prior = model.conditionals.log_prior(0, "focal")
    exact = ht.count(tmp_path / "a.conllu", context=context, subsample=0)
    expected = exact.margins[0][0, exact.contexts.index(noun)] / exact.total
    assert np.exp(log_prior[model.contexts.index(noun)]) == pytest.approx(expected, rel=0.3)


def test_subsampled_documents_have_the_probabilities_of_their_words():
    lines = [" ".join(made_up_text(seed, 100)) for seed in range(12)]
    model = ht.train(lines, context="document", subsample=1e-3, **QUICK)
    share = lines[0].split().count("the") / len(lines[0].split())
    assert np.exp(model.log_prob("1", "the", given="context")) == pytest.approx(share, rel=0.4)


def test_scores_that_overfit_a_small_text_are_trusted_less():
    model = ht.train(made_up_text(0, 150), **OPTIONS, steps=200, dim=100, spelling=0)
    held_out = ht.count(made_up_text(1), **OPTIONS)
    tables = dataclasses.replace(model.tables, sharpness=None)
    trusting = ht.Embeddings(model.words, tables, model.metadata)
    likelihood = analysis.held_out_likelihood(model, held_out).model
    assert likelihood > analysis.held_out_likelihood(trusting, held_out).model + 0.01
