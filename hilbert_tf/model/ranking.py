"""What every ranking of words shares: its terms, its limits, and the pick of the best."""

import numbers
from collections.abc import Container, Iterable, Sequence
from typing import Any

import numpy as np

from hilbert_tf.errors import HilbertError

Term = str | np.ndarray | Sequence[float]
Terms = Term | Iterable[Term | tuple[Term, float]] | None


def weighted_terms(given: Any, sign: float, words: Container, dim: int) -> list[tuple[Any, float]]:
    """Each word or vector of `Terms`, with its weight. As in gensim, a stated one beats `sign`."""
    if given is None:
        return []
    if isinstance(given, str) or given in words:
        return [(given, sign)]
    if not isinstance(given, Iterable):
        raise HilbertError(f"{given!r} is not a word or a vector. Pass topn by name, as topn=5.")
    items = list(given)
    if len(items) == 2 and _is_number(items[1]) and not _is_number(items[0]):
        return weighted_terms(items[0], items[1], words, dim)
    if not all(map(_is_number, items)) or all(item in words for item in items):
        return [term for item in items for term in weighted_terms(item, sign, words, dim)]
    if len(items) != dim:
        raise HilbertError(f"A vector of this model has {dim} numbers, but got {len(items)}.")
    if not np.isfinite(vector := np.array(items, np.float32)).all():
        raise HilbertError("A vector must be finite, but this one holds NaN or infinity.")
    return [(vector, sign)]


def check_ranking(topn: int | None, among: int | None) -> None:
    """Raises unless each is a positive whole number, or None."""
    for flag, value in {"--topn": topn, "--among": among}.items():
        if value is not None and (not isinstance(value, numbers.Integral) or value < 1):
            raise HilbertError(f"{flag} must be at least 1, and whole, but got {value!r}.")


def top_words(
    words: Sequence[str], scores: np.ndarray, topn: int, without: Sequence[int | None] = ()
) -> list[tuple[str, float]]:
    """The best `topn` of words[: len(scores)], leaving out the rows `without`."""
    best = np.argsort(-scores, kind="stable")[: topn + len(without)]
    return [(words[row], float(scores[row])) for row in best if row not in without][:topn]


def _is_number(value: object) -> bool:
    return isinstance(value, numbers.Real)
