"""The one way from strings to words, for corpora, models and downstream tasks."""

import dataclasses
import functools
import itertools
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Self

from hilbert_tf.options import check_choice
from hilbert_tf.text.splitters import SPLITTERS
from hilbert_tf.text.vocabulary import normalise

CACHED_CHUNKS = 200_000


@dataclass(frozen=True)
class Tokenizer:
    """Cuts text at white space into chunks, splits each chunk, normalises, and joins phrases.

    spaCy is imported when a chunk first needs it.

    Attributes:
        kind: "spacy", or "whitespace" to leave chunks whole.
        language: The code of spaCy's rules.
        lowercase: Whether words are lower-cased. They are always put in NFC.
        phrases: Words of several tokens, in normal form, with a space between tokens.
    """

    kind: str = "spacy"
    language: str = "en"
    lowercase: bool = True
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
            options.get("lowercase", False),
            frozenset(word for word in words if " " in word),
        )

    def __call__(self, text: str) -> list[str]:
        """The words of one text."""
        return self.split([text])[0]

    def split(self, texts: Iterable[str]) -> list[list[str]]:
        """The words of each text. A chunk is split once, and then found in a bounded cache."""
        chunked = list(map(str.split, texts))
        if len(self._cache) > CACHED_CHUNKS:
            vars(self).pop("_cache", None)  # not emptied: another thread may be reading it
        known, flatten = self._cache, itertools.chain.from_iterable
        if new := list(set(flatten(chunked)).difference(known)):
            lines = "\n".join([*new, ""]).encode(errors="replace").decode().replace("\ufeff", "")
            tokens = map(str.split, self.split_lines(lines).split("\n"))
            known.update(zip(new, tokens, strict=False))
        split = [list(flatten(map(known.__getitem__, chunks))) for chunks in chunked]
        return list(map(self.join, split)) if self.phrases else split

    def split_lines(self, lines: str) -> str:
        """Lines of one chunk each, with spaces put between their tokens, in normal form."""
        split = SPLITTERS[self.kind](self.language)
        return normalise(split(normalise(lines, lowercase=False)), self.lowercase)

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
    def _cache(self) -> dict[str, list[str]]:
        return {}

    @functools.cached_property
    def _openings(self) -> set[str]:
        """Each run of tokens that a longer phrase starts with."""
        return {p[:at] for p in self.phrases for at, letter in enumerate(p) if letter == " "}
