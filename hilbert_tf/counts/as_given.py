"""The counts of the text as it was given: exact where they were kept, and otherwise estimated.

A pair survives subsampling if both its words do, so its count is divided by both keep rates. That
is all for arcs and documents. A thinned window also reaches further, and so finds more pairs than
the text's own would. Its counts are shrunk by that factor, but for what a strong pair has beyond
chance: its words stood close together anyway.
"""

import functools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hilbert_tf.counts.cells import cut_block, diagonal, strips
from hilbert_tf.counts.contexts.window import Window
from hilbert_tf.counts.lexicons import ranks_of
from hilbert_tf.counts.subsampling import context_keep_rates, keep_rates
from hilbert_tf.counts.table import Counts
from hilbert_tf.counts.unthinned import FREQUENT_WORDS, InOrder, Unthinned

LEAST_COUNT = 5  # below it, the scores know more of a pair than its count does
LEAST_THINNED_COUNT = 10  # for an estimate, which adds noise of its own
# If a pair's count beyond chance is this share of its rarer word's, half of it is taken as close.
HALF_CLOSE = 0.03


class Totals(NamedTuple):
    """Row sums [slices, contexts] and column sums [slices, words]."""

    contexts: np.ndarray
    words: np.ndarray


class CountedCells(NamedTuple):
    """Some cells of the counts. Each field is [cells].

    Attributes:
        counts: Exact, or the best estimate.
        reweighted: What the cell adds to `AsGiven.reweighted_totals`.
    """

    slices: np.ndarray
    contexts: np.ndarray
    words: np.ndarray
    counts: np.ndarray
    reweighted: np.ndarray

    def where(self, wanted: np.ndarray) -> "CountedCells":
        return CountedCells(*(field[wanted] for field in self))


