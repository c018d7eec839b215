"""The counts of (dependent, head, nearby word), from which composition is learnt.

Most phrases occur once, so a list of their uses is smaller than a sparse tensor. A use is a row of
ranks plus 1, with 0 for no word: the dependent, the head, the head's object if the dependent is its
subject, and the other words around the head.
"""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from hilbert_tf.corpus.lexicon import LINE_END, NO_HEAD
from hilbert_tf.io import storage
from hilbert_tf.text.relations import OBJECTS, SUBJECT

REACH = 5
GAPS = np.delete(np.arange(-REACH, REACH + 1), REACH)
DEPENDENT, HEAD, OBJECT, NEARBY = 0, 1, 2, slice(3, None)
WIDTH = 3 + len(GAPS)


def uses_in(trees: tuple, label_names: list[str], relation: str) -> np.ndarray:
    """Those of one relation in some `Trees`, as ranks, [uses, WIDTH]."""
    types, heads, labels, ranks, _ = trees
    arcs = (heads != NO_HEAD) & (ranks >= 0) & (ranks[heads] >= 0)
    dependents = np.flatnonzero(arcs & (labels == label_names.index(relation)))
    objects = np.full(len(types), -1)
    if relation == SUBJECT:
        found = np.flatnonzero(arcs & np.isin(label_names, OBJECTS)[labels])
        np.maximum.at(objects, heads[found], found)
    own = np.stack([dependents, heads[dependents], objects[heads[dependents]]], axis=1)
    around = own[:, [HEAD]] + GAPS
    sentence, inside = np.cumsum(types == LINE_END), around.clip(0, len(types) - 1)
    near = (around == inside) & (sentence[inside] == sentence[own[:, [HEAD]]])
    near &= (around[:, :, None] != own[:, None]).all(axis=2)
    return np.append(ranks.clip(-1), -1)[np.hstack([own, np.where(near, around, -1)])]


def write_uses(path: Path, blocks: Iterable[np.ndarray], words: int) -> np.ndarray:
    """Stores blocks of ranks, and maps the file."""
    path.unlink(missing_ok=True)  # not overwritten: it may still be mapped
    with storage.growing_array(path, np.min_scalar_type(words)) as append:
        for block in blocks:
            append(block + 1)
    return storage.read_array(path).reshape(-1, WIDTH)


def as_ranks(uses: np.ndarray) -> np.ndarray:
    """-1 is no word."""
    return uses.astype(np.int32) - 1
