"""The text of records: which fields hold it, and what a list in such a field stands for."""

import csv
import re
import statistics
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from hilbert_tf.errors import HilbertError
from hilbert_tf.io import records
from hilbert_tf.io.files import InputFile
from hilbert_tf.io.records import field_value, find_name
from hilbert_tf.io.tables.cells import Record, cell_label, cell_text, is_prose, name_key
from hilbert_tf.io.tables.delimited import ROWS_ABOVE_A_HEADER
from hilbert_tf.io.tables.written_lists import written_list
from hilbert_tf.log import logger
from hilbert_tf.text.values import Text, as_text, plain

DEFAULT_FIELD = "text"
WORDS_OF_A_SENTENCE = 2.5  # on average; tokens and the names of items have fewer
LETTERS_OF_A_NAME = 25  # on average, at most
NAMES_IN_A_TEXT = 3  # a text is at least so many times as long

_TABLE_SUFFIXES = (".csv", ".tsv", ".tab", ".psv")
_SENTENCE_END = re.compile(r"\w\w[.!?。！？]+\W?\s*\Z")


class TextRecord(NamedTuple):
    """Its text, the other fields that were asked for ("" where empty), and where it is.

    `fields` is the whole record, as it was read.
    """

    text: Text
    values: tuple[str, ...]
    place: str
    fields: Mapping


class TextFields:
    """Takes the text, and some other fields, from each record of one source.

    Args:
        names: The source's fields.
        sample: Its first records.
        field: That of the text, or several with commas between them. Default: `text`, or else the
            only field that holds text.

    Raises:
        HilbertError: If a field is not there, or it is not clear which holds the text.
    """

    def __init__(
        self,
        source: str,
        names: Sequence[str],
        sample: Sequence[Mapping],
        field: str | None,
        others: Sequence[str] = (),
    ) -> None:
        self.other_names = [_other_name(source, names, name) for name in others]
        self.text_names = named_fields(field or DEFAULT_FIELD, names)
        if not self.text_names and field:
            raise HilbertError(
                f"{source} has no text in a field {field!r}. Pass --text_field with one of: "
                f"{_listed(names)}."
            )
        if not self.text_names:
            unused = [name for name in names if name not in self.other_names]
            self.text_names = [_only_text_field(source, unused, sample)]
        self._has_sentences: dict[str, bool] = {}
        for name in self.text_names:
            strings = _listed_strings(sample, name)
            if strings:
                self._has_sentences[name] = _are_sentences(strings)

    def __call__(self, record: Record) -> TextRecord:
        texts = [self._text(record, name) for name in self.text_names]
        text = texts[0] if len(texts) == 1 else " ".join(filter(None, map(as_string, texts)))
        values = (plain(field_value(record.fields, name)) for name in self.other_names)
        return TextRecord(text, tuple(map(cell_label, values)), record.place, record.fields)

    def _text(self, record: Record, name: str) -> Text:
        value = _value(record.fields, name)
        if isinstance(value, str | int | float | None):
            return cell_text(value)
        if isinstance(value, list | tuple):
            value = [item for item in value if item is not None]
            if value and all(isinstance(item, str) for item in value):
                # Decided once, so that a short sentence is not a token in one record only.
                if name not in self._has_sentences:
                    self._has_sentences[name] = _are_sentences(value)
                if self._has_sentences[name]:
                    return "\n".join(value)
        return as_text(value, f"{record.place}, field {name!r},")


def holds_records(file: InputFile, field: str | None) -> bool:
    """Whether a file of a corpus is a table, and not plain text."""
    if records.format_of(file) != "delimited" or file.suffix in _TABLE_SUFFIXES:
        return True
    if not field:
        return records.is_plainly_table(file)
    # Plain text may lie in one folder with tables.
    return file.suffix != ".txt" or _starts_as_table(file.start, field)


def file_records(
    file: InputFile, field: str | None, others: Sequence[str] = ()
) -> Iterator[TextRecord]:
    """The text of each record of a file. That of a record which lacks the field is ""."""
    table = records.read_table(file, [*_spellings(field or DEFAULT_FIELD), *others])
    if not table.sample:
        return
    sample = [record.fields for record in table.sample]
    chosen = TextFields(file.name, table.names, sample, field, others)
    needed = {*chosen.text_names, *chosen.other_names}
    total = 0
    empty = 0
    for record in table.records:
        if table.layout.format == "delimited":
            _check_cells(record, needed, table)
        found = chosen(record)
        total += 1
        if not found.text:
            empty += 1
        yield found
    if empty:
        logger.warning("%s: %d of %d records have no text.", file.name, empty, total)


def named_fields(field: str, names: Sequence[str]) -> list[str]:
    """The names that `field` stands for. Empty unless all are there."""
    for wanted in [field], field.split(","):
        found = [find_name(name, names) for name in wanted]
        if None not in found:
            return [name for name in found if name is not None]
    return []


