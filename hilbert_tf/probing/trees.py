"""Dependency trees, and how predicted distances and depths are scored against them."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import more_itertools
import numpy as np

from hilbert_tf.downstream.tagged_files import conll_rows
from hilbert_tf.errors import HilbertError

LONGEST = 1000  # words in a sentence, since every pair of them is compared
SPEARMAN_LENGTHS = range(5, 51)
ROOT = -1

Edge = tuple[int, int]  # the earlier word first


class WordLine(NamedTuple):
    """What a tree needs of a line of CoNLL-U."""

    number: int
    id: str
    form: str
    head: str
    is_punctuation: bool


@dataclass(frozen=True)
class Tree:
    """`heads` has each word's head's place, or ROOT. `scored` has the places of non-punctuation."""

    words: list[str]
    heads: list[int]
    scored: list[int]

    @functools.cached_property
    def distances(self) -> np.ndarray:
        """Arcs on the path between each two words, [words, words]."""
        ancestors = np.eye(len(self.heads), dtype=np.float32)  # of each word, with itself
        for word, head in enumerate(self.heads):
            while head != ROOT:
                ancestors[word, head] = 1
                head = self.heads[head]
        counts = ancestors.sum(axis=1)
        return counts + counts[:, None] - 2 * ancestors @ ancestors.T

    @property
    def depths(self) -> np.ndarray:
        return self.distances[self.heads.index(ROOT)]

    @property
    def edges(self) -> set[Edge]:
        """The arcs between scored words."""
        dependents = [word for word in self.scored if self.heads[word] in self.scored]
        return {_edge(word, self.heads[word]) for word in dependents}

    def spanning(self, distances: np.ndarray) -> set[Edge]:
        """The minimum spanning tree of the scored words, by Prim's algorithm."""
        between = distances[np.ix_(self.scored, self.scored)]
        is_outside = np.ones(len(between), bool)
        nearest_inside = np.zeros(len(between), int)
        gaps = np.full(len(between), np.inf)
        edges = set()
        newest = 0
        for _ in range(len(between) - 1):
            is_outside[newest] = False
            is_closer = between[newest] < gaps
            nearest_inside[is_closer] = newest
            gaps[is_closer] = between[newest, is_closer]
            newest = int(np.where(is_outside, gaps, np.inf).argmin())
            edges.add(_edge(self.scored[nearest_inside[newest]], self.scored[newest]))
        return edges


def read_trees(file: str) -> list[Tree]:
    """Raises a HilbertError, with the line, if a sentence is not one tree."""
    lines = (_word_line(number, cells) for number, cells in conll_rows(file))
    sentences = more_itertools.split_before(lines, lambda line: line.id == "1")
    return [_tree(file, sentence) for sentence in sentences]


def uuas(trees: Sequence[Tree], distances: Sequence[np.ndarray]) -> float | None:
    """The share of true arcs, without direction or punctuation, in the minimum spanning trees."""
    are_found: list[bool] = []
    for tree, predicted in zip(trees, distances, strict=True):
        spanning = tree.spanning(predicted)
        are_found.extend(edge in spanning for edge in tree.edges)
    return _mean(are_found)


def root_accuracy(trees: Sequence[Tree], depths: Sequence[np.ndarray]) -> float | None:
    """How often the least deep word, punctuation aside, is the root."""
    are_right = []
    for tree, predicted in zip(trees, depths, strict=True):
        if tree.scored:
            least_deep = tree.scored[predicted[tree.scored].argmin()]
            are_right.append(tree.heads[least_deep] == ROOT)
    return _mean(are_right)


def spearman(truths: Sequence[np.ndarray], predictions: Sequence[np.ndarray]) -> float | None:
    """The correlation of each row, averaged for each length of sentence and then over lengths."""
    by_length = more_itertools.map_reduce(range(len(truths)), lambda at: len(truths[at]))
    means = []
    for length in by_length.keys() & SPEARMAN_LENGTHS:
        true = _centred_ranks([truths[at] for at in by_length[length]])
        predicted = _centred_ranks([predictions[at] for at in by_length[length]])
        spread = np.sqrt(np.sum(true**2, axis=1) * np.sum(predicted**2, axis=1))
        means.append(np.mean(np.sum(true * predicted, axis=1) / np.maximum(spread, 1e-9)))
    return _mean(means)


def _centred_ranks(rows: list[np.ndarray]) -> np.ndarray:
    from scipy.stats import rankdata

    ranks = rankdata(np.vstack(rows), axis=1)
    return ranks - ranks.mean(axis=1, keepdims=True)


def _mean(values: Sequence[float]) -> float | None:
    return float(np.mean(values)) if values else None


def _edge(one: int, other: int) -> Edge:
    return min(one, other), max(one, other)


def _word_line(number: int, cells: list[str]) -> WordLine:
    word_id, form, _, tag, _, _, head, relation, _, _ = cells
    return WordLine(number, word_id, form, head, "punct" in (tag.lower(), relation.lower()))


def _tree(file: str, lines: list[WordLine]) -> Tree:
    def fault(line: WordLine, message: str) -> HilbertError:
        return HilbertError(f"{file}, line {line.number}: {message}")

    first = lines[0]
    if len(lines) > LONGEST:
        raise fault(
            first, f"this sentence has more than {LONGEST:,} words, the limit. Leave it out."
        )
    places = {str(at + 1): at for at in range(ROOT, len(lines))}
    for at, line in enumerate(lines):
        if places.get(line.id) != at:
            raise fault(line, f"the id {line.id} is not the next. Number words 1, 2, 3 and so on.")
        if line.head not in places:
            raise fault(
                line, f"the head {line.head!r} is no word of this sentence. Give its id or 0."
            )
    heads = [places[line.head] for line in lines]
    roots = heads.count(ROOT)
    if roots != 1:
        raise fault(first, f"this sentence has {roots} roots. Give one word the head 0.")
    unrooted = _never_reaching_the_root(heads)
    if unrooted:
        raise fault(
            lines[unrooted[0]], "the heads of this word lead round in a circle. Correct column 7."
        )
    scored = [at for at, line in enumerate(lines) if not line.is_punctuation]
    return Tree([line.form for line in lines], heads, scored)


def _never_reaching_the_root(heads: list[int]) -> list[int]:
    above = np.array([*heads, ROOT])  # so that above[ROOT] is ROOT
    for _ in range(len(heads).bit_length()):
        above = above[above]  # twice as far up as before
    return np.flatnonzero(above != ROOT).tolist()
