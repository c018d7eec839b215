"""The one way from strings to words, for corpora, models and downstream tasks."""

import dataclasses
import functools
import itertools
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Self

from hilbert_tf.options import check_choice
from hilbert_tf.runtime.forks import no_fork
from hilbert_tf.text.inner_spaces import GLUE, InnerSpaces, inner_spaces
from hilbert_tf.text.languages import USUAL_LANGUAGE
from hilbert_tf.text.normal_form import (
    AFTER_SPLITTING,
    BEFORE_SPLITTING,
    FIRST_RULES,
    LATEST_RULES,
    VISIBLE,
    Case,
    case_of,
    folded_lines,
    lower,
    normalise,
    plain_letters,
    rules_of,
    visible_lines,
)
from hilbert_tf.text.splitters import SEGMENTED, SPLITTERS, splitting_language
from hilbert_tf.text.ungluing import unglued, with_plain_marks

CACHED_CHUNKS = 200_000


@dataclass(frozen=True)
class Tokenizer:
    """Cuts text at white space into chunks, splits each chunk, normalises, and joins phrases.

    spaCy is imported when a chunk first needs it.

    >>> Tokenizer()("O’Brien saw a volcano.[12]")
    ["o'brien", 'saw', 'a', 'volcano', '.', '[', '12', ']']

    Attributes:
        kind: "spacy", "jieba" for Chinese, or "whitespace" to leave chunks whole.
        language: The code of spaCy's rules.
        lowercase: Whether words are lower-cased; "turkic" makes I into ı. They are always put in
            NFC, without invisible characters.
        phrases: Words of several tokens, in normal form, with a space between tokens.
        rules: The version of the rules that fold and part words.
        lemmas: The lemma that takes the place of each of these forms.
    """

    kind: str = "spacy"
    language: str = USUAL_LANGUAGE
    lowercase: Case = True
    phrases: frozenset[str] = dataclasses.field(default=frozenset(), repr=False)
    rules: int = LATEST_RULES
    lemmas: Mapping[str, str] = dataclasses.field(default_factory=dict, repr=False, hash=False)

    def __post_init__(self) -> None:
        check_choice("The tokeniser", self.kind, SPLITTERS)
        object.__setattr__(self, "phrases", frozenset(self.phrases))

    @classmethod
    def from_options(
        cls,
        options: Mapping[str, Any],
        words: Iterable[str] = (),
        lemmas: Mapping[str, str] | None = None,
    ) -> Self:
        """The tokeniser of counts or a model.

        Args:
            options: Stored count options. Without `lowercase`, case is kept.
            words: The vocabulary. Its words that hold a space are the phrases.
            lemmas: The lemma of each form, if lemmas were counted.
        """
        return cls(
            kind=options.get("tokenizer") or cls.kind,
            language=options.get("language") or cls.language,
            lowercase=case_of(options),
            phrases=frozenset(word for word in words if " " in word),
            rules=rules_of(options),
            lemmas=lemmas or {},
        )

    def __call__(self, text: str) -> list[str]:
        """The words of one text."""
        return self.split([text])[0]

    def split(self, texts: Iterable[str]) -> list[list[str]]:
        """The words of each text. A chunk is split once, and then found in a bounded cache."""
        texts = list(texts)
        with no_fork():
            if self.inner_spaces:
                texts = map(self.inner_spaces.glued, texts)
            chunked = list(map(str.split, texts))
            flatten = itertools.chain.from_iterable
            tokens_of = self._tokens_of(set(flatten(chunked)))
            split = [list(flatten(map(tokens_of.__getitem__, chunks))) for chunks in chunked]
            return list(map(self.join, split)) if self.joins else split

    def split_lines(self, lines: str) -> str:
        """Lines of one chunk each, with spaces put between their tokens, in normal form."""
        language = splitting_language(self.language, self.rules)
        folds = self.rules > FIRST_RULES
        if folds:
            lines = with_plain_marks(lines)
        lines = visible_lines(lines, BEFORE_SPLITTING)
        if folds and self.kind != "whitespace":
            lines = unglued(lines)
            if language in SEGMENTED:  # a dictionary knows only the plain letters
                lines = plain_letters(lines, lowercase=False)
        split = SPLITTERS[self.kind](language)
        spaced = split(unicodedata.normalize("NFC", lines))
        spaced = lower(visible_lines(spaced, AFTER_SPLITTING + VISIBLE), self.lowercase)
        if folds:
            spaced = folded_lines(spaced, self.lowercase)
        return unicodedata.normalize("NFC", spaced)

    def lemmatised(self, tokens: list[str]) -> list[str]:
        """Normalised tokens, with its lemma in the place of each form that has one."""
        if not self.lemmas:
            return tokens
        return [self.lemmas.get(token, token) for token in tokens]

    def join(self, tokens: list[str]) -> list[str]:
        """Joins normalised tokens: from the left, the longest phrase that starts at each place."""
        words = []
        openings = self._openings
        start = 0
        while start < len(tokens):
            word = run = tokens[start]
            word_end = run_end = start + 1
            while run in openings and run_end < len(tokens):
                run = f"{run} {tokens[run_end]}"
                run_end += 1
                if run in self.phrases:
                    word = run
                    word_end = run_end
            words.append(word)
            start = word_end
        return words

    def __reduce__(self) -> tuple[type, tuple]:
        """Without the cache."""
        return type(self), tuple(getattr(self, field.name) for field in dataclasses.fields(self))

    @property
    def inner_spaces(self) -> InnerSpaces | None:
        """What finds the spaces inside spaCy's special cases, if the language has any."""
        return inner_spaces(self.kind, self.language)

    @functools.cached_property
    def joins(self) -> bool:
        """Whether it has phrases, beside the special cases that spaCy leaves whole."""
        if not self.phrases:
            return False
        cases = self.inner_spaces.cases if self.inner_spaces else ()
        return not self.phrases <= {normalise(case, self.lowercase, self.rules) for case in cases}

    def _tokens_of(self, chunks: set[str]) -> dict[str, list[str]]:
        """A table that has the tokens of these chunks."""
        if len(self._cache) > CACHED_CHUNKS:
            vars(self).pop("_cache", None)  # not emptied: another thread may be reading it
        known = self._cache
        new = list(chunks.difference(known))
        if not new:
            return known
        lines = "\n".join([*new, ""]).encode(errors="replace").decode()
        split: Iterable[list[str]] = map(str.split, self.split_lines(lines).split("\n"))
        if self.inner_spaces:
            split = ([token.replace(GLUE, " ") for token in tokens] for tokens in split)
        known.update(zip(new, map(self.lemmatised, split), strict=False))
        return known

    @functools.cached_property
    def _cache(self) -> dict[str, list[str]]:
        return {}

    @functools.cached_property
    def _openings(self) -> set[str]:
        """Each run of tokens that a longer phrase starts with."""
        return {
            phrase[:at]
            for phrase in self.phrases
            for at, letter in enumerate(phrase)
            if letter == " "
        }
