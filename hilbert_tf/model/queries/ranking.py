"""What every ranking of words shares: its terms, its limits, and the pick of the best."""

import numbers
from collections.abc import Container, Iterable, Mapping, Sequence, Sized
from typing import Any, NamedTuple, TypeGuard

import numpy as np

from hilbert_tf.errors import HilbertError
from hilbert_tf.text.values import is_id, plain

Term = str | int | np.ndarray | Sequence[float]
Terms = Term | Iterable[Term | tuple[Term, float]] | None
Ranking = list[tuple[str, float]]


class WeightedTerm(NamedTuple):
    """A word or a vector, and what it is multiplied by in a query."""

    term: str | np.ndarray
    weight: float


def weighted_terms(given: object, sign: float, words: Container, dim: int) -> list[WeightedTerm]:
    """Each word or vector of `Terms`, with its weight. As in gensim, a stated one beats `sign`.

    Args:
        words: The vocabulary, which tells a list of ids from a vector or from a weighted id.
    """
    if given is None:
        return []
    is_array = hasattr(given, "shape")
    given = plain(given)
    if isinstance(given, str) or is_id(given):
        return [WeightedTerm(str(given), sign)]
    if not isinstance(given, Iterable):
        raise HilbertError(f"{given!r:.60} is not a word or a vector. Give one, or a list of them.")
    items: list[Any] = list(given.items() if isinstance(given, Mapping) else given)

    if all(map(is_id, items)):
        are_known_ids = not is_array and all(item in words for item in items)
        if are_known_ids or len(items) != dim:
            return [WeightedTerm(str(item), sign) for item in items]
    elif not is_array and _is_term_and_weight(items, isinstance(given, tuple), words):
        term, weight = items
        if not np.isfinite(weight):
            raise HilbertError(f"A weight must be finite, but got {weight}.")
        return weighted_terms(term, float(weight), words, dim)

    if all(map(_is_number, items)):
        return [WeightedTerm(checked_vector(items, dim), sign)]
    return [term for item in items for term in weighted_terms(item, sign, words, dim)]


def is_one_term(given: object, words: Container, dim: int) -> bool:
    """Whether it is one word or vector, as against several."""
    if isinstance(given, str) or not isinstance(given, Iterable):
        return True
    if not isinstance(given, Sized) or len(given) != dim or not all(map(_is_number, given)):
        return False
    return not all(_is_known_id(item, words) for item in given)


def checked_term(given: object, dim: int) -> str | np.ndarray:
    """A word as a string, or a vector as float32. Raises for anything else."""
    if isinstance(given, str) or is_id(given):
        return str(given)
    values = np.asarray(given)
    if values.ndim != 1 or values.dtype.kind not in "fiu":
        raise HilbertError(f"{given!r:.60} is not a word or a vector. Give a list of those.")
    return checked_vector(values, dim)


def checked_vector(values: Sequence[float] | np.ndarray, dim: int) -> np.ndarray:
    """The values as float32. Raises unless they are `dim` finite numbers."""
    if len(values) != dim:
        raise HilbertError(f"A vector of this model has {dim} numbers, but got {len(values)}.")
    vector = np.array(values, np.float32)
    if not np.isfinite(vector).all():
        raise HilbertError("A vector must be finite, but this one holds NaN or infinity.")
    return vector


def check_ranking(topn: int | None, among: int | None) -> None:
    """Raises unless each is a positive whole number, or None."""
    for flag, value in {"--topn": topn, "--among": among}.items():
        if value is not None and (not isinstance(value, numbers.Integral) or value < 1):
            raise HilbertError(f"{flag} must be at least 1, and whole, but got {value!r}.")


def top_words(
    words: Sequence[str], scores: np.ndarray, topn: int, without: Sequence[int | None] = ()
) -> list[tuple[str, float]]:
    """The best `topn` of words[: len(scores)], leaving out the rows `without`."""
    left_out = set(without)
    best = np.argsort(-scores, kind="stable")[: topn + len(left_out)]
    ranked = [(words[row], float(scores[row])) for row in best if row not in left_out]
    return ranked[:topn]


def _is_term_and_weight(items: list, is_tuple: bool, words: Container) -> bool:
    """("king", 2) is. So is ["king", 2], unless 2 is a word too."""
    if len(items) != 2:
        return False
    term, weight = items
    if not _is_number(weight):
        return False
    if _is_number(term) and not _is_known_id(term, words):
        return False
    return is_tuple or not _is_known_id(weight, words)


def _is_known_id(value: object, words: Container) -> bool:
    return is_id(value) and value in words


def _is_number(value: object) -> TypeGuard[float]:
    return isinstance(value, numbers.Real)
