"""What keeps repeats, ruled lines and symbols from outweighing the words of a text."""

import re
from typing import NamedTuple, TypeVar

import numpy as np

from hilbert_tf.text.normal_form import EMOJI

Times = TypeVar("Times")  # a number, a NumPy array or a tensor

_WORDLIKE = re.compile(rf"[^\W_]|[{EMOJI}]")


class Damping(NamedTuple):
    """How much the tokens of a text count in its vector, whether the model knows them or not.

    Attributes:
        saturation: A word that a text has n times counts n (1 + s) / (1 + s n) times, as in BM25.
            That is never more than 1 + 1 / s.
        mark_weight: What a token with no letter, digit or emoji counts, where a word counts 1.
    """

    saturation: float
    mark_weight: float

    def counted(self, times: Times) -> Times:
        """What so many occurrences of one word count."""
        return times * (1 + self.saturation) / (1 + self.saturation * times)  # type: ignore[operator, return-value]

    def emphasis(self, words: list[str]) -> np.ndarray:
        """What one occurrence of each word counts."""
        weights = [self.mark_weight if is_mark(word) else 1.0 for word in words]
        return np.array(weights, np.float32)


USUAL_DAMPING = Damping(saturation=2.0, mark_weight=0.1)
UNDAMPED = Damping(saturation=0.0, mark_weight=1.0)


def is_mark(token: str) -> bool:
    """Whether it is all punctuation and symbols other than emoji."""
    return _WORDLIKE.search(token) is None
