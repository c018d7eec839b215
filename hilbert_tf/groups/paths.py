"""One word through all the groups of a model."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hilbert_tf.arrays import unit
from hilbert_tf.corpus.labels import Label, group_number
from hilbert_tf.errors import HilbertError
from hilbert_tf.groups.grouped_text import as_words
from hilbert_tf.groups.part import Distances, Shifts
from hilbert_tf.groups.significance import MIN_COUNT
from hilbert_tf.model.embeddings import Embeddings
from hilbert_tf.model.foreign.loading import Source, as_vectors
from hilbert_tf.model.queries.ranking import top_words
from hilbert_tf.model.word_vectors import Words, WordVectors

LISTED = 5  # neighbours, or contexts


@dataclass(frozen=True)
class Stage:
    """A word in one group.

    Attributes:
        distance, chance: As in `Change`, from the first group where the word is well attested.
            Both are 0 in that one, and NaN in one that uses it under five times.
        neighbours: The words of this group whose overall vectors are nearest to its vector here.
    """

    word: str
    group: str
    times: int
    distance: float
    chance: float
    neighbours: tuple[str, ...]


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
    chosen = chosen_groups(grouped, groups)
    overall = unit(grouped.word_vectors)
    stages = []
    for word in as_words(words):
        row = grouped.vocabulary.row(word)
        moved = _from_origin(shifts, row, np.array([group.number for group in chosen]))
        path = vectors_by_group(grouped, word)
        for group in chosen:
            times = shifts.frequencies[:, group.number]
            neighbours: tuple[str, ...] = ()
            if times[row]:
                neighbours = best_words(grouped, overall @ path[group.number], times, row)
            stage = Stage(
                word=word,
                group=group.label,
                times=int(times[row]),
                distance=float(moved.distance[group.number]),
                chance=float(moved.chance[group.number]),
                neighbours=neighbours,
            )
            stages.append(stage)
    return stages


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


def best_words(
    model: Embeddings, values: np.ndarray, times: np.ndarray, row: int
) -> tuple[str, ...]:
    """Those with the greatest values, among the words that a group really uses, except `row`."""
    candidates = np.where(times >= MIN_COUNT, values, -np.inf)
    ranked = top_words(model.words, candidates, LISTED, [row])
    return tuple(word for word, value in ranked if value > 0)


def _from_origin(shifts: Shifts, row: int, groups: np.ndarray) -> Distances:
    """For every group, from the first of `groups` where the word is well attested."""
    distance = np.full(len(shifts.labels), math.nan)
    chance = np.full(len(shifts.labels), math.nan)
    used = groups[np.isfinite(shifts.noise[row, groups])]
    if len(used):
        noise = shifts.noise[row, used]
        origin = used[np.argmax(noise <= 2 * np.median(noise))]
        distance[used], chance[used] = shifts.distances(np.full(len(used), row), origin, used)
        distance[origin] = chance[origin] = 0
    return Distances(distance, chance)
