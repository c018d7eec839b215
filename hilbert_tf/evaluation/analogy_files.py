"""Files of analogies, in Google's layout or in that of BATS."""

import itertools
import re
import unicodedata
from typing import NamedTuple

from hilbert_tf.errors import HilbertError
from hilbert_tf.io.files import Line, plain_name, read_lines

MOST_BATS_PAIRS = 1000

_GOOGLE_WIDTH = 4
_BATS_WIDTH = 2
_WORD = re.compile(r'[^\s,;"|]+')


class Analogy(NamedTuple):
    """a is to b as c is to d. Of `b` the first known word is used; any word of `d` is right."""

    a: str
    b: tuple[str, ...]
    c: str
    d: tuple[str, ...]


class _Entry(NamedTuple):
    line: int
    section: str
    words: list[str]


def read_analogies(file: str) -> tuple[str, list[Analogy]]:
    """The file's layout, and all the questions of `read_categories`."""
    layout, categories = read_categories(file)
    return layout, [analogy for questions in categories.values() for analogy in questions]


def read_categories(file: str) -> tuple[str, dict[str, list[Analogy]]]:
    """The file's layout ("google" or "bats") and its questions, by section or under its name.

    Google: `a b c d` on a line, under section lines that start with a colon.
    BATS: `word answer/answer` on a line; each ordered pair of lines is a question.

    Raises:
        HilbertError: If a line fits neither, or a BATS file is too long.
    """
    entries = _entries(file)
    if not entries:
        raise HilbertError(f"{file} holds no analogies. Check --analogy.")
    widths = [len(entry.words) for entry in entries]
    width = max((_GOOGLE_WIDTH, _BATS_WIDTH), key=widths.count)
    for line, _, words in entries:
        if len(words) != width:
            raise HilbertError(
                f"{file}, line {line}: {' '.join(words)[:60]!r} has {len(words)} fields. Each "
                "line must be `a b c d` (Google) or `word answer/answer` (BATS); start any other "
                "line with #."
            )
    if width == _BATS_WIDTH:
        return "bats", {plain_name(file).stem: _bats_questions(file, entries)}
    categories: dict[str, list[Analogy]] = {}
    for entry in entries:
        a, b, c, d = entry.words
        categories.setdefault(entry.section, []).append(Analogy(a, (b,), c, (d,)))
    return "google", categories


def _entries(file: str) -> list[_Entry]:
    entries = []
    section = plain_name(file).stem
    for line in _without_title(list(read_lines(file))):
        words = _WORD.findall(unicodedata.normalize("NFC", line.text))
        if not words or words[0].startswith(("#", "sep=")):
            continue
        if words[0].startswith(":"):
            section = line.text.strip('":,;| \t')
        else:
            entries.append(_Entry(line.number, section, words))
    return entries


def _without_title(lines: list[Line]) -> list[Line]:
    """In a tab-separated file, what comes before the first tab or section is a title."""
    tabbed = [line for line in lines if "\t" in line.text.strip()]
    if len(tabbed) <= len(lines) / 2:
        return lines
    return [line for line in lines if line.number >= tabbed[0].number or line.text[0] == ":"]


def _bats_questions(file: str, entries: list[_Entry]) -> list[Analogy]:
    if len(entries) > MOST_BATS_PAIRS:
        raise HilbertError(
            f"{file} has {len(entries):,} pairs, but a BATS file may have {MOST_BATS_PAIRS:,} at "
            "most, because every two make a question. Split it by relation."
        )
    pairs = []
    for entry in entries:
        word, answers = entry.words
        pairs.append((word, tuple(answer for answer in answers.split("/") if answer)))
    return [Analogy(a, b, c, d) for (a, b), (c, d) in itertools.permutations(pairs, 2)]
