"""Fitting the shifts of groups, once the model of the whole corpus is trained.

With the covectors fixed, all that a group says of a word's vector is the mean covector around the
word there. So shifts need no steps, and the same pass tells how much documents disagree.
"""

import itertools
from typing import NamedTuple

import numpy as np
from scipy import sparse

from hilbert_tf.arrays import row_blocks
from hilbert_tf.corpus.labels import listed, places
from hilbert_tf.counts.table import Counts
from hilbert_tf.errors import HilbertError
from hilbert_tf.groups.noise import Cells, Shape, cell_noise, null_shape
from hilbert_tf.groups.part import Shifts, correlations, raw_vector_map
from hilbert_tf.groups.passages import FEWEST_DOCUMENTS, has_few_documents, with_passages
from hilbert_tf.groups.profiles import PROFILE_DIM, SLOTS, profile_terms
from hilbert_tf.groups.uses import Concordance, Occurrences, row_products, weighted_means
from hilbert_tf.log import logger
from hilbert_tf.model.embeddings import Embeddings
from hilbert_tf.runtime.progress import progress_bar
from hilbert_tf.runtime.workers import map_in_threads

FEWEST_USES = 5  # of a word in a group
MOST_USES = 300
MOST_USES_IN_ALL_GROUPS = 50_000
DOUBT = 0.5  # standard deviations of chance that a word's spread is lowered by
SWEEPS = 4
BYTES_A_NUMBER = 8  # of a departure
BYTES_A_CELL = 40  # of any word in any group


class Measured(NamedTuple):
    """The cells of induced vectors, the same cells of profiles, and a shape for each word."""

    induced: Cells
    profiled: Cells
    shapes: list[Shape]


def check_groups(counts: Counts) -> None:
    """Raises if there would be no shifts, and says if there will be no p-values."""
    assert counts.grouping
    if not np.any(_group_frequencies(counts) >= FEWEST_USES):
        raise HilbertError(
            f"No word occurs {FEWEST_USES} times in one group. Give more text, or fewer groups."
        )
    thin = list(itertools.compress(counts.groups, has_few_documents(counts.grouping)))
    if thin:
        logger.warning(
            "With under %d documents, these groups get a ranking but no p-values: %s.",
            FEWEST_DOCUMENTS,
            listed(thin),
        )


def shifts_bytes(counts: Counts, dim: int) -> float:
    """The memory that fitting them needs."""
    frequencies = _group_frequencies(counts)
    cells = int(np.count_nonzero(frequencies >= FEWEST_USES))
    return BYTES_A_NUMBER * cells * (dim + PROFILE_DIM) + BYTES_A_CELL * frequencies.size


