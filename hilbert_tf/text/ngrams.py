"""Hashed character n-grams, as in FastText (Bojanowski et al. 2017).

A word is decomposed (NFD) and put between two marks. Its n-grams are its runs of 3 to 6 code
points. Its vector is the sum of their rows over the square root of their number.
"""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from hilbert_tf.text.normal_form import LATEST_RULES, Case, decomposed

if TYPE_CHECKING:
    from scipy import sparse

SHORTEST = 3
LONGEST = 6
# The two marks, which lie past every character.
START = 0x110000
END = 0x110001

_MULTIPLIER = 1_103_515_245
_MODULUS = 2**31 - 1

Integers = Any  # a NumPy array or a TensorFlow tensor, of one axis


class Ngrams(NamedTuple):
    """For each n-gram, the number of its word, and its bucket."""

    owners: Integers
    buckets: Integers


def ngrams(points: Integers, owners: Integers, buckets: int) -> Iterator[Ngrams]:
    """The n-grams of each length in turn.

    Args:
        points: The code points of words, with their marks, end to end; int64.
        owners: The number of the word that each belongs to.
    """
    hashes = points
    first_owners = owners
    for length in range(2, LONGEST + 1):
        hashes = (hashes[:-1] * _MULTIPLIER + points[length - 1 :]) % _MODULUS
        first_owners = first_owners[:-1]
        if length >= SHORTEST:
            within_a_word = first_owners == owners[length - 1 :]
            yield Ngrams(first_owners[within_a_word], hashes[within_a_word] % buckets)


def ngram_matrix(
    words: Sequence[str], buckets: int, lowercase: Case, rules: int = LATEST_RULES
) -> "sparse.csr_array":
    """A sparse [words, buckets] matrix, whose product with a table gives the words' vectors."""
    from scipy import sparse  # a query for known words never needs it

    marked = [[START, *map(ord, decomposed(word, lowercase, rules)), END] for word in words]
    points = np.array([point for word in marked for point in word], np.int64)
    owners = np.repeat(np.arange(len(words), dtype=np.int32), list(map(len, marked)))
    by_length = list(ngrams(points, owners, buckets))
    rows = np.concatenate([found.owners for found in by_length])
    columns = np.concatenate([found.buckets for found in by_length]).astype(np.int32)
    weights = np.bincount(rows)[rows].astype(np.float32) ** -0.5
    return sparse.csr_array((weights, (rows, columns)), (len(words), buckets))
