"""For an unknown number, date or run of symbols, a known word that is used in the same way."""

import collections
import re
from collections.abc import Sequence

_LETTERS = re.compile(r"[^\W\d]+")
_DIGITS = re.compile(r"\d+")
_REPEATED_SYMBOL = re.compile(r"(\W)\1+")

ANY_NUMBER = "any number"  # no shape has a letter but "a"


class StandIns:
    """Of the words that have each shape, the one of median frequency.

    A shape that most of the vocabulary has, as the ids of items do, says nothing and has none.
    """

    def __init__(self, words: Sequence[str]) -> None:
        alike = collections.defaultdict(list)
        for word in words:
            for shape in _shapes(word):
                alike[shape].append(word)
        self._by_shape = {
            shape: found[len(found) // 2]
            for shape, found in alike.items()
            if 2 * len(found) < len(words)
        }

    def __call__(self, word: str) -> str:
        """The word itself if it has no stand-in."""
        for shape in _shapes(word):
            if shape in self._by_shape:
                return self._by_shape[shape]
        return word


def _shapes(word: str) -> list[str]:
    """The most exact first: "10:45" has "0:0" and ANY_NUMBER. An ordinary word has none."""
    if word.isalpha():
        return []
    shape = _REPEATED_SYMBOL.sub(r"\1", _DIGITS.sub("0", _LETTERS.sub("a", word)))
    if "a" in shape:
        return [shape] if "0" in shape else []
    return [shape, ANY_NUMBER if "0" in shape else shape[:1]]
