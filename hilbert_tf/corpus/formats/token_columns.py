"""A token a line with its tags, as in CoNLL-2002 and 2003. The tokens are read, as CoNLL-U."""

import itertools
import re
from collections.abc import Iterable, Iterator

import more_itertools

from hilbert_tf.corpus.formats.conll import Conll
from hilbert_tf.io.files import InputFile

SENTENCES_A_PIECE = 2000
MOST_COLUMNS = 7  # with more, it is taken for ten columns that are damaged
TELLING_ROWS = 50

_SUFFIXES = (".conll", ".iob", ".iob2", ".bio")
_NO_TOKEN = re.compile(r"-DOCSTART-|# [^\t]*=|#[^\t]*( [^\t ]+){4}$")  # "#" may be a token too


def has_token_columns(file: InputFile) -> bool:
    if file.suffix not in _SUFFIXES and not file.start.startswith("-DOCSTART-"):
        return False
    return all(len(cells) <= MOST_COLUMNS for cells in _first_rows(file))


def column_pieces(file: InputFile) -> Iterator[Conll]:
    """The token is in the first column, or in the second if the first numbers the tokens."""
    first_rows = _first_rows(file)
    is_numbered = all(len(cells) > 2 and cells[0].isdecimal() for cells in first_rows)
    sentences = _sentences((line.text for line in file.lines()), 1 if is_numbered else 0)
    for batch in more_itertools.chunked(sentences, SENTENCES_A_PIECE):
        rows = (
            f"{number}\t{token}\t_\t_\t_\t_\t_\t_\t_\t_\n"
            for tokens in batch
            for number, token in enumerate(tokens, 1)
        )
        yield Conll("".join(rows), file.name)


def _first_rows(file: InputFile) -> list[list[str]]:
    lines = file.start.split("\n")[:TELLING_ROWS]
    return [_cells(line) for line in lines if line.strip() and not line.startswith(("#", "-DOC"))]


def _sentences(lines: Iterable[str], column: int) -> Iterator[list[str]]:
    for is_filled, run in itertools.groupby(map(str.strip, lines), bool):
        if is_filled:
            rows = (_cells(line) for line in run if not _NO_TOKEN.match(line))
            yield [cells[column] for cells in rows if column < len(cells)]


def _cells(line: str) -> list[str]:
    line = line.strip()
    return line.split("\t") if "\t" in line else line.split()
