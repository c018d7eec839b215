"""A word's sketch: its character n-grams, each hashed to a few signed places of one vector.

The product of two sketches estimates that of the words' bags of n-grams (Charikar et al. 2002).
The n-grams are the runs of 2 to 4 code points of the decomposed word, after a mark for its start.
An ideograph or an emoji says as much as several letters, so it is an n-gram by itself.

`sketch_ngrams` and `places` take NumPy arrays and TensorFlow tensors alike.
"""

from collections.abc import Iterator
from typing import NamedTuple

from hilbert_tf.text.ngrams import MODULUS, MULTIPLIER, START, Integers

LONGEST = 4
FIRST_IDEOGRAPH = 0x3400  # kana and the letters of decomposed Hangul come before
PLACES = 4  # with one, two short words would now and then have the same sketch
START_WEIGHT = 2.0  # of an n-gram that starts its word: endings say less than stems


class SketchNgrams(NamedTuple):
    """For each n-gram, the number of its word, its hash, and whether it starts the word."""

    owners: Integers
    hashes: Integers
    is_start: Integers


def sketch_ngrams(points: Integers, owners: Integers) -> Iterator[SketchNgrams]:
    """The n-grams of each length in turn.

    Args:
        points: The code points of words, each word after START, end to end; int64.
        owners: The number of the word that each belongs to.
    """
    is_start = points == START
    is_letter = (points < FIRST_IDEOGRAPH) | is_start
    yield SketchNgrams(owners[~is_letter], points[~is_letter], is_start[~is_letter])

    hashes = points
    is_ngram = is_letter
    for last in range(1, LONGEST):
        hashes = (hashes[:-1] * MULTIPLIER + points[last:]) % MODULUS
        is_ngram = is_ngram[:-1] & is_letter[last:] & ~is_start[last:]
        yield SketchNgrams(owners[last:][is_ngram], hashes[is_ngram], is_start[:-last][is_ngram])


def places(hashes: Integers, dim: int) -> Iterator[tuple[Integers, Integers]]:
    """PLACES times over, a column and a sign for each hash."""
    for _ in range(PLACES):
        hashes = hashes * (hashes + MULTIPLIER) % MODULUS
        yield hashes // 2 % dim, hashes % 2 * 2 - 1
