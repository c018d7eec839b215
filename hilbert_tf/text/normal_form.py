"""The form in which a string is a word: visible, in NFC and, if wanted, in lower case.

The rules are patterns that Python and TensorFlow read alike, so none looks ahead or behind.
"""

import re
import unicodedata
from collections.abc import Mapping
from typing import Any, Literal

# Whether words are lower-cased. "turkic" pairs I with ı and İ with i.
Case = bool | Literal["turkic"]
Rules = list[tuple[str, str]]  # a pattern, and what replaces it

TURKIC_LANGUAGES = ("tr", "tur", "az", "aze")

_JOINER, _NON_JOINER = "\u200d", "\u200c"
# The soft hyphen, marks of direction, spaces of no width, fillers and variation selectors.
_UNSEEN = (
    "\xad\u034f\u061c\u115f\u1160\u17b4\u17b5\u200b\u200e\u200f\u202a-\u202e\u2060-\u206f\u3164"
    "\ufe00-\ufe0f\ufeff\uffa0\U0001bca0-\U0001bca3\U0001d173-\U0001d17a\U000e0100-\U000e01ef"
)
_TAG = "\U000e0000-\U000e007f"  # after a black flag these spell a region, such as Wales
# Arabic, the scripts of India and others in which a joiner is part of the spelling.
_JOINING = "\u0600-\u0dff\u1000-\u109f\u1780-\u18af\ufb50-\ufdff\ufe70-\ufefc"
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"  # Thai, Lao, Burmese and Khmer
_EMOJI, _SKIN = "\u2194-\u21ae\u2600-\u27bf\u2b00-\u2bff\U0001f000-\U0001faff", "🏻-🏿"
_FLAG = "\U0001f1e6-\U0001f1ff"  # two of these letters make one

VISIBLE: Rules = [
    (f"[{_UNSEEN}]", ""),
    (f"(^|[^🏴{_TAG}])[{_TAG}]+", r"\1"),
    (f"([{_JOINER}{_NON_JOINER}])[{_JOINER}{_NON_JOINER}]+", r"\1"),
    (f"(^|[^{_JOINING}{_EMOJI}]){_JOINER}", r"\1"),
    (f"([{_EMOJI}]){_JOINER}([^{_EMOJI}]|$)", r"\1\2"),
    (f"(^|[^{_JOINING}]){_NON_JOINER}", r"\1"),
    (f"{_NON_JOINER}([^{_JOINING}]|$)", r"\1"),
]
# Before a text is split: in some scripts a space of no width is what parts the words.
BEFORE_SPLITTING: Rules = [(f"([{_UNSPACED}])\u200b", r"\1 "), *VISIBLE]
# After it: an emoji made of several is one token.
AFTER_SPLITTING: Rules = [
    (f"([{_EMOJI}]) +{_JOINER}", f"\\1{_JOINER}"),
    (f"([{_EMOJI}]{_JOINER}) +", r"\1"),
    (f"([{_EMOJI}]) +([{_SKIN}](?:[ {_JOINER}]|$))", r"\1\2"),
    (f"({_JOINER}[{_EMOJI}]) +([{_SKIN}])", r"\1\2"),
    (f"([{_FLAG}]) *([{_FLAG}])", r"\1\2"),
    (f"🏴 +([{_TAG}]+)", r"🏴\1 "),
]
# Before lower-casing, and twice, since matches can overlap; then once the word is decomposed.
DOTLESS: Rules = [("I([^\u0300-\u036f]|$)", r"ı\1")] * 2
DOTTED: Rules = [("i\u0307+", "i")]

_has_unseen = re.compile(f"[{_UNSEEN}{_TAG}{_JOINER}{_NON_JOINER}]").search
_has_work = re.compile(f"[{_UNSEEN}{_TAG}{_JOINER}{_NON_JOINER}{_SKIN}{_FLAG}]").search


def case_of(options: Mapping[str, Any]) -> Case:
    """That of stored count options."""
    case: Case = options.get("lowercase", False)
    return "turkic" if case and options.get("dotless_i") else case


def normalise(word: str, lowercase: Case) -> str:
    """The empty string if nothing of the word can be seen. A lone surrogate becomes "?"."""
    word = word if word.isascii() else word.encode(errors="replace").decode()
    return unicodedata.normalize("NFC", lower(visible(word), lowercase))


def decomposed(word: str, lowercase: Case) -> str:
    """The same in NFD."""
    return unicodedata.normalize("NFD", lower(visible(word), lowercase))


def visible(text: str) -> str:
    return text if text.isascii() or not _has_unseen(text) else _rewritten(text, VISIBLE)


def visible_lines(lines: str, rules: Rules) -> str:
    """Rewrites only those of many lines that the rules could change. Each ends with a newline."""
    parts: list[str] = []
    done = 0
    while not lines.isascii() and (found := _has_work(lines, done)):
        start, end = lines.rfind("\n", 0, found.start()) + 1, lines.index("\n", found.end())
        parts += lines[done:start], _rewritten(lines[start:end], rules)
        done = end
    return "".join([*parts, lines[done:]])


def lower(text: str, lowercase: Case) -> str:
    if lowercase == "turkic":
        return _rewritten(unicodedata.normalize("NFD", _rewritten(text, DOTLESS).lower()), DOTTED)
    return text.lower() if lowercase else text


def _rewritten(text: str, rules: Rules) -> str:
    for pattern, rewrite in rules:
        text = re.sub(pattern, rewrite, text)
    return text
