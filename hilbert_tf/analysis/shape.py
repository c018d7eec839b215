"""The shape of a space. `mode` is that of `Embeddings.table`."""

from typing import NamedTuple

import numpy as np

from hilbert_tf.arrays import unit
from hilbert_tf.counts.table import Counts, as_counts
from hilbert_tf.errors import HilbertError
from hilbert_tf.io.storage import PathLike
from hilbert_tf.model.embeddings import Embeddings
from hilbert_tf.model.foreign.loading import Source
from hilbert_tf.model.transforms import plain_vectors

LARGEST_EXPONENT = 300  # so that a sum of float64 stays finite


class Cone(NamedTuple):
    """The cosine of each raw vector, and of any covectors, with the mean vector."""

    vectors: np.ndarray
    covectors: np.ndarray | None


class Norms(NamedTuple):
    """Each word's log frequency and squared length, and the Pearson correlation of the two."""

    log_frequency: np.ndarray
    squared_norm: np.ndarray
    correlation: float


def cone(model: Source) -> Cone:
    """How far the raw tables lean one way. In SGNS they lean apart (Mimno and Thompson 2017).

    Returns:
        The cosine of each vector with the mean vector; and of each covector, if there are any.
    """
    space = plain_vectors(model)
    vectors = space.table("vector")
    axis = unit(vectors.mean(axis=0))
    if isinstance(space, Embeddings) and space.covectors is not space.vectors:
        return Cone(unit(vectors) @ axis, unit(space.covectors) @ axis)
    return Cone(unit(vectors) @ axis, None)


def spectrum(model: Source, mode: str = "word") -> np.ndarray:
    """Returns the singular values of the centred `model.table(mode)`, largest first."""
    table = plain_vectors(model).table(mode).astype(np.float64)
    table -= table.mean(axis=0)
    ascending = np.linalg.eigvalsh(table.T @ table)
    return np.sqrt(ascending[::-1].clip(0))


def isotropy(model: Source, mode: str = "word") -> float:
    """The least over the greatest of Z(c) = sum of exp(c . word), for c along the principal axes.

    The measure is Mu and Viswanath's (2018). The table is first scaled to a mean squared length of
    its dimension over 10, so that tools can be compared.

    Returns:
        A number from 0 to 1, which is 1 if every direction is alike.
    """
    table = plain_vectors(model).table(mode).astype(np.float64)
    table /= max(np.sqrt(10 * np.mean(table**2)), 1e-30)
    _, axes = np.linalg.eigh(table.T @ table)
    along = table @ axes
    masses = np.exp(along.clip(-LARGEST_EXPONENT, LARGEST_EXPONENT))
    partitions = np.append(masses.sum(axis=0), np.reciprocal(masses).sum(axis=0))
    return float(partitions.min() / partitions.max())


def norm_against_frequency(
    model: Source, counts: Counts | PathLike | None = None, mode: str = "vector"
) -> Norms:
    """Squared length against log frequency, which Arora et al. (2016) predict is a straight line.

    Without counts, frequency is 1 / rank.

    Returns:
        Both values for each word, and their correlation.

    Raises:
        HilbertError: If there are fewer than three words, or either value is constant.
    """
    space = plain_vectors(model)
    if counts is None:
        rows = np.arange(len(space))
        frequencies = 1 / (rows + 1)
    else:
        counts = as_counts(counts)
        known = [
            at for at, word in enumerate(counts.words) if word in space and counts.frequencies[at]
        ]
        rows = space.vocabulary.rows(counts.words[at] for at in known)
        frequencies = counts.frequencies[known]
    log_frequency = np.log(frequencies)
    squared_norm = np.sum(space.table(mode)[rows] ** 2, axis=1)
    if len(rows) < 3 or log_frequency.std() == 0 or squared_norm.std() == 0:
        raise HilbertError("Too few words differ in frequency and length to relate the two.")
    return Norms(log_frequency, squared_norm, float(np.corrcoef(log_frequency, squared_norm)[0, 1]))
