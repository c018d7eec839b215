"""A corpus that has been read, as a context sees it: ranks in a vocabulary, a shard at a time."""

import dataclasses
import functools
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np
from scipy import sparse

from hilbert_tf.corpus.options import DEFAULT_SUBSAMPLE, NEVER_THINNED, TokenOptions
from hilbert_tf.corpus.sources import Corpus
from hilbert_tf.corpus.token_store import TokenShard, read_tokens
from hilbert_tf.counts import adding_up
from hilbert_tf.counts.cells import index_type
from hilbert_tf.counts.contexts.context import Context, Pairs
from hilbert_tf.counts.lexicons import Words, choose_words, ranked, ranked_blocks, ranks_of
from hilbert_tf.counts.phrases import Joiner, find_phrases, listed_phrases
from hilbert_tf.counts.token_ids import END_OF_LINE, UNKNOWN
from hilbert_tf.log import logger
from hilbert_tf.runtime.kernels import kernel
from hilbert_tf.text.vocabulary import check_frequencies


class Text:
    """Reads a corpus and chooses its vocabulary. It can be pickled, for the workers of a cluster.

    Args:
        open_tokenizer: Whether the tokeniser becomes "whitespace" if all the text came as tokens.

    Attributes:
        words: The vocabulary, most frequent first.
        shards: Whole lines of the corpus, in order.
        options: Those given, with the threshold of subsampling filled in.
    """

    def __init__(
        self,
        corpus: Corpus,
        context: Context,
        options: TokenOptions,
        work: Path,
        vocabulary: Sequence[str] | None,
        open_tokenizer: bool = False,
    ) -> None:
        self.options, self._context, self._work = options, context, work
        self._joiner: Joiner | None = None
        self._listed = listed_phrases(options)  # first, in case the file is at fault
        self.shards = read_tokens(corpus, options, work, context.reads == "trees", context.warm_up)
        if open_tokenizer and all(run.came_split for shard in self.shards for run in shard.runs):
            self.options = options = dataclasses.replace(options, tokenizer="whitespace")
            self._listed = listed_phrases(options)
        self.words, self.frequencies = self._choose_words(vocabulary)
        self.options = dataclasses.replace(options, phrases=self._joiner is not None)
        self.rank_type = index_type(len(self.words))
        self.task_cores = 1 if options.scheduler else options.cores
        if options.subsample is None:
            # A fixed share would discard nearly all of a small corpus.
            share = max(DEFAULT_SUBSAMPLE, NEVER_THINNED / max(1, int(self.frequencies.sum())))
            threshold = min(1.0, share) if context.subsampled else 0.0
            self.options = dataclasses.replace(self.options, subsample=threshold)

    def ranks(self, shard: TokenShard) -> Iterator[np.ndarray]:
        """Blocks of ranks, UNKNOWN and END_OF_LINE. A block may end in the middle of a line."""
        if self._joiner is None:
            return ranked_blocks(shard, self.words)
        ranks = np.append(ranks_of(self._joiner.names, self.words), [END_OF_LINE, UNKNOWN])
        return map(ranks.astype(np.int32).take, self._joiner.blocks(shard))

    def thinned(self, shard: TokenShard) -> Iterator[np.ndarray]:
        """The same, with UNKNOWN for the tokens that subsampling drops.

        A word is kept with probability sqrt(threshold / its share) (Mikolov et al. 2013).
        """
        threshold, place = self.options.subsample or 0, shard.start
        keep = np.sqrt(threshold * self.frequencies.sum() / np.maximum(self.frequencies, 1))
        keep = np.append(np.ones(-END_OF_LINE), keep)
        for block in self.ranks(shard):
            if threshold:
                place = _thin(block, keep, self.options.seed, place)
            yield block

    def cell_type(self, most_a_token: int) -> type:
        """What holds any cell, if a token adds no more than this to its word's row or column."""
        return np.uint32 if int(self.frequencies[0]) * most_a_token < 2**32 else np.uint64

    def add_up(
        self,
        terms: Callable[[TokenShard], Iterable[adding_up.Strips]],
        rows: int,
        most_a_token: int,
        made_of: object = None,
    ) -> sparse.csr_array:
        """The sum, [rows, words], of the matrices that `terms` gives for each shard.

        Args:
            made_of: What they depend on besides the text and the options, as JSON can hold it.
        """
        shape, dtype = (rows, len(self.words)), self.cell_type(most_a_token)
        made_of = [made_of, rows, self.words, self.frequencies.tolist()]
        tally = adding_up.Tally(terms, shape, dtype, made_of)
        return adding_up.add_up(tally, self.shards, self.options, self._work)

    def add_pairs(
        self, pairs: Callable[[TokenShard], Pairs], rows: int, made_of: object = None
    ) -> sparse.csr_array:
        """How often each (row, word) occurs among the pairs of all shards. See `add_up`."""
        shape, spare = (rows, len(self.words)), self.options.spare_bytes
        terms = functools.partial(adding_up.pair_terms, pairs, shape, spare)
        return self.add_up(terms, rows, sum(shard.size for shard in self.shards), made_of)

    def _choose_words(self, vocabulary: Sequence[str] | None) -> Words:
        options = self.options
        if not options.phrases:
            chosen = choose_words(self.shards, options, vocabulary)
            for word, seen in zip(*chosen, strict=True) if vocabulary else ():
                if " " in word and not seen:
                    logger.warning("To count a phrase such as %r, pass --phrases.", word)
                    break
            return chosen
        # Some words will be found only in phrases, and leave their places to others.
        more = dataclasses.replace(options, vocab_size=min(2 * options.vocab_size, 2**31 - 1))
        chosen = choose_words(self.shards, more, vocabulary)
        phrases = vocabulary or self._listed
        if not vocabulary and options.phrases is True:
            phrases = find_phrases(self.shards, chosen, options)
        joiner = self._joiner = Joiner(chosen[0], {phrase for phrase in phrases if " " in phrase})
        times = joiner.tally([])
        for at, shard in enumerate(self.shards):  # subsampling goes by a word's place
            self.shards[at] = shard._replace(start=int(times.sum() - times[END_OF_LINE]))
            times += joiner.tally(joiner.blocks(shard))
        found = dict(zip(joiner.names, times.tolist(), strict=False))
        if vocabulary:
            return ranked({word: found[word] for word in vocabulary})
        # Every phrase gets a place, so that a model's tokeniser joins what was joined here.
        kept = ranked({p: found[p] for p in joiner.phrases if found[p]}, options.vocab_size)[0]
        if absent := self._listed - {*kept}:
            logger.warning(
                "%d of --phrases did not become words, such as %r. Each must be a run of several "
                "tokens of the corpus, and fit in --vocab_size.",
                len(absent),
                min(absent),
            )
        others = {w: found[w] for w in found.keys() - {*kept} if found[w] >= options.min_count}
        kept += ranked(others, options.vocab_size - len(kept))[0]
        check_frequencies(max(found.values()), 1 if kept else options.min_count)
        return ranked({word: found[word] for word in kept})


@kernel
def _thin(block: np.ndarray, keep: np.ndarray, seed: int, place: int) -> int:
    """Each choice depends only on the seed and the token's place. Returns the next place."""
    start = _mix(np.uint64(seed))
    for at in range(len(block)):
        rank = block[at]
        place += rank != END_OF_LINE
        chance = _mix(start + np.uint64(place) * np.uint64(0x9E3779B97F4A7C15)) >> np.uint64(11)
        dropped = np.int64(chance) / 2.0**53 >= keep[np.uint64(rank - END_OF_LINE)]
        block[at] = rank | UNKNOWN * dropped
    return place


@kernel
def _mix(state: np.uint64) -> np.uint64:
    """SplitMix64's finaliser."""
    state = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    state = (state ^ (state >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return state ^ (state >> np.uint64(31))
