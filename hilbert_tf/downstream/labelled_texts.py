"""Texts with a label each: tables, fastText's lines, or TensorFlow Datasets."""

import collections
import itertools
import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from hilbert_tf.corpus.formats import datasets
from hilbert_tf.corpus.formats.records import named_fields
from hilbert_tf.downstream.options import ClassifyOptions
from hilbert_tf.errors import HilbertError
from hilbert_tf.io import records
from hilbert_tf.io.files import InputFile
from hilbert_tf.io.records import field_value, find_name
from hilbert_tf.io.tables.cells import Record, cell_label, cell_text, is_prose

FEWEST_ROWS_TO_JUDGE = 20  # with fewer, a label may well occur only once

_LABEL_NAMES = ("label", "labels", "class", "class index", "category", "sentiment", "target")
_TEXT_NAMES = ("text", "sentence", "review", "tweet", "content", "document")
_FASTTEXT_LABEL = re.compile(r"(?<!\S)__label__(\S+?),?(?: ,)?(?!\S)")


class LabelledText(NamedTuple):
    text: str
    label: str
    place: str


class _Columns(NamedTuple):
    label: str
    texts: list[str]


def read_table(file: str, options: ClassifyOptions) -> list[LabelledText]:
    """Reads a table of any format, or fastText's lines of `__label__NAME` and a text.

    Raises:
        HilbertError: If a row lacks its label or its text, or it is not clear which is which.
    """
    opened = InputFile(file)
    if _is_fasttext(opened):
        return _fasttext_lines(opened)
    label_names = [options.label_column] if options.label_column else _LABEL_NAMES
    text_names = options.text_column.split(",") if options.text_column else _TEXT_NAMES
    table = records.read_table(opened, [*label_names, *text_names], guess_header=False)
    rows = list(table.records)
    if not rows:
        return []
    if table.layout.has_header or options.label_column or options.text_column:
        columns = _named_columns(file, table.names, rows, options)
    else:
        columns = _unnamed_columns(rows)
    texts = [_labelled(row, columns) for row in rows]
    if not table.layout.has_header:
        _check_first_row(texts)
    return texts


def read_dataset(source: str, split: str, options: ClassifyOptions) -> list[LabelledText]:
    """`tfds:NAME` gives `split`, and `tfds:NAME@SPLIT` another."""
    source, _, chosen_split = source.partition("@")
    split = chosen_split or split
    features, examples = datasets.open_split(source, split, options.tfds_data_dir)
    text_name = datasets.text_feature(source, features, options.text_column, "--text_column")
    label_name = options.label_column or "label"
    if label_name not in features or not hasattr(features[label_name], "int2str"):
        raise HilbertError(f"{source} has no class label {label_name!r}. Pass --label_column.")
    texts = []
    each_example = itertools.chain.from_iterable(datasets.batches(source, examples))
    for number, example in enumerate(each_example, 1):
        place = f"{source}, example {number} of {split}"
        if example[label_name] < 0:
            raise HilbertError(f"{place} has no label. Choose a labelled split, with @SPLIT.")
        label = features[label_name].int2str(int(example[label_name]))
        texts.append(LabelledText(datasets.as_text(source, [example[text_name]]), label, place))
    return texts


def _is_fasttext(file: InputFile) -> bool:
    if records.format_of(file) != "delimited":
        return False
    first_lines = file.start.strip().split("\n")[:3]
    return any(map(_FASTTEXT_LABEL.search, first_lines)) and file.suffix != ".csv"


def _fasttext_lines(file: InputFile) -> list[LabelledText]:
    """A label may stand anywhere on its line."""
    texts = []
    for number, line in file.lines():
        if line.strip():
            fields = {"label": _FASTTEXT_LABEL.findall(line), "text": _FASTTEXT_LABEL.sub("", line)}
            row = Record(fields, f"{file.name}, line {number}")
            texts.append(_labelled(row, _Columns("label", ["text"])))
    return texts


