"""Where each token stands in the raw text that it came from.

A token is not always a slice of its text: markup and invisible characters are dropped, and letters
are folded. So a chunk is cut into pieces, each a character or a bit of markup, and the tokens are
lined up with those by the number of characters that are sure to be kept.
"""

import bisect
import itertools
import re
from collections.abc import Sequence
from typing import NamedTuple

from hilbert_tf.text.inner_spaces import GLUE
from hilbert_tf.text.normal_form import ATTACHED, DROPPABLE, FIRST_RULES, decomposed
from hilbert_tf.text.rewriting import Rewrite, rewritten
from hilbert_tf.text.tokenizer import Tokenizer
from hilbert_tf.text.ungluing import MARKUP, MARKUP_PIECE

UNCOUNTED = Rewrite(f"[ {GLUE}{DROPPABLE}]", "")
_CHARACTER = f".[{ATTACHED}]*"
_CHUNK = re.compile(r"\S+")


class Token(NamedTuple):
    """`text` is in normal form. `start` and `end` count characters of the raw text."""

    text: str
    start: int
    end: int


class Pieces(NamedTuple):
    """The pattern of a piece of a chunk, and the rewrites that leave only what counts of one."""

    pattern: str
    counted: list[Rewrite]


def pieces_of(kind: str, rules: int) -> Pieces:
    """Those of a kind of tokeniser."""
    if kind == "whitespace" or rules == FIRST_RULES:
        return Pieces(_CHARACTER, [UNCOUNTED])
    return Pieces(f"{MARKUP_PIECE}|{_CHARACTER}", [*MARKUP, UNCOUNTED])


def located_tokens(tokenizer: Tokenizer, texts: Sequence[str]) -> list[list[Token]]:
    """The tokens of each text, by a tokeniser that has no phrases or lemmas and keeps case."""
    if tokenizer.inner_spaces:
        texts = list(map(tokenizer.inner_spaces.glued, texts))
    chunks = list({chunk for text in texts for chunk in text.split()})
    within_chunk = {
        chunk: _located(tokens, chunk, tokenizer)
        for chunk, tokens in zip(chunks, tokenizer.split(chunks), strict=True)
    }
    return [
        [
            Token(token.text, chunk.start() + token.start, chunk.start() + token.end)
            for chunk in _CHUNK.finditer(text)
            for token in within_chunk[chunk[0]]
        ]
        for text in texts
    ]


def spaced_tokens(tokens: Sequence[str]) -> list[Token]:
    """Given tokens, as they stand in their text if that is " ".join(tokens)."""
    starts = itertools.accumulate((len(token) + 1 for token in tokens), initial=0)
    return [
        Token(token, start, start + len(token))
        for token, start in zip(tokens, starts, strict=False)
    ]


def _located(tokens: list[str], chunk: str, tokenizer: Tokenizer) -> list[Token]:
    if "".join(tokens) == chunk:
        ends = itertools.accumulate(map(len, tokens))
        return [Token(text, end - len(text), end) for text, end in zip(tokens, ends, strict=True)]

    def size(text: str, counted: list[Rewrite]) -> int:
        return len(rewritten(decomposed(text, False, tokenizer.rules), counted))

    pattern, counted = pieces_of(tokenizer.kind, tokenizer.rules)
    pieces = list(re.finditer(pattern, chunk))
    totals = list(itertools.accumulate(size(piece[0], counted) for piece in pieces))
    located = []
    passed = 0
    for token in tokens:
        first = bisect.bisect_right(totals, passed, hi=len(pieces) - 1)
        passed += size(token, [UNCOUNTED])
        last = bisect.bisect_left(totals, passed, lo=first, hi=len(pieces) - 1)
        located.append(Token(token, pieces[first].start(), pieces[last].end()))
    return located
