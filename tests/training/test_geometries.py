"""Gaussians and the Poincaré ball, from their formulas to their SavedModels."""

import pickle

import numpy as np
import pytest
import tensorflow as tf
from scipy import integrate, stats

import hilbert_tf as ht
from hilbert_tf.layers import GaussianScore, NeighbourScores, PoincareScore
from hilbert_tf.model.geometry import Gaussians, PoincareBall
from hilbert_tf.training.pairs import gaussian, poincare
from hilbert_tf.training.pairs.breadth import breadths
from hilbert_tf.training.pairs.drawing import draw_pairs

# A tree in which the parent of "r012" is "r01". Each node is paired with all its ancestors.
NODES = ["r" + np.base_repr(n, 3).zfill(depth) for depth in (1, 2, 3) for n in range(3**depth)]
TREE = [(node, node[:length]) for node in NODES for length in range(1, len(node))]


@pytest.fixture(scope="module")
def ball():
    return ht.train(ht.count(TREE, context="pairs"), model="poincare", dim=5)


@pytest.fixture(scope="module")
def gaussians():
    """Each of four kinds has words of its own, and the equally frequent "thing" goes with all."""
    pairs = [
        (f"trait{k}{t}", f"kind{k}{w}", 40) for k in range(4) for t in range(5) for w in range(3)
    ]
    pairs += [(f"trait{k}{t}", "thing", 10) for k in range(4) for t in range(5)]
    pairs += [(f"other{n}", f"else{n // 5}", 100) for n in range(30)]
    return ht.train(ht.count(pairs, context="pairs"), model="gaussian", dim=8)


def test_gaussian_formulas_equal_their_integrals():
    one, other = np.array([0.3, 0.5]), np.array([-1.0, 2.0])
    p, q = (stats.norm(mean, variance**0.5) for mean, variance in (one, other))

    def total(density):
        return integrate.quad(density, -20, 20)[0]

    inner = total(lambda x: p.pdf(x) * q.pdf(x))
    cosine = inner / np.sqrt(total(lambda x: p.pdf(x) ** 2) * total(lambda x: q.pdf(x) ** 2))
    divergence = total(lambda x: p.pdf(x) * (p.logpdf(x) - q.logpdf(x)))
    assert Gaussians("inner").score(one, other) == pytest.approx(np.log(inner))
    assert Gaussians("kl").score(one, other) == pytest.approx(-divergence)
    assert Gaussians().similarity(one, other) == pytest.approx(np.log(cosine))


def test_distances_in_the_ball_by_hand():
    near, far = np.array([0.5, 0.0]), np.array([-0.8, 0.0])
    distance = np.log(1.5 / 0.5) + np.log(1.8 / 0.2)  # through the centre
    assert PoincareBall().score(near, far) == pytest.approx(-distance)
    assert PoincareBall().entailment(far, near) == pytest.approx(-(1 - 1000 * 0.3) * distance)
    assert PoincareBall().flattened(far) == pytest.approx([-np.log(9) / 2, 0])


@pytest.mark.parametrize("energy", ["kl", "inner"])
def test_gaussian_kernels_equal_autodiff(energy):
    random, layer = np.random.default_rng(0), GaussianScore(2, 20, energy)
    layer.build()
    layer.set_weights(weights := list(random.normal(0, 0.5, (4, 2, 20)).astype("float32")))
    context, focal = (np.hstack([weights[side], np.exp(weights[2 + side])]) for side in (0, 1))
    with tf.GradientTape() as tape:
        energies = layer([np.arange(2), np.arange(2)])
    slopes = [
        tf.convert_to_tensor(s).numpy()[0] for s in tape.gradient(energies, layer.trainable_weights)
    ]
    found = np.empty((2, 40), np.float32)
    gaussian.energy_gradients(context[0], focal[0], energy == "kl", found[0], found[1])
    np.testing.assert_allclose(found, [np.hstack(slopes[::2]), np.hstack(slopes[1::2])], atol=1e-4)
    first, second = (gaussian.energy(context[at], focal[at], energy == "kl") for at in (0, 1))
    assert first - second == pytest.approx(float(energies[0] - energies[1]), abs=1e-3)


