"""The one way from strings to words, for corpora, models and downstream tasks."""

import dataclasses
import functools
import itertools
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Self

from hilbert_tf.options import check_choice
from hilbert_tf.text.inner_spaces import GLUE, inner_spaces
from hilbert_tf.text.normal_form import (
    AFTER_SPLITTING,
    BEFORE_SPLITTING,
    VISIBLE,
    Case,
    case_of,
    lower,
    normalise,
    visible_lines,
)
from hilbert_tf.text.splitters import SPLITTERS

CACHED_CHUNKS = 200_000


@dataclass(frozen=True)
class Tokenizer:
    """Cuts text at white space into chunks, splits each chunk, normalises, and joins phrases.

    spaCy is imported when a chunk first needs it.

    Attributes:
        kind: "spacy", "jieba" for Chinese, or "whitespace" to leave chunks whole.
        language: The code of spaCy's rules.
        lowercase: Whether words are lower-cased; "turkic" makes I into ı. They are always put in
            NFC, without invisible characters.
        phrases: Words of several tokens, in normal form, with a space between tokens.
    """

    kind: str = "spacy"
    language: str = "en"
    lowercase: Case = True
    phrases: frozenset[str] = dataclasses.field(default=frozenset(), repr=False)

    def __post_init__(self) -> None:
        check_choice("The tokeniser", self.kind, SPLITTERS)
        object.__setattr__(self, "phrases", frozenset(self.phrases))

    @classmethod
    def from_options(cls, options: Mapping[str, Any], words: Iterable[str] = ()) -> Self:
        """The tokeniser of counts or a model.

        Args:
            options: Stored count options. Without `lowercase`, case is kept.
            words: The vocabulary. Its words that hold a space are the phrases.
        """
        return cls(
            options.get("tokenizer", cls.kind),
            options.get("language", cls.language),
            case_of(options),
            frozenset(word for word in words if " " in word),
        )

    def __call__(self, text: str) -> list[str]:
        """The words of one text."""
        return self.split([text])[0]

    def split(self, texts: Iterable[str]) -> list[list[str]]:
        """The words of each text. A chunk is split once, and then found in a bounded cache."""
        if spaces := inner_spaces(self.kind, self.language):
            texts = map(spaces.glued, texts)
        chunked = list(map(str.split, texts))
        if len(self._cache) > CACHED_CHUNKS:
            vars(self).pop("_cache", None)  # not emptied: another thread may be reading it
        known, flatten = self._cache, itertools.chain.from_iterable
        if new := list(set(flatten(chunked)).difference(known)):
            lines = "\n".join([*new, ""]).encode(errors="replace").decode()
            tokens: Iterable[list[str]] = map(str.split, self.split_lines(lines).split("\n"))
            if spaces:
                tokens = ([token.replace(GLUE, " ") for token in some] for some in tokens)
            known.update(zip(new, tokens, strict=False))
        split = [list(flatten(map(known.__getitem__, chunks))) for chunks in chunked]
        return list(map(self.join, split)) if self.joins else split

    def split_lines(self, lines: str) -> str:
        """Lines of one chunk each, with spaces put between their tokens, in normal form."""
        split = SPLITTERS[self.kind](self.language)
        spaced = split(unicodedata.normalize("NFC", visible_lines(lines, BEFORE_SPLITTING)))
        spaced = visible_lines(spaced, AFTER_SPLITTING + VISIBLE)
        return unicodedata.normalize("NFC", lower(spaced, self.lowercase))

    def join(self, tokens: list[str]) -> list[str]:
        """Joins normalised tokens: from the left, the longest phrase that starts at each place."""
        words, start, openings = [], 0, self._openings
        while start < len(tokens):
            word = run = tokens[start]
            end = start = start + 1
            while run in openings and end < len(tokens):
                run, end = f"{run} {tokens[end]}", end + 1
                if run in self.phrases:
                    word, start = run, end
            words.append(word)
        return words

    def __reduce__(self) -> tuple[type, tuple]:
        return type(self), (self.kind, self.language, self.lowercase, self.phrases)

    @functools.cached_property
    def joins(self) -> bool:
        """Whether it has phrases, beside the special cases that spaCy leaves whole."""
        spaces = inner_spaces(self.kind, self.language) if self.phrases else None
        whole = {normalise(case, self.lowercase) for case in spaces.cases} if spaces else set()
        return not self.phrases <= whole

    @functools.cached_property
    def _cache(self) -> dict[str, list[str]]:
        return {}

    @functools.cached_property
    def _openings(self) -> set[str]:
        """Each run of tokens that a longer phrase starts with."""
        return {p[:at] for p in self.phrases for at, letter in enumerate(p) if letter == " "}