def _named_columns(
    file: str, names: list[str], rows: list[Record], options: ClassifyOptions
) -> _Columns:
    listed = ", ".join(names)[:300]
    if options.text_column:
        texts = named_fields(options.text_column, names)
        if not texts:
            raise HilbertError(
                f"{file} has no column {options.text_column!r}. Pass --text_column with one of: "
                f"{listed}."
            )
    else:
        texts = _first_present(_TEXT_NAMES, [n for n in names if n != options.label_column])
    others = [name for name in names if name not in texts and _is_used(rows, name)]
    if options.label_column:
        labels = _first_present([options.label_column], names)
    else:
        labels = _first_present(_LABEL_NAMES, names) or (others if texts else [])
    if len(labels) != 1:
        raise HilbertError(
            f"{file}: cannot tell which column has the labels. Pass --label_column with one of: "
            f"{listed}."
        )
    rest = [name for name in others if name not in labels]
    return _Columns(labels[0], texts or _text_columns(rows, rest))


def _unnamed_columns(rows: list[Record]) -> _Columns:
    """The labels are first, unless those cells are the texts or are ids."""
    names = records.field_names(row.fields for row in rows)
    cells = {name: _column(rows, name) for name in names}
    distinct = {name: len(set(cells[name])) for name in names}
    length = {name: sum(map(len, cells[name])) for name in names}
    label = names[0]
    is_longest = length[label] == max(length.values())
    if is_longest or distinct[label] > len(rows) / 2:
        full = [name for name in names if all(cells[name]) or name == label]
        label = min(full, key=lambda name: (distinct[name], length[name]))
    rest = [name for name in names if name != label]
    return _Columns(label, rest if label == names[0] else _text_columns(rows, rest))


def _text_columns(rows: list[Record], names: list[str]) -> list[str]:
    """Without columns of ids, dates or other numbers, unless there are no others."""

    def is_numbered(name: str) -> bool:
        return all(re.search(r"\d", cell) and not is_prose(cell) for cell in _column(rows, name))

    return [name for name in names if not is_numbered(name)] or names


def _first_present(wanted: Iterable[str], names: Sequence[str]) -> list[str]:
    """A list of the first that is among the names, or an empty one."""
    found = (find_name(name, names) for name in wanted)
    return [name for name in found if name is not None][:1]


def _is_used(rows: list[Record], name: str) -> bool:
    return any(_column(rows, name))


def _column(rows: list[Record], name: str) -> list[str]:
    return [cell_text(field_value(row.fields, name)).strip() for row in rows]


def _labelled(row: Record, columns: _Columns) -> LabelledText:
    label = _label(field_value(row.fields, columns.label), row.place)
    parts = (_text(field_value(row.fields, name)) for name in columns.texts)
    text = " ".join(filter(None, parts))
    if not (label and text):
        # A row of one cell is more likely a text than a label.
        missing = "text" if label and len(row.fields) > 1 else "label"
        raise HilbertError(
            f"{row.place}: {(label or text)[:60]!r} has no {missing}. Give each row a label and a "
            "text, or remove it."
        )
    return LabelledText(text, label, row.place)


def _label(value: object, place: str) -> str:
    if isinstance(value, list):
        if len(value) > 1:
            raise HilbertError(
                f"{place} has several labels, {value!r:.60}. Give each text one label."
            )
        value = value[0] if value else None
    return unicodedata.normalize("NFC", cell_label(value)).removeprefix("__label__")


def _text(value: object) -> str:
    """A list holds the text's sentences or tokens."""
    parts = value if isinstance(value, list) else [value]
    return unicodedata.normalize("NFC", " ".join(map(cell_text, parts)).strip())


def _check_first_row(texts: list[LabelledText]) -> None:
    """In a table with no header that we know, a label that no other row has may be a header's."""
    times = collections.Counter(text.label for text in texts)
    first = texts[0]
    if len(texts) <= FEWEST_ROWS_TO_JUDGE or times[first.label] > 1:
        return
    singles = sum(1 for count in times.values() if count == 1)
    if singles == 1 or singles > len(texts) / 2:
        raise HilbertError(
            f"{first.place}: no other row has the label {first.label[:40]!r}, so this may be a "
            "header. If it is, name the labels' column with --label_column; if not, move the row."
        )
