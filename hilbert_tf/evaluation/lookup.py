"""Finding benchmark words in a model, whatever their letter case."""

import numpy as np

from hilbert_tf.arrays import unit
from hilbert_tf.model.word_vectors import WordVectors
from hilbert_tf.text.vocabulary import normalise


class CaselessVectors:
    """Unit vectors in which a word's first spelling, the most frequent, stands for all of them."""

    def __init__(self, model: WordVectors) -> None:
        self.model = model
        self._case = model.vocabulary.lowercase or True  # a language's own rule, if it has one
        first: dict[str, int] = {}
        for row, word in enumerate(model.words):
            first.setdefault(normalise(word, self._case), row)
        self._rows = {word: row for row, word in enumerate(first)}
        self.words = [model.words[row] for row in first.values()]
        self.table: np.ndarray = unit(model.word_vectors[list(first.values())])

    def find(self, word: str) -> int | None:
        """The word's row of `table`."""
        return self._rows.get(normalise(word, self._case))

    def spelling(self, word: str) -> str | None:
        """The word as the model has it."""
        row = self.find(word)
        return None if row is None else self.words[row]

    def vector(self, word: str) -> np.ndarray | None:
        """A model with subwords has one for every word."""
        row = self.find(word)
        if row is not None:
            return self.table[row]
        return unit(self.model[word]) if self.model.subwords else None

    def similarity(self, first: str, second: str) -> float | None:
        """By the model's own geometry. None if a word is unknown."""
        if self.model.geometry:
            one = self.spelling(first)
            other = self.spelling(second)
            return float(self.model.similarity(one, other)) if one and other else None
        left = self.vector(first)
        right = self.vector(second)
        return None if left is None or right is None else float(left @ right)
