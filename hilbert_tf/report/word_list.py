"""The words that the page names, and the numbers by which its arrays refer to them."""

import numpy as np

from hilbert_tf.model.word_vectors import WordVectors


class WordList:
    """The `size` most frequent words, which have pages, and then any others that are named."""

    def __init__(self, model: WordVectors, size: int) -> None:
        self.size = size
        self.rows = np.arange(size)
        self._numbers = np.zeros(len(model) + 1, np.min_scalar_type(len(model)))
        self._numbers[:size] = self.rows + 1

    def numbers(self, rows: np.ndarray) -> np.ndarray:
        """For rows of the vocabulary. They count from 1, and the row -1, which is none, gets 0."""
        new = np.unique(rows[(rows >= 0) & (self._numbers[rows] == 0)])
        self._numbers[new] = len(self.rows) + 1 + np.arange(len(new))
        self.rows = np.append(self.rows, new)
        return self._numbers[rows]
