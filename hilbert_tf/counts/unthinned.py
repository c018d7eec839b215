"""What a window would have counted without subsampling, where that cannot be worked out later.

Dropping a token brings its neighbours together, so thinned windows are wider as well as emptier.
That changes most the pairs of frequent words, so they are counted again from every token.
"""

import functools
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np

from hilbert_tf.counts.contexts.window import Window
from hilbert_tf.counts.subsampling import keep_rates
from hilbert_tf.counts.token_ids import END_OF_LINE, UNKNOWN
from hilbert_tf.io import storage
from hilbert_tf.runtime.kernels import kernel

if TYPE_CHECKING:
    from hilbert_tf.corpus.token_store import TokenShard
    from hilbert_tf.counts.text import Text

UNTHINNED = "unthinned"  # the folder, within stored counts
FREQUENT_WORDS = 1000
MOST_THREADS = 4  # each has two tables of 8 MB in hand

Blocks = Iterable[np.ndarray]  # of ranks, UNKNOWN and END_OF_LINE


@dataclass(frozen=True, eq=False)
class Unthinned:
    """Counts of the text as it was given, times `Counts.denominator`. A field is NAME.npy.

    Attributes:
        frequent: The rows of the words whose pairs were counted, ascending.
        pairs: N_ij among those words, [frequent, frequent].
        context_totals: The row sums of N over all words, [words].
        focal_totals: Its column sums.
        keep_rates: The share of each word that subsampling kept, [words].
    """

    frequent: np.ndarray
    pairs: np.ndarray
    context_totals: np.ndarray
    focal_totals: np.ndarray
    keep_rates: np.ndarray

    @classmethod
    def read(cls, counts_folder: storage.StoredFolder) -> Self | None:
        """None if the counts have none."""
        files = [f"{UNTHINNED}/{name}.npy" for name in cls.__dataclass_fields__]
        if files[0] not in counts_folder.files:
            return None
        return cls(*map(counts_folder.array, files))

    def write(self, counts_folder: Path) -> None:
        (counts_folder / UNTHINNED).mkdir()
        for name, array in vars(self).items():
            storage.write_array(counts_folder / UNTHINNED / f"{name}.npy", array)


@dataclass(eq=False)
class InOrder:
    """The weights of pairs of an earlier and a later word. Those of whole lines add up.

    Attributes:
        pairs: [later, earlier]. The last row and column are spare places for the other words.
    """

    pairs: np.ndarray
    later_totals: np.ndarray
    earlier_totals: np.ndarray

    @classmethod
    def of(cls, blocks: Blocks, window: int, words: int) -> Self:
        """Those of a text. A block may end in the middle of a line."""
        size = min(FREQUENT_WORDS, words) + 1
        pairs = np.zeros((size, size), np.int64)
        later_totals = np.zeros(words, np.int64)
        earlier_totals = np.zeros(words, np.int64)
        recent = np.zeros(0, np.int32)
        for block in blocks:
            tokens = np.concatenate([recent, block[block != UNKNOWN]], dtype=np.int32)
            _add_pairs(tokens, len(recent), window, pairs, later_totals, earlier_totals)
            recent = tokens[-window:]
        return cls(pairs, later_totals, earlier_totals)

    def add(self, other: "InOrder") -> None:
        self.pairs += other.pairs
        self.later_totals += other.later_totals
        self.earlier_totals += other.earlier_totals

    def seen_by(self, context: Window, rates: np.ndarray) -> Unthinned:
        """The counts of a context that looks back for its focal words, or ahead, or both."""
        ordered = self.pairs[:-1, :-1]
        pairs = np.zeros_like(ordered)
        context_totals = np.zeros_like(self.later_totals)
        focal_totals = np.zeros_like(self.later_totals)
        if -1 in context.sides:
            pairs += ordered
            context_totals += self.later_totals
            focal_totals += self.earlier_totals
        if 1 in context.sides:
            pairs += ordered.T
            context_totals += self.earlier_totals
            focal_totals += self.later_totals
        pairs = pairs.astype(np.min_scalar_type(pairs.max()))
        return Unthinned(np.arange(len(pairs)), pairs, context_totals, focal_totals, rates)


def count_unthinned(text: "Text", context: Window) -> Unthinned | None:
    """Reads the text's tokens once more, unless subsampling dropped none of them."""
    from hilbert_tf.runtime.cluster import map_on_cluster
    from hilbert_tf.runtime.workers import map_in_threads

    rates = keep_rates(text.frequencies, text.options.subsample)
    if (rates == 1).all():
        return None
    task = functools.partial(_of_shard, text, context.window)
    if text.options.scheduler:
        terms = map_on_cluster(task, text.shards, text.options.scheduler)
    else:
        terms = map_in_threads(task, text.shards, min(text.task_cores, MOST_THREADS))
    total = next(terms)
    for term in terms:
        total.add(term)
    return total.seen_by(context, rates)


def _of_shard(text: "Text", window: int, shard: "TokenShard") -> InOrder:
    return InOrder.of(text.ranks(shard), window, len(text.words))


@kernel
def _add_pairs(
    tokens: np.ndarray,
    first: int,
    window: int,
    pairs: np.ndarray,
    later_totals: np.ndarray,
    earlier_totals: np.ndarray,
) -> None:
    """Adds the pairs whose later word is at the place `first` or after it."""
    others = np.uint32(len(pairs) - 1)
    line_start = 0
    while line_start < len(tokens):
        line_end = line_start
        while line_end < len(tokens) and tokens[line_end] != END_OF_LINE:
            line_end += 1
        for place in range(line_start, line_end):
            word = np.uint32(tokens[np.uint64(place)])
            nearest = max(1, first - place)
            farthest = min(window, line_end - 1 - place)
            earlier_totals[word] += _weights_between(nearest, farthest, window)
            if place >= first:
                before = min(window, place - line_start)
                later_totals[word] += _weights_between(1, before, window)
                row = pairs[min(word, others)]
                for gap in range(before if word < others else 0):
                    earlier = np.uint32(tokens[np.uint64(place - 1 - gap)])
                    row[min(earlier, others)] += window - gap
        line_start = line_end + 1


@kernel
def _weights_between(nearest: int, farthest: int, window: int) -> int:
    """The sum of those of a word's neighbours on one side, from one distance to another."""
    neighbours = max(0, farthest - nearest + 1)
    return neighbours * (2 * (window + 1) - nearest - farthest) // 2
