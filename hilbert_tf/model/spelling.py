"""What spelling says about a word's vector: a ridge regression on its character n-grams."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from hilbert_tf.arrays import row_blocks, row_lengths
from hilbert_tf.runtime.replicas import ALONE, Replicas
from hilbert_tf.text.ngrams import ngram_matrix
from hilbert_tf.text.vocabulary import Vocabulary

if TYPE_CHECKING:
    from scipy.sparse import csr_array

RIDGE = 1.0
# An n-gram that n words share is scaled by n to this power. So a common ending is trusted less
# than a rare stem, and the system is well enough conditioned for a few iterations.
SHARING_POWER = -0.25
ITERATIONS = 4
COLUMNS_AT_ONCE = 32
FEWEST_COLUMNS = 8
VALUES_AT_ONCE = 1 << 22
HASHED_WORDS = 1 << 13  # at once

THIN = 30  # the prediction counts twice for a word seen so often, and up to three times below

HELD_OUT_EVERY = 10
SAMPLE_WORDS = 1 << 16
SAMPLE_COLUMNS = 32
LEAST_CORRELATION = 0.05
LEAST_STANDARD_ERRORS = 5

BUCKETS_A_WORD = 32  # they cost little, since no table of them is kept
FEWEST_BUCKETS = 1 << 15
MOST_BUCKETS = 1 << 23


def add_spelling(
    table: np.ndarray,
    vocabulary: Vocabulary,
    frequencies: np.ndarray,
    amount: float,
    threads: int,
    replicas: Replicas = ALONE,
) -> float:
    """Turns each row of `table`, in place, towards what words spelt like it predict.

    Returns `amount`, or 0 if spelling predicts nothing of held-out words, as with codes and ids.
    """
    buckets = min(MOST_BUCKETS, max(FEWEST_BUCKETS, BUCKETS_A_WORD * len(table)))
    ngrams = hashed_ngrams(vocabulary.words, buckets, vocabulary)
    lengths = row_lengths(table)
    sample = table[:SAMPLE_WORDS, :SAMPLE_COLUMNS] / lengths[:SAMPLE_WORDS]
    if not replicas.of_chief(np.array(_predicts(ngrams, sample))):
        return 0.0
    regression = Regression(ngrams, gives_coefficients=False)
    del ngrams
    weights = (amount * (1 + 2 * THIN / (THIN + frequencies))).astype(np.float32)[:, None]

    def turned(columns: slice) -> np.ndarray:
        directions = table[:, columns] / lengths
        return directions + weights * regression.fitted(directions)

    fill_by_columns(table, turned, rows=len(table), threads=threads, replicas=replicas)
    table *= lengths / row_lengths(table)
    return amount


class _Solved(NamedTuple):
    """(X X' + RIDGE I) solution = targets - residual."""

    solution: np.ndarray
    residual: np.ndarray


class Regression:
    """B = X' (X X' + RIDGE I)^-1 Y, by conjugate gradients, with X's columns scaled.

    Most n-grams are in one word alone, and so add only to the diagonal of X X'.

    Args:
        gives_coefficients: Whether to keep the matrix that `coefficients` needs.
    """

    def __init__(self, ngrams: "csr_array", gives_coefficients: bool = True) -> None:
        words, buckets = ngrams.shape
        sharers = np.bincount(ngrams.indices).astype(np.float32)
        scales = np.maximum(sharers, 1) ** np.float32(SHARING_POWER)
        self._scaled_transposed = None
        if gives_coefficients:
            scaled = ngrams.data * (scales**2)[ngrams.indices]
            self._scaled_transposed = _with_data(ngrams, scaled).T.tocsr()
            del scaled
        is_shared = (sharers > 1)[ngrams.indices]

        own_squares = _with_data(ngrams, np.where(is_shared, 0, ngrams.data**2))
        self._diagonal = (own_squares @ np.ones(buckets, np.float32))[:, None] + np.float32(RIDGE)
        del own_squares

        # The matrix of the shared n-grams alone, which are numbered anew.
        numbers = np.cumsum(sharers > 1, dtype=np.int32) - 1
        columns = numbers[ngrams.indices[is_shared]]
        offsets = np.pad(np.cumsum(is_shared, dtype=np.int32), (1, 0))[ngrams.indptr]
        values = ngrams.data[is_shared] * scales[sharers > 1][columns]
        shape = (words, columns.max(initial=0) + 1)
        self._shared = type(ngrams)((values, columns, offsets), shape)
        self._shared_transposed = self._shared.T.tocsr()

    def fitted(self, targets: np.ndarray) -> np.ndarray:
        """X B."""
        solution, residual = self._solve(targets)
        return targets - residual - RIDGE * solution

    def coefficients(self, targets: np.ndarray) -> np.ndarray:
        """B, for the n-grams as they were before scaling."""
        from hilbert_tf.runtime.sparse_product import product  # imports SciPy

        assert self._scaled_transposed is not None
        return product(self._scaled_transposed, self._solve(targets).solution)

    def _solve(self, targets: np.ndarray) -> _Solved:
        from hilbert_tf.runtime.sparse_product import add_product, product  # imports SciPy

        residual = np.array(targets, np.float32, order="C")
        solution = np.zeros_like(residual)
        direction = residual.copy()
        size = _dot(residual, residual)
        for _ in range(ITERATIONS):
            if size < 1e-12:
                break
            image = self._diagonal * direction
            add_product(image, self._shared, product(self._shared_transposed, direction))
            step = size / _dot(direction, image)
            solution += step * direction
            residual -= step * image
            size_before = size
            size = _dot(residual, residual)
            direction *= size / size_before
            direction += residual
        return _Solved(solution, residual)


def _predicts(ngrams: "csr_array", sample: np.ndarray) -> bool:
    """Whether a fit to most of the frequent words foretells the others."""
    ngrams = ngrams[: len(sample)]
    used, columns = np.unique(ngrams.indices, return_inverse=True)
    ngrams = type(ngrams)((ngrams.data, columns, ngrams.indptr), (len(sample), len(used)))
    centred = sample - sample.mean(axis=0)
    is_held_out = np.arange(len(sample)) % HELD_OUT_EVERY == 0
    coefficients = Regression(ngrams[~is_held_out]).coefficients(centred[~is_held_out])
    guess = ngrams[is_held_out] @ coefficients
    truth = centred[is_held_out]
    correlation = np.vdot(guess, truth) / max(np.linalg.norm(guess) * np.linalg.norm(truth), 1e-30)
    return bool(correlation > max(LEAST_CORRELATION, LEAST_STANDARD_ERRORS / truth.size**0.5))


def hashed_ngrams(words: Sequence[str], buckets: int, vocabulary: Vocabulary) -> "csr_array":
    """Of words that are normalised as the vocabulary's are."""
    from scipy import sparse  # a query never needs it

    parts = (words[rows] for rows in row_blocks(len(words), HASHED_WORDS))
    blocks = [ngram_matrix(part, buckets, vocabulary.lowercase, vocabulary.rules) for part in parts]
    return sparse.vstack(blocks, "csr")


def _with_data(matrix: "csr_array", data: np.ndarray) -> "csr_array":
    return type(matrix)((data, matrix.indices, matrix.indptr), matrix.shape)


def fill_by_columns(
    table: np.ndarray,
    values_of: Callable[[slice], np.ndarray],
    rows: int,
    threads: int,
    replicas: Replicas,
) -> None:
    """Fills runs of columns, few enough that so many `rows` of them take little memory.

    The threads, and the processes of the replicas, each take some of the runs.
    """
    width = max(FEWEST_COLUMNS, min(COLUMNS_AT_ONCE, VALUES_AT_ONCE // rows))
    runs = row_blocks(table.shape[1], width)
    own = replicas.own_share(runs)

    def fill(columns: slice) -> None:
        table[:, columns] = values_of(columns) if columns in own else 0

    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(fill, runs))
    replicas.add_up(table)


def _dot(one: np.ndarray, other: np.ndarray) -> float:
    return float(np.einsum("ij,ij->i", one, other).sum(dtype=np.float64))  # no BLAS threads
