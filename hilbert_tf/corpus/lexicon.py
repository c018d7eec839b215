"""Every distinct token of a corpus, with its frequency."""

import itertools

import numpy as np

from hilbert_tf.corpus.interning import with_room
from hilbert_tf.text.normal_form import LATEST_RULES, Case, normalise

LINE_END = 0  # the id of the empty string, which is never a word
NO_HEAD = -1


class Lexicon(dict[str, int]):
    """Maps a token to the id of its normal form, giving a new form the next id.

    A token of which nothing can be seen gets LINE_END.

    Attributes:
        types: The normal form that each id stands for.
    """

    def __init__(self, lowercase: Case, rules: int = LATEST_RULES) -> None:
        super().__init__({"": LINE_END})
        self.lowercase = lowercase
        self.rules = rules
        self.types = [""]
        self._frequencies = np.zeros(1, np.int64)

    def __missing__(self, token: str) -> int:
        (type_id,) = self.form_ids([normalise(token, self.lowercase, self.rules)])
        self[token] = type_id
        return type_id

    def form_ids(self, forms: list[str]) -> list[int]:
        """The ids of distinct tokens that are already in their normal form."""
        new = list(itertools.filterfalse(self.__contains__, forms))
        self.update(zip(new, itertools.count(len(self.types))))
        self.types += new
        return list(map(self.__getitem__, forms))

    def tally(self, ids: np.ndarray) -> None:
        """Counts one more occurrence for each id."""
        self._frequencies = with_room(self._frequencies, len(self.types))
        np.add.at(self._frequencies, ids, 1)
        self._frequencies[LINE_END] = 0

    @property
    def frequencies(self) -> np.ndarray:
        """How often `tally` has seen each type, [len(types)]."""
        return with_room(self._frequencies, len(self.types))[: len(self.types)]
