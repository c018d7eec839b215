"""One word through all the groups of a model."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hilbert_tf.arrays import row_blocks, unit
from hilbert_tf.corpus.labels import Label, group_number
from hilbert_tf.errors import HilbertError
from hilbert_tf.groups.grouped_text import as_words
from hilbert_tf.groups.part import Shifts
from hilbert_tf.groups.significance import MIN_COUNT
from hilbert_tf.model.embeddings import Embeddings
from hilbert_tf.model.foreign.loading import Source, as_vectors
from hilbert_tf.model.word_vectors import Words, WordVectors

LISTED = 5  # neighbours, or contexts
NO_WORD = -1
WORDS_AT_ONCE = 256


@dataclass(frozen=True)
class Stage:
    """A word in one group.

    Attributes:
        distance, chance: As in `Change`, from the first group where the word is well attested.
            Both are 0 in that one, and NaN in one that uses it under ten times.
        neighbours: The words of this group whose overall vectors are nearest to its vector here.
            There are none where `distance` is NaN.
    """

    word: str
    group: str
    times: int
    distance: float
    chance: float
    neighbours: tuple[str, ...]


class Paths(NamedTuple):
    """The stages of many words as arrays, with a cell for each group that uses a word enough.

    Attributes:
        owners: The place of each cell's word among those that were asked for, in rising order.
        origins: The group from which `distance` is measured.
        neighbours: As `best_rows` gives them.
    """

    owners: np.ndarray
    groups: np.ndarray
    origins: np.ndarray
    distance: np.ndarray
    chance: np.ndarray
    neighbours: np.ndarray


class Group(NamedTuple):
    """A label, and its place among those of a model."""

    label: str
    number: int


def word_paths(model: Source, words: Words, groups: Sequence[Label] = ()) -> list[Stage]:
    """Each word in each of these groups, or of all, of a model trained with `group_by`.

    Returns:
        A record for each word in each group, word by word.

    Raises:
        HilbertError: If the model has no groups, or a word or a group is unknown.
    """
    grouped = grouped_model(model)
    shifts = shifts_of(grouped)
    chosen = np.array([group.number for group in chosen_groups(grouped, groups)])
    names = as_words(words)
    rows = grouped.vocabulary.rows(names)
    paths = paths_of(grouped, rows, chosen)
    cells = {pair: cell for cell, pair in enumerate(zip(paths.owners, paths.groups, strict=True))}
    stages = []
    for owner, (word, row) in enumerate(zip(names, rows, strict=True)):
        for group in chosen:
            cell = cells.get((owner, group))
            stage = Stage(
                word=word,
                group=shifts.labels[group],
                times=int(shifts.frequencies[row, group]),
                distance=math.nan if cell is None else float(paths.distance[cell]),
                chance=math.nan if cell is None else float(paths.chance[cell]),
                neighbours=() if cell is None else words_at(grouped, paths.neighbours[cell]),
            )
            stages.append(stage)
    return stages


def paths_of(model: Embeddings, rows: np.ndarray, chosen: np.ndarray) -> Paths:
    """Of some rows of the vocabulary, through the groups with these numbers."""
    shifts = shifts_of(model)
    noise = shifts.noise[np.ix_(rows, chosen)]
    is_enough = shifts.frequencies[np.ix_(rows, chosen)] >= MIN_COUNT
    owners, columns = np.nonzero(is_enough & np.isfinite(noise))
    groups = chosen[columns]
    origins = np.empty(len(owners), int)
    vectors = model.word_vectors[rows[owners]]
    starts = np.searchsorted(owners, np.arange(len(rows) + 1))
    for owner in np.unique(owners):
        own = slice(starts[owner], starts[owner + 1])
        origins[own] = groups[own][_first_well_attested(noise[owner, columns[own]].tolist())]
        vectors[own] += shifts.path(rows[owner])[groups[own]]
    distance, chance = shifts.distances(rows[owners], origins, groups)
    distance[groups == origins] = 0
    chance[groups == origins] = 0

    neighbours = np.empty((len(owners), LISTED), int)
    overall = unit(model.word_vectors)
    for group in np.unique(groups):
        candidates = usual_words(shifts, group)
        directions = overall[candidates]
        cells = np.flatnonzero(groups == group)
        for block in row_blocks(len(cells), WORDS_AT_ONCE):
            some = cells[block]
            closeness = vectors[some] @ directions.T
            neighbours[some] = best_rows(closeness, candidates, rows[owners[some]])
    return Paths(owners, groups, origins, distance, chance, neighbours)


def grouped_model(model: Source) -> Embeddings:
    """Loads a model, which must have groups."""
    found = as_vectors(model)
    if not isinstance(found, Embeddings) or found.shifts is None:
        raise HilbertError(
            "The model has no groups. Train it with --group_by, or test chosen words in a --corpus "
            "(compare_usage in Python)."
        )
    return found


def shifts_of(model: Embeddings) -> Shifts:
    """Of a model from `grouped_model`."""
    assert model.shifts is not None
    return model.shifts


def chosen_groups(model: WordVectors, groups: Sequence[Label]) -> list[Group]:
    """These groups, or else all. A model without groups has one, whose label is ""."""
    labels = model.groups if isinstance(model, Embeddings) else []
    if len(groups) == 0:
        return [Group(label, number) for number, label in enumerate(labels or [""])]
    if not labels:
        raise HilbertError("The model has no groups. Leave out --groups, or give a --corpus.")
    numbers = [group_number(labels, group) for group in groups]
    return [Group(labels[number], number) for number in numbers]


def vectors_by_group(model: WordVectors, word: str) -> np.ndarray:
    """`model.group(label)[word]` for every label, [groups, dim]. Without groups, one row."""
    overall = model[word]
    if not isinstance(model, Embeddings) or model.shifts is None:
        return overall[None]
    row = model.vocabulary.find(word)
    if row is None:  # its vector comes from its spelling
        return np.tile(overall, (len(model.groups), 1))
    return overall + model.shifts.path(row)


def usual_words(shifts: Shifts, group: int) -> np.ndarray:
    """The rows of the words that a group really uses."""
    return np.flatnonzero(shifts.frequencies[:, group] >= MIN_COUNT)


def best_rows(
    values: np.ndarray, candidates: np.ndarray, own: np.ndarray, count: int = LISTED
) -> np.ndarray:
    """For each word, the other candidates with the greatest positive values, and then NO_WORD.

    Args:
        values: [words, candidates], which is overwritten.
        own: The row of each word.

    Returns:
        Rows of the vocabulary, [words, count].
    """
    best = np.full((len(own), count), NO_WORD)
    values[own[:, None] == candidates] = 0
    words = np.arange(len(own))
    for place in range(min(count, len(candidates))):
        columns = values.argmax(axis=1)
        best[:, place] = np.where(values[words, columns] > 0, candidates[columns], NO_WORD)
        values[words, columns] = 0
    return best


def words_at(model: Embeddings, rows: np.ndarray) -> tuple[str, ...]:
    """Those of one row of `best_rows`."""
    return tuple(model.words[row] for row in rows if row != NO_WORD)


def _first_well_attested(noise: list[float]) -> int:
    most = 2 * statistics.median(noise)
    return next(place for place, value in enumerate(noise) if value <= most)
