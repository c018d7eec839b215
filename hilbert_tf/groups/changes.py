"""Which words differ between two groups of a grouped model."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from hilbert_tf.corpus.labels import GroupBy, Label, group_number
from hilbert_tf.corpus.sources import Corpus
from hilbert_tf.errors import HilbertError
from hilbert_tf.groups.evidence import evidence_in
from hilbert_tf.groups.examples import cells_of, find_examples
from hilbert_tf.groups.grouped_text import reading_options
from hilbert_tf.groups.passages import FEWEST_DOCUMENTS
from hilbert_tf.groups.paths import grouped_model, shifts_of, words_at
from hilbert_tf.groups.significance import (
    FLAGGED,
    MEDIAN_OF_REAL_CHANGE,
    MIN_COUNT,
    empirical_p_values,
    false_discovery_rates,
    typical_distance,
)
from hilbert_tf.model.embeddings import Embeddings
from hilbert_tf.model.foreign.loading import Source

EXPLAINED = 20


@dataclass(frozen=True)
class Change:
    """One word in two groups. Only the words that are explained have the last six.

    Attributes:
        score: How far `distance` is beyond chance and the typical word's, in standard deviations.
        distance: The squared distance between the word's mean profiles, less `chance`.
        chance: What that would be if documents were assigned to the two groups at random.
        p_value: For a score no greater than the typical word's. NaN if either group has the word in
            under three documents.
        q_value: The false discovery rate, among all the words, of taking this one as beyond that.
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


def compare_groups(
    model: Source,
    first: Label | None = None,
    second: Label | None = None,
    *,
    min_count: int = MIN_COUNT,
    explain: int = EXPLAINED,
    corpus: Corpus | None = None,
    group_by: GroupBy = None,
) -> list[Change]:
    """Ranks words by how differently two groups use them.

    Args:
        model: One that was trained with `group_by`, or its folder.
        first, second: Default: the first group and the last.
        min_count: Leave out a word that either group uses less often.
        explain: For so many of the first words, find the contexts and neighbours.
        corpus: The model's own, to take example sentences from.
        group_by: Its labels again, if they came from Python.

    Returns:
        A record for every word that both groups use, the most changed first.

    Raises:
        HilbertError: If the model lacks either group, or no word is frequent enough in both.
    """
    grouped = grouped_model(model)
    labels = grouped.groups
    one = 0 if first is None else group_number(labels, first)
    other = len(labels) - 1 if second is None else group_number(labels, second)
    if one == other:
        raise HilbertError("--groups must be two different groups.")
    changes = _ranking(grouped, one, other, min_count)
    if explain <= 0:
        return changes
    top = list(_explained(grouped, one, other, changes[:explain]))
    if corpus is not None:
        top = list(_with_examples(grouped, one, other, top, corpus, group_by))
    return [*top, *changes[explain:]]


def verdict(changes: Sequence[Change]) -> str:
    """What a ranking's q-values amount to, in a sentence."""
    rates = [change.q_value for change in changes if not math.isnan(change.q_value)]
    if not rates:
        return (
            f"There are no p-values, as they need {FEWEST_DOCUMENTS} documents of each group, and "
            "the lines of one file are one document: this order may be noise."
        )
    flagged = np.count_nonzero(np.array(rates) < FLAGGED)
    if flagged:
        return (
            f"{flagged:,} of {len(rates):,} words differ by more than chance and the typical word "
            f"(q < {FLAGGED})."
        )
    if np.median([change.score for change in changes]) > MEDIAN_OF_REAL_CHANGE:
        return f"Most of {len(rates):,} words differ, but none surely more than the typical word."
    return (
        f"None of {len(rates):,} words differs by more than chance and the typical word: this "
        "order may be noise."
    )


def _ranking(model: Embeddings, first: int, second: int, min_count: int) -> list[Change]:
    shifts = shifts_of(model)
    pair = [first, second]
    is_attested = (shifts.frequencies[:, pair] >= min_count) & np.isfinite(shifts.noise[:, pair])
    rows = np.flatnonzero(is_attested.all(axis=1))
    if len(rows) == 0:
        raise HilbertError(
            f"No word occurs --min_count={min_count} times in both groups. Lower it, or train with "
            "wider groups."
        )
    distance, chance = shifts.distances(rows, first, second)
    # Where all words differ a little, the frequent ones would lead for being the surest.
    typical = typical_distance(float(np.median(distance)))
    scores = shifts.deviates(rows, distance / (chance + typical))
    is_tested = shifts.is_testable(rows, first) & shifts.is_testable(rows, second)
    p_values = np.full(len(rows), math.nan)
    p_values[is_tested] = empirical_p_values(scores[is_tested])
    q_values = false_discovery_rates(p_values)
    return [
        Change(
            word=model.words[rows[at]],
            score=float(scores[at]),
            distance=float(distance[at]),
            chance=float(chance[at]),
            p_value=float(p_values[at]),
            q_value=float(q_values[at]),
            first_times=int(shifts.frequencies[rows[at], first]),
            second_times=int(shifts.frequencies[rows[at], second]),
        )
        for at in np.argsort(-scores, kind="stable")
    ]


def _explained(
    model: Embeddings, first: int, second: int, changes: list[Change]
) -> Iterator[Change]:
    rows = model.vocabulary.rows([change.word for change in changes])
    before = evidence_in(model, rows, first, second)
    after = evidence_in(model, rows, second, first)
    for number, change in enumerate(changes):
        yield replace(
            change,
            rose=words_at(model, after.contexts[number]),
            fell=words_at(model, before.contexts[number]),
            first_neighbours=words_at(model, before.neighbours[number]),
            second_neighbours=words_at(model, after.neighbours[number]),
        )


def _with_examples(
    model: Embeddings,
    first: int,
    second: int,
    changes: list[Change],
    corpus: Corpus,
    group_by: GroupBy,
) -> Iterator[Change]:
    rows = model.vocabulary.rows([change.word for change in changes])
    pair = [first, second]
    cells = cells_of(model, np.repeat(rows, 2), np.tile(pair, len(rows)), pair)
    labels = [model.groups[group] for group in pair]
    found = find_examples(model, corpus, reading_options(model, group_by), cells, labels)
    for change, before, after in zip(changes, found[::2], found[1::2], strict=True):
        yield replace(
            change,
            first_examples=tuple(example.sentence for example in before),
            second_examples=tuple(example.sentence for example in after),
        )
