"""From raw strings to vectors, a batch at a time."""

import itertools
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import more_itertools
import numpy as np

from hilbert_tf.corpus.interning import with_room
from hilbert_tf.corpus.lexicon import LINE_END, Lexicon
from hilbert_tf.corpus.options import SourceOptions
from hilbert_tf.corpus.text_encoder import TextEncoder
from hilbert_tf.errors import HilbertError
from hilbert_tf.model.pooling import Pooling
from hilbert_tf.runtime.kernels import kernel
from hilbert_tf.runtime.workers import map_in_threads
from hilbert_tf.text.tokenizer import Tokenizer
from hilbert_tf.text.values import as_tokens
from hilbert_tf.text.vocabulary import Vocabulary

TEXTS_AT_ONCE, CHARACTERS_AT_ONCE = 8192, 1 << 22
SMALL_BATCH = 1 << 14  # characters; fewer do not repay the import of numba
REMEMBERED_CHUNKS = 2_000_000
UNKNOWN, END = -1, -2


class Batch(NamedTuple):
    """Each token's row, or UNKNOWN, with END after each text; and the unknown words, if wanted."""

    rows: np.ndarray
    unknown: Iterable[str]
    is_small: bool
    sums: np.ndarray  # zeros, to be filled


class Encoder:
    """Applies a `Pooling`. What each word adds is worked out once, so a text costs only a sum.

    Args:
        spell: Gives vectors to unknown words. Without it they add nothing.
    """

    def __init__(
        self,
        tokenizer: Tokenizer,
        vocabulary: Vocabulary,
        vectors: np.ndarray,
        pooling: Pooling,
        spell: Callable[[list[str]], np.ndarray] | None,
    ) -> None:
        self._tokenizer, self._pooling, self._spell = tokenizer, pooling, spell
        self._rows = vocabulary.index | {"": END}
        self._terms = pooling.terms(vectors, pooling.weights)
        self._one_at_a_time = threading.Lock()
        self._type_rows: np.ndarray
        self._forget()

    def encode(self, texts: Iterable[str | list[str]], workers: int | None) -> np.ndarray:
        """[texts, dim]"""
        batches = list(text_batches(texts))
        ends = np.cumsum([0, *map(len, batches)])
        vectors = np.zeros((ends[-1], self._terms.shape[1]), np.float32)
        parts = zip(batches, np.split(vectors, ends[1:]), strict=False)
        more_itertools.consume(self._filled(parts, workers if len(batches) > 1 else 1))
        return vectors

    def stream(self, texts: Iterable[str | list[str]], workers: int | None) -> Iterator[np.ndarray]:
        """The vectors of each batch."""
        dim = self._terms.shape[1]
        parts = ((batch, np.zeros((len(batch), dim), np.float32)) for batch in text_batches(texts))
        return self._filled(parts, workers)

    def _filled(
        self, parts: Iterable[tuple[list[str], np.ndarray]], workers: int | None
    ) -> Iterator[np.ndarray]:
        """Threads add up the words of some batches while the next is split."""
        batches = itertools.starmap(self._split, parts)
        if workers == 1:
            return map(self._fill, batches)
        return map_in_threads(self._fill, batches, SourceOptions(workers=workers).cores)

    def _split(self, texts: list[str], sums: np.ndarray) -> Batch:
        is_small = sum(map(len, texts)) < SMALL_BATCH
        if is_small or self._tokenizer.joins:
            tokens = [token for words in self._tokenizer.split(texts) for token in (*words, "")]
            rows = self._rows_of(tokens)
            return Batch(rows, itertools.compress(tokens, rows == UNKNOWN), is_small, sums)
        lines = _as_lines(texts)
        with self._one_at_a_time:
            if len(self._reader) > REMEMBERED_CHUNKS:
                self._forget()
            types, seen = self._lexicon.types, len(self._lexicon.types)
            (ids,) = self._reader([lines.encode(errors="replace")])
            self._type_rows = with_room(self._type_rows, len(types))
            self._type_rows[seen : len(types)] = self._rows_of(types[seen:])
            rows = self._type_rows.take(ids)
        unknown = map(types.__getitem__, ids[rows == UNKNOWN]) if self._spell else ()
        return Batch(rows, unknown, is_small, sums)

    def _fill(self, batch: Batch) -> np.ndarray:
        add_up, sums = _add_up if batch.is_small else _compiled_add_up, batch.sums
        add_up(self._terms, batch.rows, sums)
        if self._spell and (unknown := list(batch.unknown)):
            slots: dict[str, int] = {}
            rows = batch.rows[batch.rows < 0]
            rows[rows == UNKNOWN] = [slots.setdefault(word, len(slots)) for word in unknown]
            spelt = self._pooling.terms(self._spell(list(slots)), self._pooling.unseen_weight)
            add_up(spelt, rows, sums)
        sums *= 1 / np.maximum(np.sqrt(np.einsum("ij,ij->i", sums, sums)), 1e-12)[:, None]
        return sums

    def _rows_of(self, words: list[str]) -> np.ndarray:
        return np.fromiter(map(self._rows.get, words, itertools.repeat(UNKNOWN)), np.int32)

    def _forget(self) -> None:
        self._lexicon = Lexicon(self._tokenizer.lowercase)
        self._reader = TextEncoder(self._lexicon, self._tokenizer, 1)
        self._type_rows = np.full(LINE_END + 1, END, np.int32)


