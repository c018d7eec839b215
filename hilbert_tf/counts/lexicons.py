"""One vocabulary from the lexicons of many runs of tokens, in bounded memory."""

import collections
import itertools
import math
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from hilbert_tf.corpus.options import TokenOptions
from hilbert_tf.corpus.token_store import Tokens, TokenShard
from hilbert_tf.corpus.tokens import BYTES_A_STRING
from hilbert_tf.counts.token_ids import END_OF_LINE, UNKNOWN
from hilbert_tf.errors import HilbertError
from hilbert_tf.runtime.memory import size_text
from hilbert_tf.text.vocabulary import check_frequencies

BYTES_A_WORD = 400  # of the vocabulary: its text, its rank, and its place in a few arrays


Words = tuple[list[str], np.ndarray]  # most frequent first, and their frequencies


def ranked(frequencies: dict[str, int], most: int | None = None) -> Words:
    """Ties go in alphabetical order, so that the order of the corpus changes nothing."""
    best = sorted(sorted(frequencies), key=frequencies.__getitem__, reverse=True)[:most]
    return best, np.fromiter(map(frequencies.get, best), np.int64)


def ranks_of(types: list[str], words: Sequence[str]) -> np.ndarray:
    """Each type's place among the words, or UNKNOWN. The empty string is END_OF_LINE."""
    rank = dict(zip(words, itertools.count())) | {"": END_OF_LINE}
    return np.fromiter(map(rank.get, types, itertools.repeat(UNKNOWN)), np.int32, len(types))


def ranked_blocks(shard: TokenShard, words: Sequence[str]) -> Iterator[np.ndarray]:
    for run in shard.runs:
        ranks = ranks_of(run.types(), words)
        for block in run.blocks():
            yield ranks.take(block if block.ndim == 1 else block[0])


def choose_words(
    shards: Sequence[TokenShard],
    options: TokenOptions,
    given: Sequence[str] | None = None,
    frequencies: Callable[[Tokens], np.ndarray] = Tokens.frequencies,
) -> Words:
    """The most frequent words or, whatever their frequencies, those that are given."""
    runs = [run for shard in shards for run in shard.runs]
    # Each pass adds up the types of one class of hashes, so every total is exact.
    room = options.spare_bytes // 2 // BYTES_A_STRING
    passes = math.ceil(sum(run.type_count for run in runs) / room)
    wanted = set(given or ())
    best: dict[str, int] = dict.fromkeys(wanted, 0)
    top = 0
    for turn in range(passes):
        totals: collections.Counter[str] = collections.Counter()
        for run in runs:
            times = frequencies(run)
            # The types of a lone run need no adding up, so most can be left out at once.
            least = _least(times, options) if len(runs) == 1 and not given else 0
            pairs = itertools.compress(
                zip(run.types(), times.tolist(), strict=True), times >= least
            )
            totals.update({w: n for w, n in pairs if passes == 1 or hash(w) % passes == turn})
        top = max(top, max(totals.values(), default=0))
        if given:
            best |= {word: n for word, n in totals.items() if word in wanted}
            continue
        best |= {word: n for word, n in totals.items() if n >= options.min_count}
        if len(best) > options.vocab_size:
            best = {word: best[word] for word in ranked(best, options.vocab_size)[0]}
        _check_room(len(best), options)
    check_frequencies(top, 1 if given else options.min_count)
    return ranked(best)


def _least(frequencies: np.ndarray, options: TokenOptions) -> int:
    return int(np.sort(frequencies)[-options.vocab_size :][0])


def _check_room(words: int, options: TokenOptions) -> None:
    if (needed := words * BYTES_A_WORD) > options.spare_bytes:
        raise HilbertError(
            f"A vocabulary of {words:,} words or more needs {size_text(needed)} beside the "
            f"program, but only {size_text(options.spare_bytes)} is left. Lower --vocab_size, or "
            "raise --min_count or --memory."
        )
