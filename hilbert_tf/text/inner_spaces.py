"""spaCy's special cases that hold a space, such as "EE. UU.".

Text is cut at white space before spaCy sees it. So a space that may lie inside a token is first
replaced by GLUE, and spaCy then tells whether it does.
"""

import functools
import itertools
import re
from collections.abc import Collection

import numpy as np

from hilbert_tf.runtime.kernels import kernel

GLUE = "\x1a"
SPACED_LANGUAGES = {"ar", "bg", "el", "es", "gd", "mk", "ms", "ru", "sr"}

# How many bytes are compared on each side of a space.
_BEFORE = 4
_AFTER = 12
_ANY_BYTE = 0
_SPACE = ord(" ")
_GLUE = ord(GLUE)


class InnerSpaces:
    """Finds the spaces of some special cases, and perhaps a few more."""

    def __init__(self, cases: Collection[str]) -> None:
        self.cases = cases
        neighbours = sorted({pair for case in cases for pair in itertools.pairwise(case.split())})
        following: dict[str, list[str]] = {}
        for before, after in neighbours:
            following.setdefault(re.escape(before[-1]), []).append(re.escape(after))
        gaps = (f"(?<={last} )(?={'|'.join(rests)})" for last, rests in following.items())
        self._pattern = re.compile(f" (?:{'|'.join(gaps)})")

        # The bytes around each space; and, for a first look, the one before and the second after.
        self._around = np.full((len(neighbours), _BEFORE + 1 + _AFTER), _ANY_BYTE, np.uint8)
        self._likely = np.zeros((256, 256), bool)
        for row, (before, after) in zip(self._around, neighbours, strict=True):
            left = before.encode()[-_BEFORE:]
            right = after.encode()[:_AFTER]
            row[_BEFORE - len(left) : _BEFORE + 1 + len(right)] = [*left, _SPACE, *right]
            if len(right) > 1:
                self._likely[left[-1], right[1]] = True
            else:
                self._likely[left[-1], :] = True

    def glued(self, text: str) -> str:
        return self._pattern.sub(GLUE, text)

    def glue(self, codes: np.ndarray, gaps: np.ndarray) -> None:
        """The same in place, for UTF-8 whose spaces are among the `gaps`."""
        _glue(codes, gaps, self._around, self._likely)


@functools.cache
def inner_spaces(kind: str, language: str) -> InnerSpaces | None:
    if kind != "spacy" or language not in SPACED_LANGUAGES:
        return None
    import spacy

    special = spacy.util.get_lang_class(language).Defaults.tokenizer_exceptions
    cases = [case for case in special if len(case.split()) > 1]
    return InnerSpaces(cases) if cases else None


@kernel
def _glue(codes: np.ndarray, gaps: np.ndarray, around: np.ndarray, likely: np.ndarray) -> None:
    last = len(codes) - 1
    for at in gaps:
        if not likely[codes[at - 1], codes[min(at + 2, last)]]:
            continue
        for case in range(len(around)):
            matches = True
            for offset in range(around.shape[1]):
                wanted = around[case, offset]
                place = at - _BEFORE + offset
                if wanted != _ANY_BYTE and not (0 <= place <= last and codes[place] == wanted):
                    matches = False
                    break
            if matches:
                codes[at] = _GLUE
                break
