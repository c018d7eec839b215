"""One vocabulary from the lexicons of many runs of tokens, in bounded memory."""

import collections
import heapq
import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from hilbert_tf.corpus.token_store import Tokens, TokenShard
from hilbert_tf.corpus.tokens import BYTES_A_STRING
from hilbert_tf.counts.options import CountOptions
from hilbert_tf.errors import HilbertError
from hilbert_tf.runtime.memory import size_text
from hilbert_tf.text.vocabulary import by_frequency, check_frequencies

BYTES_A_WORD = 400  # of the vocabulary: its text, its rank, and its place in a few arrays


class Words(NamedTuple):
    """The vocabulary, most frequent first."""

    words: list[str]
    frequencies: np.ndarray

    def ranks(self, types: list[str]) -> np.ndarray:
        """Each type's place in the vocabulary, or -1."""
        rank = {word: at for at, word in enumerate(self.words)}
        return np.array([rank.get(word, -1) for word in types], np.int32)


def choose_words(
    shards: Sequence[TokenShard],
    options: CountOptions,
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
            pairs = zip(run.types(), frequencies(run).tolist(), strict=True)
            totals.update({w: n for w, n in pairs if passes == 1 or hash(w) % passes == turn})
        top = max(top, max(totals.values(), default=0))
        if given:
            best |= {word: n for word, n in totals.items() if word in wanted}
            continue
        best |= {word: n for word, n in totals.items() if n >= options.min_count}
        best = dict(heapq.nsmallest(options.vocab_size, best.items(), key=by_frequency))
        _check_room(len(best), options)
    check_frequencies(top, 1 if given else options.min_count)
    ranked = sorted(best.items(), key=by_frequency)
    return Words([word for word, _ in ranked], np.array([n for _, n in ranked], np.int64))


def _check_room(words: int, options: CountOptions) -> None:
    if (needed := words * BYTES_A_WORD) > options.spare_bytes:
        raise HilbertError(
            f"A vocabulary of {words:,} words or more needs {size_text(needed)} beside the "
            f"program, but only {size_text(options.spare_bytes)} is left. Lower --vocab_size, or "
            "raise --min_count or --memory."
        )
