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

MULTIPLIER = 1_103_515_245
MODULUS = 2**31 - 1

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
        hashes = (hashes[:-1] * MULTIPLIER + points[length - 1 :]) % MODULUS
        first_owners = first_owners[:-1]
        if length >= SHORTEST:
            within_a_word = first_owners == owners[length - 1 :]
            yield Ngrams(first_owners[within_a_word], hashes[within_a_word] % buckets)


def code_points(
    forms: list[str], before: int, after: int | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Those of the words, each with its marks, end to end; and the number of each one's word."""
    marks = 1 if after is None else 2
    sizes = np.fromiter(map(len, forms), np.int64, len(forms)) + marks
    ends = np.cumsum(sizes)
    points = np.zeros(sizes.sum(), np.int64)
    points[ends - sizes] = before
    if after is not None:
        points[ends - 1] = after
    points[points == 0] = np.frombuffer("".join(forms).encode("utf-32-le", "surrogatepass"), "<u4")
    return points, np.repeat(np.arange(len(forms), dtype=np.int32), sizes)


def ngram_matrix(
    words: Sequence[str], buckets: int, lowercase: Case, rules: int = LATEST_RULES
) -> "sparse.csr_array":
    """A sparse [words, buckets] matrix, whose product with a table gives the words' vectors."""
    from scipy import sparse  # a query for known words never needs it

    forms = [decomposed(word, lowercase, rules) for word in words]
    points, owners = code_points(forms, before=START, after=END)
    by_length = list(ngrams(points, owners, buckets))
    rows = np.concatenate([found.owners for found in by_length])
    columns = np.concatenate([found.buckets for found in by_length]).astype(np.int32)
    weights = np.bincount(rows)[rows].astype(np.float32) ** -0.5
    return sparse.csr_array((weights, (rows, columns)), (len(words), buckets))
