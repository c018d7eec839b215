"""A parsed corpus, as the contexts that count arcs see it."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from hilbert_tf.corpus.lexicon import LINE_END, NO_HEAD
from hilbert_tf.corpus.token_store import Tokens, TokenShard
from hilbert_tf.counts.contexts.context import Pairs
from hilbert_tf.counts.lexicons import Words, choose_words, runs_of
from hilbert_tf.counts.nearby import uses_in, write_uses
from hilbert_tf.counts.text import Text
from hilbert_tf.errors import HilbertError
from hilbert_tf.io.staging import SHARD_SUFFIX
from hilbert_tf.text.relations import COMPOSED


class Trees(NamedTuple):
    """Whole sentences, as [tokens] arrays. A dropped arc has NO_HEAD, like a root."""

    types: np.ndarray
    heads: np.ndarray
    labels: np.ndarray
    ranks: np.ndarray  # in the vocabulary; negative outside it, or if the token was subsampled
    type_names: list[str]


class Treebank(Text):
    """A parsed corpus without its dropped relations, and the vocabulary of what is left."""

    def trees(self, shard: TokenShard) -> Iterator[Trees]:
        ranks = self.thinned(shard)
        for run in shard.runs:
            names = run.types()
            for types, heads, labels in self._blocks(run):
                yield Trees(types, heads, labels, next(ranks), names)

    def add_pairs(
        self, pairs: Callable[[TokenShard], Pairs], rows: int, made_of: object = None
    ) -> sparse.csr_array:
        cells = super().add_pairs(pairs, rows, made_of)
        if not cells.nnz:
            raise HilbertError(
                "No arc joins two words of the vocabulary. Lower --min_count, check "
                "--drop_relations, or give more text."
            )
        return cells

    def nearby(self, relations: Sequence[str]) -> dict[str, np.ndarray]:
        """The uses of phrases, under each of these relations that can be composed."""
        found = {}
        for name in COMPOSED:
            if name in relations:
                file = self._work / f"{name}{SHARD_SUFFIX}"
                found[name] = write_uses(file, self._uses(name), len(self.words))
        if not found:
            raise HilbertError(
                f"--composition needs arcs labelled {', '.join(COMPOSED)}, but those counted are "
                f"{', '.join(relations)}. Leave it out, or give parses with spaCy's or UD's labels."
            )
        return found

    def _uses(self, relation: str) -> Iterator[np.ndarray]:
        for shard in self.shards:
            for trees in self.trees(shard):
                yield uses_in(trees, self.labels, relation)

    def _choose_words(self, vocabulary: Sequence[str] | None) -> Words:
        given = {name for run in runs_of(self.shards) for name in run.labels}
        self.labels = sorted(set(map(self._context.counted_label, given)))
        dropped = self._context.dropped_labels(self.labels)
        self._dropped = np.array([label in dropped for label in self.labels])
        return choose_words(self.shards, self.options, vocabulary, self._frequencies)

    def _blocks(self, run: Tokens) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        """Types, the heads of the kept arcs, and indices into `labels`."""
        counted = map(self._context.counted_label, run.labels)
        shared = np.array(list(map(self.labels.index, counted)), np.int32)
        for types, heads, own_labels in run.blocks():
            labels = shared[own_labels]
            yield types, np.where(self._dropped[labels], NO_HEAD, heads), labels

    def _frequencies(self, run: Tokens) -> np.ndarray:
        """How often each type has a relation that is kept, or heads a word that has one."""
        frequencies = np.zeros(run.type_count, np.int64)
        for types, heads, labels in self._blocks(run):
            counted = ~self._dropped[labels]
            counted[heads[heads != NO_HEAD]] = True
            np.add.at(frequencies, types[counted & (types != LINE_END)], 1)
        return frequencies
