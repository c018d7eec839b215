"""A corpus that has been read, as a context sees it: ranks in a vocabulary, a shard at a time."""

import dataclasses
import functools
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np
from scipy import sparse

from hilbert_tf.corpus.options import TokenOptions
from hilbert_tf.corpus.sources import Corpus
from hilbert_tf.corpus.token_store import Tokens, TokenShard, read_tokens
from hilbert_tf.corpus.tokens import word_ids
from hilbert_tf.counts import adding_up
from hilbert_tf.counts.cells import index_type
from hilbert_tf.counts.contexts.context import Context, Pairs
from hilbert_tf.counts.lexicons import (
    Words,
    check_coverage,
    choose_words,
    ranked,
    ranks_of,
    runs_of,
    usual_lemmas,
)
from hilbert_tf.counts.phrases import Joiner, find_phrases, listed_phrases
from hilbert_tf.counts.subsampling import keep_rates, usual_threshold
from hilbert_tf.counts.token_ids import END_OF_LINE, UNKNOWN
from hilbert_tf.log import logger
from hilbert_tf.runtime.kernels import kernel
from hilbert_tf.text.tokenizer import Tokenizer
from hilbert_tf.text.vocabulary import check_frequencies

# A shorter list of given words is a selection, which need not cover the text.
LARGE_VOCABULARY = 1000
# Its spaces part syllables, so its words are found as phrases are.
SYLLABIC_LANGUAGE = "vi"


