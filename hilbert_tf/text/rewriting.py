"""Rewriting text by patterns that Python and TensorFlow read alike.

So no pattern looks ahead or behind, or names a Unicode class.
"""

import re
from typing import NamedTuple


class Rewrite(NamedTuple):
    pattern: str
    replacement: str


def twice(rewrites: list[Rewrite]) -> list[Rewrite]:
    """For patterns whose neighbouring matches can overlap."""
    return rewrites + rewrites


def rewritten(text: str, rewrites: list[Rewrite]) -> str:
    for rewrite in rewrites:
        text = re.sub(rewrite.pattern, rewrite.replacement, text)
    return text


class MarkedLines:
    """The few of many lines in which a pattern is found. Each line ends with a newline.

    Attributes:
        lines: Those lines, without their newlines.
    """

    def __init__(self, text: str, pattern: re.Pattern[str]) -> None:
        self.lines: list[str] = []
        self._between: list[str] = []
        done = 0
        while found := pattern.search(text, done):
            start = text.rfind("\n", 0, found.start()) + 1
            end = text.index("\n", found.start())
            self._between.append(text[done:start])
            self.lines.append(text[start:end])
            done = end
        self._rest = text[done:]

    def replaced_by(self, lines: list[str]) -> str:
        """The whole text, with these lines in the place of those."""
        parts = [before + line for before, line in zip(self._between, lines, strict=True)]
        return "".join(parts) + self._rest
