import keras
import numpy as np
import pytest
import tensorflow as tf

from hilbert_tf.layers.catalogue import SCORES
from hilbert_tf.layers.score import RowGradient
from hilbert_tf.training.tiles.feed import as_tensors
from hilbert_tf.training.tiles.objectives import HilbertMLE
from hilbert_tf.training.tiles.optimiser import RowAdam
from hilbert_tf.training.tiles.step import TileMaths
from hilbert_tf.training.tiles.tile import Edge, Tile


def random_tile(random):
    """Its rows and columns share some words, which one-table scores must add up."""
    context, focal = (
        Edge(np.array(ids), random.uniform(0.5, 2, len(ids)), random.uniform(0.5, 2, len(ids)))
        for ids in ([0, 2, 3, 7, 8], [7, 1, 2, 5])
    )
    return as_tensors(Tile(context, focal, 1, random.poisson(1.0, (5, 4))))


@pytest.mark.parametrize(("precision", "tolerance"), [("float32", 1e-5), ("bfloat16", 0.03)])
@pytest.mark.parametrize("name", SCORES)
def test_hand_written_gradients_equal_autodiff(name, precision, tolerance):
    random = np.random.default_rng(0)
    score = SCORES[name](9, 6, **({"relations": 3} if name == "typed" else {}))
    score.build()
    score.set_weights([random.normal(0, 0.4, weight.shape) for weight in score.weights])
    context, focal, relation, counts = tile = random_tile(random)

    with tf.GradientTape() as tape:
        psi = score([context.ids[:, None], focal.ids[None], relation][: len(score.roles)])
        weight = context.weight[:, None] * focal.weight
        exp_pmi = counts * context.scale[:, None] * focal.scale / weight
        loss = -tf.reduce_sum(weight * (exp_pmi * psi - tf.exp(psi)))  # eq. 13, negated
    expected = tape.gradient(loss, score.trainable_weights)

    found = {weight.name: np.zeros(weight.shape) for weight in score.weights}
    for weight, rows, values in TileMaths(score, HilbertMLE(), precision).gradients(tile):
        found[weight.name][rows.numpy()] += values.numpy()
    for weight, gradient in zip(score.trainable_weights, expected, strict=True):
        gradient = tf.convert_to_tensor(gradient).numpy()
        assert np.abs(found[weight.name] - gradient).max() < tolerance * np.abs(gradient).max()


def test_the_residual_is_the_derivative_of_a_loss_that_is_zero_at_pmi():
    objective, weight, observed = HilbertMLE(), tf.constant([2.0, 3, 1]), tf.constant([1.0, 9, 0])
    score = tf.Variable([0.3, -1.0, 0.5])
    with tf.GradientTape() as tape:
        loss = objective.loss(score, weight, observed)
    residual = objective.residual(score, weight, observed)
    np.testing.assert_allclose(tape.gradient(loss, score), residual, rtol=1e-6)
    at_pmi = tf.constant([np.log(1 / 2), np.log(3), -50], tf.float32)
    np.testing.assert_allclose(objective.loss(at_pmi, weight, observed), 0, atol=1e-5)


@pytest.mark.parametrize("beta", [0.9, 0.0])
def test_row_adam_equals_numpy_and_leaves_other_rows_alone(beta):
    random = np.random.default_rng(0)
    table = random.normal(size=(4, 3))
    weight = keras.Variable(table.astype("float32"), name="vectors")
    optimiser = RowAdam([weight], {"vectors": 0.5}, beta)
    mean, square, count = np.zeros((4, 3)), np.zeros(4), np.zeros(4)
    for rows, size in ([0, 2], 1), ([2, 1], 1), ([0, 2], 1e6), ([0, 1], 1):
        values = random.normal(0, size, (2, 3)).astype("float32")
        optimiser.apply([RowGradient(weight, tf.constant(rows), values)], tf.constant(0.1))
        for row, gradient in zip(rows, values + 0.5 * table[rows], strict=True):
            if count[row]:
                usual = np.sqrt(square[row] / (1 - 0.99 ** count[row]))
                gradient *= min(1, 4 * usual / np.sqrt(np.mean(gradient**2)))
            count[row] += 1
            mean[row] = beta * mean[row] + (1 - beta) * gradient
            square[row] = 0.99 * square[row] + 0.01 * np.mean(gradient**2)
            spread = np.sqrt(square[row] / (1 - 0.99 ** count[row]))
            table[row] -= 0.1 * mean[row] / (1 - beta ** count[row]) / spread
    np.testing.assert_allclose(weight.numpy(), table, atol=1e-5)
