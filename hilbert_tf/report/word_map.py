"""A flat map of the frequent words, with room for their names."""

from typing import NamedTuple

import numpy as np

from hilbert_tf.arrays import unit
from hilbert_tf.errors import HilbertError
from hilbert_tf.model.word_vectors import WordVectors

WORDS = 700
WIDTH, HEIGHT = 1000, 720
MARGIN = 50
LETTER_WIDTH = 6.8
LINE_HEIGHT = 12
LONGEST_LABEL = 14


class Place(NamedTuple):
    """A word is `named` unless its name would cover that of a more frequent one."""

    word: str
    x: float
    y: float
    named: bool


def word_map(model: WordVectors, seed: int = 0) -> list[Place]:
    """By t-SNE, which keeps neighbours together. Long distances on it mean little."""
    from sklearn.manifold import TSNE

    words = model.words[:WORDS]
    table = unit(model.word_vectors[:WORDS])
    if len(words) < 5 or not table.std(axis=0).any():
        raise HilbertError("A map needs five words or more that differ.")
    perplexity = min(20, (len(words) - 1) / 3)
    points = TSNE(perplexity=perplexity, init="random", random_state=seed).fit_transform(table)
    points = (points - points.min(axis=0)) / np.maximum(np.ptp(points, axis=0), 1e-9)
    points = MARGIN + points * [WIDTH - 2 * MARGIN, HEIGHT - 2 * MARGIN]
    places: list[Place] = []
    for word, (x, y) in zip(words, points.round(1).tolist(), strict=True):
        place = Place(word, x, y, named=True)
        if any(earlier.named and _names_overlap(earlier, place) for earlier in places):
            place = place._replace(named=False)
        places.append(place)
    return places


def _names_overlap(one: Place, other: Place) -> bool:
    if abs(one.y - other.y) >= LINE_HEIGHT:
        return False
    return abs(one.x - other.x) < _half_width(one.word) + _half_width(other.word)


def _half_width(word: str) -> float:
    return LETTER_WIDTH * min(len(word), LONGEST_LABEL) / 2 + 1
