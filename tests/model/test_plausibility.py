import itertools
import pickle

import numpy as np
import pytest

import hilbert_tf as ht
from hilbert_tf.arrays import unit
from hilbert_tf.evaluation.preference import score_preference
from hilbert_tf.evaluation.rated_pairs import RatedPair
from hilbert_tf.model.queries import plausibility
from hilbert_tf.window_pmi.stage import kept_pmi

WORDS = list("abcdefg")
RELATIONS = ["obj", "amod", "obj_amod"]
PAIRS = list(zip(*itertools.product(WORDS, WORDS), strict=True))


@pytest.fixture(scope="module")
def typed(random_model):
    return random_model(WORDS, context="typed", relations=RELATIONS)


@pytest.fixture(scope="module")
def window(random_model):
    """It lacks "g"."""
    return random_model(["z", *reversed(WORDS[:-1])], context="symmetric")


@pytest.fixture(scope="module")
def started(typed, window):
    return typed.with_part(kept_pmi(typed, window))


def by_definition(model, relation):
    """ln p and the four other terms, each [dependents, heads]. Relation 2 is a path."""
    t = model.tables
    psi = np.einsum("id,kde,je->kij", t.covectors, t.relation_maps, t.vectors)
    psi = psi + t.context_bias[:, None] + t.focal_bias + t.relation_bias[:, None, None]
    prior = np.exp(t.context_log_prior)[:, :, None]
    odds = prior * np.exp(psi)
    chances = odds / odds.sum(axis=1, keepdims=True)
    log_p = np.log(chances[relation])
    if relation == 2:
        log_p = (log_p + np.log(odds[1] @ chances[0])) / 2
    joint = odds * np.exp(t.focal_log_prior[:, None] + t.relation_log_prior[:, None, None])
    shares = model.frequencies / model.frequencies.sum()
    directions = unit(model.word_vectors)
    salience = np.sqrt(chances) * np.log(chances / prior).clip(0)
    return log_p, [
        np.log(joint.sum(axis=0) / np.outer(shares, shares)),
        t.focal_log_prior[relation],
        directions @ unit(salience[relation].T @ directions).T,
        directions @ unit(prior[relation].T @ directions).T,
    ]


@pytest.mark.parametrize(("relation", "weights"), [(0, plausibility.ARC), (2, plausibility.PATH)])
def test_it_is_the_weighted_sum_of_its_terms(typed, relation, weights, monkeypatch):
    for name, value in {"HEADS_AT_ONCE": 3, "PAIRS_AT_ONCE": 10, "FEW_WORDS": 1}.items():
        monkeypatch.setattr(plausibility, name, value)
    log_p, terms = by_definition(typed, relation)
    expected = log_p + sum(weight * term for weight, term in zip(weights, terms, strict=True))
    found = typed.plausibility(*PAIRS, RELATIONS[relation])
    np.testing.assert_allclose(found.reshape(7, 7), expected, atol=1e-3)


def test_the_window_speaks_for_the_words_that_it_knows(typed, window, started):
    weights = plausibility.ARC_WITH_WINDOW
    log_p, (of_arcs, *terms) = by_definition(typed, 0)
    association = plausibility.ARC.association * of_arcs
    for (i, first), (j, second) in itertools.product(enumerate(WORDS[:-1]), repeat=2):
        association[i, j] = weights.association * window.score(first, second)
    others = sum(weight * term for weight, term in zip(weights[1:], terms, strict=True))
    found = started.plausibility(*PAIRS, "obj").reshape(7, 7)
    np.testing.assert_allclose(found, log_p + association + others, atol=0.02)


def test_a_lemma_takes_the_scores_of_its_forms(typed, window):
    metadata = typed.metadata | {"lemmas": {"z": "g"}}
    of_lemmas = ht.Embeddings(WORDS, typed.tables, metadata, RELATIONS)
    (found,) = kept_pmi(of_lemmas, window).pair_scores(np.array([6]), np.array([0]))
    assert found == pytest.approx(window.score("z", "a"), abs=0.01)


def test_copies_keep_the_window(typed, started):
    expected = started.plausibility("a", "b", "obj")
    assert isinstance(expected, float)
    assert expected != pytest.approx(typed.plausibility("a", "b", "obj"), abs=0.1)
    assert pickle.loads(pickle.dumps(started)).plausibility("a", "b", "obj") == expected
    goes_on = typed.with_part(kept_pmi(typed, started))
    assert goes_on.plausibility("a", "b", "obj") == expected
    grown = started.with_words({"new": started["a"]})
    assert grown.parts["window_pmi"].known.tolist() == [True] * 6 + [False] * 2
    assert np.isfinite(grown.plausibility("new", "b", ["obj", "obj_amod", "amod_obj"])).all()


def test_evaluation_ranks_by_it(started):
    ratings = started.plausibility(*PAIRS, "obj").tolist()
    pairs = [RatedPair(*row) for row in zip(*reversed(PAIRS), ratings, strict=True)]
    assert score_preference(started, "dobj", pairs).score == pytest.approx(1)


def test_what_it_cannot_score_is_named(typed, window):
    with pytest.raises(ht.HilbertError, match="--context=typed"):
        window.plausibility("a", "b", "obj")
    with pytest.raises(KeyError, match="Did you mean 'obj'"):
        typed.plausibility("a", "b", "dobj")
    assert typed.plausibility([], [], "obj").shape == (0,)


@pytest.mark.slow
def test_a_trained_model_keeps_its_start_and_hides_roles_without_evidence(as_conllu, tmp_path):
    sentences = ["girl:2:nsubj eat:0:root apple:2:obj", "fox:2:nsubj chase:0:root hen:2:obj"]
    (tmp_path / "a.conllu").write_text(as_conllu(*sentences * 200))
    text = ["girl eat apple", "fox chase hen"] * 50
    window = ht.train(text, objective="ppmi-svd", dim=4, subsample=0, spelling=0)
    ht.train(tmp_path / "a.conllu", context="typed", start_from=window, steps=300).save(
        tmp_path / "typed"
    )
    model = ht.load(tmp_path / "typed")
    apple, eat = model.vocabulary.rows(["apple", "eat"])[:, None]
    (kept,) = model.parts["window_pmi"].pair_scores(apple, eat)
    assert kept == pytest.approx(window.score("apple", "eat"), abs=0.01)
    assert model.plausibility("apple", "eat", "obj") > model.plausibility("hen", "eat", "obj")

    table = model.selection_table(["eat", "apple"], topn=1, relation="obj")
    assert (table["eat"]["its dependents"], table["eat"]["its heads"]) == (["apple"], [])
    assert (table["apple"]["its dependents"], table["apple"]["its heads"]) == ([], ["eat"])
