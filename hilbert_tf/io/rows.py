"""Rows of a delimited file, as programs and spreadsheets write them. Every table is read here."""

import collections
import contextlib
import csv
import itertools
import unicodedata
from collections.abc import Iterable, Iterator

from hilbert_tf.errors import HilbertError
from hilbert_tf.io import files
from hilbert_tf.log import logger

Line = tuple[int, str]  # its number, and its text without the line end
Row = tuple[int, list[str]]  # its first line, and its cells

SAMPLE_CHARACTERS = 200_000

# Between other separators, programs often write no quoting, so a quote there may be text.
_ALWAYS_QUOTED = ",;"


def read_rows(file: str, separators: str = "\t;,") -> list[Row]:
    """Every row of a UTF-8 file, with its cells stripped and in NFC. Empty rows are []."""
    lines = files.split_lines(files.read_blocks(file), file)
    _, rows = sniffed_rows(lines, separators, file)
    tidy = ((n, [unicodedata.normalize("NFC", c.strip()) for c in cells]) for n, cells in rows)
    return [(line, cells if any(cells) else []) for line, cells in tidy]


def sniffed_rows(lines: Iterable[Line], separators: str, file: str) -> tuple[str, Iterator[Row]]:
    """The separator that makes the most rows alike, the earlier on a tie, and the rows."""
    sample, lines = _sampled(lines)
    separator = max(separators, key=lambda mark: round(_usual_width(sample, mark)[1], 1))
    return separator, split_rows(lines, separator, file)


def split_rows(lines: Iterable[Line], separator: str, file: str) -> Iterator[Row]:
    """The rows, as they are read. A stray quote never swallows the rows that follow it."""
    sample, lines = _sampled(lines)
    width, warned = _usual_width(sample, separator)[0], False
    if separator not in _ALWAYS_QUOTED and _is_unquoted(sample, separator, width):
        yield from ((number, line.split(separator)) for number, line in lines)
        return
    for taken, cells in _attempts(lines, separator):
        first = taken[0][0]
        if not _is_stray(taken, cells, separator, width):
            yield first, cells
        elif separator not in _ALWAYS_QUOTED:
            yield from ((number, line.split(separator)) for number, line in taken)
        elif cells:
            if len(taken) > 2 and not warned:
                message = "%s, lines %d to %d look like rows, but quotes make one cell of them."
                logger.warning(message, file, first, taken[-1][0])
                warned = True
            yield first, cells
        else:
            raise HilbertError(
                f"{file}, line {first}: a quoted cell does not end at a separator or a line's end. "
                "Close it, and write a quote inside it as two."
            )


def _attempts(lines: Iterator[Line], separator: str) -> Iterator[tuple[list[Line], list[str]]]:
    """The lines that each row takes if quotes are heeded, and its cells; [] if they are broken."""

    def feed(taken: list[Line]) -> Iterator[str]:
        yield f"{taken[0][1]}\n"
        size = 0
        while size < files.LONGEST_LINE and (line := next(lines, None)):
            taken.append(line)
            size += len(line[1]) + 1
            yield f"{line[1]}\n"

    for line in lines:
        taken = [line]
        if '"' not in line[1]:
            yield taken, line[1].split(separator)
            continue
        try:
            cells = next(csv.reader(feed(taken), delimiter=separator, strict=True))
        except csv.Error:
            cells = []
        yield taken, cells


def _is_stray(taken: list[Line], cells: list[str], separator: str, width: int) -> bool:
    """Whether quotes are broken, or join what would be whole rows without them."""
    if not cells or (len(taken) == 1 and len(cells) >= width):
        return not cells
    filled = [line for _, line in taken if line.strip()]
    whole = sum(line.count(separator) + 1 >= width and line[0] != separator for line in filled)
    return 2 * whole > len(filled)


def _is_unquoted(sample: list[Line], separator: str, width: int) -> bool:
    """Whether more rows have stray quotes than have quoting that no program writes by chance."""
    attempts = list(_attempts(iter(sample), separator))
    if sum(len(line) + 1 for _, line in sample) >= SAMPLE_CHARACTERS:
        attempts.pop()  # the sample may end inside it
    strays = [_is_stray(taken, cells, separator, width) for taken, cells in attempts]
    signs = (len(taken) > 1 or _has_escapes(taken[0][1], cells) for taken, cells in attempts)
    return sum(strays) > sum(sign and not stray for sign, stray in zip(signs, strays, strict=True))


def _has_escapes(line: str, cells: list[str]) -> bool:
    return any('"' in cell and '"{}"'.format(cell.replace('"', '""')) in line for cell in cells)


def _sampled(lines: Iterable[Line]) -> tuple[list[Line], Iterator[Line]]:
    """The first lines, and then all of them again."""
    sample, size, rest = [], 0, iter(lines)
    while size < SAMPLE_CHARACTERS and (line := next(rest, None)):
        sample.append(line)
        size += len(line[1]) + 1
    return sample, itertools.chain(sample, rest)


def _usual_width(sample: list[Line], separator: str) -> tuple[int, float]:
    """The commonest number of cells above one, the first on a tie, and the share of rows."""
    csv.field_size_limit(max(csv.field_size_limit(), 2 * files.LONGEST_LINE))
    widths: collections.Counter[int] = collections.Counter()
    with contextlib.suppress(csv.Error):
        rows = csv.reader((f"{line}\n" for _, line in sample), delimiter=separator)
        widths.update(len(cells) for cells in rows if "".join(cells).strip())
    width = max((each for each in widths if each > 1), key=widths.__getitem__, default=2)
    return width, widths[width] / max(widths.total(), 1)
