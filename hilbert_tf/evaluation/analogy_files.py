"""Files of analogies, in Google's layout or in that of BATS."""

import bisect
import itertools
import re
from typing import NamedTuple

from hilbert_tf.errors import HilbertError
from hilbert_tf.io.files import plain_name, read_lines


class Analogy(NamedTuple):
    """a is to b as c is to d. Of `b` the first known word is used; any word of `d` is right."""

    a: str
    b: tuple[str, ...]
    c: str
    d: tuple[str, ...]


def read_analogies(file: str) -> tuple[str, list[Analogy]]:
    """The file's layout, and all the questions of `read_categories`."""
    layout, categories = read_categories(file)
    return layout, [analogy for questions in categories.values() for analogy in questions]


def read_categories(file: str) -> tuple[str, dict[str, list[Analogy]]]:
    """The file's layout ("google" or "bats") and its questions, by section or under its name.

    Google: `a b c d` on a line, under section lines that start with a colon.
    BATS: `word answer/answer` on a line; each ordered pair of lines is a question.
    """
    lines = list(read_lines(file))
    if sum("\t" in line.strip() for _, line in lines) > len(lines) / 2:
        # In a tab-separated file, what comes before the first tab is a title.
        lines = list(itertools.dropwhile(lambda entry: "\t" not in entry[1].strip(), lines))
    sections = {n: line.strip('":,; \t') for n, line in lines if line.lstrip('" ').startswith(":")}
    rows = [
        (number, fields)
        for number, line in lines
        if (fields := re.findall(r'[^\s,;"]+', line)) and not fields[0].startswith((":", "#"))
    ]
    if not rows:
        raise HilbertError(f"{file} holds no analogies. Check --analogy.")
    widths = [len(fields) for _, fields in rows]
    width = max((4, 2), key=widths.count)
    for number, fields in rows:
        if len(fields) != width:
            raise HilbertError(
                f"{file}, line {number}: {' '.join(fields)[:60]!r} has {len(fields)} fields. Each "
                "line must be `a b c d` (Google) or `word answer/answer` (BATS); start any other "
                "line with #."
            )
    name, starts = plain_name(file).stem, list(sections)
    if width == 4:
        categories: dict[str, list[Analogy]] = {}
        for number, (a, b, c, d) in rows:
            above = bisect.bisect(starts, number)
            section = sections[starts[above - 1]] if above else name
            categories.setdefault(section, []).append(Analogy(a, (b,), c, (d,)))
        return "google", categories
    if len(rows) > 1000:
        raise HilbertError(
            f"{file} has {len(rows):,} pairs, but a BATS file may have 1,000 at most, because "
            "every two make a question. Split it by relation."
        )
    pairs = [(word, tuple(filter(None, answers.split("/")))) for _, (word, answers) in rows]
    return "bats", {name: [Analogy(*a, *c) for a, c in itertools.permutations(pairs, 2)]}
