"""What spelling says about a word's vector: a ridge regression on its character n-grams."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from scipy import sparse

from hilbert_tf.text.ngrams import ngram_matrix

RIDGE = 0.3
# An n-gram that n words share is scaled by n to this power. So a common ending is trusted less
# than a rare stem, and the system is well enough conditioned for a few iterations.
SHARING_POWER = -0.25
ITERATIONS = 8
COLUMNS_AT_ONCE = 32

HELD_OUT_EVERY = 10
LEAST_CORRELATION = 0.05
LEAST_STANDARD_ERRORS = 5


class Spelling:
    """The n-grams of a vocabulary, as a sparse [words, buckets] `matrix`."""

    def __init__(self, words: Sequence[str], buckets: int, lowercase: bool) -> None:
        self.matrix = ngram_matrix(words, buckets, lowercase)

    def fit(self, targets: np.ndarray, threads: int, table: np.ndarray | None = None) -> np.ndarray:
        """The nearest to `targets` that `matrix @ table` can come.

        Args:
            table: Where to keep the n-grams' rows, [buckets, dim], if they are wanted.
        """
        predicted, regression = np.empty(targets.shape, np.float32), _Regression(self.matrix)

        def fill(first: int) -> None:
            columns = slice(first, first + COLUMNS_AT_ONCE)
            rows = regression(targets[:, columns])
            predicted[:, columns] = self.matrix @ rows
            if table is not None:
                table[:, columns] = rows

        with ThreadPoolExecutor(threads) as pool:
            list(pool.map(fill, range(0, targets.shape[1], COLUMNS_AT_ONCE)))
        return predicted

    def predicts(self, targets: np.ndarray) -> bool:
        """Whether a fit to most words foretells the others. For codes and ids it does not."""
        held = np.arange(len(targets)) % HELD_OUT_EVERY == 0
        sample = targets[:, :COLUMNS_AT_ONCE] - targets[:, :COLUMNS_AT_ONCE].mean(axis=0)
        guess, truth = (
            self.matrix[held] @ _Regression(self.matrix[~held])(sample[~held]),
            sample[held],
        )
        correlation = np.vdot(guess, truth) / max(
            np.linalg.norm(guess) * np.linalg.norm(truth), 1e-30
        )
        return bool(correlation > max(LEAST_CORRELATION, LEAST_STANDARD_ERRORS / truth.size**0.5))


class _Regression:
    """B = X' (X X' + RIDGE I)^-1 Y, by conjugate gradients, with X's columns scaled."""

    def __init__(self, matrix: sparse.csr_array) -> None:
        sharers = np.bincount(matrix.indices, minlength=matrix.shape[1])
        self._scale = (np.maximum(sharers, 1) ** SHARING_POWER).astype(np.float32)
        self._features = sparse.csr_array(matrix * self._scale)
        self._transposed = self._features.T.tocsr()

    def __call__(self, targets: np.ndarray) -> np.ndarray:
        residual = np.array(targets, np.float32, order="C")
        solution, direction = np.zeros_like(residual), residual.copy()
        size = _dot(residual, residual)
        for _ in range(ITERATIONS):
            if size < 1e-12:
                break
            image = self._features @ (self._transposed @ direction) + RIDGE * direction
            step = size / _dot(direction, image)
            solution += step * direction
            residual -= step * image
            size, before = _dot(residual, residual), size
            direction = residual + size / before * direction
        return self._scale[:, None] * (self._transposed @ solution)


def _dot(one: np.ndarray, other: np.ndarray) -> float:
    return float(np.einsum("ij,ij->i", one, other).sum(dtype=np.float64))  # no BLAS threads
