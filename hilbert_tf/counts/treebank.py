"""A parsed corpus, as the contexts that count arcs see it."""

import dataclasses
import functools
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import sparse

from hilbert_tf.corpus.formats.conll import NO_HEAD
from hilbert_tf.corpus.lexicon import LINE_END
from hilbert_tf.corpus.sources import Corpus
from hilbert_tf.corpus.token_store import Tokens, TokenShard, read_tokens
from hilbert_tf.counts.adding_up import Strips, Tally, add_up, pair_terms
from hilbert_tf.counts.lexicons import choose_words
from hilbert_tf.counts.options import CountOptions, listed_names
from hilbert_tf.counts.subsampling import keep_probabilities, uniforms
from hilbert_tf.errors import HilbertError
from hilbert_tf.log import logger

Pairs = Iterator[tuple[np.ndarray, np.ndarray]]  # rows, and their columns


class Trees(NamedTuple):
    """Whole sentences, as [tokens] arrays. A dropped arc has NO_HEAD, like a root."""

    types: np.ndarray
    heads: np.ndarray
    labels: np.ndarray
    ranks: np.ndarray  # in the vocabulary; -1 outside it, or if the token was subsampled
    type_names: list[str]


class Treebank:
    """A parsed corpus without its dropped relations, and the vocabulary of what is left."""

    def __init__(
        self, corpus: Corpus, options: CountOptions, work: Path, vocabulary: Sequence[str] | None
    ) -> None:
        self.options = dataclasses.replace(options, subsample=options.subsample or 0.0)
        self.shards = read_tokens(corpus, options, work, need_heads=True)
        self._work = work
        self.labels = sorted({name for s in self.shards for run in s.runs for name in run.labels})
        dropped = set(listed_names(options.drop_relations))
        if absent := dropped - {*self.labels, CountOptions.drop_relations}:
            logger.warning("--drop_relations: the corpus has no %s.", ", ".join(sorted(absent)))
        self._dropped = np.array([label in dropped for label in self.labels])
        self._chosen = choose_words(self.shards, options, vocabulary, self._frequencies)
        self.words, self.frequencies = self._chosen

    def trees(self, shard: TokenShard) -> Iterator[Trees]:
        keep, place = keep_probabilities(self.frequencies, self.options.subsample or 0), shard.start
        for run in shard.runs:
            names = run.types()
            rank_of = self._chosen.ranks(names)
            for types, heads, labels in self._blocks(run):
                ranks, is_word = rank_of[types], types != LINE_END
                if self.options.subsample:
                    places = place + np.cumsum(is_word) - 1
                    ranks[uniforms(self.options.seed, places) >= keep[ranks]] = -1
                    place += int(np.count_nonzero(is_word))
                yield Trees(types, heads, labels, ranks, names)

    def add_up(
        self, pairs: Callable[[TokenShard], Pairs], rows: int, row_names: list[str]
    ) -> sparse.csr_array:
        """How often each (row, word) occurs. `row_names` must settle what the rows mean."""
        shape = rows, len(self.words)
        terms = functools.partial(_terms, pairs, shape, self.options)
        made_of = [row_names, self.words, self.frequencies.tolist()]
        cells = add_up(
            Tally(terms, shape, np.int64, made_of), self.shards, self.options, self._work
        )
        if not cells.nnz:
            raise HilbertError(
                "No arc joins two words of the vocabulary. Lower --min_count, check "
                "--drop_relations, or give more text."
            )
        return cells

    def _blocks(self, run: Tokens) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        """Types, the heads of the kept arcs, and indices into `labels`."""
        shared = np.array(list(map(self.labels.index, run.labels)), np.int32)
        for types, heads, labels in run.blocks():
            yield types, np.where(self._dropped[shared[labels]], NO_HEAD, heads), shared[labels]

    def _frequencies(self, run: Tokens) -> np.ndarray:
        frequencies = np.zeros(run.type_count, np.int64)
        for types, heads, labels in self._blocks(run):
            counted = ~self._dropped[labels]
            counted[heads[heads != NO_HEAD]] = True
            np.add.at(frequencies, types[counted & (types != LINE_END)], 1)
        return frequencies


def _terms(
    pairs: Callable[[TokenShard], Pairs],
    shape: tuple[int, int],
    options: CountOptions,
    shard: TokenShard,
) -> Iterator[Strips]:
    return pair_terms(pairs(shard), shape, options.spare_bytes)
