"""Files of pairs, of words or of sentences, with a rating."""

import collections
import itertools
import math
import re
from typing import NamedTuple

from hilbert_tf.errors import HilbertError
from hilbert_tf.io.rows import Row, read_rows
from hilbert_tf.io.tables.cells import filled
from hilbert_tf.log import logger

TELLING_ROWS = 50

_SPOILT_RATING = re.compile(r"\d[.,．]\d|^(-?inf(inity)?|nan|n/?a|null|none|[-?]|#.*)$", re.I)
_RATING_NAME = re.compile("score|rating|mean|^sim(lex|ilarity|$)|^label$|^gold", re.I)
_PAIR_NAME = re.compile("1$|word|term|text|sent|first|head", re.I)
_NUMBERED_NAME = re.compile(r"(?:w|word|term|text|s|sent|sentence)[ _]?([12])", re.I)


class RatedPair(NamedTuple):
    """One row of such a file."""

    first: str
    second: str
    rating: float


class _Columns(NamedTuple):
    """The place of each in a row."""

    first: int
    second: int
    rating: int


def read_rated_pairs(file: str, sentences: bool = False) -> list[RatedPair]:
    """Reads a table of any format. Unless it is of `sentences`, spaces may separate its cells.

    Comments (#), empty rows, other columns, and a title and header are passed over.

    Raises:
        HilbertError: If a row is not a rated pair, or it is not clear which columns hold them.
    """
    separators = "\t;,|" if sentences else "\t;,| "
    rows = [row for row in read_rows(file, separators) if _is_content(row.cells, sentences)]
    if not rows:
        raise HilbertError(f"{file} is empty.")
    headings = list(itertools.takewhile(lambda row: not _is_rated(row.cells), rows))
    body = rows[len(headings) :]
    if not body:
        raise _malformed(file, rows[-1])
    header = headings[-1].cells if headings else []
    wide_rows = [row for row in body if len(filled(row.cells)) > 3]
    is_wide = len(wide_rows) > len(body) / 2
    if is_wide:
        columns = _columns_among_many(file, header, body)
    else:
        body = [Row(row.line, filled(row.cells)) for row in body]  # empty cells are only padding
        columns = _columns_of_three(header, body)
    _check_headings(file, headings, columns if is_wide else None)
    pairs = []
    for row in body:
        first, second, rating = _cells(row, columns)
        value = _number(rating)
        if not first or not second or value is None or (len(row.cells) > 3 and not is_wide):
            raise _malformed(file, row)
        pairs.append(RatedPair(first, second, value))
    return pairs


def numbered_pair(names: list[str]) -> list[int]:
    """The places of heads such as word1 and word2, or [] if there is no such pair."""
    places: dict[str, list[int]] = {"1": [], "2": []}
    for at, name in enumerate(names):
        numbered = _NUMBERED_NAME.fullmatch(name)
        if numbered:
            places[numbered[1]].append(at)
    if len(places["1"]) == len(places["2"]) == 1:
        return places["1"] + places["2"]
    return []


def _is_content(cells: list[str], sentences: bool) -> bool:
    """Neither blank nor a comment. A sentence may start with # too."""
    if not cells:
        return False
    return not cells[0].startswith("#") or (sentences and _is_rated(cells))


def _cells(row: Row, columns: _Columns) -> list[str]:
    return [row.cells[at] if at < len(row.cells) else "" for at in columns]


def _columns_of_three(header: list[str], body: list[Row]) -> _Columns:
    """The rating is where a header says, or else in the last column that has numbers."""
    header = filled(header)
    pair = numbered_pair(header)
    if len(header) == 3 and pair:
        (rating,) = {0, 1, 2} - set(pair)
        return _Columns(pair[0], pair[1], rating)
    top = [row.cells for row in body[:TELLING_ROWS] if len(row.cells) == 3]
    numeric = [at for at in range(3) if any(_number(cells[at]) is not None for cells in top)]
    rating = max(numeric, default=2)
    first, second = (at for at in range(3) if at != rating)
    return _Columns(first, second, rating)


