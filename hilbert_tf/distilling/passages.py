"""One pass over a corpus, for its words and a sample of passages to show the teacher."""

import heapq
import re
import zlib
from collections import Counter
from collections.abc import Iterable
from itertools import chain

import more_itertools

from hilbert_tf.runtime.progress import progress_bar
from hilbert_tf.text.tokenizer import Tokenizer

PASSAGE = re.compile(
    r"\S.{10,160}?([.!?](?!\S)|[。！？])"  # a sentence;
    r"|\S.{0,160}(?!\S)"  # or, of one that is too long, as many words as fit;
    r"|\S{1,160}"  # or a part of one endless word
)
PASSAGES_AT_ONCE = 20_000


def survey(
    texts: Iterable[str], tokenizer: Tokenizer, size: int, seed: int
) -> tuple[Counter[str], list[str]]:
    """How often each word occurs, and at most `size` different passages.

    They are those of lowest hash, so neither the order of the texts nor repeats change the sample.
    """
    counted: Counter[str] = Counter()
    sample: list[tuple[int, str]] = []
    passages = (match.group().rstrip() for text in texts for match in PASSAGE.finditer(text))
    with progress_bar("Reading", None) as advance:
        for batch in more_itertools.chunked(passages, PASSAGES_AT_ONCE):
            counted.update(chain.from_iterable(tokenizer.split(batch)))
            clean = (passage.encode(errors="replace") for passage in batch)  # of lone surrogates
            hashed = ((zlib.crc32(data, seed), data.decode()) for data in clean)
            sample = heapq.nsmallest(size, {*sample, *hashed})
            advance(note=f"{counted.total():,} tokens")
    return counted, [passage for _, passage in sample]
