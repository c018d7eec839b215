"""A parsed corpus, as the contexts that count arcs see it."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from hilbert_tf.corpus.lexicon import LINE_END, NO_HEAD
from hilbert_tf.corpus.token_store import Tokens, TokenShard
from hilbert_tf.counts.contexts.context import Pairs
from hilbert_tf.counts.lexicons import Words, choose_words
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
            for block in self._blocks(run):
                yield Trees(*block, next(ranks), names)

    def add_pairs(
        self, pairs: Callable[[TokenShard], Pairs], rows: int, made_of: object = None
    ) -> sparse.csr_array:
        if not (cells := super().add_pairs(pairs, rows, made_of)).nnz:
            raise HilbertError(
                "No arc joins two words of the vocabulary. Lower --min_count, check "
                "--drop_relations, or give more text."
            )
        return cells

    def nearby(self, relations: Sequence[str]) -> dict[str, np.ndarray]:
        """The uses of phrases, under each of these relations that can be composed."""
        found = {}
        for name in filter(relations.__contains__, COMPOSED):
            blocks = (uses_in(t, self.labels, name) for s in self.shards for t in self.trees(s))
            found[name] = write_uses(self._work / f"{name}{SHARD_SUFFIX}", blocks, len(self.words))
        if not found:
            raise HilbertError(
                f"--composition needs arcs labelled {', '.join(COMPOSED)}, but those counted are "
                f"{', '.join(relations)}. Leave it out, or give parses with spaCy's or UD's labels."
            )
        return found

    def _choose_words(self, vocabulary: Sequence[str] | None) -> Words:
        given = {name for shard in self.shards for run in shard.runs for name in run.labels}
        self.labels = sorted(set(map(self._context.counted_label, given)))
        dropped = self._context.dropped_labels(self.labels)
        self._dropped = np.array([label in dropped for label in self.labels])
        return choose_words(self.shards, self.options, vocabulary, self._frequencies)

    def _blocks(self, run: Tokens) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        """Types, the heads of the kept arcs, and indices into `labels`."""
        counted = map(self._context.counted_label, run.labels)
        shared = np.array(list(map(self.labels.index, counted)), np.int32)
        for types, heads, labels in run.blocks():
            yield types, np.where(self._dropped[shared[labels]], NO_HEAD, heads), shared[labels]

    def _frequencies(self, run: Tokens) -> np.ndarray:
        frequencies = np.zeros(run.type_count, np.int64)
        for types, heads, labels in self._blocks(run):
            counted = ~self._dropped[labels]
            counted[heads[heads != NO_HEAD]] = True
            np.add.at(frequencies, types[counted & (types != LINE_END)], 1)
        return frequencies
