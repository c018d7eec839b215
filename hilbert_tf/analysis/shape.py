"""The shape of a space. `mode` is that of `Embeddings.table`."""

from typing import NamedTuple

import numpy as np
from scipy import special

from hilbert_tf.arrays import unit
from hilbert_tf.counts.table import Counts, as_counts
from hilbert_tf.errors import HilbertError
from hilbert_tf.io.storage import PathLike
from hilbert_tf.model.embeddings import Embeddings
from hilbert_tf.model.foreign.loading import Source
from hilbert_tf.model.transforms import plain_vectors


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
    """How far the raw tables lean one way. In SGNS they lean apart (Mimno and Thompson 2017)."""
    space = plain_vectors(model)
    axis = unit((vectors := space.table("vector")).mean(axis=0))
    if isinstance(space, Embeddings) and space.covectors is not space.vectors:
        return Cone(unit(vectors) @ axis, unit(space.covectors) @ axis)
    return Cone(unit(vectors) @ axis, None)


def spectrum(model: Source, mode: str = "word") -> np.ndarray:
    """The singular values of the centred `model.table(mode)`, largest first."""
    table = plain_vectors(model).table(mode).astype(np.float64)
    table -= table.mean(axis=0)
    return np.sqrt(np.linalg.eigvalsh(table.T @ table)[::-1].clip(0))


def isotropy(model: Source, mode: str = "word") -> float:
    """The least over the greatest of Z(c) = sum of exp(c . word), for c along the principal axes.

    It is 1 if every direction is alike (Mu and Viswanath 2018). The table is first scaled to a
    mean squared length of its dimension over 10, so that tools can be compared.
    """
    table = plain_vectors(model).table(mode).astype(np.float64)
    table /= max(np.sqrt(10 * np.mean(table**2)), 1e-30)
    along = table @ np.linalg.eigh(table.T @ table)[1]
    logs = np.concatenate([special.logsumexp(sign * along, axis=0) for sign in (1, -1)])
    return float(np.exp(logs.min() - logs.max()))


def norm_against_frequency(
    model: Source, counts: Counts | PathLike | None = None, mode: str = "vector"
) -> Norms:
    """Squared length against log frequency, which Arora et al. (2016) predict is a straight line.

    Without counts, frequency is 1 / rank.
    """
    space = plain_vectors(model)
    rows, frequencies = np.arange(len(space)), 1 / np.arange(1, len(space) + 1)
    if counts is not None:
        counts = as_counts(counts)
        known = [at for at, w in enumerate(counts.words) if w in space and counts.frequencies[at]]
        rows = space.vocabulary.rows(counts.words[at] for at in known)
        frequencies = counts.frequencies[known]
    x, y = np.log(frequencies), np.sum(space.table(mode)[rows] ** 2, axis=1)
    if len(rows) < 3 or not (x.std() and y.std()):
        raise HilbertError("Too few words differ in frequency and length to relate the two.")
    return Norms(x, y, float(np.corrcoef(x, y)[0, 1]))
