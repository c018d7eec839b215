"""Dependency trees, and how predicted distances and depths are scored against them."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass

import more_itertools
import numpy as np

from hilbert_tf.downstream.tagged_files import conll_rows
from hilbert_tf.errors import HilbertError

LONGEST = 1000  # words in a sentence, since every pair of them is compared
SPEARMAN_LENGTHS = range(5, 51)
ROOT = -1

Edges = set[tuple[int, int]]  # the earlier word first


@dataclass(frozen=True)
class Tree:
    """`heads` has each word's head's place, or ROOT. `scored` has the places of non-punctuation."""

    words: list[str]
    heads: list[int]
    scored: list[int]

    @functools.cached_property
    def distances(self) -> np.ndarray:
        """Arcs on the path between each two words, [words, words]."""
        above = np.eye(len(self.heads), dtype=np.float32)  # each word's ancestors, and itself
        for word, head in enumerate(self.heads):
            while head != ROOT:
                above[word, head], head = 1, self.heads[head]
        return above.sum(1) + above.sum(1)[:, None] - 2 * above @ above.T

    @property
    def depths(self) -> np.ndarray:
        return self.distances[self.heads.index(ROOT)]

    @property
    def edges(self) -> Edges:
        pairs = ((word, self.heads[word]) for word in self.scored)
        return {(min(pair), max(pair)) for pair in pairs if pair[1] in self.scored}

    def spanning(self, distances: np.ndarray) -> Edges:
        """The minimum spanning tree of the scored words, by Prim's algorithm."""
        between = distances[np.ix_(self.scored, self.scored)]
        nearest, gaps = np.zeros(len(between), int), np.full(len(between), np.inf)
        outside, edges, newest = np.ones(len(between), bool), set(), 0
        for _ in range(len(between) - 1):
            outside[newest] = False
            closer = between[newest] < gaps
            nearest[closer], gaps[closer] = newest, between[newest, closer]
            newest = int(np.where(outside, gaps, np.inf).argmin())
            pair = self.scored[nearest[newest]], self.scored[newest]
            edges.add((min(pair), max(pair)))
        return edges


def read_trees(file: str) -> list[Tree]:
    sentences = more_itertools.split_before(conll_rows(file), lambda row: row[1][0] == "1")
    return [_tree(file, rows) for rows in sentences]


def uuas(trees: Sequence[Tree], distances: Sequence[np.ndarray]) -> float | None:
    """The share of true arcs, without direction or punctuation, in the minimum spanning trees."""
    pairs = ((t.edges, t.spanning(d)) for t, d in zip(trees, distances, strict=True))
    return _mean([edge in found for true, found in pairs for edge in true])


def root_accuracy(trees: Sequence[Tree], depths: Sequence[np.ndarray]) -> float | None:
    """How often the least deep word, punctuation aside, is the root."""
    pairs = ((tree, found) for tree, found in zip(trees, depths, strict=True) if tree.scored)
    return _mean([t.heads[t.scored[found[t.scored].argmin()]] == ROOT for t, found in pairs])


def spearman(truths: Sequence[np.ndarray], predictions: Sequence[np.ndarray]) -> float | None:
    """The correlation of each row, averaged for each length of sentence and then over lengths."""
    from scipy.stats import rankdata

    means, lengths = [], more_itertools.map_reduce(range(len(truths)), lambda at: len(truths[at]))
    for length in lengths.keys() & SPEARMAN_LENGTHS:
        rows = [np.vstack([side[at] for at in lengths[length]]) for side in (truths, predictions)]
        one, other = rankdata(rows, axis=-1) - (length + 1) / 2
        spread = np.sqrt(np.sum(one**2, -1) * np.sum(other**2, -1))
        means.append(np.mean(np.sum(one * other, -1) / np.maximum(spread, 1e-9)))
    return _mean(means)


def _mean(values: Sequence[float]) -> float | None:
    return float(np.mean(values)) if values else None


def _tree(file: str, rows: list[tuple[int, list[str]]]) -> Tree:
    def fault(at: int, message: str) -> HilbertError:
        return HilbertError(f"{file}, line {rows[at][0]}: {message}")

    if len(rows) > LONGEST:
        raise fault(0, f"this sentence has more than {LONGEST:,} words, the limit. Leave it out.")
    places = {str(at + 1): at for at in range(ROOT, len(rows))}
    for at, (_, cells) in enumerate(rows):
        if places.get(cells[0]) != at:
            raise fault(at, f"the id {cells[0]} is not the next. Number words 1, 2, 3 and so on.")
        if cells[6] not in places:
            raise fault(at, f"the head {cells[6]!r} is no word of this sentence. Give its id or 0.")
    heads = [places[cells[6]] for _, cells in rows]
    if heads.count(ROOT) != 1:
        raise fault(0, f"this sentence has {heads.count(ROOT)} roots. Give one word the head 0.")
    above = np.array([*heads, ROOT])  # so that above[ROOT] is ROOT
    for _ in range(len(heads).bit_length()):
        above = above[above]
    for at in np.flatnonzero(above != ROOT).tolist():
        raise fault(at, "the heads of this word lead round in a circle. Correct column 7.")
    scored = [at for at, (_, c) in enumerate(rows) if "punct" not in (c[3].lower(), c[7].lower())]
    return Tree([cells[1] for _, cells in rows], heads, scored)
