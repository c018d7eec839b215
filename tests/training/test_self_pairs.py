import numpy as np
import pytest
import tensorflow as tf
from scipy import sparse

from hilbert_tf.counts.cells import diagonal
from hilbert_tf.layers.catalogue import SCORES
from hilbert_tf.training.target import Target
from hilbert_tf.training.tiles.estimators import Dense
from hilbert_tf.training.tiles.feed import as_tensors
from hilbert_tf.training.tiles.objectives import HilbertMLE
from hilbert_tf.training.tiles.self_pairs import SelfPairMaths


def random_score(name):
    random, score = np.random.default_rng(0), SCORES[name](30, 6)
    score.build()
    score.set_weights([random.normal(0, 0.4, weight.shape) for weight in score.weights])
    return score


def summed_gradients(maths, score, tiles):
    found = {weight.name: np.zeros(weight.shape) for weight in score.weights}
    for tile in tiles:
        for weight, rows, values in maths.gradients(as_tensors(tile)):
            found[weight.name][rows.numpy()] += values.numpy()
    return found


@pytest.mark.parametrize(("name", "context"), [("vector", "symmetric"), ("rmap", "right")])
def test_a_pass_adds_up_to_the_gradient_and_loss_of_all_cells(chains, name, context):
    score, target = random_score(name), Target.of(chains[context], temperature=2)
    joint = chains[context].matrix().toarray() / chains[context].total
    independent = np.outer(joint.sum(axis=1), joint.sum(axis=0))
    weight = (independent**0.5 / np.mean(independent**0.5)).astype("float32")
    exp_pmi = (joint / independent).astype("float32")
    with tf.GradientTape() as tape:
        psi = score([np.arange(30)[:, None], np.arange(30)[None]])
        loss = tf.reduce_sum(weight * (tf.exp(psi) - exp_pmi * (psi + 1 - np.log(exp_pmi))))
    expected = tape.gradient(loss, score.trainable_weights)

    maths = SelfPairMaths(score, HilbertMLE(), "float32", target)
    found = summed_gradients(maths, score, map(Dense(target, 10, seed=0), range(9)))
    for variable, gradient in zip(score.trainable_weights, expected, strict=True):
        np.testing.assert_allclose(found[variable.name], tf.convert_to_tensor(gradient), atol=2e-3)
    whole = as_tensors(Dense(target, 30, seed=0)(0))
    assert float(maths.loss(whole)) == pytest.approx(float(loss) / 900, rel=1e-4)


def test_a_long_vector_is_pulled_back_by_a_tile_that_has_its_word_on_one_side_only(chains):
    score, target = random_score("vector"), Target.of(chains["symmetric"], temperature=2)
    tiles = map(Dense(target, 10, seed=0), range(9))
    tile = next(each for each in tiles if each.context.ids[0] not in each.focal.ids)
    word = tile.context.ids[0]
    vectors = np.zeros((30, 6))
    vectors[word, 0] = 3  # at right angles to all others
    score.set_weights([vectors, np.zeros(30)])
    maths = SelfPairMaths(score, HilbertMLE(), "float32", target)
    assert summed_gradients(maths, score, [tile])["vectors"][word, 0] > 1000


def test_the_diagonal_is_read_across_strips():
    matrix = sparse.random_array((600, 600), density=0.5, format="csr", rng=0)
    np.testing.assert_array_equal(diagonal(matrix), np.diag(matrix.toarray()))
