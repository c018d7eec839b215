"""One suite for every objective and spectral method, against dense NumPy."""

import numpy as np
import pytest
import tensorflow as tf

import hilbert_tf as ht
from hilbert_tf.training.methods import METHODS
from hilbert_tf.training.spectral import weighings
from hilbert_tf.training.tiles.objectives import OBJECTIVES


def pmi(table, smoothing=1.0):
    contexts = table.sum(axis=1) ** smoothing
    with np.errstate(divide="ignore"):
        return np.log(table / np.outer(contexts / contexts.sum(), table.sum(axis=0)))


def activation(table):
    links = np.maximum(pmi(table + table.T), 0)
    step = links / links.sum(axis=0)
    walks = sum(0.75**n * np.linalg.matrix_power(step, n + 1) for n in range(80))
    return np.maximum(pmi(walks), 0)


# Options, and the optimum of the method's own score, from the dense counts.
OPTIMA = {
    "hilbert": ({}, pmi),
    "sgns": ({"negatives": 3}, lambda n: pmi(n, 0.75) - np.log(3)),
    "glove": ({}, np.log),
    "swivel": ({}, pmi),
    "lds": ({}, np.log),
    "ppmi-svd": ({"shift": 1.2}, lambda n: np.maximum(pmi(n, 0.75) - np.log(1.2), 0)),
    "lsa": ({}, lambda n: np.log1p(n) * np.log1p(len(n) / (n > 0).sum(axis=0))),
    "cca": ({}, lambda n: n**0.5 / np.outer(n.sum(axis=1) ** 0.75, n.sum(axis=0)) ** 0.25),
    "association": ({}, activation),
}
ESTIMATES = {
    "hilbert": "PMI",
    "sgns": "PMI - ln negatives, with smoothed contexts",
    "glove": "ln N_ij",
    "swivel": "PMI",
    "lds": "ln N_ij",
    "ppmi-svd": "max(0, PMI - ln shift), with smoothed contexts",
    "lsa": "tf-idf",
    "cca": "the correlation of square-rooted counts",
    "association": "the positive PMI of spreading activation",
}
OF_COUNTS = [name for name, method in METHODS.items() if not method.reads_tokens]
SPECTRAL = [name for name in OF_COUNTS if name not in OBJECTIVES]


def scores(model, **options):
    return np.array([model.score(word, model.words, **options) for word in model.contexts])


@pytest.fixture(scope="module")
def documents():
    random = np.random.default_rng(0)
    return ht.count((random.zipf(1.3, (60, 25)) % 30).astype(str).tolist(), context="document")


@pytest.mark.parametrize("name", OF_COUNTS)
def test_each_method_reaches_its_optimum_and_is_stored(chains, documents, tmp_path, name):
    counts, (options, optimum) = documents if name == "lsa" else chains["right"], OPTIMA[name]
    steps = {"steps": 1500} if name == "lds" else {}
    ht.train(counts, objective=name, dim=64, **options, **steps).save(tmp_path / "model")
    model, table = ht.load(tmp_path / "model"), counts.matrix().toarray()
    bound = 0.05 if name in OBJECTIVES else 1e-4
    assert np.sqrt(np.mean((scores(model, raw=True) - optimum(table)) ** 2)) < bound
    assert model.estimates == ESTIMATES[name]
    if model.gives_pmi:
        above_the_floor = optimum(table) != 0
        assert np.sqrt(np.mean((scores(model) - pmi(table))[above_the_floor] ** 2)) < bound
    else:
        with pytest.raises(ht.HilbertError, match="log_prob needs scores that estimate PMI"):
            model.log_prob(model.contexts[0], model.words[0])
    served = tf.saved_model.load(str(tmp_path / "model"))
    pairs = {"context": model.contexts[:5], "focal": model.words[3:8]}
    found = served.signatures["score"](**{key: tf.constant(value) for key, value in pairs.items()})
    np.testing.assert_allclose(found["score"], model.score(**pairs), atol=1e-4)
    assert len(model.selection_table(model.words[0])[model.words[0]]["similar"]) == 5
    if name == "lds":
        lengths = np.sum((model.covectors[:, None] + model.vectors) ** 2, axis=-1) / 2
        assert np.ptp(scores(model, raw=True) - lengths) < 1e-3


