"""The form in which a string is a word: visible, folded, in NFC and, if wanted, in lower case.

The rules have a version, and whatever is stored keeps the version that it was made with. The
second folds the variants of a word together, and parts the words that marks have glued.
"""

import functools
import re
import unicodedata
from collections.abc import Mapping
from typing import Any, Literal

from hilbert_tf.text.rewriting import MarkedLines, Rewrite, rewritten, twice

FIRST_RULES = 1
LATEST_RULES = 2

# Whether words are lower-cased. "turkic" pairs I with ı and İ with i.
Case = bool | Literal["turkic"]

TURKIC_LANGUAGES = ("tr", "tur", "az", "aze")
LONGEST_FORM = 4  # the most code points that one character turns into

_JOINER = "\u200d"
_NON_JOINER = "\u200c"
# The soft hyphen, marks of direction, spaces of no width, fillers and variation selectors.
_UNSEEN = (
    "\xad\u034f\u061c\u115f\u1160\u17b4\u17b5\u200b\u200e\u200f\u202a-\u202e\u2060-\u206f\u3164"
    "\ufe00-\ufe0f\ufeff\uffa0\U0001bca0-\U0001bca3\U0001d173-\U0001d17a\U000e0100-\U000e01ef"
)
_TAG = "\U000e0000-\U000e007f"  # after a black flag these spell a region, such as Wales
# Arabic, the scripts of India and others in which a joiner is part of the spelling.
_JOINING = "\u0600-\u0dff\u1000-\u109f\u1780-\u18af\ufb50-\ufdff\ufe70-\ufefc"
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"  # Thai, Lao, Burmese and Khmer
EMOJI = "\u2194-\u21ae\u2600-\u27bf\u2b00-\u2bff\U0001f000-\U0001faff"
_SKIN = "🏻-🏿"
_FLAG = "\U0001f1e6-\U0001f1ff"  # two of these letters make one
_ARABIC_EXTRAS = "\u0640\u064b-\u0652"  # the stretching stroke, and the optional short vowels
_HEBREW_POINTS = "\u05b0-\u05bd\u05bf\u05c1\u05c2\u05c7"
# Marks that belong to the character before them; and all that a token may lose of its raw text.
ATTACHED = f"\u0300-\u036f\ufe00-\ufe0f{_TAG}{_ARABIC_EXTRAS}{_HEBREW_POINTS}"
DROPPABLE = f"{ATTACHED}{_UNSEEN}{_JOINER}{_NON_JOINER}"

VISIBLE = [
    Rewrite(f"[{_UNSEEN}]", ""),
    Rewrite(f"(^|[^🏴{_TAG}])[{_TAG}]+", r"\1"),
    Rewrite(f"([{_JOINER}{_NON_JOINER}])[{_JOINER}{_NON_JOINER}]+", r"\1"),
    Rewrite(f"(^|[^{_JOINING}{EMOJI}]){_JOINER}", r"\1"),
    Rewrite(f"([{EMOJI}]){_JOINER}([^{EMOJI}]|$)", r"\1\2"),
    Rewrite(f"(^|[^{_JOINING}]){_NON_JOINER}", r"\1"),
    Rewrite(f"{_NON_JOINER}([^{_JOINING}]|$)", r"\1"),
]
# In some scripts a space of no width is what parts the words.
BEFORE_SPLITTING = [Rewrite(f"([{_UNSPACED}])\u200b", r"\1 "), *VISIBLE]
# An emoji made of several is one token.
AFTER_SPLITTING = [
    Rewrite(f"([{EMOJI}]) +{_JOINER}", f"\\1{_JOINER}"),
    Rewrite(f"([{EMOJI}]{_JOINER}) +", r"\1"),
    Rewrite(f"([{EMOJI}]) +([{_SKIN}](?:[ {_JOINER}]|$))", r"\1\2"),
    Rewrite(f"({_JOINER}[{EMOJI}]) +([{_SKIN}])", r"\1\2"),
    Rewrite(f"([{_FLAG}]) *([{_FLAG}])", r"\1\2"),
    Rewrite(f"🏴 +([{_TAG}]+)", r"🏴\1 "),
]
DOTLESS = twice([Rewrite("I([^\u0300-\u036f]|$)", r"ı\1")])  # before lower-casing
DOTTED = [Rewrite("i\u0307+", "i")]  # after it, once the word is decomposed

