"""A place for every word on a flat map."""

import numpy as np

from hilbert_tf.arrays import row_blocks, unit
from hilbert_tf.errors import HilbertError
from hilbert_tf.model.word_vectors import WordVectors
from hilbert_tf.report.packing import Data

LAID_OUT = 1200  # words
FEWEST_WORDS = 5
STEP = 0.5  # from a rarer word to the one it lies beside, in the mean gaps of words as frequent
GRID = np.iinfo(np.uint16).max


def word_map(model: WordVectors, nearest: np.ndarray) -> Data:
    """t-SNE lays out the frequent words. Each other lies beside a more frequent one that is alike.

    Args:
        nearest: The rows of the neighbours of each word that is to have a place.
    """
    table = unit(model.word_vectors[: len(nearest)])
    laid_out = min(LAID_OUT, len(table))
    places = list(_laid_out(table[:laid_out]) @ [1, 1j])
    rows = np.arange(laid_out, len(table))
    random = np.random.default_rng(0)
    steps = STEP / np.sqrt(rows) * random.uniform(0.5, 1.5, len(rows))
    steps = steps * np.exp(2j * np.pi * random.random(len(rows)))
    for beside, step in zip(_beside(table, nearest, rows).tolist(), steps.tolist(), strict=True):
        places.append(places[beside] + step)
    points = _in_unit_square(np.column_stack([np.real(places), np.imag(places)]))
    return {"places": np.rint(GRID * points).astype(np.uint16), "grid": GRID, "laid_out": laid_out}


def _laid_out(table: np.ndarray) -> np.ndarray:
    from sklearn.manifold import TSNE

    if len(table) < FEWEST_WORDS or not table.std(axis=0).any():
        raise HilbertError(f"A map needs {FEWEST_WORDS} words or more that differ.")
    perplexity = min(15, (len(table) - 1) / 3)
    tsne = TSNE(perplexity=perplexity, max_iter=400, angle=0.8, random_state=0)
    at_least_flat = np.pad(table, ((0, 0), (0, 1)))
    return _in_unit_square(tsne.fit_transform(at_least_flat))


def _beside(table: np.ndarray, nearest: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Each word's nearest that is more frequent or, failing that, its nearest that is laid out."""
    is_earlier = nearest[rows] < rows[:, None]
    beside = nearest[rows, is_earlier.argmax(axis=1)]
    lonely = np.flatnonzero(~is_earlier.any(axis=1))
    for block in row_blocks(len(lonely)):
        beside[lonely[block]] = (table[rows[lonely[block]]] @ table[:LAID_OUT].T).argmax(axis=1)
    return beside


def _in_unit_square(points: np.ndarray) -> np.ndarray:
    return (points - points.min(axis=0)) / np.maximum(np.ptp(points, axis=0), 1e-9)
