import numpy as np
import pytest

from hilbert_tf.adam import Adam, linear_decay


def weighted_mean(history, beta):
    """What a bias-corrected moving average is, in closed form."""
    return np.average(history, axis=0, weights=beta ** np.arange(len(history))[::-1])


@pytest.mark.parametrize("shared", [False, True])
@pytest.mark.parametrize("decay", [0.0, 0.3])
def test_updates_follow_the_closed_form_of_the_moments(shared, decay):
    random = np.random.default_rng(0)
    values = random.normal(size=(3, 4))
    gradients = random.normal(size=(12, 3, 4)) * [0.01, 1, 10, 100]
    rates = random.uniform(0.01, 0.1, (12, 3, 1))
    expected = values.copy()
    adam = Adam(values, weight_decay=decay, shared_second_moment=shared)
    for step, rate in enumerate(rates):
        adam.step(gradients[step], rate)
        so_far = gradients[: step + 1]
        square = weighted_mean(so_far**2, 0.99)
        size = np.sqrt(square.mean() if shared else square)
        expected -= rate * (weighted_mean(so_far, 0.9) / size + decay * expected)
        np.testing.assert_allclose(values, expected, atol=1e-9)


def test_it_reaches_the_least_squares_solution():
    random = np.random.default_rng(1)
    design = random.normal(size=(30, 4))
    wanted = random.normal(size=30)
    values = np.zeros(4, np.float32)
    adam = Adam(values)
    for step in range(400):
        adam.step(design.T @ (design @ values - wanted), linear_decay(0.05, step, 400))
    np.testing.assert_allclose(values, np.linalg.lstsq(design, wanted, rcond=None)[0], atol=1e-4)
