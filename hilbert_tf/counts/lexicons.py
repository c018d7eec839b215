"""One vocabulary from the lexicons of many runs of tokens, in bounded memory."""

import collections
import itertools
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from hilbert_tf.corpus.options import TokenOptions
from hilbert_tf.corpus.token_store import Tokens, TokenShard
from hilbert_tf.corpus.tokens import BYTES_A_STRING, word_ids
from hilbert_tf.counts.token_ids import END_OF_LINE, UNKNOWN
from hilbert_tf.errors import HilbertError
from hilbert_tf.runtime.memory import size_text
from hilbert_tf.text.splitters import PACKAGES
from hilbert_tf.text.vocabulary import check_frequencies

BYTES_A_WORD = 400  # of the vocabulary: its text, its rank, and its place in a few arrays
LEAST_COVERAGE = 0.1  # of the characters; a few dozen words of English cover more


class Words(NamedTuple):
    """A vocabulary, most frequent first."""

    words: list[str]
    frequencies: np.ndarray


def ranked(frequencies: Mapping[str, int], most: int | None = None) -> Words:
    """Ties go in alphabetical order, so that the order of the corpus changes nothing."""
    best = sorted(sorted(frequencies), key=frequencies.__getitem__, reverse=True)[:most]
    return Words(best, np.fromiter(map(frequencies.__getitem__, best), np.int64))


def ranks_of(types: list[str], words: Sequence[str]) -> np.ndarray:
    """Each type's place among the words, or UNKNOWN. The empty string is END_OF_LINE."""
    rank = dict(zip(words, itertools.count())) | {"": END_OF_LINE}
    return np.fromiter(map(rank.get, types, itertools.repeat(UNKNOWN)), np.int32, len(types))


def ranked_blocks(shard: TokenShard, words: Sequence[str]) -> Iterator[np.ndarray]:
    """A shard's blocks, with each token's place among the words."""
    for run in shard.runs:
        ranks = ranks_of(run.types(), words)
        for block in run.blocks():
            yield ranks.take(word_ids(block))


def runs_of(shards: Sequence[TokenShard]) -> list[Tokens]:
    return [run for shard in shards for run in shard.runs]


def choose_words(
    shards: Sequence[TokenShard],
    options: TokenOptions,
    given: Sequence[str] | None = None,
    frequencies: Callable[[Tokens], np.ndarray] = Tokens.frequencies,
) -> Words:
    """The most frequent words or, whatever their frequencies, those that are given."""
    runs = runs_of(shards)
    # The types of a lone run need no adding up, so most can be left out at once.
    most = options.vocab_size if len(runs) == 1 and not given else None
    best: dict[str, int] = dict.fromkeys(given or (), 0)
    highest = 0
    for totals in _totals(runs, frequencies, most, options.spare_bytes):
        highest = max(highest, max(totals.values(), default=0))
        if given:
            best |= {word: times for word, times in totals.items() if word in best}
            continue
        best |= {word: times for word, times in totals.items() if times >= options.min_count}
        if len(best) > options.vocab_size:
            best = {word: best[word] for word in ranked(best, options.vocab_size).words}
        _check_room(len(best), options)
    check_frequencies(highest, 1 if given else options.min_count)
    return ranked(best)


def check_coverage(shards: Sequence[TokenShard], chosen: Words, options: TokenOptions) -> None:
    """Raises if the words make up next to none of the text.

    It goes by characters: a text that was not cut into words has a few long, unknown tokens
    between its known marks.
    """
    lengths = np.fromiter(map(len, chosen.words), np.int64)
    coverage = lengths @ chosen.frequencies / sum(run.characters for run in runs_of(shards))
    if coverage >= LEAST_COVERAGE:
        return
    remedy = "Give more text, or lower --min_count."
    if len(chosen.words) == options.vocab_size:
        remedy = "Raise --vocab_size."
    raise HilbertError(
        f"The vocabulary of {len(chosen.words):,} words covers only {coverage:.1%} of the text, "
        f"which is too little to learn from. {remedy} If the text has no spaces between its "
        "words, leave out --tokenizer and pass --language=zh, ja (pip install "
        f"{PACKAGES['ja']}) or th (pip install {PACKAGES['th']}), or else split it first."
    )


def usual_lemmas(shards: Sequence[TokenShard], words: Sequence[str]) -> dict[str, str]:
    """For each form, the one of these lemmas that it has most often, unless that is itself."""
    known = set(words)
    times: dict[str, collections.Counter[str]] = collections.defaultdict(collections.Counter)
    for run in runs_of(shards):
        for reading in run.readings():
            if reading.lemma in known:
                times[reading.form][reading.lemma] += reading.times
    usual = {form: max(sorted(lemmas), key=lemmas.__getitem__) for form, lemmas in times.items()}
    return {form: usual[form] for form in sorted(usual) if usual[form] != form}


def _totals(
    runs: list[Tokens],
    frequencies: Callable[[Tokens], np.ndarray],
    most: int | None,
    spare_bytes: int,
) -> Iterator[Mapping[str, int]]:
    """The frequencies of all types, in parts that fit in memory.

    Each part has the types of one class of hashes, so every total is exact.

    Args:
        most: Leave out the types of a run that are rarer than so many others.
    """
    room = spare_bytes // 2 // BYTES_A_STRING
    passes = math.ceil(sum(run.type_count for run in runs) / room)
    for turn in range(passes):
        totals: collections.Counter[str] = collections.Counter()
        for run in runs:
            times = frequencies(run)
            least = 0 if most is None else np.sort(times)[-most:].min()
            pairs = zip(run.types(), times.tolist(), strict=True)
            common = itertools.compress(pairs, times >= least)
            totals.update({word: seen for word, seen in common if hash(word) % passes == turn})
        yield totals


def _check_room(words: int, options: TokenOptions) -> None:
    needed = words * BYTES_A_WORD
    if needed > options.spare_bytes:
        raise HilbertError(
            f"A vocabulary of {words:,} words or more needs {size_text(needed)} beside the "
            f"program, but only {size_text(options.spare_bytes)} is left. Lower --vocab_size, or "
            "raise --min_count or --memory."
        )
