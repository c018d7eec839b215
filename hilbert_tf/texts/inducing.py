"""A vector for a new word, from the words around it.

As in Khodak et al. (2018), it is a linear map of their weighted sum. Here the map needs no corpus:
a word's contexts lean from the mean covector along that word's vector, so the map undoes the
covectors' own spread, and then takes raw vectors to default ones.
"""

import re
from collections.abc import Iterable

import numpy as np

from hilbert_tf.arrays import unit
from hilbert_tf.model.pooling import COMMON_WORDS, whitening, word_shares
from hilbert_tf.text.tokenizer import Tokenizer
from hilbert_tf.text.vocabulary import Vocabulary
from hilbert_tf.texts.encoding import text_batches

PLACE = "___"
HALF_WEIGHT_SHARE = 1e-3  # `a` of Arora, Liang and Ma (2017)
HALF_WEIGHT_DISTANCE = 10
# Of `apart_from`.
NEAREST_SHARE = 0.7
MOST_NEAREST = 50
RIDGE = 0.3


class Inducer:
    """Takes texts to unit vectors in the space of `word_vectors`, [texts, dim].

    Attributes:
        length: That of a typical word's vector.
    """

    def __init__(
        self,
        tokenizer: Tokenizer,
        vocabulary: Vocabulary,
        frequencies: np.ndarray,
        covectors: np.ndarray,
        vectors: np.ndarray,
        word_vectors: np.ndarray,
    ) -> None:
        self.tokenizer = tokenizer
        self.vocabulary = vocabulary
        self.covectors = covectors
        self.word_vectors = word_vectors
        shares = word_shares(frequencies)
        self.weights = HALF_WEIGHT_SHARE / (HALF_WEIGHT_SHARE + shares)
        whitened = whitening(covectors, shares * self.weights)
        self.centre = whitened.centre

        # The least-squares map from raw vectors to default ones, on a sample of the words.
        some = slice(None, None, 1 + len(vectors) // COMMON_WORDS)
        raw = (vectors[some] - vectors[some].mean(axis=0)).astype(np.float64)
        inverse = np.linalg.pinv(raw.T @ raw, 1e-6, hermitian=True)
        self.map = whitened.map @ inverse @ (raw.T @ unit(word_vectors[some]))
        self.length = float(np.median(np.linalg.norm(word_vectors[some], axis=1)))

    def __call__(self, texts: Iterable[str], word: str | None) -> np.ndarray:
        found = [self._vector(text, word) for batch in text_batches(texts) for text in batch]
        return unit(np.reshape(found, (-1, len(self.map)))).astype(np.float32)

    def terms(self) -> np.ndarray:
        """What each word adds to the vector of a word beside it, before that is scaled."""
        terms = (self.covectors - self.centre).astype(np.float32) @ self.map.astype(np.float32)
        terms *= self.weights[:, None]
        return terms

    def _vector(self, text: str, word: str | None) -> np.ndarray:
        parts = self.tokenizer.split(_around_places(text, word))
        rows = []
        distances = []  # to the nearest place of the word
        for number, part in enumerate(parts):
            for at, token in enumerate(part):
                row = self.vocabulary.find(token)
                if row is None:
                    continue
                gaps = []
                if number > 0:
                    gaps.append(at + 1)
                if number < len(parts) - 1:
                    gaps.append(len(part) - at)
                rows.append(row)
                distances.append(min(gaps, default=0))
        weights = self.weights[rows] / (1 + np.array(distances) / HALF_WEIGHT_DISTANCE)
        vector = weights @ (self.covectors[rows] - self.centre) @ self.map
        return apart_from(vector, unit(self.word_vectors[sorted(set(rows))]))


def _around_places(text: str, word: str | None) -> list[str]:
    """The parts of a text that lie between its blanks and the word's occurrences."""
    places = ["_{3,}"]
    if word and word.split():
        spelling = r"\s+".join(map(re.escape, word.split()))
        places.append(rf"(?<!\w){spelling}(?!\w)")
    return re.split("|".join(places), text, flags=re.IGNORECASE)


def apart_from(vector: np.ndarray, around: np.ndarray) -> np.ndarray:
    """Moves a vector away from the nearest of these unit vectors, by a ridge regression.

    A sum lands on its own heaviest terms, but a word is seldom one of those around it.
    """
    products = around @ vector
    excess = products - NEAREST_SHARE * products.max(initial=0)
    count = min(MOST_NEAREST, np.count_nonzero(excess > 0))
    nearest = np.argsort(-excess)[:count]
    gram = around[nearest] @ around[nearest].T + RIDGE * np.eye(len(nearest))
    return vector - np.linalg.solve(gram, excess[nearest]) @ around[nearest]
