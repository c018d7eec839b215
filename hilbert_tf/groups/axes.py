"""Where words lie between two sets of poles, such as rich and poor."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from hilbert_tf.arrays import unit
from hilbert_tf.corpus.labels import GroupBy, Label, as_label
from hilbert_tf.corpus.sources import Corpus
from hilbert_tf.errors import HilbertError
from hilbert_tf.groups.grouped_text import GroupedText, Sample, as_words, read_text, reading_options
from hilbert_tf.groups.passages import FEWEST_DOCUMENTS
from hilbert_tf.groups.paths import chosen_groups, vectors_by_group
from hilbert_tf.groups.significance import margin
from hilbert_tf.model.foreign.loading import Source
from hilbert_tf.model.transforms import plain_vectors
from hilbert_tf.model.word_vectors import Words, WordVectors


@dataclass(frozen=True)
class Position:
    """A word on an axis, in one group; that is "" for a model without groups.

    Attributes:
        position: A cosine with the axis. Above 0 is towards the positive poles.
        low, high: Its 95% interval; NaN with under three documents, or three poles in all.
    """

    word: str
    group: str
    position: float
    low: float
    high: float


def semantic_axis(
    model: Source,
    words: Words,
    positive: Words,
    negative: Words,
    *,
    corpus: Corpus | None = None,
    group_by: GroupBy = None,
    groups: Sequence[Label] = (),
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

    Returns:
        A record for each word in each group, word by word.

    Raises:
        HilbertError: If a pole or a group is unknown, or the two sets of poles are the same.
    """
    vectors = plain_vectors(model)
    asked = as_words(words)
    plus = unit(vectors[as_words(positive)])
    minus = unit(vectors[as_words(negative)])
    axis = unit(plus.mean(axis=0) - minus.mean(axis=0))
    if not axis.any():
        raise HilbertError("The two sets of poles are the same. Give opposites, as rich and poor.")
    if corpus is None:
        return list(_of_vectors(vectors, asked, groups, plus, minus))
    options = reading_options(vectors, group_by, group_width, text_field, encoding)
    with read_text(vectors, corpus, asked, options, list(map(as_label, groups))) as text:
        return positions_in(text, axis)


def positions_in(text: GroupedText, axis: np.ndarray) -> list[Position]:
    """`semantic_axis` of the words of a text that is already read."""
    by_word: dict[str, list[Position]] = {word: [] for word in text.ranks}
    for word, samples in text.word_samples():
        for label, sample in zip(text.grouping.labels, samples, strict=True):
            position = float(sample.mean @ axis) if sample.documents else math.nan
            half = _margin_of_documents(sample, axis)
            by_word[word].append(Position(word, label, position, position - half, position + half))
    return [position for positions in by_word.values() for position in positions]


def _margin_of_documents(sample: Sample, axis: np.ndarray) -> float:
    if sample.documents < FEWEST_DOCUMENTS:
        return math.nan
    return margin(math.sqrt(sample.variance_along(axis)), sample.documents - 1)


def _of_vectors(
    model: WordVectors,
    words: list[str],
    groups: Sequence[Label],
    plus: np.ndarray,
    minus: np.ndarray,
) -> Iterator[Position]:
    chosen = chosen_groups(model, groups)
    length = float(np.linalg.norm(plus.mean(axis=0) - minus.mean(axis=0)))
    for word in words:
        path = unit(vectors_by_group(model, word))
        for group in chosen:
            to_plus = plus @ path[group.number]
            to_minus = minus @ path[group.number]
            position = float(to_plus.mean() - to_minus.mean()) / length
            half = _margin_of_poles(to_plus, to_minus) / length
            low, high = np.clip([position - half, position + half], -1, 1).tolist()
            yield Position(word, group.label, position, low, high)


def _margin_of_poles(to_plus: np.ndarray, to_minus: np.ndarray) -> float:
    """Student's, for the difference between a word's mean cosines with the two sets of poles."""
    freedom = len(to_plus) + len(to_minus) - 2
    if freedom == 0:
        return math.nan
    variance = (len(to_plus) * to_plus.var() + len(to_minus) * to_minus.var()) / freedom
    return margin(math.sqrt(variance * (1 / len(to_plus) + 1 / len(to_minus))), freedom)
