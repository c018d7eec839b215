"""The context of a word is its document: a line of text, or a parsed sentence."""

import functools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from hilbert_tf.counts.contexts.context import Cells, Context, Pairs
from hilbert_tf.counts.token_ids import END_OF_LINE
from hilbert_tf.errors import HilbertError
from hilbert_tf.runtime.memory import size_text

if TYPE_CHECKING:
    from hilbert_tf.corpus.token_store import TokenShard
    from hilbert_tf.counts.text import Text

BYTES_A_DOCUMENT = 250


@dataclass(frozen=True)
class Document(Context):
    """The documents that are not blank are named "1", "2" and so on."""

    heads = ("its lines",)
    of_words = portable = False

    def count(self, text: "Text") -> Cells:
        firsts, total = {}, 0
        for shard in text.shards:
            firsts[shard.start] = total
            total += max((int(lines[-1]) + 1 for lines, _ in _tokens(text, shard)), default=0)
        if total * BYTES_A_DOCUMENT > text.options.spare_bytes:
            raise HilbertError(
                f"{total:,} documents need {size_text(total * BYTES_A_DOCUMENT)} beside the "
                "program. Put a whole document on each line, or raise --memory."
            )
        pairs = functools.partial(_pairs, text, firsts)
        cells = text.add_pairs(pairs, total, made_of=list(firsts.values()))
        return Cells([cells], own_contexts=[str(n + 1) for n in range(total)])


def _tokens(text: "Text", shard: "TokenShard") -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The number in the shard of each token's document, and the token's rank."""
    document, at_start = -1, True
    for block in filter(len, text.thinned(shard)):
        is_word = block != END_OF_LINE
        numbers = document + np.cumsum(is_word & np.append(at_start, ~is_word[:-1]))
        document, at_start = numbers[-1], not is_word[-1]
        if is_word.any():
            yield numbers[is_word], block[is_word]


def _pairs(text: "Text", firsts: dict[int, int], shard: "TokenShard") -> Pairs:
    for documents, ranks in _tokens(text, shard):
        yield firsts[shard.start] + documents[ranks >= 0], ranks[ranks >= 0]
