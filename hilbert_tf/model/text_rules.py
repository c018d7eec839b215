"""What keeps repeats, ruled lines and symbols from outweighing the words of a text."""

import re
from typing import NamedTuple

import numpy as np

from hilbert_tf.text.normal_form import EMOJI

_WORDLIKE = re.compile(rf"[^\W_]|[{EMOJI}]")
ADDRESS = r"://|^www\."  # any two have much the same n-grams, and seldom say what a text is about
_ADDRESS = re.compile(ADDRESS)


class TextRules(NamedTuple):
    """How much the tokens of a text count in its vector, whether the model knows them or not.

    Attributes:
        repeats: In a text of d distinct tokens, each counts as often as it occurs, up to
            max(1, repeats * sqrt(d) - 1) times. The others add up to a length of about sqrt(d), so
            no token can outweigh them. None is no limit.
        mark_weight: What a web address, or a token with no letter, digit or emoji, counts, where
            a word counts 1.
        identity: Whether a pooling that is fitted to the model gives each token an identity.
    """

    repeats: float | None
    mark_weight: float
    identity: bool

    def most_repeats(self, distinct: np.ndarray) -> np.ndarray:
        """The limit, for texts of so many distinct tokens."""
        if self.repeats is None:
            return np.full(len(distinct), np.inf, np.float32)
        return np.maximum(1, self.repeats * np.sqrt(distinct) - 1).astype(np.float32)

    def emphasis(self, words: list[str]) -> np.ndarray:
        """What one occurrence of each word counts."""
        weights = [self.mark_weight if is_mark(word) else 1.0 for word in words]
        return np.array(weights, np.float32)


USUAL_TEXT_RULES = TextRules(repeats=0.6, mark_weight=0.1, identity=True)
FIRST_TEXT_RULES = TextRules(repeats=None, mark_weight=1.0, identity=False)


def is_mark(token: str) -> bool:
    """Whether it is a web address, or all punctuation and symbols other than emoji."""
    if token.isalnum():
        return False
    return _WORDLIKE.search(token) is None or _ADDRESS.search(token) is not None
