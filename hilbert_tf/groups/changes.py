"""Which words differ between the groups of a grouped model, and the evidence."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import stats

from hilbert_tf.arrays import unit
from hilbert_tf.corpus.labels import group_number
from hilbert_tf.corpus.sources import Corpus
from hilbert_tf.errors import HilbertError
from hilbert_tf.groups.grouped_text import GroupBy, as_words, read_examples, reading_options
from hilbert_tf.groups.part import Shifts
from hilbert_tf.groups.usage import false_discovery_rates
from hilbert_tf.model.embeddings import Embeddings
from hilbert_tf.model.foreign.loading import Source, as_vectors
from hilbert_tf.model.queries.ranking import top_words
from hilbert_tf.model.word_vectors import Words

MIN_COUNT, EXPLAINED = 10, 20
LISTED, EXAMPLES = 5, 2
USUAL = 1.5  # times the median distance, which a score counts as chance too


@dataclass(frozen=True)
class Change:
    """One word in two groups. Only the words that are explained have the last six.

    Attributes:
        score: How far `distance` is beyond chance and the typical word's, in standard deviations.
        distance: The squared distance between the word's mean profiles, less `chance`.
        chance: What that would be if documents were dealt to the two groups at random.
        p_value, q_value: Approximate; `compare_usage` has an exact test.
        rose, fell: The contexts that the model finds more likely in the second group, and less.
    """

    word: str
    score: float
    distance: float
    chance: float
    p_value: float
    q_value: float
    first_times: int
    second_times: int
    rose: tuple[str, ...] = ()
    fell: tuple[str, ...] = ()
    first_neighbours: tuple[str, ...] = ()
    second_neighbours: tuple[str, ...] = ()
    first_examples: tuple[str, ...] = ()
    second_examples: tuple[str, ...] = ()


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


def compare_groups(
    model: Source,
    first: str | float | None = None,
    second: str | float | None = None,
    *,
    min_count: int = MIN_COUNT,
    explain: int = EXPLAINED,
    corpus: Corpus | None = None,
    group_by: GroupBy = None,
) -> list[Change]:
    """Every word that both groups use, the most changed first.

    Args:
        model: One that was trained with `group_by`, or its folder.
        first, second: Default: the first group and the last.
        min_count: Leave out a word that either group uses less often.
        explain: For so many of the first words, find the contexts and neighbours.
        corpus: The model's own, to take example sentences from.
        group_by: Its labels again, if they came from Python.
    """
    model, shifts = grouped_model(model)
    ends = (first, shifts.labels[0]), (second, shifts.labels[-1])
    pair = [group_number(shifts.labels, end if given is None else given) for given, end in ends]
    if pair[0] == pair[1]:
        raise HilbertError("--groups must be two different groups.")
    enough = (shifts.frequencies[:, pair] >= min_count) & np.isfinite(shifts.noise[:, pair])
    if not len(rows := np.flatnonzero(enough.all(axis=1))):
        raise HilbertError(
            f"No word occurs --min_count={min_count} times in both groups. Lower it, or train with "
            "wider groups."
        )
    distance, chance = shifts.distances(rows, *pair)
    p_values = stats.norm.sf(shifts.deviates(rows, distance / chance))
    # Where all words differ a little, the frequent ones would lead for being the surest.
    scores = shifts.deviates(rows, distance / (chance + USUAL * max(np.median(distance), 0)))
    order = np.argsort(-scores, kind="stable")
    columns = scores, distance, chance, p_values, false_discovery_rates(p_values)
    values = (column[order].tolist() for column in (*columns, *shifts.frequencies[rows].T[pair]))
    changes = list(map(Change, [model.words[row] for row in rows[order]], *values))
    if top := changes[: max(0, explain)]:
        changes[: len(top)] = _explained(model, shifts, pair, top, corpus, group_by)
    return changes


def word_paths(model: Source, words: Words, groups: Sequence[Any] = ()) -> list[Stage]:
    """Each word in each of these groups, or of all, of a model trained with `group_by`."""
    model, shifts = grouped_model(model)
    chosen = np.array([group_number(shifts.labels, label) for label in [*groups] or model.groups])
    overall, stages = unit(model.word_vectors), []
    for word in as_words(words):
        row, figures = model.vocabulary.row(word), np.full((2, len(shifts.labels)), np.nan)
        if len(used := chosen[np.isfinite(shifts.noise[row, chosen])]):
            noise = shifts.noise[row, used]
            origin = used[np.argmax(noise <= 2 * np.median(noise))]
            figures[:, used] = shifts.distances(np.full(len(used), row), origin, used)
            figures[:, origin] = 0
        for group, vector in zip(chosen, path_vectors(model, word)[chosen], strict=True):
            times = shifts.frequencies[:, group]
            near = _best(model, overall @ vector, times, row) if times[row] else ()
            label, (distance, chance) = shifts.labels[group], figures[:, group].tolist()
            stages.append(Stage(word, label, int(times[row]), distance, chance, near))
    return stages


def path_vectors(model: Embeddings, word: str) -> np.ndarray:
    """`model.group(label)[word]` for every label, [groups, dim]."""
    groups = np.arange(len(model.groups))
    rows = np.full(len(groups), model.vocabulary.row(word))
    return model[word] + grouped_model(model)[1].shift(rows, groups)


def grouped_model(model: Source) -> tuple[Embeddings, Shifts]:
    if not isinstance(found := as_vectors(model), Embeddings) or found.shifts is None:
        raise HilbertError(
            "The model has no groups. Train it with --group_by, or test chosen words in a --corpus "
            "(compare_usage in Python)."
        )
    return found, found.shifts


def _explained(
    model: Embeddings,
    shifts: Shifts,
    pair: list[int],
    changes: list[Change],
    corpus: Corpus | None,
    group_by: GroupBy,
) -> Iterator[Change]:
    labels, words = [shifts.labels[group] for group in pair], [change.word for change in changes]
    sides, sentences = list(map(model.group, labels)), {}
    if corpus is not None:
        options = reading_options(model, group_by, group_width=None, text_field=None, encoding=None)
        sentences = read_examples(model, corpus, words, options, labels)
    terms, tables = model._inducer.terms(), [unit(side.word_vectors) for side in sides]
    for change, row in zip(changes, model.vocabulary.rows(words), strict=True):
        moved = shifts.departure(row, pair[1]) - shifts.departure(row, pair[0])
        found = []
        for side, table, label, way in zip(sides, tables, labels, (-moved, moved), strict=True):
            likely = side.frequencies * np.exp(side.tile_scores(slice(None), row[None], 0)[:, 0])
            texts = list(dict.fromkeys(sentences.get((change.word, label), ())))
            typical = np.argsort(-model._inducer(texts, change.word) @ way)[:EXAMPLES]
            found.append(
                (
                    _best(model, np.sqrt(likely) * (terms @ way), side.frequencies, row),
                    _best(model, table @ table[row], side.frequencies, row),
                    tuple(texts[at] for at in typical),
                )
            )
        (fell, rose), neighbours, examples = zip(*found, strict=True)
        yield replace(
            change,
            rose=rose,
            fell=fell,
            first_neighbours=neighbours[0],
            second_neighbours=neighbours[1],
            first_examples=examples[0],
            second_examples=examples[1],
        )


def _best(model: Embeddings, values: np.ndarray, times: np.ndarray, row: int) -> tuple[str, ...]:
    """Among the words that a group really uses."""
    ranked = top_words(model.words, np.where(times >= MIN_COUNT, values, -np.inf), LISTED, [row])
    return tuple(word for word, value in ranked if value > 0)
