"""Texts with their labels: tables, fastText's lines, or TensorFlow Datasets."""

import collections
import itertools
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from hilbert_tf.corpus.formats import datasets
from hilbert_tf.corpus.formats.records import named_fields
from hilbert_tf.downstream.options import ClassifyOptions
from hilbert_tf.errors import HilbertError
from hilbert_tf.io import records
from hilbert_tf.io.files import InputFile
from hilbert_tf.io.records import field_value, find_name
from hilbert_tf.io.tables.cells import Record, cell_label, cell_text, is_prose
from hilbert_tf.log import logger

FEWEST_ROWS_TO_JUDGE = 20  # with fewer, a label may well occur only once

LABEL_NAMES = ("label", "labels", "class", "class index", "category", "sentiment", "target")
TEXT_NAMES = ("text", "sentence", "review", "tweet", "content", "document")
_FASTTEXT_LABEL = re.compile(r"(?<!\S)__label__(\S+?),?(?: ,)?(?!\S)")
_PRINTED_ITEM = r"""'[^']*'|"[^"]*"|-?[\d.]+"""
_PRINTED_LIST = re.compile(rf"\[ *(?:(?:{_PRINTED_ITEM})(?:[, ] *(?:{_PRINTED_ITEM}))*)? *\]")
_NO_TEXT = re.compile(r"[\d\s.,:/+T-]*")  # ids, dates and amounts
_MARKS = {"1": True, "true": True, "yes": True, "0": False, "false": False, "no": False, "": False}


class Columns(NamedTuple):
    """Their names. Several columns of labels are one for each label, which hold 1 or 0."""

    labels: list[str]
    texts: list[str]


class LabelledText(NamedTuple):
    """A label here may still be several with a separator between them."""

    text: str
    labels: list[str]
    place: str
    columns: Columns


def read_table(file: str, options: ClassifyOptions) -> list[LabelledText]:
    """Reads a table of any format, or fastText's lines of `__label__NAME` and a text.

    Raises:
        HilbertError: If a row lacks its label or its text, or it is not clear which is which.
    """
    opened = InputFile(file)
    if is_fasttext(opened):
        return [_labelled(row, Columns(["label"], ["text"])) for row in fasttext_records(opened)]
    label_names = _spellings(options.label_column) or LABEL_NAMES
    text_names = _spellings(options.text_column) or TEXT_NAMES
    table = records.read_table(opened, [*label_names, *text_names], guess_header=False)
    rows = list(table.records)
    if not rows:
        return []
    if table.layout.has_header or options.label_column or options.text_column:
        columns = _named_columns(file, table.names, rows, options)
    else:
        columns = _unnamed_columns(rows)
    texts = [_labelled(row, columns, bool(options.label_separator)) for row in rows]
    if not options.text_column and all(_NO_TEXT.fullmatch(each.text) for each in texts):
        raise HilbertError(
            f"{file}: no column holds text. Add one or, if the texts are numbers, pass "
            f"--text_column with one of: {', '.join(table.names):.300}."
        )
    if table.layout.has_header:
        return texts
    _check_first_row(texts, options.label_separator)
    return [each._replace(columns=Columns([], [])) for each in texts]  # they have no names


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
        text = datasets.as_text(source, [example[text_name]])
        texts.append(LabelledText(text, [label], place, Columns([label_name], [text_name])))
    return texts


def is_fasttext(file: InputFile) -> bool:
    if records.format_of(file) != "delimited":
        return False
    first_lines = file.start.strip().split("\n")[:3]
    return any(map(_FASTTEXT_LABEL.search, first_lines)) and file.suffix != ".csv"


def fasttext_records(file: InputFile) -> Iterator[Record]:
    """With the fields "label" and "text". A label may stand anywhere on its line."""
    for number, line in file.lines():
        if line.strip():
            fields = {
                "label": _FASTTEXT_LABEL.findall(line) or None,
                "text": _FASTTEXT_LABEL.sub("", line).strip(),
            }
            yield Record(fields, f"{file.name}, line {number}")


def text_of(row: Record, names: list[str]) -> str:
    """The text of these columns, joined."""
    return " ".join(filter(None, (_text(field_value(row.fields, name)) for name in names)))


def tidy_label(value: object) -> str:
    return unicodedata.normalize("NFC", cell_label(value)).removeprefix("__label__")


def _spellings(flag: str | None) -> list[str]:
    """A comma may be part of one name, or stand between several."""
    return [flag, *flag.split(",")] if flag else []


