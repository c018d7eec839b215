"""The two contexts that count dependency arcs as they are: dependency and typed."""

import functools
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy import sparse

from hilbert_tf.corpus.formats.conll import NO_HEAD
from hilbert_tf.corpus.sources import Corpus
from hilbert_tf.corpus.token_store import TokenShard
from hilbert_tf.counts.cells import margins, row_strip
from hilbert_tf.counts.options import CountOptions, listed_names
from hilbert_tf.counts.table import Counts
from hilbert_tf.counts.treebank import Pairs, Treebank
from hilbert_tf.errors import HilbertError, UnknownNameError
from hilbert_tf.log import logger
from hilbert_tf.text.relations import relation_path


def count_arcs(
    corpus: Corpus, options: CountOptions, work: Path, vocabulary: Sequence[str] | None
) -> Counts:
    """N_ij(k) is how often i is a dependent of j (under relation k, if typed)."""
    typed = options.context == "typed"
    treebank = Treebank(corpus, options, work, vocabulary)
    size, paths = len(treebank.words), _paths(options.paths, treebank.labels) if typed else {}
    names = [*treebank.labels, *paths] if typed else [""]
    pairs = functools.partial(_pairs, treebank, typed, paths)
    stacked = treebank.add_up(pairs, len(names) * size, names)
    shards = [row_strip(stacked, kind * size, (kind + 1) * size) for kind in range(len(names))]
    kept = _common_relations(names, shards, options.min_relation_share)
    return Counts(
        words=treebank.words,
        frequencies=treebank.frequencies,
        shards=[shards[kind] for kind in kept],
        options=treebank.options,
        relations=[names[kind] for kind in kept] if typed else [],
    )


def _pairs(
    treebank: Treebank, typed: bool, paths: dict[str, list[int]], shard: TokenShard
) -> Pairs:
    """Rows are relation * words + dependent, and columns are heads."""
    size = len(treebank.words)
    for _, heads, labels, ranks, _ in treebank.trees(shard):
        links = [(heads, labels if typed else np.zeros_like(labels))]
        for kind, (first, second) in enumerate(paths.values(), len(treebank.labels)):
            ends = (heads != NO_HEAD) & (labels == second) & (labels[heads] == first)
            links.append((np.where(ends, heads[heads], NO_HEAD), np.full(len(heads), kind)))
        for above, kinds in links:
            arcs = (above != NO_HEAD) & (ranks >= 0) & (ranks[above] >= 0)
            yield ranks[arcs] + size * kinds[arcs].astype(np.int64), ranks[above[arcs]]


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
    arcs = [int(margins(shard, triangular=False)[0].sum()) for shard in shards]
    seen = sorted((k for k in range(len(labels)) if arcs[k]), key=lambda k: (-arcs[k], labels[k]))
    kept = [kind for kind in seen if arcs[kind] >= min(share * sum(arcs), max(arcs))]
    if rare := [labels[kind] for kind in seen[len(kept) :]]:
        logger.info("Counting: left out under --min_relation_share: %s", ", ".join(rare))
    return kept
