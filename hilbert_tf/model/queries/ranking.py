"""What every ranking of words shares: its terms, its limits, and the pick of the best."""

import numbers
from collections.abc import Container, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from hilbert_tf.errors import HilbertError
from hilbert_tf.text.values import is_id, plain

Term = str | int | np.ndarray | Sequence[float]
Terms = Term | Iterable[Term | tuple[Term, float]] | None


def weighted_terms(given: Any, sign: float, words: Container, dim: int) -> list[tuple[Any, float]]:
    """Each word or vector of `Terms`, with its weight. As in gensim, a stated one beats `sign`."""
    if given is None:
        return []
    is_array, given = hasattr(given, "shape"), plain(given)
    if isinstance(given, str) or is_id(given):
        return [(str(given), sign)]
    if not isinstance(given, Iterable):
        raise HilbertError(f"{given!r:.60} is not a word or a vector. Give one, or a list of them.")
    items: list[Any] = list(given.items() if isinstance(given, Mapping) else given)
    ids = all(map(is_id, items))
    if ids and (len(items) != dim or not is_array and all(item in words for item in items)):
        return [(str(item), sign) for item in items]
    if len(items) == 2 and _is_weighted(items[0], items[1], words) and not (is_array or ids):
        if not np.isfinite(items[1]):
            raise HilbertError(f"A weight must be finite, but got {items[1]}.")
        if isinstance(given, tuple) or not (is_id(items[1]) and items[1] in words):
            return weighted_terms(items[0], float(items[1]), words, dim)
    if not all(map(_is_number, items)):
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


def _is_weighted(term: object, weight: object, words: Container) -> bool:
    return _is_number(weight) and (not _is_number(term) or is_id(term) and term in words)


def _is_number(value: object) -> bool:
    return isinstance(value, numbers.Real)
