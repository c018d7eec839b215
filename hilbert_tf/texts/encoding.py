"""From raw strings to vectors, a batch at a time."""

import collections
import itertools
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import more_itertools
import numpy as np

from hilbert_tf.corpus.interning import with_room
from hilbert_tf.corpus.lexicon import LINE_END, Lexicon
from hilbert_tf.corpus.options import SourceOptions
from hilbert_tf.corpus.text_encoder import TextEncoder
from hilbert_tf.errors import HilbertError
from hilbert_tf.model.pooling import Pooling
from hilbert_tf.model.text_rules import TextRules
from hilbert_tf.runtime.forks import no_fork
from hilbert_tf.runtime.kernels import kernel, prefetch
from hilbert_tf.runtime.workers import map_in_threads
from hilbert_tf.text.tokenizer import Tokenizer
from hilbert_tf.text.values import as_tokens
from hilbert_tf.text.vocabulary import Vocabulary

TEXTS_AT_ONCE = 8192
CHARACTERS_AT_ONCE = 1 << 22
SMALL_BATCH = 1 << 14  # characters; fewer do not repay the import of numba
REMEMBERED_CHUNKS = 2_000_000
PREFETCH_DISTANCE = 8  # tokens

# In the place of a row.
UNKNOWN = -1
END = -2

Texts = Iterable[str | list[str]]


class Batch(NamedTuple):
    """Texts that have been split.

    Attributes:
        rows: Each token's row, with END after each text.
        unknown: The distinct unknown words, whose rows follow the vocabulary's.
        sums: [texts, dim], to be filled.
    """

    rows: np.ndarray
    unknown: list[str]
    is_small: bool
    sums: np.ndarray


class Encoder:
    """Applies a `Pooling`. What each word adds is worked out once, so a text costs only a sum.

    Args:
        spell: Gives vectors to unknown words, for a pooling with no identity.
    """

    _type_rows: np.ndarray  # the row of each type that the lexicon has met

    def __init__(
        self,
        tokenizer: Tokenizer,
        vocabulary: Vocabulary,
        vectors: np.ndarray,
        pooling: Pooling,
        rules: TextRules,
        spell: Callable[[list[str]], np.ndarray] | None,
    ) -> None:
        self._tokenizer = tokenizer
        self._pooling = pooling
        self._rules = rules
        self._vocabulary = vocabulary
        self._spell = spell
        self._rows = vocabulary.index | {"": END}
        self._terms = pooling.known_terms(vectors, vocabulary)
        self._terms *= rules.emphasis(vocabulary.words)[:, None]
        self._dim = self._terms.shape[1]
        self._one_at_a_time = threading.Lock()
        self._forget_chunks()

    def encode(self, texts: Texts, workers: int | None) -> np.ndarray:
        """[texts, dim]"""
        batches = list(text_batches(texts))
        sizes = [len(batch) for batch in batches]
        vectors = np.empty((sum(sizes), self._dim), np.float32)
        slices = np.split(vectors, np.cumsum(sizes, dtype=int))
        if len(batches) <= 1:
            workers = 1
        more_itertools.consume(self._filled(map(self._split, batches, slices), workers))
        return vectors

    def stream(self, texts: Texts, workers: int | None) -> Iterator[np.ndarray]:
        """The vectors of each batch."""
        batches = (
            self._split(batch, np.empty((len(batch), self._dim), np.float32))
            for batch in text_batches(texts)
        )
        return self._filled(batches, workers)

    def terms(self, words: Sequence[str]) -> np.ndarray:
        """[words, dim]: the sum of a text that has only that word."""
        rows, unknown = self._numbered([token for word in words for token in (word, "")])
        sums = np.empty((len(words), self._dim), np.float32)
        return self._add_words(Batch(rows, unknown, is_small=True, sums=sums))

    def _filled(self, batches: Iterable[Batch], workers: int | None) -> Iterator[np.ndarray]:
        """Threads add up the words of some batches while the next is split."""
        if workers == 1:
            return map(self._fill, batches)
        with no_fork():
            cores = SourceOptions(workers=workers).cores
        return map_in_threads(self._fill, batches, cores)

    @no_fork()
    def _split(self, texts: list[str], sums: np.ndarray) -> Batch:
        is_small = sum(map(len, texts)) < SMALL_BATCH
        if is_small or self._tokenizer.joins:
            tokens = [token for words in self._tokenizer.split(texts) for token in (*words, "")]
            return Batch(*self._numbered(tokens), is_small, sums)

        lines = _as_lines(texts)
        with self._one_at_a_time:
            if len(self._reader) > REMEMBERED_CHUNKS:
                self._forget_chunks()
            types = self._lexicon.types
            seen = len(types)
            (ids,) = self._reader([lines])
            new_words = self._tokenizer.lemmatised(types[seen:])
            self._type_rows = with_room(self._type_rows, len(types))
            self._type_rows[seen : len(types)] = self._rows_of(new_words)
            rows = self._type_rows.take(ids)
        places = np.flatnonzero(rows == UNKNOWN)
        unknown_ids, slots = np.unique(ids[places], return_inverse=True)
        words = self._tokenizer.lemmatised([types[n] for n in unknown_ids.tolist()])
        if self._tokenizer.lemmas:  # several forms may have one lemma
            word_rows, words = self._numbered(words)
            rows[places] = word_rows[slots]
        else:
            rows[places] = len(self._terms) + slots
        return Batch(rows, words, is_small, sums)

    def _numbered(self, tokens: list[str]) -> tuple[np.ndarray, list[str]]:
        """The `rows` and the `unknown` of a batch."""
        rows = self._rows_of(tokens)
        slots: dict[str, int] = {}
        unknown = itertools.compress(tokens, rows == UNKNOWN)
        numbers = [slots.setdefault(word, len(slots)) for word in unknown]
        rows[rows == UNKNOWN] = len(self._terms) + np.array(numbers, np.int32)
        return rows, list(slots)

    @no_fork()
    def _fill(self, batch: Batch) -> np.ndarray:
        sums = self._add_words(batch)
        lengths = np.sqrt(np.einsum("ij,ij->i", sums, sums))
        sums *= 1 / np.maximum(lengths, 1e-12)[:, None]
        return sums

    def _add_words(self, batch: Batch) -> np.ndarray:
        rows = batch.rows
        longest = np.diff(np.flatnonzero(rows == END), prepend=-1).max(initial=0)
        limits = self._rules.most_repeats(np.arange(longest))
        add_up = _add_up if batch.is_small else _compiled_add_up
        add_up(self._terms, self._unknown_terms(batch), rows, limits, batch.sums)
        return batch.sums

    def _unknown_terms(self, batch: Batch) -> np.ndarray:
        words = batch.unknown
        pooling = self._pooling
        emphasis = self._rules.emphasis(words)
        if words and pooling.identity is not None:
            terms = pooling.identity.of_words(
                words, self._vocabulary, self._dim, compiled=not batch.is_small
            )
            terms *= pooling.identity.unseen_strength * emphasis[:, None]
            return terms
        if words and self._spell is not None:
            return pooling.terms(self._spell(words), pooling.unseen_weight * emphasis)
        return np.zeros((len(words), self._dim), np.float32)

    def _rows_of(self, words: list[str]) -> np.ndarray:
        return np.fromiter(map(self._rows.get, words, itertools.repeat(UNKNOWN)), np.int32)

    def _forget_chunks(self) -> None:
        self._lexicon = Lexicon(self._tokenizer.lowercase, self._tokenizer.rules)
        self._reader = TextEncoder(self._lexicon, self._tokenizer, processes=1)
        self._type_rows = np.full(LINE_END + 1, END, np.int32)


