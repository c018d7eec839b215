"""Labelling a table with a stored classifier: the same table comes out, with the labels added."""

import csv
import io
import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import pyarrow
from pyarrow import parquet

from hilbert_tf.corpus.formats.records import named_fields
from hilbert_tf.downstream import labelled_texts
from hilbert_tf.downstream.classifying import Prediction, predictions
from hilbert_tf.downstream.labelled_texts import Columns
from hilbert_tf.downstream.stored import CLASSIFIER_FORMAT
from hilbert_tf.errors import HilbertError
from hilbert_tf.io import records, spreadsheets, storage
from hilbert_tf.io.files import InputFile
from hilbert_tf.io.finding import find_files
from hilbert_tf.io.records import Layout, field_value
from hilbert_tf.io.storage import PathLike, StoredFolder
from hilbert_tf.io.tables.cells import Record, cell_text, is_prose

PREDICTED = "predicted"
PROBABILITY = "probability"

Fields = dict[str, object]


@dataclass(frozen=True)
class LabelledTable:
    """The records of a table, each with two more fields: `predicted` and `probability`.

    Attributes:
        layout: That of the table that was read. None for plain text, whose records have `text`.
        label_separator: What goes between several labels, and their probabilities, in one cell.
    """

    records: list[Fields]
    layout: Layout | None
    label_separator: str

    def as_text(self) -> str:
        """Returns JSON Lines if JSON was read, and else delimited text with the same separator."""
        layout = self.layout or Layout("delimited")
        if layout.format in ("json lines", "json array"):
            return self.as_json_lines()
        return self.as_delimited(layout.separator or ",", layout.has_header)

    def as_json_lines(self) -> str:
        """Returns a line for each record."""
        return "".join(json.dumps(fields, default=cell_text) + "\n" for fields in self.records)

    def as_delimited(self, separator: str = ",", header: bool = True) -> str:
        """Returns CSV, in which a cell that starts as a formula does gets an apostrophe."""
        rows = [[self._cell(fields.get(name)) for name in self._names] for fields in self.records]
        if header and rows:
            rows.insert(0, list(map(self._cell, self._names)))
        text = io.StringIO()
        csv.writer(text, delimiter=separator, lineterminator="\n").writerows(rows)
        return text.getvalue()

    @property
    def _names(self) -> list[str]:
        return list(self.records[0]) if self.records else []

    def _cell(self, value: object) -> str:
        if isinstance(value, list):
            value = self.label_separator.join(map(cell_text, value))
        return spreadsheets.without_formula(cell_text(value))


class _NewTexts(NamedTuple):
    layout: Layout | None
    records: list[Fields]
    texts: list[str]


def _write_parquet(table: LabelledTable, file: Path) -> None:
    try:
        parquet.write_table(pyarrow.Table.from_pylist(table.records), file)
    except (pyarrow.ArrowException, OverflowError) as error:
        raise HilbertError(f"Parquet cannot hold this table: {error}. Write .jsonl.") from None


def _text_writer(
    text_of: Callable[[LabelledTable], str], encoding: str
) -> Callable[[LabelledTable, Path], object]:
    return lambda table, file: file.write_bytes(text_of(table).encode(encoding, "replace"))


_WRITERS = {
    ".csv": _text_writer(LabelledTable.as_delimited, spreadsheets.ENCODING),
    ".tsv": _text_writer(lambda table: table.as_delimited("\t"), "utf-8"),
    ".jsonl": _text_writer(LabelledTable.as_json_lines, "utf-8"),
    ".parquet": _write_parquet,
}


def classify_table(
    folder: PathLike,
    source: PathLike,
    output: PathLike | None = None,
    overwrite: bool = False,
    *,
    id_field: str | None = None,
    text_column: str | None = None,
) -> LabelledTable:
    """Labels every record of a table, or every line of plain text, with the `output` of `classify`.

    A record with no text gets no label.

    Args:
        source: A file, a folder or a glob.
        output: A .csv, .tsv, .jsonl or .parquet file for the result.
        id_field: Keep only this column beside the labels. Default: all of them.
        text_column: Default: the columns that the classifier was trained on.

    Returns:
        The labelled records.

    Raises:
        HilbertError: If `folder` does not hold a classifier, or a column is not there.

    Example:
        ht.classify_table("saved_models/tickets", "new.csv", "labelled.csv", id_field="ticket")
    """
    if output is not None:
        _check_output(storage.local(output), overwrite)
    trained_on = CLASSIFIER_FORMAT.read_metadata(folder, verify=False).get("columns", {})
    columns = Columns(**trained_on) if trained_on else Columns([], [])
    files = [_read(file, columns, text_column, id_field) for file in find_files(str(source))]
    rows = [fields for file in files for fields in file.records]
    texts = [text for file in files for text in file.texts]
    names = list(dict.fromkeys(name for fields in rows for name in fields))
    added = [_new_name(PREDICTED, names), _new_name(PROBABILITY, names)]

    def apply(classifier: StoredFolder) -> LabelledTable:
        multilabel = classifier.metadata.get("multilabel", False)
        labelled = []
        for fields, text, found in zip(rows, texts, predictions(classifier, texts), strict=True):
            values = _values(found, multilabel) if text else (None, None)
            given = {name: fields.get(name) for name in names}
            labelled.append(given | dict(zip(added, values, strict=True)))
        separator = classifier.metadata.get("label_separator") or ";"
        return LabelledTable(labelled, files[0].layout, separator)

    table = CLASSIFIER_FORMAT.read(folder, apply)
    if output is not None:
        with storage.staged(output) as file:
            _WRITERS[Path(output).suffix.lower()](table, file)
    return table