@dataclass(frozen=True)
class AsGiven:
    """A view of counts that undoes their subsampling, if they had any."""

    counts: Counts

    @functools.cached_property
    def keep_rates(self) -> np.ndarray:
        """The share of each word that was kept, [words]."""
        counts = self.counts
        if counts.unthinned is not None:
            return counts.unthinned.keep_rates
        if counts.options.chosen_context.reads == "pairs":
            return np.ones(len(counts.words))
        return keep_rates(counts.frequencies, counts.options.subsample)

    @functools.cached_property
    def context_keep_rates(self) -> np.ndarray:
        """The same, [contexts]."""
        counts = self.counts
        if counts.own_contexts is None:
            return self.keep_rates
        context = counts.options.chosen_context
        return context_keep_rates(context, counts.own_contexts, counts.words, self.keep_rates)

    @functools.cached_property
    def is_thinned(self) -> bool:
        return bool((self.keep_rates < 1).any())

    @functools.cached_property
    def totals(self) -> Totals:
        """`Counts.margins` without subsampling."""
        counts = self.counts
        if self.exact is None:
            return self.reweighted_totals
        unit = counts.denominator
        return Totals(self.exact.context_totals[None] / unit, self.exact.focal_totals[None] / unit)

    @functools.cached_property
    def reweighted_totals(self) -> Totals:
        """An estimate of `totals`, from the thinned counts alone."""
        counts = self.counts
        if not self.is_thinned:
            return Totals(*counts.margins)
        by_row = np.zeros((len(counts.shards), len(counts.contexts)))
        by_column = np.zeros((len(counts.shards), len(counts.words)))
        for number, shard in enumerate(counts.shards):
            for rows, strip in strips(shard):
                strip.data = strip.data.astype(np.float64)
                by_row[number, rows] = strip @ (1 / self.keep_rates)
                by_column[number] += strip.T @ (1 / self.context_keep_rates[rows])
        if counts.triangular:
            counted_twice = diagonal(counts.shards[0], triangular=True) / self.keep_rates
            by_row = by_column = by_row + by_column - counted_twice
        scale = self._shrinkage / counts.denominator
        return Totals(scale * by_row / self.context_keep_rates, scale * by_column / self.keep_rates)

    def block(self, shard: int, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """N_ij for some contexts and focal words, dense. Rare pairs are right on average."""
        block = self._reweighted_block(shard, rows, columns)
        if self.exact is not None:
            exact_rows = self.exact_places[rows]
            exact_columns = self.exact_places[columns]
            has_row = exact_rows >= 0
            has_column = exact_columns >= 0
            pairs = self.exact.pairs[np.ix_(exact_rows[has_row], exact_columns[has_column])]
            block[np.ix_(has_row, has_column)] = pairs / self.counts.denominator
        return block

    def largest_cells(self, most: int) -> CountedCells:
        """No more than `most` of the cells whose counts can be trusted, in no order."""
        nothing = np.zeros(0, np.int32)
        largest = CountedCells(nothing, nothing, nothing, np.zeros(0), np.zeros(0))
        least = 0.0
        for cells in self._trusted_cells():
            largest = _joined(largest, cells.where(cells.counts > least))
            if len(largest.counts) > most:
                least = np.partition(largest.counts, -most - 1)[-most - 1]
                largest = largest.where(largest.counts > least)
        return largest

    @property
    def window(self) -> Window | None:
        """The context, if it is a window."""
        context = self.counts.options.chosen_context
        return context if isinstance(context, Window) else None

    @functools.cached_property
    def exact(self) -> Unthinned | None:
        """What was counted exactly. Counts of an earlier release have none, but may have tokens."""
        counts = self.counts
        window = self.window
        if counts.unthinned or counts.tokens is None or window is None or not self.is_thinned:
            return counts.unthinned
        in_order = InOrder.of(counts.tokens.blocks(), window.window, len(counts.words))
        return in_order.seen_by(window, self.keep_rates)

    @functools.cached_property
    def exact_places(self) -> np.ndarray:
        """Each word's place among those whose pairs are exact, or -1."""
        places = np.full(len(self.counts.words), -1)
        if self.exact is not None:
            places[self.exact.frequent] = np.arange(len(self.exact.frequent))
        return places

    def _reweighted_block(self, shard: int, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        counts = self.counts
        thinned = cut_block(counts.shards[shard], counts.triangular, rows, columns)
        survival = np.outer(self.context_keep_rates[rows], self.keep_rates[columns])
        return thinned / survival * (self._shrinkage / counts.denominator)

    @functools.cached_property
    def _shrinkage(self) -> float:
        """How often two words meet by chance in the text, over what the keep rates alone imply."""
        if self.window is None or not self.is_thinned:
            return 1.0
        (context_sums,), (word_sums,) = self.counts.margins
        implied = (context_sums / self.keep_rates).sum() * (word_sums / self.keep_rates).sum()
        return min(1.0, float(self._window_total(self.window) * self.counts.total / implied))

    def _window_total(self, window: Window) -> float:
        """N: a full window for each token, less what the ends of the lines cut off."""
        if self.exact is not None:
            return float(self.totals.words.sum())
        full = window.weight_a_token
        tokens = float(self.counts.frequencies.sum())
        kept_tokens = float(self.keep_rates @ self.counts.frequencies)
        cut_off = full * kept_tokens - self.counts.total
        return full * tokens - cut_off

    def _trusted_cells(self) -> Iterator[CountedCells]:
        counts = self.counts
        if self.exact is not None:
            frequent = self.exact.frequent
            pairs = self.exact.pairs / counts.denominator
            rows, columns = np.nonzero(pairs >= LEAST_COUNT)
            yield CountedCells(
                slices=np.zeros_like(rows),
                contexts=frequent[rows],
                words=frequent[columns],
                counts=pairs[rows, columns],
                reweighted=self._reweighted_block(0, frequent, frequent)[rows, columns],
            )
        for cells in self._estimated_cells():
            if self.exact is not None:
                is_exact = self.exact_places >= 0
                cells = cells.where(~(is_exact[cells.contexts] & is_exact[cells.words]))
            yield cells
            if counts.triangular:
                mirrored = cells._replace(contexts=cells.words, words=cells.contexts)
                yield mirrored.where(cells.contexts != cells.words)

    def _estimated_cells(self) -> Iterator[CountedCells]:
        """The stored cells that are large enough, a strip at a time."""
        unit = self.counts.denominator
        least = LEAST_THINNED_COUNT if self._shrinkage < 1 else LEAST_COUNT
        for number, shard in enumerate(self.counts.shards):
            for rows, strip in strips(shard):
                found = np.flatnonzero(strip.data >= least * unit)
                contexts = rows.start + np.searchsorted(strip.indptr, found, side="right") - 1
                words = strip.indices[found]
                survival = self.context_keep_rates[contexts] * self.keep_rates[words]
                restored = strip.data[found] / unit / survival
                reweighted = self._shrinkage * restored
                close = self._close_counts(contexts, words, restored)
                estimates = reweighted + (1 - self._shrinkage) * close
                slices = np.full(len(found), number)
                yield CountedCells(slices, contexts, words, estimates, reweighted)

    def _close_counts(
        self, contexts: np.ndarray, words: np.ndarray, restored: np.ndarray
    ) -> np.ndarray:
        """How much of each count a window that was not widened would have found too."""
        if self._shrinkage == 1:
            return restored
        (context_sums,), (word_sums,) = self.counts.margins
        rates = self.keep_rates
        by_chance = context_sums[contexts] / rates[contexts] * word_sums[words] / rates[words]
        excess = np.maximum(restored - by_chance / self.counts.total, 0)
        rarer = self.counts.frequencies[np.maximum(contexts, words)]
        return excess * excess / (excess + HALF_CLOSE * rarer)


def summed_unthinned(parts: Sequence[Counts], words: list[str]) -> Unthinned | None:
    """That of a sum of counts over these words. Pairs stay exact if they are in every part."""
    views = [AsGiven(part) for part in parts]
    if views[0].window is None or not any(view.is_thinned for view in views):
        return None
    places = [ranks_of(words, part.words) for part in parts]
    is_exact = np.ones(len(words), bool)
    for view, rows in zip(views, places, strict=True):
        if view.is_thinned:
            is_exact &= view.exact_places[rows] >= 0
    frequent = np.flatnonzero(is_exact)[:FREQUENT_WORDS]

    pairs = np.zeros((len(frequent), len(frequent)))
    context_totals = np.zeros(len(words))
    focal_totals = np.zeros(len(words))
    kept = np.zeros(len(words))
    tokens = np.zeros(len(words))
    for view, rows in zip(views, places, strict=True):
        unit = view.counts.denominator
        pairs += np.rint(unit * view.block(0, rows[frequent], rows[frequent]))
        context_totals += unit * view.totals.contexts[0, rows]
        focal_totals += unit * view.totals.words[0, rows]
        kept += (view.keep_rates * view.counts.frequencies)[rows]
        tokens += view.counts.frequencies[rows]
    rates = np.divide(kept, tokens, out=np.ones(len(words)), where=tokens > 0)
    return Unthinned(frequent, pairs, context_totals, focal_totals, rates)


def _joined(first: CountedCells, second: CountedCells) -> CountedCells:
    return CountedCells(*map(np.concatenate, zip(first, second, strict=True)))