def as_string(text: Text) -> str:
    return text if isinstance(text, str) else " ".join(text)


def _value(fields: Mapping, name: str) -> object:
    """That of a field, in which a list that was written as text is a list again."""
    value = plain(field_value(fields, name))
    items = written_list(value) if isinstance(value, str) else None
    return value if items is None else items


def _spellings(field: str) -> list[str]:
    """A comma may be part of one name, or stand between several."""
    return [field, *field.split(",")]


def _starts_as_table(start: str, field: str) -> bool:
    """Whether a line near the top names the field, or all of them have as many cells."""
    lines = [line[:10_000] for line in start.split("\n") if line.strip()][:ROWS_ABOVE_A_HEADER]
    wanted = set(map(name_key, _spellings(field)))
    for separator in records.SEPARATORS:
        rows = list(csv.reader(lines, delimiter=separator))
        if any(name_key(cell) in wanted for cells in rows for cell in cells):
            return True
        widths = {len(cells) for cells in rows}
        if len(rows) > 2 and len(widths) == 1 and widths != {1}:
            return True
    return False


def _check_cells(record: Record, needed: set[str], table: records.Table) -> None:
    """Rows of uneven length are the sign of a separator or a line break that is not quoted."""
    if table.layout.has_header:
        is_whole = needed <= record.fields.keys()
        model = f"the header's {len(table.names)} cells"
    else:
        is_whole = len(record.fields) == len(table.sample[0].fields)
        model = "as many cells as the first row"
    if not is_whole:
        raise HilbertError(
            f"{record.place} does not have {model}. Put a text that holds the separator or a line "
            "break in quotes. If the file is plain text, name it .txt."
        )


def _other_name(source: str, names: Sequence[str], wanted: str) -> str:
    name = find_name(wanted, names)
    if name is None:
        raise HilbertError(f"{source} has no field {wanted!r}. Choose one of: {_listed(names)}.")
    return name


def _only_text_field(source: str, names: Sequence[str], sample: Sequence[Mapping]) -> str:
    candidates = names if len(names) == 1 else [n for n in names if _holds_text(sample, n)]
    if len(candidates) > 1:
        candidates = _without_names(sample, candidates)
    if len(candidates) != 1:
        raise HilbertError(
            f"{source}: cannot tell which field has the text. Pass --text_field with one of: "
            f"{_listed(names)}. Or name several, with commas between them."
        )
    logger.info("%s: the text is in %r.", source, candidates[0])
    return candidates[0]


def _without_names(sample: Sequence[Mapping], fields: Sequence[str]) -> list[str]:
    """Leaves out fields such as an author or a city, whose values are short beside a text."""
    letters = {name: _mean_letters(sample, name) for name in fields}
    longest = max(letters.values())
    if longest < LETTERS_OF_A_NAME:
        return list(fields)
    least = min(LETTERS_OF_A_NAME, longest / NAMES_IN_A_TEXT)
    return [name for name in fields if letters[name] >= least]


def _mean_letters(sample: Sequence[Mapping], name: str) -> float:
    values = filter(None, (_value(fields, name) for fields in sample))
    return statistics.fmean(sum(map(str.isalpha, str(value)[:1000])) for value in values)


def _holds_text(sample: Sequence[Mapping], name: str) -> bool:
    """Whether a fair share of its values are running text or lists of strings."""
    readable = (fields for fields in sample if not isinstance(field_value(fields, name), bytes))
    shown = [_value(fields, name) for fields in readable]
    is_text = [
        is_prose(value) if isinstance(value, str) else isinstance(value[0], str)
        for value in shown
        if isinstance(value, str | list) and value
    ]
    return bool(is_text) and statistics.mean(is_text) >= 1 / 3


def _listed_strings(sample: Sequence[Mapping], name: str) -> list[str]:
    values = (_value(fields, name) for fields in sample)
    lists = (value for value in values if isinstance(value, list | tuple))
    return [item for items in lists for item in items if isinstance(item, str)]


def _are_sentences(strings: Sequence[str]) -> bool:
    """Whether the strings of lists are sentences or paragraphs, as against tokens or items."""
    if statistics.fmean(len(string.split()) for string in strings) >= WORDS_OF_A_SENTENCE:
        return True
    like_one = sum(1 for string in strings if _is_short_sentence(string))
    return like_one >= len(strings) / 2


def _is_short_sentence(string: str) -> bool:
    is_unspaced_prose = " " not in string and is_prose(string)
    return is_unspaced_prose or _SENTENCE_END.search(string[-20:]) is not None


def _listed(names: Sequence[str]) -> str:
    return ", ".join(names)[:300]
