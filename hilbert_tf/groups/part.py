"""How each word's vector moves from one group to another.

A word's shifts have a Gaussian prior with mean zero. Between ordered groups its correlation falls
exponentially with their distance, so its inverse has three diagonals. A shift is the posterior
mean, given the word's departures and their noise.
"""

import dataclasses
import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from hilbert_tf.arrays import row_blocks
from hilbert_tf.corpus.labels import places
from hilbert_tf.model.part import Change, Part
from hilbert_tf.model.pooling import COMMON_WORDS
from hilbert_tf.model.tables import Tables

MEMORY = 0.5  # the share of the whole span over which the correlation falls to 1 / e
CELLS_AT_ONCE = 1 << 14
RIDGE = 0.01


@dataclass(frozen=True, eq=False)
class Shifts(Part):
    """A cell is a word in a group that uses it enough. Each array is stored as NAME.npy.

    Attributes:
        labels: The groups, in order.
        frequencies: [words, groups].
        departures: How a cell's mean induced vector differs from its word's, beyond what all words
            of the group share, [cells, dim]. Cells go by word, and then by group.
        noise: The squared length that chance gives a departure, [words, groups]; inf if no cell.
        spread: The squared length of a word's true departures, under the prior.
        scale: What takes a word's departures to the size of its default vector.
        to_vector: What takes a change of the default vector to one of the raw vector, [dim, dim].
        profiles, profile_noise: A cell's departure and its noise again, in the small space in which
            words are ranked, [cells, 64] and [cells].
        freedom: In how many directions of that space a word's noise lies, in effect.
        skewness: That of the squared length of its noise there.
    """

    name = "groups"
    described = "groups"

    labels: list[str]
    frequencies: np.ndarray
    departures: np.ndarray
    noise: np.ndarray
    spread: np.ndarray
    scale: np.ndarray
    to_vector: np.ndarray
    profiles: np.ndarray
    profile_noise: np.ndarray
    freedom: np.ndarray
    skewness: np.ndarray

    def distances(
        self, words: np.ndarray, first: int, second: np.ndarray | int
    ) -> tuple[np.ndarray, np.ndarray]:
        """Between profiles that exist: the squared distance beyond chance, and that of chance."""
        one, other = self._cells[words, first], self._cells[words, second]
        moved = self.profiles[one].astype(np.float64) - self.profiles[other]
        chance = self.profile_noise[one].astype(np.float64) + self.profile_noise[other]
        return np.einsum("ij,ij->i", moved, moved) - chance, chance

    def deviates(self, words: np.ndarray, excess: np.ndarray) -> np.ndarray:
        """Takes distance / chance to a standard normal score, by Wilson and Hilferty's root."""
        skewness, usual = self.skewness[words], excess * np.sqrt(self.freedom[words] / 2)
        return 6 / skewness * (np.cbrt(1 + skewness / 2 * usual) - 1) + skewness / 6

    def departure(self, words: np.ndarray, groups: np.ndarray | int) -> np.ndarray:
        """Of cells that exist, [words, dim]."""
        return self.departures[self._cells[words, groups]].astype(np.float32)

    def shift(self, words: np.ndarray, groups: np.ndarray | int) -> np.ndarray:
        """What each word's default vector gains in its group, [words, dim]."""
        shifts = np.zeros((len(words), self.departures.shape[1]), np.float32)
        moving, groups = np.flatnonzero(self.spread[words]), np.broadcast_to(groups, len(words))
        for block in row_blocks(len(moving), CELLS_AT_ONCE // len(self.labels)):
            some = moving[block]
            shares = self._shares(words[some], groups[some]) * self.scale[words[some], None]
            rows, sources = np.nonzero(shares)
            parts = self.departure(words[some][rows], sources) * shares[rows, sources, None]
            filled, starts = np.unique(rows, return_index=True)
            shifts[some[filled]] = np.add.reduceat(parts, starts)
        return shifts

    def tables(self, overall: Tables, word_vectors: np.ndarray, group: int) -> Tables:
        """A group's own. Its biases leave each word's mean score over the contexts as it was."""
        shifts = self.shift(np.arange(len(word_vectors)), group)
        raw, times = shifts @ self.to_vector, self.frequencies[:, group]
        expected = self.frequencies.sum(axis=1) * (times.sum() / self.frequencies.sum())
        contexts, words = (
            ((prior := np.exp(log_prior) * (times + 1) / (expected + 1)) / prior.sum())
            for log_prior in (overall.context_log_prior, overall.focal_log_prior)
        )
        arrays = {
            "word_vectors": word_vectors + shifts,
            "vectors": overall.vectors + raw,
            "focal_bias": overall.focal_bias - raw @ (np.float32(contexts[0]) @ overall.covectors),
            "context_log_prior": np.log(contexts, dtype=np.float32),
            "focal_log_prior": np.log(words, dtype=np.float32),
        }
        return dataclasses.replace(overall, frequencies=times.copy(), covector_map=None, **arrays)

    def after(self, change: Change) -> Self:
        """An added word is the same in every group. A departure moves as the word vectors do."""
        words = (0, change.added)
        shifts = dataclasses.replace(
            self,
            frequencies=np.pad(self.frequencies, (words, (0, 0))),
            noise=np.pad(self.noise, (words, (0, 0)), constant_values=np.inf),
            spread=np.pad(self.spread, words),
            scale=np.pad(self.scale, words, constant_values=1),
            freedom=np.pad(self.freedom, words, constant_values=1),
            skewness=np.pad(self.skewness, words, constant_values=1),
        )
        if change.vector_map is None:
            return shifts
        departures = self.departures.astype(np.float32) @ change.vector_map
        return dataclasses.replace(
            shifts,
            departures=departures.astype(self.departures.dtype),
            to_vector=raw_vector_map(change.word_vectors, change.vectors),
        )

    @functools.cached_property
    def _cells(self) -> np.ndarray:
        return np.cumsum(np.isfinite(self.noise), dtype=np.int32).reshape(self.noise.shape) - 1

    def _shares(self, words: np.ndarray, groups: np.ndarray) -> np.ndarray:
        """What each departure of a word counts for in its shift in one group, [words, groups]."""
        ties = np.diagonal(self._correlations, 1)
        beside = -ties / (1 - ties**2)
        evidence = (self.spread[words, None] / self.noise[words]).T
        diagonal = (
            evidence + (1 - np.append(0, ties * beside) - np.append(ties * beside, 0))[:, None]
        )
        solved = np.equal.outer(np.arange(len(self.labels)), groups) * 1.0
        for k in range(len(ties)):  # elimination, for all the words at once
            solved[k + 1] -= beside[k] / diagonal[k] * solved[k]
            diagonal[k + 1] -= beside[k] ** 2 / diagonal[k]
        solved[-1] /= diagonal[-1]
        for k in reversed(range(len(ties))):
            solved[k] = (solved[k] - beside[k] * solved[k + 1]) / diagonal[k]
        return (solved * evidence).T.astype(np.float32)

    @functools.cached_property
    def _correlations(self) -> np.ndarray:
        return correlations(self.labels)


PART = Shifts


def raw_vector_map(word_vectors: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    """What takes a change of the default vector to one of the raw vector, by ridge regression."""
    default, raw = word_vectors[:COMMON_WORDS], vectors[:COMMON_WORDS]
    gram = (default.T @ default).astype(np.float64)
    gram += (RIDGE * np.trace(gram) / len(gram) + 1e-30) * np.eye(len(gram))
    return np.linalg.solve(gram, default.T @ (raw - raw.mean(axis=0))).astype(np.float32)


def correlations(labels: Sequence[str]) -> np.ndarray:
    """Of a word's shifts under the prior, [groups, groups]. Groups with no order have none."""
    if (found := places(labels)) is None or found[0] == found[-1]:
        return np.eye(len(labels))
    # Two labels may spell one place, and must not be tied so tightly that nothing can be solved.
    times = np.divide(found, MEMORY * (found[-1] - found[0])) + 1e-6 * np.arange(len(found))
    return np.exp(-np.abs(np.subtract.outer(times, times)))
