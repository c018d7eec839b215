"""A window model's PMI, for the words of a typed model. `Embeddings.plausibility` reads it."""

import dataclasses
from dataclasses import dataclass
from typing import Self

import numpy as np

from hilbert_tf.model.part import Change, Part


@dataclass(frozen=True, eq=False)
class WindowPMI(Part):
    """The window model's tables, with a row for each word of the typed model.

    Attributes:
        covectors, vectors: [words, dim], as float16.
        bias: The mean of a word's two, [words].
        known: Whether the window model had the word, [words]. If not, its rows are zeros.
    """

    name = "window_pmi"
    described = "scores of a window model"
    is_inherited = True

    covectors: np.ndarray
    vectors: np.ndarray
    bias: np.ndarray
    known: np.ndarray

    def knows(self, rows: np.ndarray) -> np.ndarray:
        return self.known[rows]

    def pair_scores(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """The mean of both orders' PMI, for two arrays of rows."""
        products = self._products(first, second) + self._products(second, first)
        return products / 2 + self.bias[first] + self.bias[second]

    def after(self, change: Change) -> Self:
        """It has a space of its own, and knows no added word."""
        added = (0, change.added)
        return dataclasses.replace(
            self,
            covectors=np.pad(self.covectors, (added, (0, 0))),
            vectors=np.pad(self.vectors, (added, (0, 0))),
            bias=np.pad(self.bias, added),
            known=np.pad(self.known, added),
        )

    def _products(self, contexts: np.ndarray, words: np.ndarray) -> np.ndarray:
        return np.sum(self.covectors[contexts].astype(np.float32) * self.vectors[words], axis=1)


PART = WindowPMI
