"""The context of a word is its document: a line of text, or a parsed sentence."""

import dataclasses
import functools
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from hilbert_tf.corpus.lexicon import LINE_END
from hilbert_tf.corpus.sources import Corpus
from hilbert_tf.corpus.token_store import Tokens, TokenShard, read_tokens
from hilbert_tf.counts.adding_up import Strips, Tally, add_up, pair_terms
from hilbert_tf.counts.lexicons import Words, choose_words
from hilbert_tf.counts.options import CountOptions
from hilbert_tf.counts.subsampling import keep_probabilities, uniforms
from hilbert_tf.counts.table import Counts
from hilbert_tf.errors import HilbertError
from hilbert_tf.runtime.memory import size_text

BYTES_A_DOCUMENT = 250


def count_documents(
    corpus: Corpus, options: CountOptions, work: Path, vocabulary: Sequence[str] | None
) -> Counts:
    """The documents that are not blank are named "1", "2" and so on."""
    options = dataclasses.replace(options, subsample=options.subsample or 0.0)
    shards = read_tokens(corpus, options, work)
    words = choose_words(shards, options, vocabulary)
    firsts, total = {}, 0
    for shard in shards:
        firsts[shard.start] = total
        total += max((int(lines[-1]) + 1 for _, _, lines in _tokens(shard)), default=0)
    if total * BYTES_A_DOCUMENT > options.spare_bytes:
        raise HilbertError(
            f"{total:,} documents need {size_text(total * BYTES_A_DOCUMENT)} beside the program. "
            "Put a whole document on each line, or raise --memory."
        )
    shape = total, len(words.words)
    terms = functools.partial(_terms, words, firsts, shape, options)
    made_of = [words.words, words.frequencies.tolist(), list(firsts.values()), total]
    cells = add_up(Tally(terms, shape, np.int64, made_of), shards, options, work)
    return Counts(*words, [cells], options, own_contexts=[str(n + 1) for n in range(total)])


def _tokens(shard: TokenShard) -> Iterator[tuple[Tokens, np.ndarray, np.ndarray]]:
    """Blocks of tokens, with their run and the number of each one's document in the shard."""
    document, at_start = -1, True
    for run in shard.runs:
        for block in filter(len, run.blocks()):
            is_word = block != LINE_END
            numbers = document + np.cumsum(is_word & np.append(at_start, ~is_word[:-1]))
            document, at_start = numbers[-1], not is_word[-1]
            if is_word.any():
                yield run, block[is_word], numbers[is_word]


def _terms(
    words: Words,
    firsts: dict[int, int],
    shape: tuple[int, int],
    options: CountOptions,
    shard: TokenShard,
) -> Iterator[Strips]:
    def pairs() -> Iterator[tuple[np.ndarray, np.ndarray]]:
        keep = keep_probabilities(words.frequencies, options.subsample or 0)
        place, current = shard.start, None
        for run, types, documents in _tokens(shard):
            if run is not current:
                current, rank_of = run, words.ranks(run.types())
            ranks, places = rank_of[types], place + np.arange(len(types))
            kept = (ranks >= 0) & (uniforms(options.seed, places) < keep[ranks])
            place += len(types)
            yield firsts[shard.start] + documents[kept], ranks[kept]

    return pair_terms(pairs(), shape, options.spare_bytes)
