"""A text's vector: a weighted sum of its words' vectors, centred and whitened, and identities.

A word's weight is its inverse document frequency among short texts, ln(1 + 1 / (10 p)). The map
makes the words of running text isotropic, so what all texts share counts for little.
"""

import unicodedata
from typing import NamedTuple

import numpy as np

from hilbert_tf.arrays import row_lengths
from hilbert_tf.model.identity import MEASURED_WORDS, Identity, fit_ngram_weights
from hilbert_tf.text.vocabulary import Vocabulary

WORDS_A_DIMENSION = 10  # with fewer words, the spectrum is too rough to be evened out
COMMON_WORDS = 20_000  # the others hardly move a mean over running text
TEXT_WORDS = 10
LEAST_VARIANCE = 0.01  # as a share of the mean, so that noise is not blown up
NUMBER_EMPHASIS = 2.0  # numbers have much the same contexts, so their vectors hide how they differ
PUNCTUATION_EMPHASIS = 0.25
IDENTITY_SHARE = 1.6  # the length of a typical rare word's identity, where that of its meaning is 1
RARITY_POWER = 0.3  # the share follows a word's IDF to this power


class Pooling(NamedTuple):
    """encode(text) = unit(sum of its tokens' terms). `TextRules` says how often each is in the sum.

    A word's term is weights[t] * (word_vectors[t] - centre) @ map, plus its identity. An unknown
    token has its identity alone or, where there are none, the term of any vector from its spelling.
    """

    weights: np.ndarray
    centre: np.ndarray
    map: np.ndarray
    identity: Identity | None = None
    shifts: np.ndarray | None = None  # what tuning on documents adds to the first words' terms

    @property
    def unseen_weight(self) -> float:
        """That of a word that has a vector only from its spelling: a typical rare word's."""
        return float(np.median(self.weights))

    @property
    def is_even(self) -> bool:
        """Whether the vectors carry their weights themselves, as a distilled model's do."""
        return bool(np.all(self.weights == 1))

    def terms(self, vectors: np.ndarray, weights: np.ndarray | float) -> np.ndarray:
        """What the meaning of each word adds to a text's vector."""
        terms = (vectors - self.centre).astype(np.float32, copy=False) @ self.map
        terms *= np.reshape(weights, (-1, 1))
        return terms

    def known_terms(self, vectors: np.ndarray, vocabulary: Vocabulary) -> np.ndarray:
        """All that each word of the vocabulary adds to a text's vector."""
        terms = self.terms(vectors, self.weights)
        if self.identity is not None:
            self.identity.add_to(terms, vocabulary)
        if self.shifts is not None:
            terms[: len(self.shifts)] += self.shifts
        return terms

    def resized(self, words: int) -> "Pooling":
        """For the first words of the vocabulary, or for more, which are typical rare ones."""
        weights = self.weights[:words]
        weights = np.pad(weights, (0, words - len(weights)), constant_values=self.unseen_weight)
        identity = None if self.identity is None else self.identity.resized(words)
        shifts = None if self.shifts is None else self.shifts[:words]
        return self._replace(weights=weights, identity=identity, shifts=shifts)


class Whitening(NamedTuple):
    """The mean of some rows, and a map that evens out their spread about it."""

    centre: np.ndarray
    map: np.ndarray


def fit_pooling(words: list[str], vectors: np.ndarray, frequencies: np.ndarray) -> Pooling:
    """From nothing but a vocabulary, its vectors and its frequencies."""
    shares = word_shares(frequencies)
    weights = _idf(shares) * list(map(_emphasis, words))
    centre = vectors.mean(axis=0, dtype=np.float64).astype(np.float32)
    return Pooling(weights.astype(np.float32), centre, whitening(vectors, shares).map)


def with_identity(
    pooling: Pooling, vocabulary: Vocabulary, vectors: np.ndarray, frequencies: np.ndarray
) -> Pooling:
    """Identity counts most where the vectors say least: for rare words, and alone for unknown ones.

    It counts less in a vocabulary so small that the vectors tell its words apart themselves. Known
    ids have none, since those that are spelt alike are not alike.
    """
    words, dim = vectors.shape
    shares = word_shares(frequencies)
    idf = _idf(shares)
    sample = vectors[: COMMON_WORDS : min(words, COMMON_WORDS) // MEASURED_WORDS + 1]
    meaning = float(np.median(row_lengths(pooling.terms(sample, 1.0))))
    share = IDENTITY_SHARE * min(1.0, words / (WORDS_A_DIMENSION * dim)) ** 0.5
    if vocabulary.is_of_ids:
        share = 0.0
    known = share * pooling.weights * (idf / np.median(idf)) ** RARITY_POWER
    unseen = np.hypot(1, share) * pooling.unseen_weight  # as long as a rare word's whole term
    strengths = (meaning * np.append(known, unseen)).astype(np.float32)
    ngram_weights = fit_ngram_weights(vocabulary, shares, TEXT_WORDS, dim)
    return pooling._replace(identity=Identity(strengths, ngram_weights))


def word_shares(frequencies: np.ndarray) -> np.ndarray:
    """Each word's share of running text. A word that was never seen counts as seen once."""
    seen = np.where(frequencies > 0, frequencies, 1.0)
    return seen / seen.sum()


def whitening(rows: np.ndarray, masses: np.ndarray) -> Whitening:
    """Of the first rows, each weighted by its mass."""
    rows = rows[:COMMON_WORDS]
    masses = masses[:COMMON_WORDS]
    shares = (masses / masses.sum()).astype(np.float32)
    dim = rows.shape[1]
    centre = (shares @ rows).astype(np.float32)
    if len(rows) < WORDS_A_DIMENSION * dim:
        return Whitening(centre, np.eye(dim, dtype=np.float32))
    spread = (rows - centre) * np.sqrt(shares)[:, None]
    variances, axes = np.linalg.eigh((spread.T @ spread).astype(np.float64))
    scales = (variances / max(variances.mean(), 1e-30) + LEAST_VARIANCE) ** -0.5
    return Whitening(centre, ((axes * scales) @ axes.T).astype(np.float32))


def is_punctuation(word: str) -> bool:
    """Symbols and emoji are not."""
    if word.isalnum():
        return False
    return all(unicodedata.category(letter).startswith("P") for letter in word)


def _idf(shares: np.ndarray) -> np.ndarray:
    return np.log1p(1 / (TEXT_WORDS * shares))


def _emphasis(word: str) -> float:
    if word.isalpha():
        return 1.0
    if any(map(str.isdigit, word)):
        return NUMBER_EMPHASIS
    return PUNCTUATION_EMPHASIS if is_punctuation(word) else 1.0
