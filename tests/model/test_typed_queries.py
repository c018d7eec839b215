import itertools
import json

import numpy as np
import pytest
import tensorflow as tf

import hilbert_tf as ht
from hilbert_tf.model.queries import conditionals

WORDS, RELATIONS = list("abcdefg"), ["obj", "amod", "prep_of"]
PAIRS = list(zip(*itertools.product(WORDS, WORDS), strict=True))


@pytest.fixture(scope="module")
def toy(random_model):
    return random_model(WORDS, context="typed", relations=RELATIONS)


@pytest.fixture(scope="module")
def psi(toy):
    t = toy.tables
    products = np.einsum("id,kde,je->kij", t.covectors, t.relation_maps, t.vectors)
    return products + t.context_bias[:, None] + t.focal_bias + t.relation_bias[:, None, None]


@pytest.fixture(scope="module")
def joint(toy, psi):
    t = toy.tables
    priors = t.context_log_prior[:, :, None] + t.focal_log_prior[:, None]
    return np.exp(psi + priors + t.relation_log_prior[:, None, None])


def test_python_and_the_saved_model_give_the_typed_formula(toy, psi, tmp_path):
    toy.save(tmp_path / "m")
    model, loaded = ht.load(tmp_path / "m"), tf.saved_model.load(str(tmp_path / "m"))
    found = [model.score(*PAIRS, relation=relation) for relation in RELATIONS]
    np.testing.assert_allclose(np.ravel(found), psi.ravel(), atol=1e-5)
    triples = [*itertools.product(RELATIONS, WORDS, WORDS), ("absent", "a", "b")]
    relation, context, focal = map(tf.constant, zip(*triples, strict=True))
    mixed = model.score(*list(zip(*triples[:-1], strict=True))[1:], [k for k, _, _ in triples[:-1]])
    np.testing.assert_allclose(mixed, psi.ravel(), atol=1e-5)
    served = loaded.signatures["score"](context=context, focal=focal, relation=relation)
    np.testing.assert_allclose(served["score"], [*psi.ravel(), 0], atol=1e-5)
    assert served["known"].numpy().tolist() == [True] * psi.size + [False]


@pytest.mark.parametrize(("first", "second"), list(itertools.product(range(3), repeat=2)))
def test_two_hops_sum_over_the_middle_word(toy, joint, monkeypatch, first, second):
    monkeypatch.setattr(conditionals, "CELLS_AT_ONCE", 20)
    for given, axis in ("focal", 1), ("context", 2):
        hops = joint / joint.sum(axis, keepdims=True)
        found = toy.log_prob(
            *PAIRS, relation=f"{RELATIONS[first]}_{RELATIONS[second]}", given=given
        )
        np.testing.assert_allclose(np.exp(found).reshape(7, 7), hops[second] @ hops[first], 1e-4)


def test_a_truncated_path_is_normalised_and_ignores_the_rest_of_the_batch(toy, monkeypatch):
    monkeypatch.setattr(conditionals, "MIDDLE_WORDS", 2)
    together = toy.log_prob(*PAIRS, relation="obj_amod").reshape(7, 7)
    np.testing.assert_allclose(np.exp(together).sum(axis=0), 1, rtol=1e-5)
    np.testing.assert_allclose(toy.log_prob(WORDS, "c", "obj_amod"), together[:, 2], atol=1e-5)


def test_a_path_that_was_not_counted_names_the_option(random_model, caplog):
    model = random_model(["by", *WORDS], context="typed", relations=["agent", "pobj"])
    model.tables.context_log_prior[0] = np.log([0.93, *[0.01] * 7])
    with pytest.raises(ht.HilbertError, match="through 'by'.*--paths=agent_pobj"):
        model.selection_table("a", relation="agent_pobj")
    with pytest.raises(ht.HilbertError, match="--paths=agent_pobj"):
        model.log_prob("a", "b", relation="agent_pobj")
    model.selection_table(WORDS, relation="pobj_pobj")
    assert caplog.text.count("--paths=pobj_pobj") == 1


def test_salience_ranks_every_word_unless_told_otherwise(random_model, hilbert):
    words = [*(f"w{number}" for number in range(2100)), "meat"]
    model = random_model(words, context="typed", relations=["dobj"])
    model.tables.context_bias[-1] = 20
    model.save("m")

    def eaten(*flags):
        output = hilbert("query", "--model_dir=m", "--relation=dobj", "--json", *flags, "w0")[1]
        return json.loads(output)["w0"]["its dependents"]

    assert eaten()[0] == model.profile("w0")["dobj"]["its dependents"][0] == "meat"
    assert "meat" not in eaten("--among=2000") + eaten("--rank_by=score")


def test_relation_shares_are_the_margins_of_the_joint(toy, joint):
    masses = np.stack([joint[:, :, 3].sum(axis=1), joint[:, 3].sum(axis=1)], axis=1)
    np.testing.assert_allclose(
        conditionals.relation_shares(toy.tables, 3), masses / masses.sum(), 1e-4
    )


@pytest.mark.parametrize("rank_by", ["score", "log_prob"])
def test_tables_rank_as_asked_in_both_directions(toy, rank_by):
    row = toy.selection_table("g", topn=6, relation="amod", rank_by=rank_by)["g"]
    reverse = {"given": "context"} if rank_by == "log_prob" else {}
    dependents = getattr(toy, rank_by)(row["its dependents"], "g", "amod")
    heads = getattr(toy, rank_by)("g", row["its heads"], "amod", **reverse)
    assert (np.diff(dependents) < 0).all()
    assert (np.diff(heads) < 0).all()


@pytest.mark.parametrize("relation", ["dobj", "dobj_amod"])
def test_an_unknown_relation_lists_the_known_and_offers_its_twin(toy, relation):
    with pytest.raises(KeyError, match="'dobj'. Did you mean 'obj'.*obj, amod, prep_of"):
        toy.log_prob("a", "b", relation=relation)


def test_an_untyped_model_takes_no_relation(model):
    with pytest.raises(ht.HilbertError, match="only --context=typed"):
        model.score("red", "apple", relation="amod")


def test_query_by_relation_by_path_and_as_a_profile(hilbert, typed_dir):
    def query(*arguments):
        return json.loads(
            hilbert("query", f"--model_dir={typed_dir}", "--json", "--topn=2", *arguments)[1]
        )

    assert set(query("--relation=dobj", "eat")["eat"]["its dependents"]) == {"apple", "pear"}
    assert set(query("--relation=dobj_amod", "drink")["drink"]["its dependents"]) == {
        "cold",
        "fresh",
    }
    profile = query("apple")["apple"]
    assert set(profile) == {"dobj", "amod"}
    assert (profile["dobj"]["its heads"][0], profile["dobj"]["its dependents"]) == ("eat", [])
    assert set(profile["amod"]["its dependents"]) == {"ripe", "sweet"}
    assert "ripe" in hilbert("query", f"--model_dir={typed_dir}", "apple")[1]