def test_a_step_in_the_ball_equals_the_layers_riemannian_gradient():
    points = np.random.default_rng(0).uniform(-0.45, 0.45, (4, 3))
    with tf.GradientTape() as tape:
        tape.watch(x := tf.constant(points))
        room = 1 - tf.reduce_sum(x**2, axis=1)
        distances = tf.acosh(
            1 + 2 * tf.reduce_sum((x[1:] - x[0]) ** 2, axis=1) / room[1:] / room[0]
        )
        loss = -tf.nn.log_softmax(-distances)[0]
    expected = (room[:, None] ** 2 / 4 * tape.gradient(loss, x)).numpy()
    moved = points.copy()
    found = poincare.descend(moved, 0, np.arange(1, 4), 0.01, np.empty((3, 4)), np.empty(3))
    assert found == pytest.approx(float(loss))
    np.testing.assert_allclose((points - moved) / 0.01, expected, atol=1e-8)

    (layer := PoincareScore(4, 3)).build()
    layer.set_weights([points])
    with tf.GradientTape() as tape:
        loss = -tf.nn.log_softmax(layer([np.array(0), np.arange(1, 4)]))[0]
    np.testing.assert_allclose(
        tf.convert_to_tensor(tape.gradient(loss, layer.vectors)), expected, atol=1e-5
    )


@pytest.mark.parametrize("context", ["right", "symmetric"])
def test_pairs_are_drawn_by_their_counts(chains, context):
    counts, drawn = chains[context], np.zeros((30, 30))
    np.add.at(drawn, tuple(draw_pairs(counts, 10**6, np.random.default_rng(0)).T), 1e-6)
    assert np.abs(drawn - counts.matrix().toarray() / counts.total).sum() < 0.02


def test_the_ball_holds_the_tree(ball):
    for node in NODES:
        ancestors = [ancestor for below, ancestor in TREE if below == node]
        strangers = [other for other in NODES if other[:2] != node[:2]]
        assert ball.score(node, ancestors[-1]) > ball.score(node, strangers).max()
    assert (
        np.mean(ball.generality([p[1] for p in TREE]) > ball.generality([p[0] for p in TREE]))
        > 0.95
    )
    assert ball.entailment("r012", "r0") > 0 > ball.entailment("r0", "r012")


@pytest.mark.parametrize("context", ["right", "symmetric"])
def test_breadth_equals_its_formula_on_the_dense_counts(chains, context):
    table = chains[context].matrix().toarray()
    shares, times = table.sum(1, keepdims=True) / table.sum(), table.sum(0)
    left_out = (np.maximum(table - 1, 0) + 300 * shares) / (times - 1 + 300)
    expected = 0.15 * np.log(1 + times) - np.sum(table / times * np.log(left_out / shares), 0)
    np.testing.assert_allclose(breadths(chains[context]), expected - expected.mean(), atol=1e-6)


def test_a_broad_word_gets_a_broad_gaussian(gaussians):
    kinds = [word for word in gaussians.words if word.startswith("kind")]
    assert gaussians.generality("thing") > gaussians.generality(kinds).max()
    assert gaussians.entailment("kind00", "thing") > gaussians.entailment("thing", "kind00")
    assert {word for word, _ in gaussians.most_similar("kind00", topn=2)} == {"kind01", "kind02"}


@pytest.mark.parametrize("name", ["ball", "gaussians"])
def test_every_way_of_asking_uses_the_geometry(request, hilbert, name):
    request.getfixturevalue(name).save("model")
    model, served = ht.load("model"), tf.saved_model.load("model")
    first, second = model.words[:6], model.words[3:9]
    tensors = tf.constant([*first, "unknown"]), tf.constant([*second, first[0]])
    scores = served.signatures["score"](context=tensors[0], focal=tensors[1])["score"]
    np.testing.assert_allclose(scores, [*model.score(first, second), 0], rtol=1e-5)
    scores = served.signatures["entailment"](specific=tensors[0], general=tensors[1])["score"]
    np.testing.assert_allclose(scores, [*model.entailment(first, second), 0], rtol=1e-5)
    found = served.signatures["most_similar"](words=tensors[0], topn=tf.constant(3))
    words, nearness = zip(*model.most_similar(first[0], topn=3), strict=True)
    assert [word.decode() for word in found["words"][0].numpy()] == list(words)
    np.testing.assert_allclose(found["cosines"][0], nearness, rtol=1e-5)
    assert model.similarity(first[0], words[0]) == pytest.approx(nearness[0])
    assert words[0] in hilbert("query", "--model_dir=model", first[0])[1]
    assert "misrepresents" in hilbert("export", "--model_dir=model", "--output=v.txt")[2]
    with pytest.raises(ht.HilbertError, match="cannot be added"):
        model.most_similar(first[:2])
    with pytest.raises(ht.HilbertError, match="whole sentences needs --model=dual"):
        NeighbourScores.from_pretrained(model)


def test_a_geometry_can_be_sent_to_another_process(ball, gaussians):
    for model in ball, gaussians:
        pair = model.words[:2]
        assert pickle.loads(pickle.dumps(model)).entailment(*pair) == model.entailment(*pair)
