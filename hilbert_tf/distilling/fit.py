"""Word vectors whose sum over a passage points where the teacher's vector of that passage does.

`bags` is [passages, words], how often each passage holds each word. `targets` is [passages, dim],
at unit length. Most words are in few passages or none, so what all words share is fitted first.
"""

import numpy as np
from scipy import optimize, sparse

from hilbert_tf.arrays import unit
from hilbert_tf.distilling.ridge import ridge_regression

COMMON_SHARE = 1e-3  # a word this frequent starts at half weight (Arora, Liang and Ma 2017)
# How many passages' worth of trust each step puts in what it starts from.
MAP_RIDGE = 3.0
WEIGHT_RIDGE = 1.5
WORD_RIDGE = 3.0
MEAN_RIDGE = 10

DIRECTION_SCALE = 3  # of a word's direction, among the features that predict its weight
ITERATIONS = 15


def centred(vectors: np.ndarray) -> np.ndarray:
    """Less their mean, which is shrunk so that a few vectors are not wiped out."""
    return vectors - vectors.sum(axis=0) / (len(vectors) + MEAN_RIDGE)


def fit_vectors(
    alone: np.ndarray, frequencies: np.ndarray, bags: sparse.csr_array, targets: np.ndarray
) -> np.ndarray:
    """[words, dim], from the teacher's vector of each word `alone`. The median length is 1."""
    shares = frequencies / frequencies.sum()
    alone = centred(alone)
    first_weights = (COMMON_SHARE / (COMMON_SHARE + shares)).astype(np.float32)
    lengths = np.linalg.norm(alone, axis=1) + 1e-6
    logs = centred(np.log(np.column_stack([shares, first_weights, lengths])))
    features = np.hstack([logs, DIRECTION_SCALE * unit(alone)]).astype(np.float32)
    table = mapped(first_weights[:, None] * alone, bags, targets)
    table = weighed(table, features, bags, targets)
    table = mapped(table, bags, targets)
    table = corrected(table, bags, targets)
    return table / max(float(np.median(np.linalg.norm(table, axis=1))), 1e-12)


def mapped(table: np.ndarray, bags: sparse.csr_array, targets: np.ndarray) -> np.ndarray:
    """After the one linear map that fits best, drawn towards the identity."""
    sums = unit(bags @ table)
    ridge = MAP_RIDGE * np.eye(table.shape[1], dtype=np.float32)
    aims = targets / _agreement(sums, targets)
    return table @ np.linalg.solve(sums.T @ sums + ridge, sums.T @ aims + ridge)


def weighed(
    table: np.ndarray, features: np.ndarray, bags: sparse.csr_array, targets: np.ndarray
) -> np.ndarray:
    """Each row times exp(features @ slopes), with the slopes that give the highest cosines."""
    seen = np.unique(bags.indices)
    found = optimize.minimize(
        weight_loss,
        x0=np.zeros(features.shape[1]),
        args=(table[seen], features[seen], bags[:, seen], targets),
        method="L-BFGS-B",
        jac=True,
        options={"maxiter": ITERATIONS},
    )
    return table * np.exp(features @ found.x.astype(np.float32))[:, None]


def weight_loss(
    slopes: np.ndarray,
    table: np.ndarray,
    features: np.ndarray,
    bags: sparse.csr_array,
    targets: np.ndarray,
) -> tuple[float, np.ndarray]:
    """The penalty less the sum of the cosines, and its gradient."""
    terms = table * np.exp(features @ slopes.astype(table.dtype))[:, None]
    sums = bags @ terms
    lengths = np.linalg.norm(sums, axis=1, keepdims=True) + 1e-12
    cosines = np.sum(sums * targets, axis=1, keepdims=True) / lengths
    pull = bags.T @ ((targets - cosines * sums / lengths) / lengths)
    gradient = 2 * WEIGHT_RIDGE * slopes - np.sum(pull * terms, axis=1) @ features
    return WEIGHT_RIDGE * slopes @ slopes - cosines.sum(dtype=np.float64), gradient


def corrected(table: np.ndarray, bags: sparse.csr_array, targets: np.ndarray) -> np.ndarray:
    """With a ridge regression of what is still missing on the words themselves."""
    seen = np.unique(bags.indices)
    sums = bags @ table
    lengths = np.linalg.norm(sums, axis=1, keepdims=True) + 1e-12
    missing = targets / _agreement(sums / lengths, targets) - sums / lengths
    design = sparse.csr_array(bags[:, seen] * (lengths.mean() / lengths))
    change = ridge_regression(design, missing, WORD_RIDGE)
    table = table.copy()
    table[seen] += lengths.mean() * change
    return table


def leading_axes(sums: np.ndarray, table: np.ndarray, dim: int) -> np.ndarray:
    """[width, dim], the directions that passages use most. Words decide what they leave open."""
    passages = unit(sums)
    words = unit(table)
    spread = passages.T @ passages + table.shape[1] / len(words) * (words.T @ words)
    _, rising_axes = np.linalg.eigh(spread)
    return np.flip(rising_axes, axis=1)[:, :dim]


def _agreement(sums: np.ndarray, targets: np.ndarray) -> float:
    """The mean cosine. Targets are divided by it, or least squares would only shrink the table."""
    return max(0.1, float(np.mean(np.sum(sums * targets, axis=1))))
