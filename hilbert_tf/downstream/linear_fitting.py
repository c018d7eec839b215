"""Fitting the default classifier: a linear SVM on weighted n-grams and a text's vector."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import sparse
from sklearn.svm import LinearSVC

from hilbert_tf.downstream.ngram_features import BUCKETS, KINDS

# Each kind of n-gram has length 1 in a text.
VECTOR_LENGTH = 0.75
SLACK_COST = 0.4  # the SVM's C
TELLING_POWER = 0.25
LEAST_TELLING = 1e-3
PRIOR_TEXTS = 2

FEW_FEATURES = 50_000  # with more than these, the features of only one text are left out
MOST_FEATURES = 500_000
MOST_WEIGHTS = 1 << 24

FOLDS = 10
ROWS_TO_CALIBRATE = 1000


class Features(NamedTuple):
    """Of some texts: the counts of `ngram_features`, and their vectors, which may have no axes."""

    counts: sparse.csr_array
    vectors: np.ndarray

    def of_rows(self, rows: np.ndarray) -> "Features":
        return Features(self.counts[rows], self.vectors[rows])


class LinearWeights(NamedTuple):
    """A text's scores are `weighted(counts) @ ngrams + vector @ vectors + biases`.

    Attributes:
        kept: The features that are used, in order.
        scales: What one occurrence of each of those counts.
    """

    kept: np.ndarray
    scales: np.ndarray
    ngrams: np.ndarray
    vectors: np.ndarray
    biases: np.ndarray

    def scores(self, features: Features) -> np.ndarray:
        """[texts, labels]"""
        ngrams = _weighted(features.counts[:, self.kept], self.kept, self.scales)
        return ngrams @ self.ngrams + features.vectors @ self.vectors + self.biases


def fit_linear(features: Features, truth: np.ndarray, multilabel: bool, seed: int) -> LinearWeights:
    """Each label against the rest. `truth` is boolean, [texts, labels]."""
    kept = _commonest(features.counts, truth.shape[1])
    counts = features.counts[:, kept]
    scales = _scales(counts, truth)
    centre = features.vectors.mean(axis=0)
    spread = np.sqrt(np.sum(features.vectors.var(axis=0)))
    stretch = VECTOR_LENGTH / max(spread, 0.01)
    vectors = sparse.csr_array(stretch * (features.vectors - centre))
    inputs = sparse.hstack([_weighted(counts, kept, scales), vectors], "csr", np.float64)

    weights, biases = _support_vector_weights(inputs, truth, multilabel, seed)
    of_vectors = stretch * weights[len(kept) :]
    return LinearWeights(
        kept, scales, weights[: len(kept)], of_vectors, biases - centre @ of_vectors
    )


def held_out_folds(truth: np.ndarray) -> Iterator[np.ndarray]:
    """Tenths of the rows, until there are enough to calibrate on. Each has its share of a label.

    They are the same for every seed. A label's only row is in none of them.
    """
    times = truth.sum(axis=0)
    rarest_label = np.argmin(np.where(truth, times, np.inf), axis=1)
    rows = np.random.default_rng(0).permutation(len(truth))
    rows = rows[~truth[rows][:, times == 1].any(axis=1)]
    rows = rows[np.argsort(rarest_label[rows], kind="stable")]
    held = 0
    for fold in range(min(FOLDS, len(rows))):
        yield rows[fold::FOLDS]
        held += len(rows[fold::FOLDS])
        if held >= ROWS_TO_CALIBRATE:
            break


def _commonest(counts: sparse.csr_array, labels: int) -> np.ndarray:
    texts_with = np.bincount(counts.indices)
    seen = np.flatnonzero(texts_with)
    repeated = np.count_nonzero(texts_with > 1)
    most = min(max(repeated, FEW_FEATURES), MOST_FEATURES, MOST_WEIGHTS // labels)
    return np.sort(seen[np.argsort(-texts_with[seen], kind="stable")[:most]])


def _scales(counts: sparse.csr_array, truth: np.ndarray) -> np.ndarray:
    """Inverse document frequency, times a root of how much a feature tells of the labels.

    That is the divergence of the labels of the texts that have it from those of all texts. It does
    for any number of labels what the ratio of Wang and Manning (2012) does for two.
    """
    present = counts.sign()
    texts_with = present.sum(axis=0)
    idf = 1 + np.log((1 + len(truth)) / (1 + texts_with))
    together = (sparse.csr_array(truth.T, dtype=np.float32) @ present).toarray()
    usual = together.sum(axis=1, keepdims=True) + 1
    usual /= usual.sum()
    shares = together + PRIOR_TEXTS * usual
    shares /= shares.sum(axis=0)
    divergence = np.sum(shares * np.log(shares / usual), axis=0)
    return (idf * (divergence + LEAST_TELLING) ** TELLING_POWER).astype(np.float32)


def _weighted(counts: sparse.csr_array, kept: np.ndarray, scales: np.ndarray) -> sparse.csr_array:
    """Sublinear counts times their scales, at length 1 for each text and kind of feature."""
    values = (1 + np.log(counts.data)) * scales[counts.indices]
    texts = np.repeat(np.arange(counts.shape[0]), np.diff(counts.indptr))
    groups = texts * len(KINDS) + (kept // BUCKETS)[counts.indices]
    values /= np.sqrt(np.bincount(groups, values**2))[groups]
    return sparse.csr_array((values, counts.indices, counts.indptr), counts.shape)


def _support_vector_weights(
    inputs: sparse.csr_array, truth: np.ndarray, multilabel: bool, seed: int
) -> tuple[np.ndarray, np.ndarray]:
    """[inputs, labels] and [labels]. A label that every text has, or none, gets only a bias."""
    # liblinear's own tolerance. scikit-learn's takes several times as long, for the same labels.
    machine = LinearSVC(C=SLACK_COST, dual=True, tol=0.1, random_state=seed)
    weights = np.zeros((inputs.shape[1], truth.shape[1]), np.float32)
    biases = np.where(truth.all(axis=0), 1, -1).astype(np.float32)
    varying = np.flatnonzero(truth.any(axis=0) & ~truth.all(axis=0))
    if not multilabel and len(varying) > 2:  # the same in one call, which is quicker
        machine.fit(inputs, truth.argmax(axis=1))
        weights[:, varying] = machine.coef_.T
        biases[varying] = machine.intercept_
        return weights, biases
    for label in varying:
        machine.fit(inputs, truth[:, label])
        weights[:, label] = machine.coef_[0]
        biases[label] = machine.intercept_[0]
    return weights, biases
