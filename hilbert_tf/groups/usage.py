"""Whether two groups use chosen words differently, and how sure that is.

After Rodriguez, Spirling and Stewart's embedding regression: each occurrence gets a vector from
its contexts, and the groups' means are compared. Noise makes any two means differ, so their squared
distance is estimated from products of different documents alone, which have no such bias.
"""

import math
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import stats

from hilbert_tf.arrays import row_blocks
from hilbert_tf.corpus.labels import as_label, listed
from hilbert_tf.corpus.sources import Corpus
from hilbert_tf.errors import HilbertError
from hilbert_tf.groups.grouped_text import (
    GroupBy,
    Sample,
    as_words,
    read_samples,
    reading_options,
)
from hilbert_tf.log import logger
from hilbert_tf.model.foreign.loading import Source
from hilbert_tf.model.transforms import plain_vectors
from hilbert_tf.model.word_vectors import Words

FEWEST_DOCUMENTS = 3
CONFIDENCE = 0.95
PERMUTATIONS, PERMUTATIONS_AT_ONCE = 1999, 256


@dataclass(frozen=True)
class Usage:
    """One word in two groups. The figures are NaN if either has it in under three documents.

    Attributes:
        distance: The squared distance between the groups' mean vectors, less what noise adds. Where
            there is no difference it is 0 on average, and so as often negative as not.
        low, high: Its 95% interval, by leaving out one document at a time.
        p_value: How often dealing the documents out anew gives so great a distance.
        q_value: The false discovery rate, among all the words, of taking this one as different.
    """

    word: str
    distance: float
    low: float
    high: float
    p_value: float
    q_value: float
    first_times: int
    second_times: int
    first_documents: int
    second_documents: int


def compare_usage(
    model: Source,
    corpus: Corpus,
    words: Words,
    *,
    group_by: GroupBy = None,
    groups: Sequence[Any] = (),
    group_width: float | None = None,
    text_field: str | None = None,
    encoding: str | None = None,
    permutations: int = PERMUTATIONS,
    seed: int = 0,
) -> list[Usage]:
    """Tests each word, in the order given. Any model will do, of this corpus or of another.

    Args:
        words: Words or phrases. The model need not know them, only the words around them.
        group_by, group_width, text_field, encoding: As in `count`. Default: a grouped model's own.
        groups: The two to compare, unless the corpus has only two.
    """
    model, words, groups = plain_vectors(model), as_words(words), list(map(as_label, groups))
    if groups and not len(groups) == len({*groups}) == 2:
        raise HilbertError(f"--groups must be two different groups, but got {listed(groups)}.")
    if permutations < 1 or seed < 0:
        raise HilbertError("--permutations must be at least 1, and --seed at least 0.")
    reading = {"group_width": group_width, "text_field": text_field, "encoding": encoding}
    options, found = reading_options(model, group_by, **reading), []
    for samples, word in zip(
        read_samples(model, corpus, words, options, groups), words, strict=True
    ):
        if len(samples) > 2:
            raise HilbertError(f"Pass --groups with two of {listed(list(samples))}.")
        pair = [samples[label] for label in groups or samples]
        sizes = [len(sample.weights) for sample in pair]
        figures = (math.nan,) * 4
        if min(sizes) >= FEWEST_DOCUMENTS:
            own_seed = [seed, zlib.crc32(ascii(word).encode())]  # whatever the other words are
            figures = _test(pair, permutations, np.random.default_rng(own_seed))
        found.append(Usage(word, *figures, math.nan, pair[0].times, pair[1].times, *sizes))
    if rare := [usage.word for usage in found if math.isnan(usage.p_value)]:
        reason = (
            f"Too rare to test, in under {FEWEST_DOCUMENTS} documents of a group: {listed(rare)}."
        )
        if len(rare) == len(found):
            raise HilbertError(f"{reason} Check the spelling, or choose wider groups.")
        logger.warning(reason)
    rates = false_discovery_rates(np.array([usage.p_value for usage in found]))
    return [replace(usage, q_value=rate) for usage, rate in zip(found, rates.tolist(), strict=True)]


def false_discovery_rates(p_values: np.ndarray) -> np.ndarray:
    """Benjamini and Hochberg's. A NaN is no test."""
    rates, tested = p_values.copy(), ~np.isnan(p_values)
    rates[tested] = stats.false_discovery_control(p_values[tested])
    return rates


def margin(error: float, documents: int) -> float:
    """Half the width of an interval."""
    return float(stats.t.ppf((1 + CONFIDENCE) / 2, documents - 1) * error)


def _test(
    pair: list[Sample], permutations: int, random: np.random.Generator
) -> tuple[float, float, float, float]:
    weights = np.concatenate([sample.weights for sample in pair])[:, None]
    vectors = np.vstack([sample.vectors for sample in pair])
    vectors = weights * (vectors - np.average(vectors, 0, weights[:, 0]))
    terms = np.hstack([vectors, np.sum(vectors**2, 1, keepdims=True), weights, weights**2])
    is_first = np.arange(len(terms)) < len(pair[0].weights)
    first, second = terms[is_first].sum(axis=0), terms[~is_first].sum(axis=0)
    distance, as_great = float(_distance(first, second)), 0
    for some in row_blocks(permutations, PERMUTATIONS_AT_ONCE):
        dealt = random.permuted(np.tile(is_first, (some.stop - some.start, 1)), axis=1) @ terms
        as_great += int(np.sum(_distance(dealt, first + second - dealt) >= distance - 1e-12))
    left_out = (
        _distance(first - terms[is_first], second),
        _distance(first, second - terms[~is_first]),
    )
    variance = sum((len(each) - 1) * each.var() for each in left_out)
    # A jackknife counts twice the part that comes from pairs of documents (Efron and Stein 1981).
    variance = max(variance - (of_pairs := _variance_of_pairs(pair)), of_pairs)
    half = margin(math.sqrt(variance), min(map(len, left_out)))
    return distance, distance - half, distance + half, (1 + as_great) / (1 + permutations)


def _variance_of_pairs(pair: list[Sample]) -> float:
    """That of the distance between groups which do not differ."""
    parts = np.vstack([(v - np.average(v, 0, w)) * (w / w.sum())[:, None] for _, w, v in pair])
    gram = parts @ parts.T if len(parts) < parts.shape[1] else parts.T @ parts
    return 2 * max(np.vdot(gram, gram) - np.sum(np.sum(parts**2, axis=1) ** 2), 0)


def _distance(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """From sums over each group's documents of [w v, |w v|^2, w, w^2], [..., dim + 3]."""

    def square(sums: np.ndarray) -> np.ndarray:
        products = np.sum(sums[..., :-3] ** 2, axis=-1) - sums[..., -3]
        return products / (sums[..., -2] ** 2 - sums[..., -1])

    between = np.sum(first[..., :-3] * second[..., :-3], axis=-1)
    return square(first) + square(second) - 2 * between / (first[..., -2] * second[..., -2])