def _named_columns(
    file: str, names: list[str], rows: list[Record], options: ClassifyOptions
) -> Columns:
    listed = ", ".join(names)[:300]
    if options.text_column:
        texts = named_fields(options.text_column, names)
        if not texts:
            raise HilbertError(
                f"{file} has no column {options.text_column!r}. Pass --text_column with one of: "
                f"{listed}."
            )
    else:
        texts = first_present(TEXT_NAMES, [n for n in names if n != options.label_column])
    others = [name for name in names if name not in texts and _is_used(rows, name)]
    if options.label_column:
        labels = named_fields(options.label_column, names)
    else:
        labels = first_present(LABEL_NAMES, names) or (others if texts else [])
    if not labels or (len(labels) > 1 and not options.label_column):
        raise HilbertError(
            f"{file}: cannot tell which column has the labels. Pass --label_column with one of: "
            f"{listed}."
        )
    if not texts:
        rest = [name for name in others if name not in labels]
        texts = _without_categories(rows, _text_columns(rows, rest))
        if len(rest) > 1:
            logger.info(
                "%s: the text is in %s. --text_column names others.", file, ", ".join(texts)
            )
    return Columns(labels, texts)


def _unnamed_columns(rows: list[Record]) -> Columns:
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
    return Columns([label], rest if label == names[0] else _text_columns(rows, rest))


def _text_columns(rows: list[Record], names: list[str]) -> list[str]:
    """Without columns of ids, dates or other numbers, unless there are no others."""

    def is_numbered(name: str) -> bool:
        return all(re.search(r"\d", cell) and not is_prose(cell) for cell in _column(rows, name))

    return [name for name in names if not is_numbered(name)] or names


def _without_categories(rows: list[Record], names: list[str]) -> list[str]:
    """A column of a few recurring values, such as a subcategory, may give the label away."""
    if len(rows) <= FEWEST_ROWS_TO_JUDGE or not names:
        return names
    cells = {name: list(filter(None, _column(rows, name))) for name in names}
    longest = max(names, key=lambda name: sum(map(len, cells[name])))

    def is_category(name: str) -> bool:
        return name != longest and len(set(cells[name])) <= len(cells[name]) / 2

    return [name for name in names if not is_category(name)]


def first_present(wanted: Iterable[str], names: Sequence[str]) -> list[str]:
    """A list of the first that is among the names, or an empty one."""
    found = (find_name(name, names) for name in wanted)
    return [name for name in found if name is not None][:1]


def _is_used(rows: list[Record], name: str) -> bool:
    return any(_column(rows, name))


def _column(rows: list[Record], name: str) -> list[str]:
    return [cell_text(field_value(row.fields, name)).strip() for row in rows]


def _labelled(row: Record, columns: Columns, may_lack_labels: bool = False) -> LabelledText:
    """An empty list, or zeros in every column of labels, says that a text has none."""
    text = text_of(row, columns.texts)
    if len(columns.labels) > 1:
        labels = [name for name in columns.labels if _is_marked(row, name)]
        may_lack_labels = True
    else:
        cell = _as_list_if_one(field_value(row.fields, columns.labels[0]))
        listed = cell if isinstance(cell, list) else [cell]
        labels = list(dict.fromkeys(filter(None, map(tidy_label, listed))))
        may_lack_labels = may_lack_labels or isinstance(cell, list)
    if not (text and (labels or may_lack_labels)):
        # A row of one cell is more likely a text than a label.
        missing = "text" if labels and len(row.fields) > 1 else "label"
        raise HilbertError(
            f"{row.place}: {(' '.join(labels) or text)[:60]!r} has no {missing}. Give each row a "
            "label and a text, or remove it. With --label_separator, a text may have no label."
        )
    return LabelledText(text, labels, row.place, columns)


def _as_list_if_one(cell: object) -> object:
    """pandas writes a list into a CSV file as Python prints it."""
    if isinstance(cell, str) and _PRINTED_LIST.fullmatch(cell.strip()):
        return [item.strip("'\"") for item in re.findall(_PRINTED_ITEM, cell)]
    return cell


def _is_marked(row: Record, name: str) -> bool:
    cell = cell_label(field_value(row.fields, name))
    if cell.lower() not in _MARKS:
        raise HilbertError(
            f"{row.place}: {name} is {cell[:40]!r}. Where --label_column names several columns, "
            "each must hold 1 or 0."
        )
    return _MARKS[cell.lower()]


def _text(value: object) -> str:
    """A list holds the text's sentences or tokens."""
    parts = value if isinstance(value, list) else [value]
    return unicodedata.normalize("NFC", " ".join(map(cell_text, parts)).strip())


def _check_first_row(texts: list[LabelledText], separator: str | None) -> None:
    """In a table with no header that we know, a label that no other row has may be a header's."""
    marks = re.escape(separator) if separator else "[;|,]"
    parted = [re.split(f" *{marks} *", " ".join(text.labels)) for text in texts]
    times = collections.Counter(itertools.chain.from_iterable(parted))
    if len(texts) <= FEWEST_ROWS_TO_JUDGE or any(times[label] > 1 for label in parted[0]):
        return
    singles = sum(1 for count in times.values() if count == 1)
    if singles == len(parted[0]) or singles > len(texts) / 2:
        raise HilbertError(
            f"{texts[0].place}: no other row has the label {parted[0][0][:40]!r}, so this may be a "
            "header. If it is, name the labels' column with --label_column; if not, move the row."
        )
