"""Tagged sentences: CoNLL-U, or two columns with a blank line after each sentence."""

import collections
from collections.abc import Iterable, Iterator

from hilbert_tf.corpus.formats import conll
from hilbert_tf.downstream.examples import Example
from hilbert_tf.downstream.tables import read_plain_lines
from hilbert_tf.errors import HilbertError
from hilbert_tf.io import files
from hilbert_tf.io.finding import find_files
from hilbert_tf.io.rows import read_rows

_CONLL_COLUMNS = {"upos": 3, "xpos": 4}
_TOKEN_HEADS = ("token", "tokens", "word", "words", "form")
_TAG_HEADS = ("tag", "tags", "label", "labels", "pos", "upos", "xpos", "ner")

# A line's number, token and tag; or None between sentences.
Entry = tuple[int, str, str] | None


def read_tagged(file: str, column: str) -> list[Example]:
    entries = _conll_entries(file, column) if _is_conll(file) else _two_column_entries(file)
    listed = list(entries)
    for line, token, tag in filter(None, listed):
        if not tag:
            raise HilbertError(f"{file}, line {line}: {token!r} has no tag. Give every token one.")
    return list(_sentences(file, listed))


def read_sentences(source: str) -> Iterator[str | list[str]]:
    """Sentences to tag: the tokens of CoNLL-U, or lines of plain text."""
    for file in find_files(source):
        if _is_conll(file):
            yield from (
                example.tokens for example in _sentences(file, _conll_entries(file, "upos"))
            )
        else:
            yield from read_plain_lines(file)


def _is_conll(file: str) -> bool:
    """Two-column files are often named .conll too, so only .conllu is taken at its word."""
    start = files.InputFile(file).start
    return conll.is_conll("" if files.plain_name(file).suffix == ".conll" else file, start)


def _sentences(file: str, entries: Iterable[Entry]) -> Iterator[Example]:
    held: list[tuple[int, str, str]] = []
    for entry in [*entries, None]:
        if entry:
            held.append(entry)
        elif held:
            lines, tokens, tags = zip(*held, strict=True)
            yield Example(list(tokens), list(tags), f"{file}, line {lines[0]}")
            held = []


def conll_rows(file: str) -> Iterator[tuple[int, list[str]]]:
    """The line's number and the ten cells of each word."""
    for number, line in files.read_lines(file):
        if line.startswith("#"):
            continue
        cells = line.strip().split("\t")
        if len(cells) != 10:
            raise HilbertError(
                f"{file}, line {number}: {line[:60]!r} does not have ten columns separated by "
                "tabs. Write _ in an empty one."
            )
        if cells[0].isdigit():
            yield number, cells


def _conll_entries(file: str, column: str) -> Iterator[Entry]:
    for number, cells in conll_rows(file):
        if cells[0] == "1":
            yield None
        tag = cells[_CONLL_COLUMNS[column]]
        yield number, cells[1], "" if tag == "_" else tag


def _two_column_entries(file: str) -> Iterator[Entry]:
    rows = read_rows(file, "\t;, ")
    filled = [at for at, (_, cells) in enumerate(rows[:5]) if len(list(filter(None, cells))) > 1]
    heads = [cell.lower() for at in filled[:1] for cell in rows[at][1]]
    if heads and heads[0] in _TAG_HEADS and heads[1] in _TOKEN_HEADS:
        rows = [(number, [*cells[1::-1], *cells[2:]]) for number, cells in rows]
    tags = collections.Counter(cells[1] for _, cells in rows if len(cells) > 1)
    headers = [at for at in filled[:1] if _is_header(rows[at][1], tags)]
    for number, cells in rows[headers[0] + 1 if headers else 0 :]:
        if cells and (len(list(filter(None, cells))) != 2 or not all(cells[:2])):
            raise HilbertError(
                f"{file}, line {number}: {' '.join(cells)[:60]!r} is not a token and its tag. Give "
                "every token one tag, after a tab, and put a blank line after each sentence."
            )
        yield (number, cells[0], cells[1]) if cells else None


def _is_header(cells: list[str], tags: collections.Counter[str]) -> bool:
    return cells[0].lower() in _TOKEN_HEADS and tags[cells[1]] == 1
