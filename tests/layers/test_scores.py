import numpy as np
import pytest
import tensorflow as tf

from hilbert_tf import layers

ONE, OTHER = [[1.0, 2.0], [3.0, -1.0]], [[0.5, 0.0], [2.0, 1.0]]


@pytest.mark.parametrize(
    ("layer", "weights", "expected"),
    [
        (layers.DualScore, [ONE, OTHER, [0.1, 0.2], [10, 20]], [4 + 20.1, 1.5 + 10.2]),
        (layers.VectorScore, [ONE, [0.1, 0.2]], [1.3, 1.3]),
        (layers.RMapScore, [ONE, [0.1, 0.2], OTHER], [11.5 + 0.3, -2.5 + 0.3]),
    ],
)
def test_scores_equal_values_worked_out_by_hand(layer, weights, expected):
    score = layer(2, 2)
    score.build()
    score.set_weights([np.array(weight) for weight in weights])
    np.testing.assert_allclose(score([np.array([0, 1]), np.array([1, 0])]), expected, rtol=1e-6)


@pytest.mark.parametrize("wrong", [-1, 5])
def test_an_id_out_of_range_is_named(wrong):
    with pytest.raises(tf.errors.InvalidArgumentError, match=f"(?s)focal id .* 0 and 4.*{wrong}"):
        layers.DualScore(5, 2)([np.array([0]), np.array([wrong])])
