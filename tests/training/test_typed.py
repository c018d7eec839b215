import itertools

import numpy as np
import pytest
import tensorflow as tf

import hilbert_tf as ht
from hilbert_tf import DualEmbedding
from hilbert_tf.training.target import Target
from hilbert_tf.training.tiles.estimators import Dense
from hilbert_tf.training.tiles.schedule import SliceTurns

WORDS, RELATIONS = list("abcdefghijkl"), ["amod", "dobj", "nsubj"]


@pytest.fixture(scope="module")
def cube():
    """N[relation, dependent, head], with unequal margins."""
    random = np.random.default_rng(0)
    shapes = (3, 12, 12), (3, 12, 1), (3, 1, 12), (3, 1, 1)
    return 1 + np.exp(2.5 + sum(random.normal(0, 0.6, shape) for shape in shapes)).astype(int)


@pytest.fixture(scope="module")
def counts(cube, as_conllu, tmp_path_factory):
    path = tmp_path_factory.mktemp("cube") / "cube.conllu"
    path.write_text(
        "".join(
            as_conllu(f"{WORDS[i]}:2:{RELATIONS[k]} {WORDS[j]}:0:root") * times
            for (k, i, j), times in np.ndenumerate(cube)
        )
    )
    return ht.count(path, context="typed")


@pytest.mark.parametrize(
    ("base", "estimator", "bound"),
    [("conditional", None, 0.03), ("unigram", "dense", 0.03), ("conditional", "naive", 0.15)],
)
def test_psi_converges_to_its_target_and_probabilities_sum_to_one(
    cube, counts, base, estimator, bound
):
    joint = cube / cube.sum()
    p_k = joint.sum(axis=(1, 2), keepdims=True)
    if base == "unigram":
        p_i, p_j = joint.sum(axis=(0, 2), keepdims=True), joint.sum(axis=(0, 1), keepdims=True)
    else:
        p_i, p_j = joint.sum(axis=2, keepdims=True) / p_k, joint.sum(axis=1, keepdims=True) / p_k
    model = ht.train(counts, base=base, estimator=estimator, dim=64)

    pairs = list(zip(*itertools.product(WORDS, WORDS), strict=True))
    psi = np.reshape([model.score(*pairs, relation) for relation in RELATIONS], cube.shape)
    assert np.sqrt(np.mean((psi - np.log(joint / (p_i * p_j * p_k))) ** 2)) < bound
    found = np.exp([model.log_prob(*pairs, relation) for relation in RELATIONS]).reshape(cube.shape)
    np.testing.assert_allclose(found.sum(axis=1), 1, atol=1e-5)
    totals = cube.sum(axis=1, keepdims=True)
    # Rare pairs share what is discounted from the counted ones, up to half a count each.
    np.testing.assert_array_less(np.abs(found - cube / totals) - 0.5 / totals, bound / 3)


@pytest.mark.parametrize(
    ("context", "model"), [("typed", "dual"), ("dependency", "typed"), ("labelled", "rmap")]
)
def test_a_model_that_does_not_fit_the_counts_is_refused(treebank, context, model):
    with pytest.raises(ht.HilbertError, match=f"--model={model} cannot fit .* Use --model="):
        ht.train(ht.count(treebank, context=context), model=model)


def test_dense_passes_cover_every_relation(counts):
    target, seen = Target.of(counts, 1), np.zeros((3, 12, 12))
    for relation, turn in map(SliceTurns(target.slice_prior, 27, equal=True), range(27)):
        context, focal, *_ = Dense(target, 5, [0], relation)(turn)
        seen[relation][np.ix_(context.ids, focal.ids)] += np.outer(context.weight, focal.weight) > 0
    assert (seen == 1).all()


def test_a_dependency_model_knows_heads_from_dependents(treebank):
    model = ht.train(ht.count(treebank, context="dependency"), dim=12, steps=300)
    row = model.selection_table("apple", topn=2)["apple"]
    assert set(row["its dependents"]) == {"ripe", "sweet"}
    assert model.log_prob(context="apple", focal="eat", given="context") > np.log(0.9)


def test_a_labelled_model_keeps_its_own_contexts_everywhere(treebank, tmp_path):
    ht.train(ht.count(treebank, context="labelled"), dim=12, steps=300).save(tmp_path / "m")
    model = ht.load(tmp_path / "m")
    assert len(model.covectors) == len(model.contexts) != len(model.words)
    row = model.selection_table("apple", topn=3)["apple"]
    assert set(row["its contexts"]) == {"ripe/amod", "sweet/amod", "eat/dobj-1"}
    assert row["similar"][0] == "pear"

    loaded = tf.saved_model.load(str(tmp_path / "m"))
    score = loaded.signatures["score"](
        context=tf.constant(["ripe/amod"]), focal=tf.constant(["pear"])
    )
    assert float(score["score"][0]) == pytest.approx(model.score("ripe/amod", "pear"), abs=1e-5)
    np.testing.assert_allclose(
        DualEmbedding.from_pretrained(model)(tf.constant("pear")), model["pear"]
    )
    with pytest.raises(ht.HilbertError, match="needs a covector for each word"):
        DualEmbedding.from_pretrained(model, mode="concat")


def test_an_untyped_model_starts_every_relation_at_its_own_scores(counts, cube):
    pairs = [(WORDS[i], WORDS[j], int(n)) for (i, j), n in np.ndenumerate(cube[0])]
    untyped = ht.train(pairs, context="pairs", objective="ppmi-svd", dim=6)
    typed = ht.train(counts, start_from=untyped, steps=1, learning_rate=1e-9)
    assert (typed.score_name, typed.dim) == ("typed", 6)
    wanted = untyped.score(WORDS, WORDS[::-1])
    for relation in RELATIONS:
        np.testing.assert_allclose(typed.score(WORDS, WORDS[::-1], relation), wanted, atol=1e-5)