def _as_lines(texts: list[str]) -> str:
    """The corpus's reader ends a text at a newline, and knows only the usual white space."""

    def tidy(text: str) -> str:
        return text if text.isprintable() else " ".join(text.split())

    lines = "\n".join([*(text if text.isascii() else tidy(text) for text in texts), ""])
    if lines.count("\n") > len(texts) or any(space in lines for space in "\x1c\x1d\x1e\x1f"):
        return "\n".join([*map(tidy, texts), ""])
    return lines


def _add_up(table: np.ndarray, rows: np.ndarray, sums: np.ndarray) -> None:
    text = 0
    for row in rows.tolist():
        if row >= 0:
            sums[text] += table[row]
        text += row == END


@kernel
def _compiled_add_up(table: np.ndarray, rows: np.ndarray, sums: np.ndarray) -> None:
    """In the same order, so to the same bits."""
    text = 0
    for row in rows:
        if row >= 0:
            total, term = sums[text], table[row]
            for at in range(len(total)):
                total[at] += term[at]
        text += row == END


def one_column(texts: Any) -> Iterable[Any]:
    """The items of a list, or of a table with one column. Raises for anything else."""
    if getattr(texts, "ndim", 1) == 2 and texts.shape[1] == 1:
        return np.asarray(texts)[:, 0]
    is_table = isinstance(texts, Mapping) or getattr(texts, "ndim", 1) != 1
    if is_table or isinstance(texts, str | bytes) or not isinstance(texts, Iterable):
        shape = f" of shape {texts.shape}" if hasattr(texts, "shape") else ""
        raise HilbertError(
            "Texts must come as a list or one column of strings, not as "
            f"{type(texts).__name__}{shape}."
        )
    return texts


def text_batches(texts: Iterable[str | list[str]]) -> Iterator[list[str]]:
    """A list of tokens is joined with spaces. Raises for anything else but strings."""
    stream, done = iter(one_column(texts)), 0
    while batch := list(itertools.islice(stream, TEXTS_AT_ONCE)):
        if not all(map(isinstance, batch, itertools.repeat(str))):
            batch = list(map(_as_string, batch, itertools.count(done)))
        step = len(batch) // (1 + sum(map(len, batch)) // CHARACTERS_AT_ONCE) or 1
        yield from (batch[at : at + step] for at in range(0, len(batch), step))
        done += len(batch)


def _as_string(text: object, at: int) -> str:
    if isinstance(text, list):
        return " ".join(as_tokens(text, f"Text {at}"))
    if not isinstance(text, str):
        raise HilbertError(
            f"Text {at} is {text!r:.60}, not a string or a list of tokens. Give a missing text "
            'as "".'
        )
    return text
