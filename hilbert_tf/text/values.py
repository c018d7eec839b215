"""What a program may hold as a word or a text: strings, integer ids, bytes, arrays and tensors."""

import math
import numbers
from collections.abc import Iterable, Mapping
from typing import Any

from hilbert_tf.errors import HilbertError

Text = str | list[str]  # yet to be split, or its tokens


class NotAWordError(HilbertError, TypeError):
    """Something else was given in the place of a word."""


def plain(value: Any) -> Any:
    """A value of NumPy, pandas, Arrow or a tensor library as Python's own. Missing is None."""
    if type(value) in (str, int, list):
        return value
    for conversion in "numpy", "as_py", "tolist":
        if hasattr(type(value), conversion):
            value = getattr(value, conversion)()
    if isinstance(value, bytes | bytearray):
        try:
            return value.decode()
        except UnicodeError:
            raise HilbertError(f"{value!r:.60} is not UTF-8. Decode it first.") from None
    is_nan = isinstance(value, float) and math.isnan(value)
    is_missing_in_pandas = type(value).__name__ in ("NAType", "NaTType")
    return None if is_nan or is_missing_in_pandas else value


def is_id(value: object) -> bool:
    """An integer stands for the word that its digits spell."""
    return isinstance(value, numbers.Integral) and not isinstance(value, bool)


def as_word(value: object) -> str | None:
    """None for what cannot be a word."""
    if isinstance(value, str):
        return value
    if isinstance(value, bytes) or getattr(value, "ndim", None) == 0:
        value = plain(value)
    return str(value) if isinstance(value, str) or is_id(value) else None


def checked_word(value: object) -> str:
    word = as_word(value)
    if word is None:
        raise NotAWordError(f"A word must be a string or an integer, but got {value!r:.60}.")
    return word


def listed_words(given: object) -> list[str]:
    """One word or several, as a list of strings."""
    is_scalar = as_word(given) is not None or getattr(given, "ndim", 1) == 0
    if is_scalar or not isinstance(given, Iterable):
        return [checked_word(given)]
    return list(map(checked_word, given))


def as_tokens(given: Iterable[object], place: str) -> list[str]:
    """Strings or integer ids, as strings. `place` names them in an error."""
    tokens = list(plain(given))
    kinds = set(map(type, tokens))
    if all(issubclass(kind, str) for kind in kinds):
        return tokens
    if kinds == {int}:
        return list(map(str, tokens))
    values = list(map(plain, tokens))
    # A string beside a number is more likely a text and its label than two tokens.
    if not (all(map(is_id, values)) or all(isinstance(value, str) for value in values)):
        raise HilbertError(
            f"{place} holds {values!r:.80}, but tokens must be all strings or all integers. "
            "If that is a row of a table, give only its text."
        )
    if any(" " in str(value) for value in values):
        raise HilbertError(
            f"{place} holds {values!r:.80}, which may be several texts. Give one text an item, as "
            "unbatch() does. If these are tokens, give them as a list of str."
        )
    return list(map(str, values))


def as_text(given: object, place: str) -> Text:
    """A string, or a list of tokens. A missing text is ""."""
    value = plain(given)
    if isinstance(value, str | None):
        return value or ""
    if isinstance(value, Mapping) or not isinstance(value, Iterable):
        raise HilbertError(
            f"{place} is {value!r:.80}, but a text is a string, or a list of strings or of integer "
            "ids. Put the ids of each sequence in a list of their own."
        )
    return as_tokens(value, place)
