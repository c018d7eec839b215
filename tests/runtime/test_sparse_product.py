import numpy as np
import pytest
from scipy import sparse

from hilbert_tf.runtime import sparse_product


@pytest.mark.parametrize("seed", range(12))
def test_it_equals_the_dense_product_for_any_blocks(monkeypatch, seed):
    random = np.random.default_rng(seed)
    monkeypatch.setattr(sparse_product, "CACHED_BYTES", int(random.integers(8, 4000)))
    monkeypatch.setattr(sparse_product, "FEWEST_BLOCK_CELLS", 1)
    monkeypatch.setattr(sparse_product, "FEWEST_COMPILED_TERMS", 0)
    rows, columns, dim = random.integers(1, 70, 3)
    is_filled = random.random((rows, columns)) < random.random((rows, 1)) ** 2
    dense = random.normal(size=(rows, columns)) * is_filled
    matrix = sparse.csr_array(dense)
    if seed % 2:  # the columns of a row may come in any order
        shuffled = random.permutation(columns)
        matrix, dense = matrix[:, shuffled], dense[:, shuffled]
    table = random.normal(size=(dim, columns)).T
    sums = np.ones((rows, dim), np.float32)
    sparse_product.add_product(sums, matrix, table)
    np.testing.assert_allclose(sums, 1 + dense @ table, atol=1e-4)


def test_shapes_that_would_read_out_of_bounds_are_refused():
    with pytest.raises(ValueError, match="Cannot add"):
        sparse_product.product(sparse.eye_array(3, format="csr"), np.ones((2, 4)))