def fit_shifts(model: Embeddings, counts: Counts, cores: int) -> Shifts:
    """The model's first words are those of the counts."""
    assert counts.tokens and counts.grouping
    labels = counts.groups
    shape = len(model), len(labels)
    most = min(MOST_USES, MOST_USES_IN_ALL_GROUPS // len(labels))
    counted = np.arange(len(counts.words))
    concordance = Concordance(counts.tokens, with_passages(counts.grouping), counted, most)
    frequencies = np.zeros(shape, np.int64)
    frequencies[counted] = concordance.frequencies

    induced, profiled, shapes = _measure(model, counts, concordance, cores)
    words, groups = np.divmod(induced.ids, len(labels))
    attested = np.unique(words)
    freedom = np.ones(len(model), np.float32)
    freedom[attested] = [each.freedom for each in shapes]
    skewness = np.ones(len(model), np.float32)
    skewness[attested] = [each.skewness for each in shapes]
    is_of_passages = has_few_documents(counts.grouping)[groups]

    profile_noise = cell_noise(profiled, words, len(model))
    _leave_departures(profiled.means, words, groups, profile_noise, shape)
    induced_noise = cell_noise(induced, words, len(model))
    word_means = _leave_departures(induced.means, words, groups, induced_noise, shape)
    departures = induced.means

    noise = np.full(shape, np.inf, np.float32)
    noise[words, groups] = induced_noise
    surprise = np.bincount(words, row_products(departures, departures) / induced_noise, len(model))
    lengths = np.linalg.norm(word_means, axis=1)
    lengths = np.maximum(lengths, np.median(lengths[attested]))
    group_places = places(labels)
    return Shifts(
        labels=labels,
        frequencies=frequencies,
        departures=departures.astype(np.float16),
        noise=noise,
        spread=_spread(surprise, noise, freedom, correlations(group_places, len(labels))),
        scale=np.sqrt(row_products(model.word_vectors, model.word_vectors)) / lengths,
        to_vector=raw_vector_map(model.word_vectors, model.vectors),
        profiles=profiled.means.astype(np.float16),
        profile_noise=profile_noise.astype(np.float32),
        freedom=freedom,
        skewness=skewness,
        testable=(profiled.documents >= FEWEST_DOCUMENTS) & ~is_of_passages,
        places=group_places,
    )


def _group_frequencies(counts: Counts) -> np.ndarray:
    """[words, groups]"""
    assert counts.tokens and counts.grouping
    words = np.arange(len(counts.words))
    return Concordance(counts.tokens, counts.grouping, words, MOST_USES).frequencies


def _measure(model: Embeddings, counts: Counts, concordance: Concordance, cores: int) -> Measured:
    """The one pass over the tokens."""
    assert counts.tokens and counts.grouping
    size = len(counts.words)
    group_count = len(counts.groups)

    def measure(found: Occurrences) -> Measured:
        uses = concordance.uses(found, of_profiles, SLOTS)
        word_starts = np.flatnonzero(np.diff(uses.cells // group_count, prepend=-1, append=-1))
        shapes = [
            null_shape(uses.weights[start:stop], uses.vectors[start:stop])
            for start, stop in itertools.pairwise(word_starts)
        ]
        return Measured(Cells.of(concordance.uses(found, terms)), Cells.of(uses), shapes)

    batches = []
    with progress_bar("Groups", None) as advance:
        of_profiles = profile_terms(
            model.word_vectors[:size], counts.frequencies, counts.tokens, counts.grouping
        )
        terms = model._inducer.terms()[None, :size]
        for batch in map_in_threads(measure, concordance.occurrences(FEWEST_USES), cores):
            batches.append(batch)
            advance(note=f"{group_count} groups")
    shapes = [shape for batch in batches for shape in batch.shapes]
    if not shapes:
        raise HilbertError("No word of a group has another beside it. Give whole sentences.")
    induced = Cells.joined([batch.induced for batch in batches])
    profiled = Cells.joined([batch.profiled for batch in batches])
    return Measured(induced, profiled, shapes)


def _leave_departures(
    means: np.ndarray,
    words: np.ndarray,
    groups: np.ndarray,
    noise: np.ndarray,
    shape: tuple[int, int],
) -> np.ndarray:
    """Takes from `means` each word's own mean, which it returns, and the drift of each group.

    An era's own vocabulary surrounds all its words, and is no change in any one of them. Nor has a
    set phrase changed by standing still, so a word loses only as much drift as it shows.
    """
    word_count, group_count = shape
    by_word = weighted_means(words, word_count, 1 / noise)
    by_group = weighted_means(groups, group_count, 1 / (noise + np.median(noise)))
    word_means = by_word @ means
    group_means = by_group @ means
    word_to_group = by_group @ _one_hot(words, word_count)
    group_to_word = by_word @ _one_hot(groups, group_count)
    mean_drift = np.zeros_like(word_means)  # over the groups that use each word
    for _ in range(SWEEPS):  # backfitting, as words and groups are not balanced
        drift = group_means - word_to_group @ (word_means - mean_drift)
        mean_drift = group_to_word @ drift

    def drift_of(cells: slice) -> np.ndarray:
        return drift[groups[cells]] - mean_drift[words[cells]]

    agreement = np.empty(len(means))
    squared_drift = np.empty(len(means))
    for cells in row_blocks(len(means)):
        means[cells] -= word_means[words[cells]]
        expected = drift_of(cells)
        agreement[cells] = row_products(expected, means[cells])
        squared_drift[cells] = row_products(expected, expected)
    shown = np.clip(by_word @ agreement / (by_word @ squared_drift + 1e-20), 0, 1)
    for cells in row_blocks(len(means)):
        means[cells] -= shown[words[cells], None] * drift_of(cells)
    return word_means


def _one_hot(ids: np.ndarray, size: int) -> sparse.csr_array:
    return sparse.eye_array(size, dtype=np.float32, format="csr")[ids]


def _spread(
    surprise: np.ndarray, noise: np.ndarray, freedom: np.ndarray, correlations: np.ndarray
) -> np.ndarray:
    """By the method of moments, from the sum of each word's squared departures over their noise."""
    weights = 1 / noise
    by_chance = np.maximum(np.count_nonzero(np.isfinite(noise), axis=1) - 1, 0)
    excess = surprise - by_chance - DOUBT * np.sqrt(2 * by_chance / freedom)
    excess = np.where(by_chance > 0, np.maximum(excess, 0), 0)
    unshared = (1 - correlations).astype(np.float32)
    per_unit_of_spread = row_products(weights @ unshared, weights) / (weights.sum(axis=1) + 1e-9)
    return (excess / (per_unit_of_spread + 1e-9)).astype(np.float32)
