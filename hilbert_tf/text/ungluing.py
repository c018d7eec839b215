"""Parting the words that markup or punctuation has glued, as in "volcano.[12]".

spaCy peels marks off the ends of a chunk, but leaves most of those inside it. These rewrites put
spaces there first. They work on one chunk, or on lines of one chunk each.
"""

import re

from hilbert_tf.text.normal_form import PLAIN_MARKS, UNVOWELLED
from hilbert_tf.text.rewriting import MarkedLines, Rewrite, rewritten, twice

_RAISED_DIGITS = "¹²³⁰⁴-⁹"
_PUNCTUATION = r"\x00-\x2f:-@\[-`{-\x7f" + "\x85\xa0«»\u2000-\u206f\u3000"
_ALPHANUMERIC = f"[^{_PUNCTUATION}]"  # or any other symbol, since no class names the letters
_LETTER = f"[^{_PUNCTUATION}0-9{_RAISED_DIGITS}]"
_OPENERS = r"\[({<“„«"
_CLOSERS = r"\])}>”»!?;"
_WORD_END = f"{_ALPHANUMERIC}[.,:'\"{_CLOSERS}]*"
_WORD_START = f"['\"/{_OPENERS}]*{_ALPHANUMERIC}"

_LONG_TAGS = "br|hr|div|span|img|strong|blockquote|table|tbody"
_SHORT_TAGS = "[abipu]|em|h[1-6]|li|[ou]l|t[dhr]|su[bp]|pre|code"
_ENTITIES = {
    "nbsp|#160": " ",
    "quot|#34|[lr]dquo|#822[01]": '"',
    "apos|#0?39|#x27|[lr]squo|#821[67]": "'",
    "mdash|#8212": "—",
    "ndash|#8211": "–",
    "hellip|#8230": "…",
    "lt": "<",
    "gt": ">",
}

# "<br />" is two chunks, and each loses its half.
MARKUP = [
    Rewrite("&amp;", "&"),
    *(Rewrite(f"&(?:{names});", character) for names, character in _ENTITIES.items()),
    Rewrite(f"(?i)</?(?:{_LONG_TAGS}|{_SHORT_TAGS})/?>", " "),
    Rewrite(f"(?im)<(?:{_LONG_TAGS})$", " "),
    Rewrite("(?m)^/>", " "),
]
# What those rewrites change, as one pattern for a single chunk.
MARKUP_PIECE = (
    f"&(?:amp;)?(?:{'|'.join(_ENTITIES)});|&amp;|"
    f"(?i:</?(?:{_LONG_TAGS}|{_SHORT_TAGS})/?>|<(?:{_LONG_TAGS})$)|^/>"
)
# In a web address, marks are part of the word.
WEB_ADDRESS = r"://|www\.|\.[a-z][a-z]+/"
GLUED = [
    *twice([Rewrite(f"({_WORD_END})([{_OPENERS}]{_WORD_START})", r"\1 \2")]),
    *twice([Rewrite(f"({_WORD_END}[{_CLOSERS}][.,:'\"]*)({_ALPHANUMERIC})", r"\1 \2")]),
    *twice([Rewrite(rf"({_WORD_END})(--+|\|+)({_WORD_START})", r"\1 \2 \3")]),
    Rewrite(f'({_ALPHANUMERIC}[.,:]")({_ALPHANUMERIC})', r"\1 \2"),
    Rewrite("—+", r" — "),
    # Hyphens that stand for a dash, as in dialogue. A token such as "-LRB-" stays whole.
    Rewrite(f"(?m)({_WORD_END})(--+)$", r"\1 \2"),
    Rewrite(rf"(?m)^(-+)({_LETTER}(?:[^ \n]*[^- \n])?)( |$)", r"\1 \2\3"),
    # The number of a footnote. The letters that must come before it spare "km²" and "no.5".
    Rewrite(f"({_LETTER}{{3}}[.,;:]?)([{_RAISED_DIGITS}]+)", r"\1 \2"),
    Rewrite(f"(?m)({_LETTER}{{4}}[.,])([0-9]+)$", r"\1 \2"),
]

# Quick tests, which find every chunk that the rewrites could change.
_MAY_HOLD_MARKUP = re.compile("[<&>]")
_MAY_BE_GLUED = re.compile(
    rf"[{_OPENERS}{_CLOSERS}|\"—{_RAISED_DIGITS}.,-](?:"
    rf"(?<=[|—{_RAISED_DIGITS}])"
    rf"|(?<=[^\n][{_OPENERS}])"
    rf"|(?<=[{_CLOSERS}])[.,:'\"]*{_ALPHANUMERIC}"
    rf"|(?<=[.,:]\"){_ALPHANUMERIC}"
    r"|(?<=-)-"
    r"|(?<=-)(?<![^\n]-)"
    rf"|(?<={_LETTER}[.,])[0-9])"
)
_WEB_ADDRESS = re.compile(WEB_ADDRESS)


def with_plain_marks(lines: str) -> str:
    """Folds what could change where a chunk is split, such as the shape of an apostrophe."""
    if lines.isascii():
        return lines
    for mark, plain in PLAIN_MARKS.items():
        lines = lines.replace(mark, plain)
    return rewritten(lines, UNVOWELLED)


def unglued(lines: str) -> str:
    """Lines of one chunk each, without markup and with spaces between glued words."""
    marked = MarkedLines(lines, _MAY_HOLD_MARKUP)
    lines = marked.replaced_by(_each_rewritten(marked.lines, MARKUP))

    marked = MarkedLines(lines, _MAY_BE_GLUED)
    parted = _each_rewritten(marked.lines, GLUED)
    for number, chunk in enumerate(marked.lines):
        if _WEB_ADDRESS.search(chunk):
            parted[number] = chunk
    return marked.replaced_by(parted)


def _each_rewritten(lines: list[str], rewrites: list[Rewrite]) -> list[str]:
    """All at once, which is much faster. No rewrite matches a newline."""
    if not lines:
        return []
    return rewritten("\n".join(lines), rewrites).split("\n")