def _as_lines(texts: list[str]) -> bytes:
    """The corpus's reader ends a text at a newline, and knows only the usual white space."""

    def tidy(text: str) -> bytes:
        return (text if text.isprintable() else " ".join(text.split())).encode(errors="replace")

    lines = b"\n".join([*(text.encode() if text.isascii() else tidy(text) for text in texts), b""])
    if lines.count(b"\n") > len(texts) or any(space in lines for space in b"\x1c\x1d\x1e\x1f"):
        return b"\n".join([*map(tidy, texts), b""])
    return lines


def _add_up(
    known: np.ndarray, unknown: np.ndarray, rows: np.ndarray, limits: np.ndarray, sums: np.ndarray
) -> None:
    """In a text of d distinct words, each adds its term as often as it occurs, up to limits[d]."""
    times: collections.Counter[int] = collections.Counter()
    sums[:] = 0
    text = 0
    for row in rows.tolist():
        if row != END:
            times[row] += 1
            continue
        for word, seen in times.items():
            term = known[word] if word < len(known) else unknown[word - len(known)]
            sums[text] += min(np.float32(seen), limits[len(times)]) * term
        times.clear()
        text += 1


@kernel
def _compiled_add_up(
    known: np.ndarray, unknown: np.ndarray, rows: np.ndarray, limits: np.ndarray, sums: np.ndarray
) -> None:
    """In the same order, so to the same bits."""
    times = np.zeros(len(known) + len(unknown), np.int32)
    text = 0
    start = 0
    distinct = 0
    for end in range(len(rows)):
        if rows[end] != END:
            distinct += times[rows[end]] == 0
            times[rows[end]] += 1
            continue
        sums[text] = 0  # new memory that is read before it is written costs two page faults
        for token in range(start, end):
            prefetch(known, rows[min(token + PREFETCH_DISTANCE, len(rows) - 1)])
            word = rows[token]
            if times[word]:
                factor = min(np.float32(times[word]), limits[distinct])
                if word < len(known):
                    for at in range(sums.shape[1]):
                        sums[text, at] += factor * known[word, at]
                else:
                    for at in range(sums.shape[1]):
                        sums[text, at] += factor * unknown[word - len(known), at]
                times[word] = 0
        text += 1
        start = end + 1
        distinct = 0


def one_column(texts: Any) -> Iterable[Any]:
    """The items of a list, or of a table with one column. Raises for anything else."""
    axes = getattr(texts, "ndim", 1)
    if axes == 2 and texts.shape[1] == 1:
        return np.asarray(texts)[:, 0]
    if axes != 1 or isinstance(texts, Mapping | str | bytes) or not isinstance(texts, Iterable):
        shape = f" of shape {texts.shape}" if hasattr(texts, "shape") else ""
        raise HilbertError(
            "Texts must come as a list or one column of strings, not as "
            f"{type(texts).__name__}{shape}."
        )
    return texts


def text_batches(texts: Texts) -> Iterator[list[str]]:
    """A list of tokens is joined with spaces. Raises for anything else but strings."""
    done = 0
    for batch in more_itertools.chunked(one_column(texts), TEXTS_AT_ONCE):
        if not all(map(isinstance, batch, itertools.repeat(str))):
            batch = [_as_string(text, number) for number, text in enumerate(batch, done)]
        parts = 1 + sum(map(len, batch)) // CHARACTERS_AT_ONCE
        step = max(1, len(batch) // parts)
        for start in range(0, len(batch), step):
            yield batch[start : start + step]
        done += len(batch)


def _as_string(text: object, number: int) -> str:
    if isinstance(text, list):
        return " ".join(as_tokens(text, f"Text {number}"))
    if not isinstance(text, str):
        raise HilbertError(
            f"Text {number} is {text!r:.60}, not a string or a list of tokens. Give a missing text "
            'as "".'
        )
    return text