class Text:
    """Reads a corpus and chooses its vocabulary. It can be pickled, for the workers of a cluster.

    Attributes:
        words: The vocabulary, most frequent first.
        lemmas: The word that each form stands for, if the words are lemmas.
        shards: Whole lines of the corpus, in order.
        options: Those given, with all that follows the text filled in.
    """

    def __init__(
        self,
        corpus: Corpus,
        context: Context,
        options: TokenOptions,
        work: Path,
        vocabulary: Sequence[str] | None,
    ) -> None:
        self._context = context
        self._work = work
        self._joiner: Joiner | None = None
        self._last_ranks: dict[tuple[Path, int], np.ndarray] = {}
        self._listed = listed_phrases(options)  # first, in case the file is at fault
        need_heads = context.reads == "trees"
        self.shards, self.options = read_tokens(corpus, options, work, need_heads, context.warm_up)
        if all(run.came_split for run in runs_of(self.shards)):
            if options.tokenizer is None:
                self.options = dataclasses.replace(self.options, tokenizer="whitespace")
        elif options.phrases is None and self.options.language == SYLLABIC_LANGUAGE:
            self.options = dataclasses.replace(self.options, phrases=True)

        chosen = self._choose_words(vocabulary)
        if vocabulary is None or len(vocabulary) >= LARGE_VOCABULARY:
            check_coverage(self.shards, chosen, self.options)
        self.words, self.frequencies = chosen
        self.lemmas = usual_lemmas(self.shards, self.words) if options.lemmas else {}
        self.options = dataclasses.replace(
            self.options, phrases=self._joiner is not None, subsample=self._subsample()
        )
        self.rank_type = index_type(len(self.words))
        self.task_cores = 1 if options.scheduler else options.cores

    def ranks(self, shard: TokenShard) -> Iterator[np.ndarray]:
        """Blocks of ranks, UNKNOWN and END_OF_LINE. A block may end in the middle of a line."""
        if self._joiner is None:
            return self._ranked_blocks(shard)
        ranks = np.append(ranks_of(self._joiner.names, self.words), [END_OF_LINE, UNKNOWN])
        return map(ranks.astype(np.int32).take, self._joiner.blocks(shard))

    def thinned(self, shard: TokenShard) -> Iterator[np.ndarray]:
        """The same, with UNKNOWN for the tokens that subsampling drops."""
        threshold = self.options.subsample or 0
        keep = keep_rates(self.frequencies, threshold)
        keep = np.append(np.ones(-END_OF_LINE), keep)  # the negative ranks come first
        place = shard.start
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
        shape = (rows, len(self.words))
        made_of = [made_of, rows, self.words, self.frequencies.tolist()]
        tally = adding_up.Tally(terms, shape, self.cell_type(most_a_token), made_of)
        return adding_up.add_up(tally, self.shards, self.options, self._work)

    def add_pairs(
        self, pairs: Callable[[TokenShard], Pairs], rows: int, made_of: object = None
    ) -> sparse.csr_array:
        """How often each (row, word) occurs among the pairs of all shards. See `add_up`."""
        shape = (rows, len(self.words))
        terms = functools.partial(adding_up.pair_terms, pairs, shape, self.options.spare_bytes)
        return self.add_up(terms, rows, sum(shard.size for shard in self.shards), made_of)

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"_last_ranks": {}}

    def _ranked_blocks(self, shard: TokenShard) -> Iterator[np.ndarray]:
        for run in shard.runs:
            ranks = self._ranks_of_types(run)
            for block in run.blocks():
                yield ranks.take(word_ids(block))

    def _ranks_of_types(self, run: Tokens) -> np.ndarray:
        """The last are kept, since most corpora are one run, which is gone through many times."""
        key = run.folder, run.number
        ranks = self._last_ranks.get(key)
        if ranks is None:
            ranks = ranks_of(run.types(), self.words)
            self._last_ranks = {key: ranks}
        return ranks

    def _subsample(self) -> float:
        if self.options.subsample is not None:
            return self.options.subsample
        if not self._context.subsampled:
            return 0.0
        return usual_threshold(self.frequencies)

    def _choose_words(self, vocabulary: Sequence[str] | None) -> Words:
        if self.options.phrases:
            return self._choose_words_and_phrases(vocabulary)
        chosen = choose_words(self.shards, self.options, vocabulary)
        for word, times in zip(chosen.words, chosen.frequencies, strict=True):
            if " " in word and not times:
                logger.warning("To count a phrase such as %r, pass --phrases.", word)
                break
        return chosen

    def _choose_words_and_phrases(self, vocabulary: Sequence[str] | None) -> Words:
        options = self.options
        # Some words will be found only in phrases, and leave their places to others.
        more = dataclasses.replace(options, vocab_size=min(2 * options.vocab_size, 2**31 - 1))
        candidates = choose_words(self.shards, more, vocabulary)
        if vocabulary:
            times = self._join(candidates.words, vocabulary)
            return ranked({word: times[word] for word in vocabulary})

        split = Tokenizer.from_options(vars(options)).split(self._listed)
        listed = {" ".join(tokens) for tokens in split if tokens}
        phrases = listed
        if options.phrases is True:
            phrases = set(find_phrases(self.shards, candidates, options))
        times = self._join(candidates.words, phrases)

        # Every phrase gets a place, so that a model's tokeniser joins what was joined here.
        seen = {phrase: times[phrase] for phrase in phrases if " " in phrase and times[phrase]}
        kept = set(ranked(seen, options.vocab_size).words)
        absent = listed - kept
        if absent:
            logger.warning(
                "%d of --phrases did not become words, such as %r. Each must be a run of several "
                "tokens of the corpus, and fit in --vocab_size.",
                len(absent),
                min(absent),
            )
        others = [word for word in times.keys() - kept if times[word] >= options.min_count]
        best = ranked({word: times[word] for word in others}, options.vocab_size - len(kept))
        kept.update(best.words)
        check_frequencies(max(times.values()), 1 if kept else options.min_count)
        return ranked({word: times[word] for word in kept})

    def _join(self, words: list[str], phrases: Iterable[str]) -> dict[str, int]:
        """Has the phrases joined from now on. Returns how often each word then occurs."""
        joiner = Joiner(words, {phrase for phrase in phrases if " " in phrase})
        self._joiner = joiner
        times = joiner.tally([])
        for number, shard in enumerate(self.shards):
            start = int(times.sum() - times[END_OF_LINE])  # subsampling goes by a word's place
            self.shards[number] = shard._replace(start=start)
            times += joiner.tally(joiner.blocks(shard))
        return dict(zip(joiner.names, times.tolist(), strict=False))


@kernel
def _thin(block: np.ndarray, keep: np.ndarray, seed: int, place: int) -> int:
    """Each choice depends only on the seed and the token's place. Returns the next place."""
    start = _mix(np.uint64(seed))
    for at in range(len(block)):
        rank = block[at]
        if rank != END_OF_LINE:
            place += 1
        chance = _mix(start + np.uint64(place) * np.uint64(0x9E3779B97F4A7C15)) >> np.uint64(11)
        dropped = np.int64(chance) / 2.0**53 >= keep[np.uint64(rank - END_OF_LINE)]
        block[at] = UNKNOWN if dropped else rank
    return place


@kernel
def _mix(state: np.uint64) -> np.uint64:
    """SplitMix64's finaliser."""
    state = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    state = (state ^ (state >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return state ^ (state >> np.uint64(31))