def _columns_among_many(file: str, header: list[str], body: list[Row]) -> _Columns:
    """The two numbered columns, or else those with the most varied text, and the rating's."""
    widths = collections.Counter(len(row.cells) for row in body)
    width = max(widths, key=widths.__getitem__)
    whole_rows = [row.cells for row in body if len(row.cells) >= width]
    table = [[cells[at] for cells in whole_rows] for at in range(width)]
    names = ([""] * width + header[:width])[-width:]  # R gives its index no head
    pair = numbered_pair(names)
    numeric = [at for at in range(width) if at not in pair and _is_numeric(table[at])]
    if not pair:
        texts = [at for at in range(width) if at not in numeric]
        texts.sort(key=lambda at: sum(map(len, set(table[at]))), reverse=True)
        pair = sorted(texts[:2])
    named = [at for at in numeric if _RATING_NAME.search(names[at])]
    ratings = named or [at for at in numeric if not _is_index(table[at])] or numeric
    if len(ratings) > 2 and not header and _is_mean_of_the_rest(body, ratings[0]):
        ratings = ratings[:1]
    elif len(named) > 1 and names[named[1]].startswith(names[named[0]]):  # also on another scale
        ratings = named[:1]
    if len(pair) != 2 or len(ratings) != 1:
        listed = ", ".join(repr(name or table[at][0][:20]) for at, name in enumerate(names))
        raise HilbertError(
            f"{file}: cannot tell which of its columns are the pair and the rating: {listed:.300}. "
            "Keep only those three, or name the rating `score` in a header."
        )
    first, second = pair
    return _Columns(first, second, ratings[0])


def _is_numeric(column: list[str]) -> bool:
    return len(_numbers(column)) > len(column) / 2


def _is_index(column: list[str]) -> bool:
    top = column[:TELLING_ROWS]
    if not all(map(str.isdecimal, top)):
        return False
    return all(earlier < later for earlier, later in itertools.pairwise(map(float, top)))


def _is_mean_of_the_rest(body: list[Row], column: int) -> bool:
    """Whether a column could be the mean of those after it, which hold each rater's own."""
    for row in body:
        numbers = _numbers(row.cells[column:])
        if len(numbers) < 2:
            return False
        mean, *ratings = numbers
        if not min(ratings) <= mean <= max(ratings):
            return False
    return True


def _check_headings(file: str, headings: list[Row], columns: _Columns | None) -> None:
    """What is above the first rated row must be a title or a header, and not an unrated pair."""
    for row in headings:
        if not _is_heading(row.cells, is_last=row is headings[-1]):
            raise _malformed(file, row)
        if columns and len(row.cells) > max(columns):
            first, second, rating = _cells(row, columns)
            if first and second and (not rating or _SPOILT_RATING.search(rating)):
                raise _malformed(file, row)
        words = filled(row.cells)
        is_named = any(_RATING_NAME.search(word) or _PAIR_NAME.search(word) for word in words)
        if len(words) > 1 and not is_named:
            logger.warning("%s, line %d is taken for a title or a header.", file, row.line)


def _is_rated(cells: list[str]) -> bool:
    return len(filled(cells)) > 2 and bool(_numbers(cells))


def _is_heading(cells: list[str], is_last: bool) -> bool:
    """A title or a header, as against a first pair whose rating is missing or spoilt."""
    words = filled(cells)
    looks_like_a_pair = all(word.islower() and " " not in word for word in words[:2])
    if len(words) == 2:
        return len(cells) == 2 and not looks_like_a_pair
    if len(words) == 3 and "1" not in words[0]:
        return not _SPOILT_RATING.search(words[2]) and (is_last or not looks_like_a_pair)
    return True


def _numbers(cells: list[str]) -> list[float]:
    return [value for value in map(_number, cells) if value is not None]


def _number(cell: str) -> float | None:
    try:
        # Ratings are small, so a comma is a decimal one.
        value = float(cell.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        return None
    return value if math.isfinite(value) else None


def _malformed(file: str, row: Row) -> HilbertError:
    shown = " | ".join(row.cells)[:60]
    return HilbertError(
        f"{file}, line {row.line}: {shown!r} is not a rated pair. Each row must be two texts and "
        "a number, separated by tabs or commas. Start any other line with #."
    )
