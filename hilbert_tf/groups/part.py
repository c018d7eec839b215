"""How each word's vector moves from one group to another.

A word's shifts have a Gaussian prior with mean zero. Between ordered groups its correlation falls
exponentially with their distance, so its inverse has three diagonals. A shift is the posterior
mean, given the word's departures and their noise.
"""

import dataclasses
import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy import linalg

from hilbert_tf.arrays import row_blocks
from hilbert_tf.model.part import Change, Part
from hilbert_tf.model.pooling import COMMON_WORDS
from hilbert_tf.model.tables import Tables

LENGTH_SCALE = 0.5  # the share of the whole span over which the correlation falls to 1 / e
CELLS_AT_ONCE = 1 << 14
RIDGE = 0.01


class Distances(NamedTuple):
    """Between profiles: the squared distance beyond chance, and that of chance."""

    distance: np.ndarray
    chance: np.ndarray


class Tridiagonal(NamedTuple):
    """A symmetric matrix: its diagonal, and the one beside that."""

    diagonal: np.ndarray
    beside: np.ndarray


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
        testable: Whether a cell has enough independent documents for a p-value, [cells].
        places: Where the groups lie in time or on another scale, or None if they have no order.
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
    testable: np.ndarray
    places: list[float] | None

    def distances(
        self, words: np.ndarray, first: np.ndarray | int, second: np.ndarray | int
    ) -> Distances:
        """Between cells that exist."""
        one = self._cells[words, first]
        other = self._cells[words, second]
        moved = self.profiles[one].astype(np.float64) - self.profiles[other]
        chance = self.profile_noise[one].astype(np.float64) + self.profile_noise[other]
        return Distances(np.sum(moved**2, axis=1) - chance, chance)

    def deviates(self, words: np.ndarray, excess: np.ndarray) -> np.ndarray:
        """Takes distance / chance to a standard normal score, by Wilson and Hilferty's root."""
        skewness = self.skewness[words]
        standardised = excess * np.sqrt(self.freedom[words] / 2)
        return 6 / skewness * (np.cbrt(1 + skewness / 2 * standardised) - 1) + skewness / 6

    def is_testable(self, words: np.ndarray | int, groups: np.ndarray | int) -> np.ndarray:
        """Of cells that exist."""
        return self.testable[self._cells[words, groups]]

    def departure(self, words: np.ndarray | int, groups: np.ndarray | int) -> np.ndarray:
        """Of cells that exist, [words, dim]."""
        return self.departures[self._cells[words, groups]].astype(np.float32)

    def path(self, word: int) -> np.ndarray:
        """What one word's default vector gains in each group, [groups, dim]."""
        evidence = self.spread[word] / self.noise[word].astype(np.float64)
        attested = np.flatnonzero(evidence)
        observed = np.zeros((len(self.labels), self.departures.shape[1]))
        observed[attested] = evidence[attested, None] * self.departure(word, attested)
        prior = self._prior_precision
        bands = [np.append(0, prior.beside), prior.diagonal + evidence]
        return (self.scale[word] * linalg.solveh_banded(bands, observed)).astype(np.float32)

    def shift(self, group: int) -> np.ndarray:
        """What each word's default vector gains in one group, [words, dim]."""
        shifts = np.zeros((len(self.spread), self.departures.shape[1]), np.float32)
        moving = np.flatnonzero(self.spread)
        for block in row_blocks(len(moving), CELLS_AT_ONCE // len(self.labels)):
            words = moving[block]
            shares = self._shares(words, group) * self.scale[words, None]
            rows, sources = np.nonzero(shares)
            parts = self.departure(words[rows], sources) * shares[rows, sources, None]
            filled, starts = np.unique(rows, return_index=True)
            shifts[words[filled]] = np.add.reduceat(parts, starts)
        return shifts

    def tables(self, overall: Tables, word_vectors: np.ndarray, group: int) -> Tables:
        """A group's own. Its biases leave each word's mean score over the contexts as it was."""
        shifts = self.shift(group)
        raw_shifts = shifts @ self.to_vector
        context_prior = self._prior_in(group, overall.context_log_prior)
        focal_prior = self._prior_in(group, overall.focal_log_prior)
        [context_shares] = context_prior.astype(np.float32)  # a window's counts have one slice
        mean_covector = context_shares @ overall.covectors
        return dataclasses.replace(
            overall,
            word_vectors=word_vectors + shifts,
            vectors=overall.vectors + raw_shifts,
            focal_bias=overall.focal_bias - raw_shifts @ mean_covector,
            context_log_prior=np.log(context_prior, dtype=np.float32),
            focal_log_prior=np.log(focal_prior, dtype=np.float32),
            frequencies=self.frequencies[:, group].copy(),
            covector_map=None,
        )

    def after(self, change: Change) -> Self:
        """An added word is the same in every group. A departure moves as the word vectors do."""
        new_words = (0, change.added)
        no_groups = (0, 0)
        shifts = dataclasses.replace(
            self,
            frequencies=np.pad(self.frequencies, (new_words, no_groups)),
            noise=np.pad(self.noise, (new_words, no_groups), constant_values=np.inf),
            spread=np.pad(self.spread, new_words),
            scale=np.pad(self.scale, new_words, constant_values=1),
            freedom=np.pad(self.freedom, new_words, constant_values=1),
            skewness=np.pad(self.skewness, new_words, constant_values=1),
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
        """The number of each cell that exists, [words, groups]."""
        return np.cumsum(np.isfinite(self.noise), dtype=np.int32).reshape(self.noise.shape) - 1

    @functools.cached_property
    def _prior_precision(self) -> Tridiagonal:
        """The inverse of `correlations`."""
        ties = np.diagonal(correlations(self.places, len(self.labels)), 1)
        beside = -ties / (1 - ties**2)
        return Tridiagonal(1 - np.append(0, ties * beside) - np.append(ties * beside, 0), beside)

    def _prior_in(self, group: int, log_prior: np.ndarray) -> np.ndarray:
        """A prior of the whole corpus, scaled by how much the group favours each word."""
        times = self.frequencies[:, group]
        expected = self.frequencies.sum(axis=1) * (times.sum() / self.frequencies.sum())
        prior = np.exp(log_prior) * (times + 1) / (expected + 1)
        return prior / prior.sum()

    def _shares(self, words: np.ndarray, group: int) -> np.ndarray:
        """What each departure of a word counts for in its shift in one group, [words, groups]."""
        beside = self._prior_precision.beside
        evidence = (self.spread[words, None] / self.noise[words]).T
        diagonal = evidence + self._prior_precision.diagonal[:, None]
        solved = np.zeros(evidence.shape)
        solved[group] = 1
        for k in range(len(beside)):  # Thomas's algorithm, for all the words at once
            solved[k + 1] -= beside[k] / diagonal[k] * solved[k]
            diagonal[k + 1] -= beside[k] ** 2 / diagonal[k]
        solved[-1] /= diagonal[-1]
        for k in reversed(range(len(beside))):
            solved[k] = (solved[k] - beside[k] * solved[k + 1]) / diagonal[k]
        return (solved * evidence).T.astype(np.float32)


PART = Shifts


def raw_vector_map(word_vectors: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    """What takes a change of the default vector to one of the raw vector, by ridge regression."""
    default = word_vectors[:COMMON_WORDS]
    raw = vectors[:COMMON_WORDS]
    gram = (default.T @ default).astype(np.float64)
    gram += (RIDGE * np.trace(gram) / len(gram) + 1e-30) * np.eye(len(gram))
    return np.linalg.solve(gram, default.T @ (raw - raw.mean(axis=0))).astype(np.float32)


def correlations(places: Sequence[float] | None, groups: int) -> np.ndarray:
    """Of a word's shifts under the prior, [groups, groups]. Groups with no order have none."""
    if places is None or places[0] == places[-1]:
        return np.eye(groups)
    # Two labels may spell one place, and must not be tied so tightly that nothing can be solved.
    times = np.divide(places, LENGTH_SCALE * (places[-1] - places[0])) + 1e-6 * np.arange(groups)
    return np.exp(-np.abs(np.subtract.outer(times, times)))
