"""Fitting the shifts of groups, once the model of the whole corpus is trained.

With the covectors fixed, all that a group says of a word's vector is the mean covector around the
word there. So shifts need no steps, and the same pass tells how much documents disagree.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy import sparse

from hilbert_tf.arrays import row_blocks, row_lengths
from hilbert_tf.corpus.labels import listed
from hilbert_tf.counts.grouping import Grouping
from hilbert_tf.counts.table import Counts
from hilbert_tf.errors import HilbertError
from hilbert_tf.groups.part import Shifts, correlations, raw_vector_map
from hilbert_tf.groups.profiles import PROFILE_DIM, SLOTS, profile_terms
from hilbert_tf.groups.uses import Concordance, Occurrences, Uses, weighted_means
from hilbert_tf.log import logger
from hilbert_tf.model.embeddings import Embeddings
from hilbert_tf.runtime.progress import progress_bar
from hilbert_tf.runtime.workers import map_in_threads

FEWEST_USES, MOST_USES = 5, 300  # of a word in a group
MOST_USES_IN_ALL = 50_000
FEWEST_DOCUMENTS, PASSAGE = 3, 200  # of a group; tokens
BORROWED = 3  # documents' worth of a broader estimate, in a variance
BANDS = 4  # of words, to each unit of their documents' mean weight
DOUBT = 0.5  # standard deviations of chance that a word's spread is lowered by
SWEEPS = 4
BYTES_A_NUMBER, BYTES_A_CELL = 8, 40  # of a departure; of any word in any group


class Cells(NamedTuple):
    """A row for each word in each group.

    Attributes:
        weights, documents, means: Of its `Uses`.
        scatter: The squared length of the noise in that mean, times weights * (documents - 1).
    """

    ids: np.ndarray
    weights: np.ndarray
    documents: np.ndarray
    means: np.ndarray
    scatter: np.ndarray


def check_groups(counts: Counts) -> None:
    """Raises if there would be no shifts."""
    if not np.any(_group_frequencies(counts) >= FEWEST_USES):
        raise HilbertError(
            f"No word occurs {FEWEST_USES} times in one group. Give more text, or fewer groups."
        )


def shifts_bytes(counts: Counts, dim: int) -> float:
    """The memory that fitting them needs."""
    frequencies = _group_frequencies(counts)
    cells = int(np.sum(frequencies >= FEWEST_USES))
    return BYTES_A_NUMBER * cells * (dim + PROFILE_DIM) + BYTES_A_CELL * frequencies.size


def _group_frequencies(counts: Counts) -> np.ndarray:
    """[words, groups]"""
    assert counts.tokens and counts.grouping
    words = np.arange(len(counts.words))
    return Concordance(counts.tokens, counts.grouping, words, MOST_USES).frequencies


def fit_shifts(model: Embeddings, counts: Counts, cores: int) -> Shifts:
    """The model's first words are those of the counts."""
    assert counts.tokens and counts.grouping
    most = min(MOST_USES, MOST_USES_IN_ALL // len(counts.groups))
    grouping = _with_passages(counts.grouping)
    concordance = Concordance(counts.tokens, grouping, np.arange(len(counts.words)), most)
    labels, shape = counts.groups, (len(model), len(counts.groups))
    induced, profiled, moments = _read(model, counts, concordance, cores)
    words, groups = np.divmod(induced.ids, len(labels))
    freedom, skewness = np.ones((2, len(model)), np.float32)
    freedom[np.unique(words)], skewness[np.unique(words)] = moments.T
    profile_noise = _noise(profiled, words, len(model))
    _leave_departures(profiled.means, words, groups, profile_noise, shape)
    noise = np.full(shape, np.inf, np.float32)
    noise[words, groups] = own_noise = _noise(induced, words, len(model))
    overall = _leave_departures(induced.means, words, groups, own_noise, shape)
    surprise = np.bincount(words, row_lengths(induced.means)[:, 0] ** 2 / own_noise, len(model))
    lengths = row_lengths(overall)[:, 0]
    lengths = np.maximum(lengths, np.median(lengths[np.unique(words)]))
    return Shifts(
        labels,
        frequencies=np.pad(concordance.frequencies, ((0, len(model) - len(counts.words)), (0, 0))),
        departures=induced.means.astype(np.float16),
        noise=noise,
        spread=_spread(surprise, noise, freedom, correlations(labels)),
        scale=row_lengths(model.word_vectors)[:, 0] / lengths,
        to_vector=raw_vector_map(model.word_vectors, model.vectors),
        profiles=profiled.means.astype(np.float16),
        profile_noise=profile_noise.astype(np.float32),
        freedom=freedom,
        skewness=skewness,
    )


def _with_passages(grouping: Grouping) -> Grouping:
    """Cuts up the documents of groups that have too few to show how much they disagree."""
    labels, ends, groups = grouping.labels, grouping.ends, grouping.groups
    if not len(few := np.flatnonzero(np.bincount(groups[groups >= 0]) < FEWEST_DOCUMENTS)):
        return grouping
    logger.warning(
        "With under %d documents, these groups are read in passages, so their p-values will be "
        "too small: %s.",
        *(FEWEST_DOCUMENTS, listed([labels[group] for group in few])),
    )
    cuts = np.arange(PASSAGE, ends[-1], PASSAGE)
    cuts = np.union1d(ends, cuts[np.isin(groups[np.searchsorted(ends, cuts)], few)])
    return Grouping(labels, cuts, groups[np.searchsorted(ends, cuts)])


def _read(
    model: Embeddings, counts: Counts, concordance: Concordance, cores: int
) -> tuple[Cells, Cells, np.ndarray]:
    """The cells of induced vectors, those of profiles, and `_moments` for each of their words."""

    def read(found: Occurrences) -> tuple[Cells, Cells, np.ndarray]:
        uses = concordance.uses(found, of_profiles, SLOTS)
        edges = np.flatnonzero(np.diff(uses.cells // len(counts.groups), prepend=-1, append=-1))
        spans = map(slice, edges, edges[1:])
        moments = [_moments(uses.weights[span], uses.vectors[span]) for span in spans]
        return _cells(concordance.uses(found, terms)), _cells(uses), np.reshape(moments, (-1, 2))

    assert counts.tokens and counts.grouping
    own, parts = slice(len(counts.words)), []
    with progress_bar("Groups", None) as advance:
        text = counts.frequencies, counts.tokens, counts.grouping
        of_profiles = profile_terms(model.word_vectors[own], *text)
        terms = model._inducer.terms()[None, own]
        for part in map_in_threads(read, concordance.occurrences(FEWEST_USES), cores):
            parts.append(part)
            advance(note=f"{len(counts.groups)} groups")
    *kinds, moments = zip(*parts, strict=True)
    induced, profiled = (Cells(*map(np.concatenate, zip(*kind, strict=True))) for kind in kinds)
    if not len(induced.ids):
        raise HilbertError("No word of a group has another beside it. Give whole sentences.")
    return induced, profiled, np.vstack(moments)


def _cells(uses: Uses) -> Cells:
    ids, rows, documents = np.unique(uses.cells, return_inverse=True, return_counts=True)
    weights = np.bincount(rows, uses.weights)
    means = weighted_means(rows, len(ids), uses.weights) @ uses.vectors
    squares = row_lengths(uses.vectors - means[rows])[:, 0] ** 2
    # The sandwich estimate, which holds even where the weights of the documents are wrong.
    parts = uses.weights**2 * squares / np.maximum(weights[rows] - uses.weights, 0.5)
    return Cells(ids, weights, documents, means, np.bincount(rows, parts) * (documents - 1))


def _noise(cells: Cells, words: np.ndarray, size: int) -> np.ndarray:
    """A cell with few documents borrows from its word, and that from words that are as bunched."""
    pooled = weighted_means(words, size, cells.weights) @ cells.means
    of_one_use = np.maximum(1 - row_lengths(pooled)[:, 0] ** 2, 1e-4)
    parts = cells.scatter, cells.documents - 1, cells.weights, cells.documents
    scatter, spare, weights, documents = (np.bincount(words, part, size) for part in parts)
    bands, says = (BANDS * weights / np.maximum(documents, 1)).astype(int), spare / (spare + 1)
    seen, expected = (np.bincount(bands, x) + 1 for x in (scatter / (spare + 1), says * of_one_use))
    of_word = (scatter + BORROWED * of_one_use * (seen / expected)[bands]) / (spare + BORROWED)
    of_cell = (cells.scatter + BORROWED * of_word[words]) / (cells.documents - 1 + BORROWED)
    return of_cell / cells.weights


def _moments(weights: np.ndarray, vectors: np.ndarray) -> tuple[float, float]:
    """The freedom and skewness of a word's squared distance, were its documents dealt at random.

    That distance is a sum of products of documents with random signs. Its second and third
    cumulants are sums over all pairs and triangles of different documents.
    """
    parts = (weights[:, None] * (vectors - weights @ vectors / weights.sum())).astype(np.float64)
    squares = np.einsum("ij,ij->i", parts, parts)
    if len(parts) <= (dim := parts.shape[1]):
        gram = parts @ parts.T
        np.fill_diagonal(gram, 0)
        pairs, triangles = np.vdot(gram, gram), np.vdot(gram @ gram, gram)
    else:  # the same, from a smaller matrix
        gram, own = parts.T @ parts, (parts.T * squares) @ parts
        pairs = np.vdot(gram, gram) - squares @ squares
        triangles = np.vdot(gram @ gram - 3 * own, gram) + 2 * squares**2 @ squares
    if pairs < 1e-12:
        return 1, math.sqrt(8)
    freedom = max(1, min((squares.sum() ** 2 - squares @ squares) / pairs, dim))
    return freedom, math.sqrt(8) * min(max(triangles / pairs**1.5, freedom**-0.5), 1)


def _leave_departures(
    means: np.ndarray, words: np.ndarray, groups: np.ndarray, noise: np.ndarray, shape: tuple
) -> np.ndarray:
    """Takes from `means` each word's own mean, which it returns, and the drift of each group.

    An era's own vocabulary surrounds all its words, and is no change in any one of them. Nor has a
    set phrase changed by standing still, so a word loses only as much drift as it shows.
    """
    by_word = weighted_means(words, shape[0], 1 / noise)
    by_group = weighted_means(groups, shape[1], 1 / (noise + np.median(noise)))
    of_words, of_groups = by_word @ means, by_group @ means
    word_to_group, group_to_word = (
        side @ sparse.eye_array(size, dtype=np.float32, format="csr")[ids]
        for side, ids, size in ((by_group, words, shape[0]), (by_word, groups, shape[1]))
    )
    usual = np.zeros_like(of_words)  # each word's mean drift
    for _ in range(SWEEPS):
        drift = of_groups - word_to_group @ (of_words - usual)
        usual = group_to_word @ drift
    products = np.empty((2, len(means)))
    for rows in row_blocks(len(means)):
        means[rows] -= of_words[words[rows]]
        expected = drift[groups[rows]] - usual[words[rows]]
        products[:, rows] = [np.einsum("ij,ij->i", expected, x) for x in (means[rows], expected)]
    shown = np.clip(by_word @ products[0] / (by_word @ products[1] + 1e-20), 0, 1)
    for rows in row_blocks(len(means)):
        means[rows] -= shown[words[rows], None] * (drift[groups[rows]] - usual[words[rows]])
    return of_words


def _spread(
    surprise: np.ndarray, noise: np.ndarray, freedom: np.ndarray, tied: np.ndarray
) -> np.ndarray:
    """By the method of moments, from the sum of each word's squared departures over their noise."""
    weights, spare = 1 / noise, np.maximum(np.isfinite(noise).sum(axis=1) - 1, 0)
    excess = surprise - spare - DOUBT * np.sqrt(2 * spare / freedom)
    growth = np.sum(weights @ np.float32(1 - tied) * weights, axis=1) / (weights.sum(axis=1) + 1e-9)
    return (np.maximum(excess, 0) * (spare > 0) / (growth + 1e-9)).astype(np.float32)
