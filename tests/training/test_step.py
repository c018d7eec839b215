"""The step against autodiff of each paper's loss, written out here over all cells."""

import functools
import gc

import numpy as np
import pytest
import tensorflow as tf

import hilbert_tf as ht
from hilbert_tf.training.tiles.backends import on_tensorflow
from hilbert_tf.training.tiles.estimators import Dense
from hilbert_tf.training.tiles.objectives import OBJECTIVES
from hilbert_tf.training.tiles.optimiser import RowAdam

FORMULAS = {
    "dual": lambda w: (w["covectors"], w["context_bias"], w["focal_bias"]),
    "vector": lambda w: (w["vectors"], w["word_bias"], w["word_bias"]),
    "rmap": lambda w: (w["vectors"] @ w["covector_map"], w["word_bias"], w["word_bias"]),
    "typed": lambda w: (
        w["covectors"] @ w["relation_maps"][1],
        w["context_bias"] + w["relation_bias"][1],
        w["focal_bias"],
    ),
}


def autodiff(weights, model, loss_of):
    """The loss and its gradients. `loss_of` takes psi for every pair, and the weights."""
    with tf.GradientTape() as tape:
        tape.watch(tensors := {name: tf.constant(values) for name, values in weights.items()})
        covectors, context_bias, focal_bias = FORMULAS[model](tensors)
        psi = covectors @ tf.transpose(tensors["vectors"]) + context_bias[:, None] + focal_bias
        loss = tf.reduce_sum(loss_of(psi, tensors))
    found = tape.gradient(loss, tensors, unconnected_gradients="zero")
    return float(loss), {name: tf.convert_to_tensor(s).numpy() for name, s in found.items()}


def tempered_likelihood(joint, independent):
    """Eq. 11 at temperature 2, negated, and zero where psi is PMI."""
    weight, exp_pmi = independent**0.5 / np.mean(independent**0.5), joint / independent
    least = exp_pmi * (1 - np.log(np.maximum(exp_pmi, 1e-30)))
    return lambda psi, _: weight * (tf.exp(psi) - exp_pmi * psi - least)


