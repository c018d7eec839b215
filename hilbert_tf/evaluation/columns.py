"""Finding a benchmark's columns in a table of records."""

import re
import unicodedata
from collections.abc import Sequence

from hilbert_tf.errors import HilbertError
from hilbert_tf.io.records import Table, field_value, find_name
from hilbert_tf.io.tables.cells import Record, cell_label

TEXT_NAMES = ("text", "sentence", "question", "context")


def column(table: Table, names: Sequence[str], file: str) -> str:
    """The first of these names that the table has, as it spells it."""
    for name in names:
        found = find_name(name, table.names)
        if found is not None:
            return found
    raise HilbertError(
        f"{file} has no column `{names[0]}`, but only {', '.join(table.names):.200}. Name it so."
    )


def cell(record: Record, name: str) -> str:
    """Stripped, and in NFC. Empty if the record lacks it."""
    return _tidy(field_value(record.fields, name))


def listed(record: Record, name: str) -> list[str]:
    """The items of a list, or of a cell that has ; or | or else commas between them."""
    value = field_value(record.fields, name)
    if not isinstance(value, list):
        text = _tidy(value)
        value = re.split("[;|]", text) if re.search("[;|]", text) else text.split(",")
    return [item for item in map(_tidy, value) if item]


def _tidy(value: object) -> str:
    return unicodedata.normalize("NFC", cell_label(value))