# Folding has three steps. The first comes before VISIBLE, since a joiner may lean on what it drops.
UNVOWELLED = [Rewrite(f"[{_ARABIC_EXTRAS}]+", "")]
# The second is a table of single characters: these, and the ranges below as NFKC has them.
PLAIN_MARKS = {"’": "'", "‘": "'", "\u02bc": "'", "´": "'", "\u2010": "-", "\u2011": "-"}
PLAIN_MARKS |= {"‹": "«", "›": "»"}  # spaCy takes only the double ones off a word
_VARIANT_RANGES = [
    ("\u0132", "\u0133"),  # Dutch IJ
    ("\u017f", "\u017f"),  # long s
    ("\u1e9b", "\u1e9b"),
    ("\u2f00", "\u2fd5"),  # radicals, which PDF files give for Chinese characters
    ("\ufb00", "\ufb06"),  # Latin ligatures
    ("\ufb50", "\ufdff"),  # Arabic letters in the shape that their place gives them
    ("\ufe70", "\ufefc"),
    ("\uff10", "\uff19"),  # digits and Latin letters of full width
    ("\uff21", "\uff3a"),
    ("\uff41", "\uff5a"),
    ("\uff66", "\uff9f"),  # katakana of half width
    ("\U0001d400", "\U0001d7ff"),  # bold, italic and script letters
]
# The third comes once the word is decomposed: ё is е, and stress and Hebrew vowels are dropped.
UNACCENTED = [
    Rewrite(f"[{_HEBREW_POINTS}]+", ""),
    Rewrite("([еЕ])[\u0301\u0308]+", r"\1"),
    Rewrite("([аиоуыэюяіАИОУЫЭЮЯІ])\u0301+", r"\1"),
]

_INVISIBLE = re.compile(f"[{_UNSEEN}{_TAG}{_JOINER}{_NON_JOINER}]")
# The first class is quick to search for, and spares most characters the second.
_INVISIBLE_OR_EMOJI_PART = re.compile(
    f"[^\\x00-\\x7f](?<=[{_UNSEEN}{_TAG}{_JOINER}{_NON_JOINER}{_SKIN}{_FLAG}])"
)
_ACCENTED = f"ёЁ\u0301\u0308\u0341\u0344\ufb1d-\ufb4e{_HEBREW_POINTS}"
_VARIANTS = "".join([*PLAIN_MARKS, *(f"{first}-{last}" for first, last in _VARIANT_RANGES)])
_VARIANT = re.compile(f"[{_VARIANTS}]")
_FOLDABLE = re.compile(f"[{_VARIANTS}{_ACCENTED}]")


def case_of(options: Mapping[str, Any]) -> Case:
    """That of stored count options."""
    case: Case = options.get("lowercase", False)
    return "turkic" if case and options.get("dotless_i") else case


def rules_of(options: Mapping[str, Any]) -> int:
    """The version of the rules in stored count options."""
    return int(options.get("token_rules", LATEST_RULES))


def normalise(word: str, lowercase: Case, rules: int = LATEST_RULES) -> str:
    """The empty string if nothing of the word can be seen. A lone surrogate becomes "?"."""
    if not word.isascii():
        word = word.encode(errors="replace").decode()
    return unicodedata.normalize("NFC", decomposed(word, lowercase, rules))


def decomposed(word: str, lowercase: Case, rules: int = LATEST_RULES) -> str:
    """The same in NFD."""
    if word.isascii():
        return lower(word, lowercase)
    if rules > FIRST_RULES:
        word = rewritten(word, UNVOWELLED)
    if _INVISIBLE.search(word):
        word = rewritten(word, VISIBLE)
    word = lower(word, lowercase)
    if rules > FIRST_RULES and _FOLDABLE.search(word):
        word = _folded(word, lowercase)
    return unicodedata.normalize("NFD", word)


def visible_lines(lines: str, rewrites: list[Rewrite]) -> str:
    """Rewrites only those of many lines that could change. Each ends with a newline."""
    if lines.isascii():
        return lines
    marked = MarkedLines(lines, _INVISIBLE_OR_EMOJI_PART)
    return marked.replaced_by([rewritten(line, rewrites) for line in marked.lines])


def folded_lines(lines: str, lowercase: Case) -> str:
    """The second and third steps of folding, for many lines that are already in their case."""
    if lines.isascii():
        return lines
    marked = MarkedLines(lines, _FOLDABLE)
    if not marked.lines:
        return lines
    return marked.replaced_by(_folded("\n".join(marked.lines), lowercase).split("\n"))


def lower(text: str, lowercase: Case) -> str:
    if lowercase == "turkic":
        lowered = rewritten(text, DOTLESS).lower()
        return rewritten(unicodedata.normalize("NFD", lowered), DOTTED)
    return text.lower() if lowercase else text


def plain_letters(text: str, lowercase: Case) -> str:
    """The second step of folding. A bold capital has no lower case until it is plain."""
    table = _plain_forms(bool(lowercase))
    return _VARIANT.sub(lambda found: table.get(found[0], found[0]), text)


def _folded(text: str, lowercase: Case) -> str:
    text = unicodedata.normalize("NFD", plain_letters(text, lowercase))
    text = rewritten(text, UNACCENTED)
    return rewritten(text, DOTTED) if lowercase == "turkic" else text


@functools.cache
def _plain_forms(lowercase: bool) -> dict[str, str]:
    table = dict(PLAIN_MARKS)
    unwanted = re.compile(f"[ {_ARABIC_EXTRAS}]")
    for first, last in _VARIANT_RANGES:
        for variant in map(chr, range(ord(first), ord(last) + 1)):
            plain = unicodedata.normalize("NFKD", variant)
            if len(plain) <= LONGEST_FORM and not unwanted.search(plain):
                table[variant] = plain.lower() if lowercase else plain
    return table
