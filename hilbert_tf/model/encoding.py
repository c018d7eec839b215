"""From raw strings to vectors, a batch at a time."""

import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping

import numpy as np

from hilbert_tf.corpus.options import SourceOptions
from hilbert_tf.errors import HilbertError
from hilbert_tf.model.pooling import Pooling, sum_rows, unit
from hilbert_tf.runtime.workers import map_in_processes
from hilbert_tf.text.tokenizer import Tokenizer

TEXTS_AT_ONCE, CHARACTERS_AT_ONCE = 4096, 1 << 22
BATCHES_ALONE = 4


class Encoder:
    """Applies a `Pooling`. What each word adds is worked out once, so a text costs only a sum.

    Args:
        spell: Gives vectors to unknown words. Without it they add nothing.
    """

    def __init__(
        self,
        tokenizer: Tokenizer,
        words: list[str],
        vectors: np.ndarray,
        pooling: Pooling,
        spell: Callable[[list[str]], np.ndarray] | None,
    ) -> None:
        self.tokenizer, self.pooling, self.spell = tokenizer, pooling, spell
        self.rows = {word: row for row, word in enumerate(words)}
        self.terms = pooling.terms(vectors, pooling.weights)

    def stream(self, texts: Iterable[str], workers: int | None) -> Iterator[np.ndarray]:
        """The vectors of each batch. Other processes start only when there is work to repay it."""
        batches, cores = text_batches(texts), SourceOptions(workers=workers).cores
        yield from map(self, itertools.islice(batches, BATCHES_ALONE))
        for batch in batches:
            yield from map_in_processes(self, itertools.chain([batch], batches), cores)

    def __call__(self, texts: list[str]) -> np.ndarray:
        """[texts, dim]"""
        split = self.tokenizer.split(texts)
        tokens = list(itertools.chain.from_iterable(split))
        rows = np.fromiter(map(self.rows.get, tokens, itertools.repeat(-1)), int, len(tokens))
        owners, known = np.repeat(np.arange(len(texts)), list(map(len, split))), rows >= 0
        sums = sum_rows(self.terms, rows[known], np.bincount(owners[known], minlength=len(texts)))
        if self.spell and not known.all():
            slots: dict[str, int] = {}
            places = [slots.setdefault(t, len(slots)) for t in itertools.compress(tokens, ~known)]
            terms = self.pooling.terms(self.spell(list(slots)), self.pooling.unseen_weight)
            lengths = np.bincount(owners[~known], minlength=len(texts))
            sums += sum_rows(terms, np.array(places), lengths)
        return unit(sums)


def text_batches(texts: Iterable[str]) -> Iterator[list[str]]:
    """Raises for anything but strings."""
    is_table = isinstance(texts, Mapping) or getattr(texts, "ndim", 1) != 1
    if is_table or isinstance(texts, str | bytes) or not isinstance(texts, Iterable):
        raise HilbertError(
            f"Texts must come as a list or one column of strings, not as {type(texts).__name__}."
        )
    stream, done = iter(texts), 0
    while batch := list(itertools.islice(stream, TEXTS_AT_ONCE)):
        if not all(map(isinstance, batch, itertools.repeat(str))):
            at, text = next((at, t) for at, t in enumerate(batch, done) if not isinstance(t, str))
            raise HilbertError(
                f"Text {at} is {text!r:.60}, not a string. Join tokens with spaces, and give a "
                'missing text as "".'
            )
        step = len(batch) // (1 + sum(map(len, batch)) // CHARACTERS_AT_ONCE) or 1
        yield from (batch[at : at + step] for at in range(0, len(batch), step))
        done += len(batch)
