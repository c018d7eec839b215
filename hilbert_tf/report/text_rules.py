"""A model's rules for reading text, in the form that spelling.js and splitting.js apply."""

import functools
import re
import unicodedata
from collections.abc import Callable

from hilbert_tf.model.word_vectors import WordVectors
from hilbert_tf.report.packing import Data
from hilbert_tf.text.normal_form import FIRST_RULES, normalise
from hilbert_tf.text.splitters import SEGMENTED, blank_pipeline, splitting_language
from hilbert_tf.text.ungluing import GLUED, MARKUP, WEB_ADDRESS

_FOLDED_RANGES = range(0xA0, 0x3200), range(0xFB00, 0x10000), range(0x1D400, 0x1D800)
_JOINERS = "\u200c\u200d"  # whether these count depends on their neighbours
_PIECE = re.compile(r"\\U[0-9a-fA-F]{8}|\\.|\{\d*,\d*\}|\{\d+\}|\(\?[a-z]+\)|\[\^?\]?|.", re.DOTALL)
_CLASSES = {r"\w": r"\p{L}\p{N}_", r"\d": r"\p{Nd}"}


def spelling_rules(model: WordVectors) -> Data:
    """What takes a typed word to its normal form."""
    vocabulary = model.vocabulary
    return {"lowercase": vocabulary.lowercase, "folds": _folds(vocabulary.rules)}


def splitting_rules(model: WordVectors, words: set[str]) -> Data:
    """spaCy's own patterns. A language that needs a dictionary is split by the model's words.

    Args:
        words: Those of the page, whose forms are wanted if the model is of lemmas.
    """
    tokenizer = model.tokenizer
    language = splitting_language(tokenizer.language, tokenizer.rules)
    rules: Data = {
        "kind": "whitespace",
        "lemmas": [(form, lemma) for form, lemma in tokenizer.lemmas.items() if lemma in words],
        "web_address": _translated(re.compile(WEB_ADDRESS)),
        "rewrites": [],
    }
    if tokenizer.kind == "whitespace":
        return rules
    if tokenizer.rules > FIRST_RULES:
        rules["rewrites"] = [
            (_translated(re.compile(pattern)), re.sub(r"\\(\d)", r"$\1", replacement))
            for pattern, replacement in [*MARKUP, *GLUED]
        ]
    if tokenizer.kind == "jieba" or language in SEGMENTED:
        return rules | {"kind": "dictionary"}
    return rules | _spacy_rules(language)


def _spacy_rules(language: str) -> Data:
    from spacy.attrs import ORTH

    spacy = blank_pipeline(language).tokenizer
    cases = spacy.rules.items()  # type: ignore[union-attr]
    rules: Data = {
        "kind": "affixes",
        "cases": [(text, [token[ORTH] for token in tokens]) for text, tokens in cases],
    }
    for name in "prefix_search", "suffix_search", "infix_finditer", "token_match", "url_match":
        method: Callable[[str], object] | None = getattr(spacy, name)
        rules[name] = None if method is None else _translated(method.__self__)  # type: ignore[attr-defined]
    return rules


@functools.cache
def _folds(rules: int) -> list[tuple[str, str]]:
    """Each character that the normal form replaces, whatever its case."""
    folds = []
    for characters in _FOLDED_RANGES:
        for character in map(chr, characters):
            plain = normalise(character, False, rules)
            if plain != unicodedata.normalize("NFC", character) and character not in _JOINERS:
                folds.append((character, plain))
    return folds


def _translated(pattern: re.Pattern[str]) -> tuple[str, str]:
    """The source and the flags of the same pattern in JavaScript, whose syntax is stricter."""
    pieces = []
    is_in_class = False
    for piece in _PIECE.findall(pattern.pattern):
        if is_in_class and not piece.startswith("\\"):
            is_in_class = not piece.endswith("]")
            pieces.append(piece.replace("[", r"\["))
        elif piece.startswith("\\"):
            pieces.append(_translated_escape(piece, is_in_class))
        elif piece.startswith("["):
            is_in_class = True
            pieces.append(piece.replace("]", r"\]"))
        elif piece in ("{", "}", "]"):
            pieces.append(f"\\{piece}")
        elif not piece.startswith("(?"):  # which is a flag
            pieces.append(piece.replace("{,", "{0,"))
    flags = {re.UNICODE: "u", re.IGNORECASE: "i", re.MULTILINE: "m"}
    return "".join(pieces), "".join(name for flag, name in flags.items() if pattern.flags & flag)


def _translated_escape(escape: str, is_in_class: bool) -> str:
    if escape in _CLASSES:
        return _CLASSES[escape] if is_in_class else f"[{_CLASSES[escape]}]"
    if escape.startswith(r"\U"):
        return f"\\u{{{escape[2:]}}}"
    if escape[1].isascii() and escape[1].isalnum():
        return escape
    return f"\\u{{{ord(escape[1]):x}}}"
