"""`most_similar` of most of a vocabulary at once."""

from typing import NamedTuple

import numpy as np

from hilbert_tf.analysis.inputs import top_rows
from hilbert_tf.arrays import row_blocks, unit
from hilbert_tf.model.point_embeddings import GeometricEmbeddings
from hilbert_tf.model.word_vectors import WordVectors

NEAREST = 10
ROWS_AT_ONCE = 1024
BELOW_ANY_COSINE = -2
CELLS_AT_ONCE = 1 << 23
SHORTLIST = 1000  # a geometry ranks so many words, those nearest in its plain vectors


class Nearest(NamedTuple):
    """Rows of the vocabulary, the nearest first, [words, NEAREST]. A geometry has no cosines."""

    rows: np.ndarray
    cosines: np.ndarray | None


def nearest_words(model: WordVectors, size: int) -> Nearest:
    """Those of the first `size` words, in the whole vocabulary."""
    if isinstance(model, GeometricEmbeddings):
        return Nearest(_nearest_points(model, size), None)
    shown = np.setdiff1d(np.arange(len(model)), list(model.twins))
    asked = shown[shown < size]
    count = min(NEAREST, len(shown) - 1)
    rows = np.zeros((size, count), int)
    cosines = np.zeros((size, count), np.float32)
    if count:
        directions = unit(model.word_vectors[shown].astype(np.float32))
        places, cosines[asked] = _nearest_directions(directions, len(asked), count)
        rows[asked] = shown[places]
        for row in np.setdiff1d(np.arange(size), asked):
            words, cosines[row] = zip(
                *model.most_similar(model.words[row], topn=count), strict=True
            )
            rows[row] = model.vocabulary.rows(words)
    return Nearest(rows, cosines)


class _Best:
    """For each word of a block of rows, the nearest found so far."""

    def __init__(self, table: np.ndarray, rows: slice, count: int) -> None:
        products = table[rows] @ table[rows].T
        best = top_rows(products, count, without=np.arange(len(products)))
        unfilled = ((0, 0), (0, count - best.shape[1]))
        self.rows = rows
        self.places = np.pad(best + rows.start, unfilled)
        cosines = np.take_along_axis(products, best, axis=1)
        self.cosines = np.pad(cosines, unfilled, constant_values=BELOW_ANY_COSINE)

    @property
    def least(self) -> np.ndarray:
        return self.cosines[:, -1].copy()

    def merge(self, words: np.ndarray, places: np.ndarray, cosines: np.ndarray) -> None:
        """Takes in candidates for some words, which count from the start of the block."""
        count = self.places.shape[1]
        changed = np.unique(words)
        words = np.append(changed.repeat(count), words)
        places = np.append(self.places[changed], places)
        cosines = np.append(self.cosines[changed], cosines)
        by_word_and_cosine = np.argsort(4.0 * words - cosines, kind="stable")
        starts = np.searchsorted(words[by_word_and_cosine], changed)
        best = by_word_and_cosine[starts[:, None] + np.arange(count)]
        self.places[changed] = places[best]
        self.cosines[changed] = cosines[best]


def _nearest_directions(table: np.ndarray, size: int, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Cosines are symmetric, so one product of two blocks of rows serves the words of both."""
    asked = [_Best(table, rows, count) for rows in row_blocks(size, ROWS_AT_ONCE)]
    room = np.empty(ROWS_AT_ONCE**2, np.float32)

    def compare(block: _Best, rows: slice) -> np.ndarray:
        one, other = table[block.rows], table[rows]
        products = room[: len(one) * len(other)].reshape(len(one), len(other))
        np.matmul(one, other.T, out=products)
        i, j = _where(products > block.least[:, None])
        block.merge(i, j + rows.start, products[i, j])
        return products

    for number, block in enumerate(asked):
        for later in asked[number + 1 :]:
            products = compare(block, later.rows)
            i, j = _where(products > later.least)
            later.merge(j, i + block.rows.start, products[i, j])
        for start in range(size, len(table), ROWS_AT_ONCE):
            compare(block, slice(start, start + ROWS_AT_ONCE))
    return np.vstack([each.places for each in asked]), np.vstack([each.cosines for each in asked])


def _where(mask: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """`np.nonzero`, which is far slower on two axes."""
    return np.divmod(np.flatnonzero(mask), mask.shape[1])


def _nearest_points(model: GeometricEmbeddings, size: int) -> np.ndarray:
    points = model.points()
    plain = model.geometry.flattened(points).astype(np.float32)
    half_squares = np.sum(plain**2, axis=1) / 2
    width = max(len(model), SHORTLIST * points.shape[1])
    found = []
    for block in row_blocks(size, max(1, CELLS_AT_ONCE // width)):
        own = np.arange(block.start, block.stop)
        shortlist = top_rows(plain[own] @ plain.T - half_squares, SHORTLIST, own)
        near = model.geometry.similarity(points[own, None], points[shortlist])
        found.append(np.take_along_axis(shortlist, top_rows(near, NEAREST), axis=1))
    return np.vstack(found)