@pytest.mark.parametrize("name", SPECTRAL)
def test_the_sparse_solver_equals_a_dense_truncated_svd(chains, documents, monkeypatch, name):
    monkeypatch.setattr(weighings, "STRIP_CELLS", 100)
    counts, (options, optimum) = documents if name == "lsa" else chains["symmetric"], OPTIMA[name]
    model = ht.train(counts, objective=name, dim=5, eigenvalue_power=0.25, **options)
    left, values, right = np.linalg.svd(optimum(counts.matrix().toarray()))
    np.testing.assert_allclose(
        scores(model, raw=True), left[:, :5] * values[:5] @ right[:5], atol=2e-3
    )
    np.testing.assert_allclose(
        np.abs(model.vectors), np.abs(right[:5].T) * values[:5] ** 0.25, atol=2e-3
    )


@pytest.mark.parametrize(
    ("objective", "context", "pair"),
    [
        ("sgns", "labelled", ("{}/dobj", None)),
        ("sgns", "typed", ("{}", "dobj")),
        ("swivel", "dependency", ("{}", None)),
        ("ppmi-svd", "labelled", ("{}/dobj", None)),
    ],
)
def test_objectives_work_with_other_contexts(treebank, objective, context, pair):
    steps = {"steps": 400} if objective in OBJECTIVES else {}
    model = ht.train(ht.count(treebank, context=context), objective=objective, dim=12, **steps)
    apple, milk = (model.score(pair[0].format(word), "eat", pair[1]) for word in ("apple", "milk"))
    assert apple > milk + 0.5


@pytest.mark.parametrize("objective", ["glove", "lds"])
def test_typed_counts_are_fitted_as_logarithms(treebank, objective):
    counts = ht.count(treebank, context="typed")
    model = ht.train(counts, objective=objective, dim=12, steps=800)
    expected = np.log(counts.pair("apple", "eat", "dobj"))
    assert model.score("apple", "eat", "dobj", raw=True) == pytest.approx(expected, abs=0.1)


@pytest.mark.parametrize("objective", ["glove", "lds"])
def test_a_word_that_is_never_a_context_is_not_a_likely_one(objective):
    pairs = [("tea", "milk", 30), ("tea", "lemon", 10), ("gin", "lemon", 20), ("gin", "tonic", 40)]
    model = ht.train(pairs, context="pairs", objective=objective, dim=4, steps=200)
    assert np.exp(model.log_prob(["milk", "lemon", "tonic"], "milk")).sum() < 0.05


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--objective=lsa", "--context=document or pairs"),
        ("--objective=cca --context=typed", "Use --objective=hilbert or sgns"),
        ("--objective=cca --model=rmap", "Use --model=dual"),
        ("--objective=glove --model=poincare", "has a loss of its own"),
        ("--objective=glove --estimator=naive", "needs exact counts"),
        ("--objective=cca --steps=5", "takes no --steps"),
        ("--negatives=3", "or train sgns or cbow or poincare"),
        ("--model=gaussian --context=labelled", "Use --model=dual"),
        ("--model=gaussian --subwords", "takes no --subwords"),
        ("--objective=sgns --model=vector --context_smoothing=0.5", "needs --model=dual"),
        ("--context=pairs --subsample=0.1", "takes its table as it is"),
    ],
)
def test_a_senseless_combination_is_refused_before_counting(hilbert, flags, message):
    status, _, errors = hilbert("train", "--corpus=absent.txt", *flags.split())
    assert (status, message in errors) == (1, True), errors


def test_a_shift_that_leaves_nothing_is_refused(story_counts):
    with pytest.raises(ht.HilbertError, match="Lower --shift"):
        ht.train(story_counts, objective="ppmi-svd", shift=1e6, dim=4)


def test_the_documents_of_one_text_are_not_taken_for_those_of_another(story):
    counts = ht.count(story[:50], context="document")
    model, other = ht.train(counts, dim=4, steps=5), ht.count(story[50:99], context="document")
    with pytest.raises(ht.HilbertError, match="no covectors for those of other text"):
        ht.analysis.held_out_likelihood(model, other)
    with pytest.raises(ht.HilbertError, match="documents are not shared"):
        ht.train(other, start_from=model)


@pytest.mark.parametrize(
    "options", [{"objective": "ppmi-svd", "preset": "best"}, {"base": "unigram"}]
)
def test_an_option_that_the_method_lacks_is_refused(story_counts, options):
    with pytest.raises(ht.HilbertError, match=f"--{list(options)[-1]}.*Leave it out"):
        ht.train(story_counts, dim=2, **options)


def test_buckets_without_subwords_are_named(story_counts, caplog):
    ht.train(story_counts, dim=2, steps=1, subwords=False, subword_buckets=9)
    assert "--subword_buckets does nothing" in caplog.text
