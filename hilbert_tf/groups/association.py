"""The word embedding association test (Caliskan, Bryson and Narayanan 2017)."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hilbert_tf.arrays import row_blocks, unit
from hilbert_tf.corpus.labels import Label
from hilbert_tf.errors import HilbertError
from hilbert_tf.groups.grouped_text import as_words
from hilbert_tf.groups.paths import chosen_groups, vectors_by_group
from hilbert_tf.groups.uses import row_products
from hilbert_tf.model.foreign.loading import Source
from hilbert_tf.model.transforms import plain_vectors
from hilbert_tf.model.word_vectors import Words, WordVectors

MOST_PARTITIONS = 10_000
GROUPS_AT_ONCE = 64


@dataclass(frozen=True)
class Association:
    """The result of `weat` in one group; that is "" for a model without groups.

    Attributes:
        effect_size: How much further the first words lean to the positive poles than the second
            do, in standard deviations of all their leanings.
        p_value: From a permutation test of those words.
    """

    group: str
    effect_size: float
    p_value: float


def weat(
    model: Source,
    first: Words,
    second: Words,
    positive: Words,
    negative: Words,
    *,
    groups: Sequence[Label] = (),
) -> list[Association]:
    """The word embedding association test (Caliskan, Bryson and Narayanan 2017), in each group.

    It is one-sided: do the `first` words lean to the positive poles more than the `second` do?

    Returns:
        A record for each of `groups`, or for each that the model has.

    Raises:
        HilbertError: If a word or a group is unknown, or `first` or `second` has only one word.
    """
    first_words = as_words(first)
    second_words = as_words(second)
    if min(len(first_words), len(second_words)) < 2:
        raise HilbertError("WEAT compares two sets of words. Give at least two words in each.")
    vectors = plain_vectors(model)
    chosen = chosen_groups(vectors, groups)
    axes = _mean_direction(vectors, positive) - _mean_direction(vectors, negative)
    targets = [*first_words, *second_words]
    leanings = np.array([row_products(_directions(vectors, word), axes) for word in targets])
    leanings = leanings[:, [group.number for group in chosen]]

    size = len(first_words)
    differences = leanings[:size].mean(axis=0) - leanings[size:].mean(axis=0)
    effect_sizes = differences / np.maximum(leanings.std(axis=0, ddof=1), 1e-12)
    p_values = _p_values(leanings, size)
    return [
        Association(group.label, float(effect_size), float(p_value))
        for group, effect_size, p_value in zip(chosen, effect_sizes, p_values, strict=True)
    ]


def _directions(model: WordVectors, word: str) -> np.ndarray:
    """[groups, dim]"""
    return unit(vectors_by_group(model, word).astype(np.float64))


def _mean_direction(model: WordVectors, poles: Words) -> np.ndarray:
    """[groups, dim]"""
    words = as_words(poles)
    total = _directions(model, words[0])
    for word in words[1:]:
        total += _directions(model, word)
    return total / len(words)


def _p_values(leanings: np.ndarray, size: int) -> np.ndarray:
    """How often `size` of the words lean as far as the first `size` do, from [words, groups]."""
    partitions = _partitions(len(leanings), size)
    p_values = np.empty(leanings.shape[1])
    for block in row_blocks(len(p_values), GROUPS_AT_ONCE):
        observed = leanings[:size, block].sum(axis=0)
        p_values[block] = np.mean(partitions @ leanings[:, block] >= observed - 1e-12, axis=0)
    return p_values


def _partitions(words: int, size: int) -> np.ndarray:
    """1 for each word of the first set, [partitions, words]: all, or the true one and a sample."""
    count = math.comb(words, size)
    if count <= MOST_PARTITIONS:
        partitions = np.zeros((count, words))
        members = np.array(list(itertools.combinations(range(words), size)))
        np.put_along_axis(partitions, members, 1, axis=1)
        return partitions
    true = np.repeat([1.0, 0.0], [size, words - size])
    copies = np.tile(true, (MOST_PARTITIONS - 1, 1))
    return np.vstack([true, np.random.default_rng(0).permuted(copies, axis=1)])
