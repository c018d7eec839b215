"""Whether two groups use chosen words differently, and how sure that is.

After Rodriguez, Spirling and Stewart's embedding regression: each occurrence gets a vector from
its contexts, and the groups' means are compared.
"""

import math
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from hilbert_tf.corpus.labels import GroupBy, Label, as_label, group_number, label_key, listed
from hilbert_tf.corpus.sources import Corpus
from hilbert_tf.errors import HilbertError
from hilbert_tf.groups.baseline import Baseline
from hilbert_tf.groups.grouped_text import (
    GroupedText,
    as_words,
    read_text,
    reading_options,
)
from hilbert_tf.groups.passages import FEWEST_DOCUMENTS
from hilbert_tf.groups.permutation import (
    Outcome,
    can_be_measured,
    can_be_tested,
    distance_between,
    permutation_test,
)
from hilbert_tf.groups.significance import false_discovery_rates
from hilbert_tf.log import logger
from hilbert_tf.model.foreign.loading import Source
from hilbert_tf.model.transforms import plain_vectors
from hilbert_tf.model.word_vectors import Words

PERMUTATIONS = 1999


@dataclass(frozen=True)
class Usage:
    """One word in two groups. A figure is NaN where too few documents have the word to support it.

    Attributes:
        distance: The squared distance between the groups' mean vectors, less what noise adds. Where
            there is no difference it is 0 on average, and so as often negative as not.
        low, high: Its 95% interval.
        p_value: For a distance no greater than `typical`, by a permutation test of the documents.
        q_value: The false discovery rate, among all the words, of taking this one as beyond that.
        typical: How far apart the groups are in their use of ordinary words.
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
    typical: float = 0.0


def compare_usage(
    model: Source,
    corpus: Corpus,
    words: Words,
    *,
    group_by: GroupBy = None,
    groups: Sequence[Label] = (),
    group_width: float | None = None,
    text_field: str | None = None,
    encoding: str | None = None,
    permutations: int = PERMUTATIONS,
    seed: int = 0,
) -> list[Usage]:
    """Tests whether two groups differ more in their use of each word than of the typical word.

    Any model will do, of this corpus or of another.

    Args:
        words: Words or phrases. The model need not know them, only the words around them.
        group_by, group_width, text_field, encoding: As in `count`. Default: a grouped model's own.
        groups: The two to compare, unless the corpus has only two.

    Returns:
        A record for each word, in the order given.

    Raises:
        HilbertError: If there are not exactly two groups, or every word is too rare in one.
    """
    vectors = plain_vectors(model)
    asked = as_words(words)
    labels = [as_label(group) for group in groups]
    if labels and (len(labels) != 2 or label_key(labels[0]) == label_key(labels[1])):
        raise HilbertError(f"--groups must be two different groups, but got {listed(labels)}.")
    if permutations < 1 or seed < 0:
        raise HilbertError("--permutations must be at least 1, and --seed at least 0.")
    options = reading_options(vectors, group_by, group_width, text_field, encoding)
    with read_text(vectors, corpus, asked, options, labels) as text:
        present = text.grouping.labels
        if len(present) > 2:
            raise HilbertError(f"Pass --groups with two of {listed(present)}.")
        first, second = (group_number(present, label) for label in labels or present)
        found = usage_in(text, first, second, permutations, seed)
    _explain_gaps(found)
    return found


def usage_in(
    text: GroupedText, first: int, second: int, permutations: int, seed: int
) -> list[Usage]:
    """`compare_usage` of the words of a text that is already read, between two of its groups."""
    baseline = Baseline.of(text, first, second, seed)
    by_word = {}
    for word, samples in text.word_samples():
        one = samples[first]
        other = samples[second]
        if not can_be_measured(one, other):
            outcome = Outcome()
        elif not can_be_tested(one, other):
            outcome = Outcome(distance=distance_between(one, other))
        else:
            # A word's own seed makes its p-value the same whatever the other words are.
            random = np.random.default_rng([seed, zlib.crc32(ascii(word).encode())])
            outcome = permutation_test(one, other, baseline.typical, permutations, random)
        by_word[word] = Usage(
            word=word,
            distance=outcome.distance,
            low=outcome.low,
            high=outcome.high,
            p_value=baseline.calibrated(outcome.p_value),
            q_value=math.nan,
            first_times=one.times,
            second_times=other.times,
            first_documents=one.documents,
            second_documents=other.documents,
            typical=baseline.typical,
        )
    found = [by_word[word] for word in text.ranks]
    rates = false_discovery_rates(np.array([usage.p_value for usage in found]))
    return [replace(usage, q_value=rate) for usage, rate in zip(found, rates.tolist(), strict=True)]


def _explain_gaps(found: list[Usage]) -> None:
    """Names the words that lack figures, and raises if all lack them all."""
    rare = [usage.word for usage in found if math.isnan(usage.distance)]
    reason = f"Too rare to test, in under {FEWEST_DOCUMENTS} documents of a group: {listed(rare)}."
    if len(rare) == len(found):
        raise HilbertError(f"{reason} Check the spelling, or choose wider groups.")
    if rare:
        logger.warning(reason)
    untested = [
        usage.word
        for usage in found
        if math.isnan(usage.p_value) and not math.isnan(usage.distance)
    ]
    if untested:
        logger.warning(
            "Too few documents for a p-value or an interval: %s. Lines of one file are one "
            "document; give each independent text its own file or record.",
            listed(untested),
        )
