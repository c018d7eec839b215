"""Dependency arcs, and the two contexts that count them as they are: dependency and typed."""

import dataclasses
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from scipy import sparse

from hilbert_tf.corpus.conll import NO_HEAD
from hilbert_tf.corpus.lexicon import LINE_END
from hilbert_tf.corpus.relations import relation_path
from hilbert_tf.corpus.sources import Corpus
from hilbert_tf.corpus.tokens import Tokens, read_tokens
from hilbert_tf.corpus.vocabulary import most_frequent
from hilbert_tf.counts.options import CountOptions, listed_names
from hilbert_tf.counts.subsampling import keep_probabilities, uniforms
from hilbert_tf.counts.table import Counts
from hilbert_tf.errors import HilbertError, UnknownNameError
from hilbert_tf.progress import logger, progress_bar

PAIRS_AT_ONCE = 1 << 23


class Trees(NamedTuple):
    """Whole sentences, as [tokens] arrays. A dropped arc has NO_HEAD, like a root."""

    types: np.ndarray
    heads: np.ndarray
    labels: np.ndarray
    ranks: np.ndarray  # in the vocabulary; -1 outside it, or if the token was subsampled


class Treebank:
    """A parsed corpus without its dropped relations, and the vocabulary of what is left."""

    def __init__(self, tokens: Tokens, options: CountOptions) -> None:
        self.tokens = tokens
        self.options = dataclasses.replace(options, subsample=options.subsample or 0.0)
        dropped = set(listed_names(options.drop_relations))
        if absent := dropped - {*tokens.labels, CountOptions.drop_relations}:
            logger.warning("--drop_relations: the corpus has no %s.", ", ".join(sorted(absent)))
        self._dropped = np.array([label in dropped for label in tokens.labels])

        frequencies = np.zeros(len(tokens.types), np.int64)
        for types, heads, labels in tokens.blocks:
            heads, counted = self._kept_heads(heads, labels), ~self._dropped[labels]
            counted[heads[heads != NO_HEAD]] = True
            np.add.at(frequencies, types[counted & (types != LINE_END)], 1)
        self.words, self.frequencies, self._ranks = most_frequent(
            tokens.types, frequencies, options.vocab_size, options.min_count
        )

    def __iter__(self) -> Iterator[Trees]:
        keep, place = keep_probabilities(self.frequencies, self.options.subsample or 0), 0
        for types, heads, labels in self.tokens.blocks:
            ranks, is_word = self._ranks[types], types != LINE_END
            if self.options.subsample:
                places = place + np.cumsum(is_word) - 1
                ranks[uniforms(self.options.seed, places) >= keep[ranks]] = -1
                place += int(np.count_nonzero(is_word))
            yield Trees(types, self._kept_heads(heads, labels), labels, ranks)

    def _kept_heads(self, heads: np.ndarray, labels: np.ndarray) -> np.ndarray:
        return np.where(self._dropped[labels], NO_HEAD, heads)


def count_arcs(corpus: Corpus, options: CountOptions) -> Counts:
    """N_ij(k) is how often i is a dependent of j (under relation k, if typed)."""
    typed = options.context == "typed"
    with read_tokens(corpus, options, need_heads=True) as tokens:
        treebank = Treebank(tokens, options)
        size, paths = len(treebank.words), _paths(options.paths, tokens.labels) if typed else {}
        names = [*tokens.labels, *paths] if typed else [""]

        def pairs() -> Iterator[tuple[np.ndarray, np.ndarray]]:
            for _, heads, labels, ranks in treebank:
                links = [(heads, labels if typed else np.zeros_like(labels))]
                for kind, (first, second) in enumerate(paths.values(), len(tokens.labels)):
                    ends = (heads != NO_HEAD) & (labels == second) & (labels[heads] == first)
                    links.append((np.where(ends, heads[heads], NO_HEAD), np.full(len(heads), kind)))
                for above, kinds in links:
                    arcs = (above != NO_HEAD) & (ranks >= 0) & (ranks[above] >= 0)
                    yield ranks[arcs] + size * kinds[arcs].astype(np.int64), ranks[above[arcs]]

        stacked = add_up(pairs(), (len(names) * size, size))
    shards = [stacked[kind * size : (kind + 1) * size] for kind in range(len(names))]
    kept = _common_relations(names, shards, options.min_relation_share)
    return Counts(
        words=treebank.words,
        frequencies=treebank.frequencies,
        shards=[shards[kind] for kind in kept],
        options=treebank.options,
        relations=[names[kind] for kind in kept] if typed else [],
    )


def add_up(
    pairs: Iterable[tuple[np.ndarray, np.ndarray]], shape: tuple[int, int]
) -> sparse.csr_array:
    """How often each (row, column) occurs."""
    total = sparse.csr_array(shape, dtype=np.int64)
    held: list[np.ndarray] = []

    def flushed() -> sparse.csr_array:
        rows, columns = np.hstack([np.empty((2, 0), np.int64), *held])
        held.clear()
        return total + sparse.csr_array((np.ones(len(rows), np.int64), (rows, columns)), shape)

    with progress_bar("Counting", None) as advance:
        waiting = 0
        for pair in pairs:
            held.append(np.stack(pair))
            waiting += len(pair[0])
            if waiting >= PAIRS_AT_ONCE:
                total, waiting = flushed(), 0
        total = flushed()
        advance(note=f"{shape[1]:,} words, {total.nnz:,} cells")
    if not total.nnz:
        raise HilbertError(
            "No arc joins two words of the vocabulary. Lower --min_count, check "
            "--drop_relations, or give more text."
        )
    return total


def _paths(given: str, labels: list[str]) -> dict[str, list[int]]:
    """The labels of each path. A default path is left out if the corpus lacks one of them."""
    paths = {}
    for name in listed_names(given):
        try:
            paths[name] = relation_path(labels, name)
        except UnknownNameError as error:
            if name not in listed_names(CountOptions.paths):
                raise HilbertError(f"--paths: {error}") from None
    return {name: hops for name, hops in paths.items() if len(hops) == 2}


def _common_relations(labels: list[str], shards: list[sparse.csr_array], share: float) -> list[int]:
    """Most frequent first."""
    arcs = [int(shard.sum()) for shard in shards]
    seen = sorted((k for k in range(len(labels)) if arcs[k]), key=lambda k: (-arcs[k], labels[k]))
    kept = [kind for kind in seen if arcs[kind] >= min(share * sum(arcs), max(arcs))]
    if rare := [labels[kind] for kind in seen[len(kept) :]]:
        logger.info("Counting: left out under --min_relation_share: %s", ", ".join(rare))
    return kept
