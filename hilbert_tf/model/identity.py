"""Which words a text has, beside what they mean.

Vectors cannot tell two rare names apart, and know nothing of a new one. So each token also adds
its identity: the sketch of its n-grams, weighted by their IDF, at about unit length.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hilbert_tf.arrays import row_blocks, row_lengths
from hilbert_tf.runtime.kernels import kernel
from hilbert_tf.text.ngrams import MODULUS, MULTIPLIER, START, code_points
from hilbert_tf.text.normal_form import decomposed
from hilbert_tf.text.sketches import (
    FIRST_IDEOGRAPH,
    LONGEST,
    PLACES,
    START_WEIGHT,
    SketchNgrams,
    places,
    sketch_ngrams,
)
from hilbert_tf.text.vocabulary import Vocabulary

BUCKETS_A_WORD = 4
MOST_BUCKETS = 1 << 20
WEIGHED_WORDS = 1 << 18  # the others hardly add to an n-gram's frequency
IDF_POWER = 0.7
MEASURED_WORDS = 1000
# An identity's length is its sketch's to this power, so a long or odd word counts a little more.
LENGTH_POWER = 0.25
GREATEST_LENGTH = 1.25


class Identity(NamedTuple):
    """A token adds its strength times its identity to a text's sum.

    Attributes:
        strengths: That of each word of the vocabulary, and then that of any other, [words + 1].
        ngram_weights: For each bucket of n-grams. A typical word's sketch has length 1.
    """

    strengths: np.ndarray
    ngram_weights: np.ndarray

    @property
    def unseen_strength(self) -> float:
        """That of a word outside the vocabulary."""
        return float(self.strengths[-1])

    def of_words(
        self, words: Sequence[str], vocabulary: Vocabulary, dim: int, compiled: bool = False
    ) -> np.ndarray:
        """Their identities, [words, dim]. They are normalised as the vocabulary's are.

        Args:
            compiled: Gives the same values faster, but imports numba.
        """
        sketch = _compiled_sketches if compiled else _sketches
        sketches = sketch(words, vocabulary, self.ngram_weights, dim)
        lengths = row_lengths(sketches)
        sketches *= np.minimum(lengths**LENGTH_POWER, GREATEST_LENGTH) / lengths
        return sketches

    def add_to(self, terms: np.ndarray, vocabulary: Vocabulary) -> None:
        """Adds to the row of each word of the vocabulary, in place."""
        for rows in row_blocks(len(terms), 1024):
            identities = self.of_words(vocabulary.words[rows], vocabulary, terms.shape[1])
            terms[rows] += self.strengths[rows, None] * identities

    def resized(self, words: int) -> "Identity":
        """For the first words of the vocabulary, or for more, which are typical rare ones."""
        known = self.strengths[:-1][:words]
        added = np.full(words - len(known), np.median(known), np.float32)
        return self._replace(strengths=np.concatenate([known, added, self.strengths[-1:]]))


def fit_ngram_weights(
    vocabulary: Vocabulary, shares: np.ndarray, text_words: int, dim: int
) -> np.ndarray:
    """From each n-gram's IDF among texts of so many words, given each word's share of all text."""
    buckets = min(MOST_BUCKETS, BUCKETS_A_WORD * len(vocabulary) + 1021)
    found = _ngrams(vocabulary.words[:WEIGHED_WORDS], vocabulary)
    ngram_shares = np.bincount(found.hashes % buckets, shares[found.owners], buckets)
    idf = np.log1p(1 / (text_words * (ngram_shares + np.median(shares))))
    weights = (idf**IDF_POWER).astype(np.float32)
    sample = vocabulary.words[:: len(vocabulary) // MEASURED_WORDS + 1]
    return weights / np.median(row_lengths(_sketches(sample, vocabulary, weights, dim)))


def _sketches(
    words: Sequence[str], vocabulary: Vocabulary, ngram_weights: np.ndarray, dim: int
) -> np.ndarray:
    found = _ngrams(words, vocabulary)
    weights = ngram_weights[found.hashes % len(ngram_weights)]
    weights[found.is_start] *= START_WEIGHT
    sketches = np.zeros(len(words) * dim, np.float32)
    row_starts = found.owners.astype(np.int64) * dim
    for columns, signs in places(found.hashes, dim):
        np.add.at(sketches, row_starts + columns, weights * signs.astype(np.float32))
    return sketches.reshape(len(words), dim)


def _compiled_sketches(
    words: Sequence[str], vocabulary: Vocabulary, ngram_weights: np.ndarray, dim: int
) -> np.ndarray:
    points, _ = _points(words, vocabulary)
    bounds = np.append(np.flatnonzero(points == START), len(points))
    sketches = np.zeros((len(words), dim), np.float32)
    _add_ngrams(points, bounds, np.asarray(ngram_weights, np.float32), sketches)
    return sketches


@kernel
def _add_ngrams(
    points: np.ndarray, bounds: np.ndarray, ngram_weights: np.ndarray, sketches: np.ndarray
) -> None:
    """In the order of `_sketches`, so to the same bits. Unsigned numbers divide faster."""
    multiplier, modulus = np.uint64(MULTIPLIER), np.uint64(MODULUS)
    buckets, dim = np.uint32(len(ngram_weights)), np.uint32(sketches.shape[1])
    hashes = np.empty(LONGEST * len(points), np.uint64)
    weights = np.empty(LONGEST * len(points), np.float32)
    for word in range(len(sketches)):
        found = 0
        for length in range(1, LONGEST + 1):
            for first in range(bounds[word], bounds[word + 1] - length + 1):
                code = np.uint64(0)
                ideographs = 0
                for at in range(first, first + length):
                    code = (code * multiplier + np.uint64(points[at])) % modulus
                    ideographs += FIRST_IDEOGRAPH <= points[at] < START
                if ideographs == (1 if length == 1 else 0):
                    emphasis = START_WEIGHT if first == bounds[word] else 1.0
                    hashes[found] = code
                    weights[found] = emphasis * ngram_weights[np.uint32(code) % buckets]
                    found += 1
        for _ in range(PLACES):
            for ngram in range(found):
                code = hashes[ngram] * (hashes[ngram] + multiplier) % modulus
                hashes[ngram] = code
                sign = np.float32(np.int64(code) % 2 * 2 - 1)
                sketches[word, np.uint32(np.int64(code) // 2) % dim] += sign * weights[ngram]


def _ngrams(words: Sequence[str], vocabulary: Vocabulary) -> SketchNgrams:
    by_length = sketch_ngrams(*_points(words, vocabulary))
    return SketchNgrams(*map(np.concatenate, zip(*by_length, strict=True)))


def _points(words: Sequence[str], vocabulary: Vocabulary) -> tuple[np.ndarray, np.ndarray]:
    case = vocabulary.lowercase
    rules = vocabulary.rules
    forms = [
        word if word.isascii() and word.islower() else decomposed(word, case, rules)
        for word in words
    ]
    return code_points(forms, before=START)
