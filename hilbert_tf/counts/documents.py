"""The lines of a collection of long documents, on which the text vectors are tuned."""

import itertools
from collections.abc import Iterable, Iterator

import numpy as np

from hilbert_tf.counts.text import Text
from hilbert_tf.counts.token_ids import END_OF_LINE, TokenIds

SHORTEST = 128  # tokens of a document. Most paragraphs of a book or an article are shorter.
LONGEST = 1024
LEAST_SHARE = 0.75  # of a collection's tokens, which are in documents
JUDGED_TOKENS = 1 << 19
FEWEST_DOCUMENTS = 500
MOST_TOKENS = 1 << 22


def sample_documents(text: Text) -> TokenIds | None:
    """Documents from all through the corpus, or None unless it is made of them."""
    tokens = sum(shard.size for shard in text.shards)
    if tokens < FEWEST_DOCUMENTS * SHORTEST or not _are_documents(_lines(text)):
        return None
    documents = (line for line in _lines(text) if len(line) >= SHORTEST)
    chosen = itertools.islice(documents, 0, None, tokens // MOST_TOKENS + 1)
    code_type = np.min_scalar_type(len(text.words) - 1 - END_OF_LINE)
    codes = [np.append(line - END_OF_LINE, 0).astype(code_type) for line in chosen]
    return TokenIds(np.concatenate(codes)) if len(codes) >= FEWEST_DOCUMENTS else None


def _are_documents(lines: Iterable[np.ndarray]) -> bool:
    """By the first of them."""
    tokens = 0
    in_documents = 0
    for line in lines:
        tokens += len(line)
        if len(line) >= SHORTEST:
            in_documents += len(line)
        if tokens >= JUDGED_TOKENS:
            break
    return in_documents >= LEAST_SHARE * tokens


def _lines(text: Text) -> Iterator[np.ndarray]:
    """The ranks of each line, but no more than LONGEST of one, so that memory is bounded."""
    begun = np.zeros(0, np.int32)
    for block in itertools.chain.from_iterable(map(text.ranks, text.shards)):
        start = 0
        for end in np.flatnonzero(block == END_OF_LINE).tolist():
            line = block[start:end]
            yield np.append(begun, line)[:LONGEST] if start == 0 else line[:LONGEST]
            begun = begun[:0]
            start = end + 1
        begun = np.append(begun, block[start:])[:LONGEST]
