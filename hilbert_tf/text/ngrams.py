"""Hashed character n-grams, as in FastText (Bojanowski et al. 2017).

A word is decomposed (NFD) and put between two marks. Its n-grams are its runs of 3 to 6 code
points. Its vector is the sum of their rows over the square root of their number.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from hilbert_tf.text.normal_form import Case, decomposed

SHORTEST, LONGEST = 3, 6
START, END = 0x110000, 0x110001  # past every character

_MULTIPLIER, _MODULUS = 1_103_515_245, 2**31 - 1


def ngrams(points: Any, owners: Any, buckets: int) -> Iterator[tuple[Any, Any]]:
    """For each length, the word and the bucket of every n-gram. Takes arrays or tensors.

    Args:
        points: The code points of words, with their marks, end to end; int64.
        owners: The number of the word that each belongs to.
    """
    hashes, first = points, owners
    for length in range(2, LONGEST + 1):
        hashes, first = (hashes[:-1] * _MULTIPLIER + points[length - 1 :]) % _MODULUS, first[:-1]
        if length >= SHORTEST:
            within = first == owners[length - 1 :]
            yield first[within], hashes[within] % buckets


def ngram_matrix(words: Sequence[str], buckets: int, lowercase: Case) -> Any:
    """A sparse [words, buckets] matrix, whose product with a table gives the words' vectors."""
    from scipy import sparse  # a query for known words never needs it

    forms = [decomposed(word, lowercase) for word in words]
    points = np.array([p for form in forms for p in (START, *map(ord, form), END)], np.int64)
    owners = np.repeat(np.arange(len(forms), dtype=np.int32), [len(form) + 2 for form in forms])
    rows, columns = map(np.concatenate, zip(*ngrams(points, owners, buckets), strict=True))
    weights = np.bincount(rows)[rows].astype(np.float32) ** -0.5
    return sparse.csr_array((weights, (rows, columns.astype(np.int32))), (len(forms), buckets))
