"""Files of pairs, of words or of sentences, with a rating."""

import collections
import math
import re
from typing import NamedTuple

from hilbert_tf.errors import HilbertError
from hilbert_tf.io.rows import Row, read_rows
from hilbert_tf.log import logger

_SPOILT_RATING = re.compile(r"\d[.,．]\d|^(-?inf(inity)?|nan|n/?a|null|none|[-?]|#.*)$", re.I)
_RATING_NAME = re.compile("score|rating|mean|^sim(lex|ilarity|$)|^label$|^gold", re.I)
_PAIR_NAME = re.compile("1$|word|term|text|sent|first|head", re.I)
_NUMBERED = re.compile(r"(?:w|word|term|text|s|sent|sentence)[ _]?([12])", re.I)


class RatedPair(NamedTuple):
    """One row of such a file."""

    first: str
    second: str
    rating: float


def read_rated_pairs(file: str, sentences: bool = False) -> list[RatedPair]:
    """Reads rows split by tabs, semicolons, commas, bars or, unless of `sentences`, spaces.

    Comments (#), empty rows, other columns, and a title and header are passed over.
    """
    rows = [
        (line, cells)
        for line, cells in read_rows(file, "\t;,|" if sentences else "\t;,| ")
        if cells and (not cells[0].startswith("#") or (sentences and _is_rated(cells)))
    ]
    if not rows:
        raise HilbertError(f"{file} is empty.")
    start = next((at for at, (_, cells) in enumerate(rows) if _is_rated(cells)), None)
    if start is None:
        raise _malformed(file, *rows[-1])
    body = [cells for _, cells in rows[start:]]
    header = rows[start - 1][1] if start else []
    if is_wide := sum(len(_filled(cells)) > 3 for cells in body) > len(body) / 2:
        columns = _columns(file, header, body)
    else:  # empty cells are only padding
        body = list(map(_filled, body))
        columns = [1, 2, 0] if all(_number(c[-1]) is None for c in body[:50]) else [0, 1, 2]
        if (pair := numbered_pair(header)) != sorted(pair):
            columns[:2] = columns[1::-1]
    _check_headings(file, rows[:start], columns if is_wide else None)
    pairs = []
    for (line, _), cells in zip(rows[start:], body, strict=True):
        first, second, rating = ("".join(cells[at : at + 1]) for at in columns)
        is_whole = first and second and (is_wide or len(cells) == 3)
        if (value := _number(rating)) is None or not is_whole:
            raise _malformed(file, line, cells)
        pairs.append(RatedPair(first, second, value))
    return pairs


def numbered_pair(names: list[str]) -> list[int]:
    """The places of heads such as word1 and word2, or [] if there is no such pair."""
    found = sorted((m[1], at) for at, name in enumerate(names) if (m := _NUMBERED.fullmatch(name)))
    return [at for _, at in found] if [number for number, _ in found] == ["1", "2"] else []


def _check_headings(file: str, rows: list[Row], columns: list[int] | None) -> None:
    """What is above the first rated row must be a title or a header, and not an unrated pair."""
    for line, cells in rows:
        is_last = line == rows[-1][0]
        if not _is_heading(cells, is_last):
            raise _malformed(file, line, cells)
        if columns and len(cells) > max(columns):
            first, second, rating = (cells[at] for at in columns)
            if first and second and (not rating or _SPOILT_RATING.search(rating)):
                raise _malformed(file, line, cells)
        words = _filled(cells)
        is_named = any(_RATING_NAME.search(w) or _PAIR_NAME.search(w) for w in words)
        if len(words) > 1 and not is_named:
            logger.warning("%s, line %d is taken for a title or a header.", file, line)


def _columns(file: str, header: list[str], body: list[list[str]]) -> list[int]:
    """The two numbered columns, or else those with the most varied text, and the rating's."""
    width = collections.Counter(map(len, body)).most_common(1)[0][0]
    table = list(zip(*(cells[:width] for cells in body if len(cells) >= width), strict=True))
    names = ([""] * width + header[:width])[-width:]  # R gives its index no head
    values = [[value for value in map(_number, cells) if value is not None] for cells in table]
    pair = numbered_pair(names)
    numeric = [at for at in range(width) if len(values[at]) > len(table[at]) / 2 and at not in pair]
    texts = sorted(set(range(width)) - {*numeric}, key=lambda at: -len("".join({*table[at]})))[:2]
    named = [at for at in numeric if _RATING_NAME.search(names[at])]
    found = named or [at for at in numeric if not _counts_up(table[at][:50])] or numeric
    if len(found) > 2 and not header:  # a mean, and then each rater's own
        rated = ([v for v in map(_number, cells[found[0] :]) if v is not None] for cells in body)
        if all(v[1:] and min(v[1:]) <= v[0] <= max(v[1:]) for v in rated):
            found = found[:1]
    elif len(named) > 1 and names[named[1]].startswith(names[named[0]]):  # also on another scale
        found = named[:1]
    if len(texts) < 2 or len(found) != 1:
        listed = ", ".join(repr(name or table[at][0][:20]) for at, name in enumerate(names))
        raise HilbertError(
            f"{file}: cannot tell which of its columns are the pair and the rating: {listed:.300}. "
            "Keep only those three, or name the rating `score` in a header."
        )
    return [*(pair or sorted(texts)), *found]


def _counts_up(cells: tuple[str, ...]) -> bool:
    """Whether a column is an index."""
    return all(map(str.isdecimal, cells)) and [*map(float, cells)] == sorted({*map(float, cells)})


def _is_rated(cells: list[str]) -> bool:
    return len(_filled(cells)) > 2 and any(_number(cell) is not None for cell in cells)


def _is_heading(cells: list[str], is_last: bool) -> bool:
    """A title or a header, as against a first pair whose rating is missing or spoilt."""
    words = _filled(cells)
    bare = all(word.islower() and " " not in word for word in words[:2])
    if len(words) == 2:
        return len(cells) == 2 and not bare
    if len(words) == 3 and "1" not in words[0]:
        return not _SPOILT_RATING.search(words[2]) and (is_last or not bare)
    return True


def _filled(cells: list[str]) -> list[str]:
    return list(filter(None, cells))


def _number(cell: str) -> float | None:
    try:
        value = float(cell.replace(",", "."))  # ratings are small, so it is a decimal comma
    except ValueError:
        return None
    return value if math.isfinite(value) else None


def _malformed(file: str, line: int, cells: list[str]) -> HilbertError:
    return HilbertError(
        f"{file}, line {line}: {' | '.join(cells)[:60]!r} is not a rated pair. Each row must be "
        "two texts and a number, separated by tabs or commas. Start any other line with #."
    )
