"""What spelling says about a word's vector: a ridge regression on its character n-grams."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from hilbert_tf.arrays import row_blocks, row_lengths
from hilbert_tf.text.ngrams import ngram_matrix
from hilbert_tf.text.normal_form import Case
from hilbert_tf.text.vocabulary import Vocabulary

RIDGE = 1.0
# An n-gram that n words share is scaled by n to this power. So a common ending is trusted less
# than a rare stem, and the system is well enough conditioned for a few iterations.
SHARING_POWER = -0.25
ITERATIONS = 4
COLUMNS_AT_ONCE, VALUES_AT_ONCE = 25, 1 << 22
WORDS_AT_ONCE = 1 << 16

THIN = 30  # the prediction counts twice for a word seen so often, and up to three times below

HELD_OUT_EVERY, SAMPLE_COLUMNS = 10, 32
LEAST_CORRELATION = 0.05
LEAST_STANDARD_ERRORS = 5

BUCKETS_A_WORD, FEWEST_BUCKETS = 4, 4096
UNSTORED_BUCKETS = 8  # times as many, since they cost little where no table is kept
MISSPELT_SHARE, SHORTEST_MISSPELT = 0.2, 5


def add_spelling(
    table: np.ndarray,
    vocabulary: Vocabulary,
    frequencies: np.ndarray,
    amount: float,
    threads: int,
) -> float:
    """Turns each row of `table`, in place, towards what words spelt like it predict.

    Returns `amount`, or 0 if spelling predicts nothing of held-out words, as with codes and ids.
    """
    buckets = min(1 << 23, UNSTORED_BUCKETS * usual_buckets(len(table)))
    ngrams = _ngrams(vocabulary.words, buckets, vocabulary.lowercase)
    lengths = row_lengths(table)
    if not _predicts(ngrams, (table[:WORDS_AT_ONCE, :SAMPLE_COLUMNS] / lengths[:WORDS_AT_ONCE])):
        return 0.0
    regression = Regression(ngrams)
    weights = (amount * (1 + 2 * THIN / (THIN + frequencies))).astype(np.float32)[:, None]

    def turn(columns: slice) -> None:
        directions = table[:, columns] / lengths
        table[:, columns] = directions + weights * regression.fitted(directions)

    _by_columns(turn, table.shape, threads)
    table *= lengths / row_lengths(table)
    return amount


def usual_buckets(words: int) -> int:
    return max(FEWEST_BUCKETS, BUCKETS_A_WORD * words)


def subword_table(
    table: np.ndarray, vocabulary: Vocabulary, buckets: int, threads: int
) -> np.ndarray:
    """A row for each bucket of n-grams, whose sums come near to the words' directions.

    Swapping two letters spoils most of a word's n-grams, so the frequent words are also fitted with
    each such slip.
    """
    slips = dict(_slips(vocabulary))
    rows = np.concatenate([np.arange(len(table)), list(slips.values())]).astype(int)
    ngrams = _ngrams([*vocabulary.words, *slips], buckets, vocabulary.lowercase)
    regression, lengths = Regression(ngrams), row_lengths(table)
    subwords = np.empty((buckets, table.shape[1]), np.float32)

    def fill(columns: slice) -> None:
        subwords[:, columns] = regression.coefficients((table[:, columns] / lengths)[rows])

    _by_columns(fill, (max(buckets, len(rows)), table.shape[1]), threads)
    made = row_lengths(ngrams[: len(table) : len(table) // 2000 + 1] @ subwords)
    subwords *= lengths.mean() / made.mean()
    return subwords


class Regression:
    """B = X' (X X' + RIDGE I)^-1 Y, by conjugate gradients, with X's columns scaled.

    Most n-grams are in one word alone, and so add only to the diagonal of X X'.
    """

    def __init__(self, ngrams: Any) -> None:
        sharers = np.bincount(ngrams.indices)
        scale = (np.maximum(sharers, 1) ** SHARING_POWER).astype(np.float32)[ngrams.indices]
        self._ngrams, self._scale = ngrams, scale
        shared = sharers[ngrams.indices] > 1
        own = _like(ngrams, ngrams.data**2 * ~shared) @ np.ones(ngrams.shape[1], np.float32)
        self._diagonal = own[:, None] + np.float32(RIDGE)
        columns = (np.cumsum(sharers > 1) - 1).astype(np.int32)[ngrams.indices[shared]]
        offsets = np.append(0, np.cumsum(shared))[ngrams.indptr].astype(np.int32)
        parts = (ngrams.data * scale)[shared], columns, offsets
        self._shared = type(ngrams)(parts, (len(own), columns.max(initial=0) + 1))

    def fitted(self, targets: np.ndarray) -> np.ndarray:
        """X B."""
        solution, residual = self._solve(targets)
        return targets - residual - RIDGE * solution

    def coefficients(self, targets: np.ndarray) -> np.ndarray:
        """B, for the n-grams as they were before scaling."""
        return _like(self._ngrams, self._ngrams.data * self._scale**2).T @ self._solve(targets)[0]

    def _solve(self, targets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        residual = np.array(targets, np.float32, order="C")
        solution, direction = np.zeros_like(residual), residual.copy()
        size = _dot(residual, residual)
        for _ in range(ITERATIONS):
            if size < 1e-12:
                break
            image = self._shared @ (self._shared.T @ direction) + self._diagonal * direction
            step = size / _dot(direction, image)
            solution += step * direction
            residual -= step * image
            size, before = _dot(residual, residual), size
            direction = residual + size / before * direction
        return solution, residual


def _predicts(ngrams: Any, sample: np.ndarray) -> bool:
    """Whether a fit to most of the frequent words foretells the others."""
    ngrams = ngrams[: len(sample)]
    used, columns = np.unique(ngrams.indices, return_inverse=True)
    ngrams = type(ngrams)((ngrams.data, columns, ngrams.indptr), (len(sample), len(used)))
    held, sample = np.arange(len(sample)) % HELD_OUT_EVERY == 0, sample - sample.mean(axis=0)
    guess, truth = (
        ngrams[held] @ Regression(ngrams[~held]).coefficients(sample[~held]),
        sample[held],
    )
    correlation = np.vdot(guess, truth) / max(np.linalg.norm(guess) * np.linalg.norm(truth), 1e-30)
    return bool(correlation > max(LEAST_CORRELATION, LEAST_STANDARD_ERRORS / truth.size**0.5))


def _slips(vocabulary: Vocabulary) -> Iterator[tuple[str, int]]:
    """Frequent words with two neighbouring letters swapped, and their rows, the commonest last."""
    for row in reversed(range(int(MISSPELT_SHARE * len(vocabulary)))):
        word = vocabulary.words[row]
        for at in (
            range(1, len(word) - 1) if word.isalpha() and len(word) >= SHORTEST_MISSPELT else ()
        ):
            if (slip := word[:at] + word[at + 1] + word[at] + word[at + 2 :]) not in vocabulary:
                yield slip, row


def _ngrams(words: Sequence[str], buckets: int, lowercase: Case) -> Any:
    from scipy import sparse  # a query never needs it

    parts = (words[rows] for rows in row_blocks(len(words), WORDS_AT_ONCE))
    return sparse.vstack([ngram_matrix(part, buckets, lowercase) for part in parts], "csr")


def _like(matrix: Any, data: np.ndarray) -> Any:
    return type(matrix)((data, matrix.indices, matrix.indptr), matrix.shape)


def _by_columns(work: Any, shape: Sequence[int], threads: int) -> None:
    width = max(4, min(COLUMNS_AT_ONCE, VALUES_AT_ONCE // shape[0]))
    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(work, row_blocks(shape[1], width)))


def _dot(one: np.ndarray, other: np.ndarray) -> float:
    return float(np.einsum("ij,ij->i", one, other).sum(dtype=np.float64))  # no BLAS threads
