"""Where words lie between two sets of poles, such as rich and poor."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import stats

from hilbert_tf.arrays import unit
from hilbert_tf.corpus.sources import Corpus
from hilbert_tf.errors import HilbertError
from hilbert_tf.groups.grouped_text import GroupBy, as_words, read_samples, reading_options
from hilbert_tf.groups.usage import CONFIDENCE, FEWEST_DOCUMENTS, margin
from hilbert_tf.model.foreign.loading import Source
from hilbert_tf.model.transforms import plain_vectors
from hilbert_tf.model.word_vectors import Words, WordVectors

RESAMPLES = 9999


@dataclass(frozen=True)
class Position:
    """A word on an axis, in one group; that is "" for a model without groups.

    Attributes:
        position: A cosine with the axis. Above 0 is towards the positive poles.
        low, high: Its 95% interval; NaN if there is too little to draw again.
    """

    word: str
    group: str
    position: float
    low: float
    high: float


@dataclass(frozen=True)
class Association:
    """The result of `weat` in one group; that is "" for a model without groups.

    Attributes:
        effect_size: How much further the first words lean to the positive poles than the second
            do, in standard deviations of all their leanings.
        p_value: How often dealing those words out anew gives so great a difference.
    """

    group: str
    effect_size: float
    p_value: float


def semantic_axis(
    model: Source,
    words: Words,
    positive: Words,
    negative: Words,
    *,
    corpus: Corpus | None = None,
    group_by: GroupBy = None,
    groups: Sequence[Any] = (),
    group_width: float | None = None,
    text_field: str | None = None,
    encoding: str | None = None,
) -> list[Position]:
    """Each word's place, in each group, on the axis from the negative poles to the positive ones.

    The axis is the same in every group. Without a corpus, the place is that of the word's vector,
    and the interval is over the choice of poles. With one, it is the mean place of the vectors
    induced from the word's occurrences, and the interval is over documents.

    Args:
        corpus, group_by, group_width, text_field, encoding: As in `compare_usage`.
        groups: Default: all.
    """
    model, words = plain_vectors(model), as_words(words)
    poles = [unit(model[as_words(side)]) for side in (positive, negative)]
    if not (axis := unit(poles[0].mean(axis=0) - poles[1].mean(axis=0))).any():
        raise HilbertError("The two sets of poles are the same. Give opposites, as rich and poor.")
    if corpus is None:
        found = list(_of_vectors(model, words, groups, poles, axis))
        return sorted(found, key=lambda position: words.index(position.word))
    reading = {"group_width": group_width, "text_field": text_field, "encoding": encoding}
    samples = read_samples(
        model, corpus, words, reading_options(model, group_by, **reading), groups
    )
    return [
        Position(word, label, *_of_documents(sample.weights, sample.vectors @ axis))
        for by_group, word in zip(samples, words, strict=True)
        for label, sample in by_group.items()
    ]


def weat(
    model: Source,
    first: Words,
    second: Words,
    positive: Words,
    negative: Words,
    *,
    groups: Sequence[Any] = (),
) -> list[Association]:
    """The word embedding association test (Caliskan, Bryson and Narayanan 2017), in each group.

    It is one-sided: do the `first` words lean to the positive poles more than the `second` do?
    """
    sets, found = [as_words(each) for each in (first, second, positive, negative)], []
    if min(map(len, sets[:2])) < 2:
        raise HilbertError("WEAT compares two sets of words. Give at least two words in each.")
    for label, space in _spaces(plain_vectors(model), groups):
        one, other, plus, minus = (unit(space[each].astype(np.float64)) for each in sets)
        leanings = [side @ (plus.mean(axis=0) - minus.mean(axis=0)) for side in (one, other)]
        test = stats.permutation_test(
            leanings,
            lambda one, other, axis: one.mean(axis) - other.mean(axis),
            n_resamples=RESAMPLES,
            alternative="greater",
            random_state=0,
        )
        size = test.statistic / max(np.concatenate(leanings).std(ddof=1), 1e-12)
        found.append(Association(label, float(size), float(test.pvalue)))
    return found


def _spaces(model: Any, groups: Sequence[Any]) -> Iterator[tuple[str, WordVectors]]:
    if not (known := getattr(model, "groups", ())):
        if len(groups):
            raise HilbertError("The model has no groups. Leave out --groups, or give a --corpus.")
        yield "", model
    for space in map(model.group, groups if len(groups) else known) if known else ():
        yield space.metadata["group"], space


def _of_vectors(
    model: WordVectors,
    words: list[str],
    groups: Sequence[Any],
    poles: list[np.ndarray],
    axis: np.ndarray,
) -> Iterator[Position]:
    random, tail = np.random.default_rng(0), (1 - CONFIDENCE) / 2
    plus, minus = (random.dirichlet(np.ones(len(side)), RESAMPLES) @ side for side in poles)
    axes = unit(plus - minus) * (1 if max(map(len, poles)) > 1 else math.nan)
    for label, space in _spaces(model, groups):
        for word, vector in zip(words, unit(space[words]), strict=True):
            low, high = np.quantile(axes @ vector, [tail, 1 - tail]).tolist()
            yield Position(word, label, float(vector @ axis), low, high)


def _of_documents(weights: np.ndarray, places: np.ndarray) -> tuple[float, float, float]:
    """A weighted mean, and its interval by leaving out one document at a time."""
    mean = float(np.average(places, weights=weights)) if len(places) else math.nan
    if len(places) < FEWEST_DOCUMENTS:
        return mean, math.nan, math.nan
    left_out = (weights @ places - weights * places) / (weights.sum() - weights)
    half = margin(math.sqrt((len(places) - 1) * left_out.var()), len(places))
    return mean, mean - half, mean + half