@pytest.mark.parametrize(
    ("model", "precision", "fused"),
    [(model, "float32", False) for model in FORMULAS] + [("dual", "bfloat16", True)],
)
def test_a_pass_adds_up_to_the_gradient_and_loss_of_all_cells(
    chains, treebank, prepared, slopes, monkeypatch, model, precision, fused
):
    monkeypatch.setattr(on_tensorflow, "FEWEST_FUSED_CELLS", 0 if fused else 10**9)
    counts = chains["symmetric" if model == "vector" else "right"]
    counts = ht.count(treebank, context="typed") if model == "typed" else counts
    options = {"model": model, "precision": precision, "temperature": 2, "damping": 0}
    target, step, weights = prepared(counts, context_smoothing=1, **options)
    slice, table = int(model == "typed"), counts.matrix(*counts.relations[1:2]).toarray()
    independent = np.outer(table.sum(axis=1), table.sum(axis=0)) / table.sum() ** 2
    if slice:  # its priors are smoothed
        independent = np.outer(target.context.prior[slice], target.focal.prior[slice])
    loss, expected = autodiff(weights, model, tempered_likelihood(table / table.sum(), independent))

    blocks = 1 if fused else 2
    tiles = map(Dense(target, len(table) // blocks, [0], slice), range(blocks**2))
    for name, found in slopes(step, weights, tiles).items():
        bound = (0.03 if fused else 1e-4) * np.abs(expected[name]).max()
        np.testing.assert_allclose(found, expected[name], atol=bound, err_msg=name)
    tables = {name: tf.constant(values, tf.float32) for name, values in weights.items()}
    whole = on_tensorflow.as_tensors(Dense(target, len(table), [0], slice)(0))
    assert float(step.loss(tables, whole)) == pytest.approx(
        loss / table.size, rel=0.02 * fused + 1e-4
    )


def published_loss(name, table):
    total, rows, columns = table.sum(), table.sum(axis=1)[:, None], table.sum(axis=0)
    seen, log_count = table > 0, np.log(np.where(table > 0, table, 1))

    def loss(psi, weights):
        if name == "sgns":
            noise, logit = 5 * columns * rows**0.75 / np.sum(rows**0.75), psi - np.log(5)
            return table * tf.nn.softplus(-logit) + noise * tf.nn.softplus(logit)
        error = psi + np.log(rows * columns / total) - log_count
        if name == "swivel":
            return tf.where(seen, (0.1 + 0.25 * table**0.5) * error**2 / 2, tf.nn.softplus(error))
        if name == "lds":
            sums = weights["covectors"][:, None] + weights["vectors"]
            error = tf.reduce_sum(sums**2, axis=-1) / 2 + weights["level"] - log_count
        return np.minimum(table / 100, 1) ** 0.75 * error**2

    return loss


@pytest.mark.parametrize("name", ["sgns", "glove", "swivel", "lds"])
def test_gradients_are_those_of_the_published_loss(prepared, slopes, name):
    lines = [["a", "b", "c", "a"]] * 90 + [["c", "d", "a"]] * 7
    counts = ht.count(lines, context="right", subsample=0)
    target, step, weights = prepared(counts, objective=name)
    assert ((table := counts.matrix().toarray()) == 0).any()
    _, expected = autodiff(weights, "dual", published_loss(name, table))
    found = slopes(step, weights, [Dense(target, 10, [0])(0)])
    found, expected = (np.concatenate([np.ravel(s[n]) for n in weights]) for s in (found, expected))
    np.testing.assert_allclose(
        found / np.linalg.norm(found), expected / np.linalg.norm(expected), atol=1e-4
    )


@pytest.mark.parametrize(
    "objective",
    [kind() for kind in OBJECTIVES.values()] + [OBJECTIVES["hilbert"](damping=k) for k in (0, 2)],
    ids=repr,
)
def test_the_residual_is_the_derivative_of_a_loss_that_is_zero_at_pmi(objective):
    weight, pmi = tf.constant([2.0, 3, 1]), tf.constant([-0.7, 1.1, 4.0])
    term = weight * tf.exp(pmi) if objective.weighted else pmi
    with tf.GradientTape() as tape:
        loss = objective.loss(score := tf.Variable([0.3, -1.0, 0.5]), weight, term)
    residual = objective.residual(score, weight, term)
    np.testing.assert_allclose(tape.gradient(loss, score), residual, rtol=1e-5)
    assert np.abs(residual).min() > 0.1
    np.testing.assert_allclose(objective.loss(pmi, weight, term), 0, atol=1e-4)
    np.testing.assert_allclose(objective.residual(pmi, weight, term), 0, atol=1e-4)


def test_damping_by_hand():
    found = OBJECTIVES["hilbert"](damping=2).residual(tf.math.log(6.0), 0.5, 1.0)
    assert float(found) == pytest.approx((0.5 * 6 - 1) * 2 / (2 + 6))


def test_a_long_vector_is_pulled_back_by_a_tile_that_has_its_word_on_one_side_only(
    chains, prepared, slopes
):
    target, step, _ = prepared(chains["symmetric"], model="vector", temperature=2, damping=0)
    tiles = map(Dense(target, 10, [0]), range(9))
    tile = next(each for each in tiles if each.context.ids[0] not in each.focal.ids)
    weights = {"vectors": np.zeros((30, 6)), "word_bias": np.zeros(30)}
    weights["vectors"][word := tile.context.ids[0], 0] = 3  # at right angles to all others
    assert slopes(step, weights, [tile])["vectors"][word, 0] > 1000


def test_the_step_is_pure_and_moves_only_the_rows_of_its_tile(chains, prepared):
    target, step, weights = prepared(chains["right"])
    state = {name: step.optimiser.init(np.float32(values)) for name, values in weights.items()}
    tile = Dense(target, 10, [0])(0)._replace(rate=np.float32(0.1))
    given = on_tensorflow.as_tensors((state, tile))
    first, again = step(*given), step(*given)
    tf.nest.map_structure(np.testing.assert_array_equal, (first, given[0]), (again, state))
    moved = np.flatnonzero((first["vectors"].values.numpy() != state["vectors"].values).any(axis=1))
    np.testing.assert_array_equal(moved, tile.focal.ids)


@pytest.mark.parametrize("beta", [0.9, 0.0])
def test_row_adam_equals_numpy(beta):
    random, optimiser = np.random.default_rng(0), RowAdam(beta)
    table = random.normal(size=(4, 3))
    state = optimiser.init(table.astype("float32"))
    mean, square, count = np.zeros((4, 3)), np.zeros(4), np.zeros(4)
    for rows, size in ([0, 2], 1), ([2, 1], 1), ([0, 2], 1e6), ([0, 1], 1):
        values = random.normal(0, size, (2, 3)).astype("float32")
        moved = optimiser.update(
            state.map(functools.partial(tf.gather, indices=rows)), tf.constant(values), 0.1
        )
        for name, part in state.arrays().items():
            part[rows] = moved.arrays()[name]
        for row, gradient in zip(rows, values, strict=True):
            if count[row]:
                usual = np.sqrt(square[row] / (1 - 0.99 ** count[row]))
                gradient *= min(1, 4 * usual / np.sqrt(np.mean(gradient**2)))
            count[row] += 1
            mean[row] = beta * mean[row] + (1 - beta) * gradient
            square[row] = 0.99 * square[row] + 0.01 * np.mean(gradient**2)
            spread = np.sqrt(square[row] / (1 - 0.99 ** count[row]))
            table[row] -= 0.1 * mean[row] / (1 - beta ** count[row]) / spread
    np.testing.assert_allclose(state.values, table, atol=1e-5)


def test_a_table_on_the_host_is_writable_and_outlives_its_variable():
    table = on_tensorflow.as_state(np.zeros((300, 300), np.float32))
    on_tensorflow.put(table, tf.ones([1, 300]), tf.constant([7]))
    values, again = on_tensorflow.to_host(table), on_tensorflow.to_host(table)
    assert np.shares_memory(values, again) or tf.config.list_logical_devices("GPU")
    del table, again
    gc.collect()
    others = [tf.fill([300, 300], 5.0) for _ in range(4)]  # they would take freed memory
    values[8] = 2
    assert values.sum() == 900 and all(other.numpy().min() == 5 for other in others)
