"""A test that needs no benchmark, in any language: are "walk" and "walked" near each other?

Training never sees how a word is spelt. So where the raw vectors put a word beside its longer
forms, they have learnt that from its use.
"""

import unicodedata
from typing import NamedTuple

import numpy as np

from hilbert_tf.arrays import unit
from hilbert_tf.errors import HilbertError
from hilbert_tf.model.transforms import flattened
from hilbert_tf.model.word_vectors import WordVectors

AMONG = 10_000  # the most frequent words
SHORTEST_STEM = 4  # in `width`
LONGEST_ENDING = 3
FEWEST_PAIRS = 30
RIVALS = 20  # the words of the nearest ranks


class RelatedForms(NamedTuple):
    """How often a word is nearer to its longer form than to another word about as frequent."""

    score: float
    pairs: list[tuple[str, str]]


def related_forms(model: WordVectors) -> RelatedForms:
    """Raises HilbertError if too few of the words are other words with an ending."""
    words = model.words[:AMONG]
    pairs = _pairs(words)
    if len(pairs) < FEWEST_PAIRS:
        raise HilbertError(f"Under {FEWEST_PAIRS} of the words are another word with an ending.")
    table = flattened(model).table("vector")[:AMONG]
    directions = unit(table - table.mean(axis=0))
    shares = []
    for stem, form in pairs:
        first = int(np.clip(form - RIVALS // 2, 0, len(words) - RIVALS - 1))
        ranks = np.arange(first, first + RIVALS + 1)
        cosines = directions[ranks] @ directions[stem]
        leads = cosines[form - first] - cosines[(ranks != form) & (ranks != stem)]
        shares.append((1 + np.sign(leads).mean()) / 2)
    named = [(words[stem], words[form]) for stem, form in pairs]
    return RelatedForms(float(np.mean(shares)), named)


def _pairs(words: list[str]) -> list[tuple[int, int]]:
    """The rows of each word's longest stem, and of the word."""
    rows = {word: row for row, word in enumerate(words) if is_of_letters(word)}
    pairs = []
    for word, row in rows.items():
        stems = (word[:-cut] for cut in range(1, LONGEST_ENDING + 1))
        stem = next((stem for stem in stems if stem in rows), "")
        if width(stem) >= SHORTEST_STEM:
            pairs.append((rows[stem], row))
    return pairs


def is_of_letters(word: str) -> bool:
    return all(unicodedata.category(letter)[0] in "LM" for letter in word)


def width(word: str) -> int:
    """In letters, with two for a Chinese character."""
    return sum(2 if unicodedata.east_asian_width(letter) == "W" else 1 for letter in word)
