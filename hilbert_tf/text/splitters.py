"""Splitting chunks of text (runs with no ASCII white space) into tokens.

spaCy splits each chunk on its own, so a corpus needs it once for each distinct chunk.
"""

import functools
import re
import threading
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import more_itertools

from hilbert_tf.errors import HilbertError

Splitter = Callable[[Iterable[str]], Iterator[list[str]]]

# spaCy's affix rules take quadratic time on junk such as a megabyte of base64.
LONGEST_SPLIT_CHUNK = 1000
CHUNKS_AT_ONCE = 500

# Most distinct English chunks are words, perhaps joined by dashes, with a few marks around them.
# spaCy splits those at every mark, and this pattern does so ten times as fast. The two closing
# small letters rule out initials, after which spaCy keeps a full stop.
_PLAIN_ENGLISH = re.compile(
    r"""\(?"?(?:[A-Za-z]+[-—])*[A-Za-z]+[a-z]{2}(?:'s)?(?::|[")]{0,2}[,.;]?"?)"""
)
_PLAIN_TOKEN = re.compile(r"[A-Za-z]+|'s|.")


def whitespace_splitter(language: str) -> Splitter:
    return lambda chunks: map(str.split, chunks)


@functools.cache
def spacy_splitter(language: str) -> Splitter:
    nlp = blank_pipeline(language)
    nlp.vocab.lex_attr_getters = {}  # halves the time; only the text of a token is used
    rules = getattr(nlp.tokenizer, "rules", None)
    special = {word for case in rules or () for word in re.findall("[A-Za-z]+", case)}
    one_at_a_time = threading.Lock()  # threads cannot share a memory zone

    def shortcut(chunk: str) -> list[str] | None:
        if language == "en" and _PLAIN_ENGLISH.fullmatch(chunk):
            plain = _PLAIN_TOKEN.findall(chunk)
            if special.isdisjoint(plain):
                return plain
        if chunk.isspace() or (rules is not None and len(chunk) > LONGEST_SPLIT_CHUNK):
            return chunk.split()
        return None

    def by_spacy(chunks: list[str]) -> list[list[str]]:
        # The rule-based tokeniser is much faster on one text of many lines.
        texts = chunks if rules is None else ["\n".join(chunks)]
        split: list[list[str]] = []
        with one_at_a_time, nlp.memory_zone():  # or spaCy keeps every string for ever
            for text in texts:
                split.append([])
                for token in nlp.tokenizer(unicodedata.normalize("NFC", text)):
                    if (word := token.text).isspace():
                        split += [[] for _ in range(word.count("\n"))]
                    else:
                        split[-1].append(word)
        return split

    def split_all(chunks: Iterable[str]) -> Iterator[list[str]]:
        for batch in more_itertools.chunked(chunks, CHUNKS_AT_ONCE):
            quick = list(map(shortcut, batch))
            slow = iter(
                by_spacy([c for c, tokens in zip(batch, quick, strict=True) if tokens is None])
            )
            yield from (next(slow) if tokens is None else tokens for tokens in quick)

    return split_all


def blank_pipeline(language: str) -> Any:
    import spacy

    try:
        return spacy.blank(language)
    except ImportError as error:
        raise HilbertError(
            f"spaCy cannot tokenise --language={language}. Give a code such as en, de or xx "
            f"(any language), or pass --tokenizer=whitespace. spaCy says: {error}"
        ) from None


SPLITTERS: dict[str, Callable[[str], Splitter]] = {
    "spacy": spacy_splitter,
    "whitespace": whitespace_splitter,
}
