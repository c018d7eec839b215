"""Ridge regression of many targets on one sparse design."""

import math
from collections.abc import Callable

import numpy as np
from scipy import sparse
from scipy.sparse import linalg

ITERATIONS = 15


def ridge_regression(design: sparse.csr_array, targets: np.ndarray, ridge: float) -> np.ndarray:
    """The X that minimises |design @ X - targets|² + ridge |X|², by conjugate gradients."""
    shape = (design.shape[1], targets.shape[1])
    diagonal = (design * design).sum(axis=0)[:, None] + ridge

    def operator(apply: Callable[[np.ndarray], np.ndarray]) -> linalg.LinearOperator:
        """On the flattened table, so that one solve serves every dimension."""
        size = math.prod(shape)
        return linalg.LinearOperator(
            (size, size), lambda flat: apply(flat.reshape(shape)), dtype=np.float32
        )

    normal = operator(lambda rows: design.T @ (design @ rows) + ridge * rows)
    preconditioner = operator(lambda rows: rows / diagonal)
    right_side = (design.T @ targets).ravel()
    solution, _ = linalg.cg(normal, right_side, maxiter=ITERATIONS, M=preconditioner)
    return solution.reshape(shape)