def _check_output(output: Path, overwrite: bool) -> None:
    def is_ours() -> bool:
        names = records.read_table(InputFile(str(output)), [PREDICTED], guess_header=False).names
        return PREDICTED in names and PROBABILITY in names

    if output.suffix.lower() not in _WRITERS:
        raise HilbertError(f"--output must end in one of {', '.join(_WRITERS)}, but got {output}.")
    storage.check_file_output(output, is_ours, "a table that was labelled", overwrite)


def _values(found: Prediction, multilabel: bool) -> tuple[object, object]:
    probabilities = [round(found.probabilities[label], 4) for label in found.labels]
    if multilabel:
        return found.labels, probabilities
    return found.labels[0], probabilities[0]


def _new_name(name: str, taken: list[str]) -> str:
    while name in taken:
        name += "_"
    return name


def _read(
    file: str, trained_on: Columns, text_column: str | None, id_field: str | None
) -> _NewTexts:
    opened = InputFile(file)
    named = [*(text_column or "").split(","), id_field or ""]
    expected = [name for name in [*named, *trained_on.labels, *trained_on.texts] if name]
    layout: Layout | None
    if labelled_texts.is_fasttext(opened):
        layout = Layout("delimited", "\t")
        rows = list(labelled_texts.fasttext_records(opened))
        names = ["label", "text"]
    elif text_column or id_field or _is_table(opened, trained_on):
        usual = [*labelled_texts.LABEL_NAMES, *labelled_texts.TEXT_NAMES]
        table = records.read_table(opened, [*expected, *usual], guess_header=False)
        layout = table.layout
        rows = list(table.records)
        names = records.field_names(row.fields for row in rows)
    else:
        lines = [line.text for line in opened.lines() if line.text.strip()]
        return _NewTexts(None, [{"text": line} for line in lines], lines)
    if not rows:
        return _NewTexts(layout, [], [])

    text_names = _text_names(file, names, rows, trained_on, text_column)
    texts = [labelled_texts.text_of(row, text_names) for row in rows]
    if id_field is None:
        return _NewTexts(layout, [dict(row.fields) for row in rows], texts)
    id_name = records.find_name(id_field, names)
    if id_name is None:
        raise _no_column(file, id_field, "--id_field", names)
    return _NewTexts(layout, [{id_name: field_value(row.fields, id_name)} for row in rows], texts)


def _is_table(file: InputFile, trained_on: Columns) -> bool:
    """As against plain text, whose lines may well hold commas."""
    if records.format_of(file) != "delimited" or file.suffix in (".csv", ".tsv"):
        return True
    lines = [line.strip() for line in file.start.split("\n")[:100] if line.strip()]
    if not lines:
        return False
    headers = ([cell.strip('" ') for cell in lines[0].split(mark)] for mark in records.SEPARATORS)
    has_header = any(len(cells) > 1 and _all_among(trained_on.texts, cells) for cells in headers)
    return has_header or all("\t" in line for line in lines)


def _text_names(
    file: str, names: list[str], rows: list[Record], trained_on: Columns, text_column: str | None
) -> list[str]:
    if text_column:
        chosen = named_fields(text_column, names)
        if not chosen:
            raise _no_column(file, text_column, "--text_column", names)
        return chosen
    if _all_among(trained_on.texts, names):
        return trained_on.texts
    usual = labelled_texts.first_present(labelled_texts.TEXT_NAMES, names)
    if usual or len(names) == 1:
        return usual or names
    is_headerless = names[0] == "column 1"
    if trained_on.texts and is_headerless:  # its first row may be a header that we do not know
        raise _no_column(file, ",".join(trained_on.texts), "--text_column", names)
    prose = [name for name in names if _holds_prose(rows, name)]
    if len(prose) == 1 or (prose and is_headerless):
        return prose
    raise _no_column(file, ",".join(trained_on.texts) or "text", "--text_column", names)


def _all_among(wanted: list[str], names: Iterable[str]) -> bool:
    listed = list(names)
    return bool(wanted) and all(records.find_name(name, listed) for name in wanted)


def _holds_prose(rows: list[Record], name: str) -> bool:
    texts = [labelled_texts.text_of(row, [name]) for row in rows[: records.SAMPLE_RECORDS]]
    return 2 * sum(map(is_prose, texts)) > len(texts)


def _no_column(file: str, name: str, flag: str, names: list[str]) -> HilbertError:
    return HilbertError(
        f"{file} has no column {name!r}. Pass {flag} with one of: {', '.join(names):.300}."
    )
