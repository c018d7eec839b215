"""Cells that hold several labels, such as `billing;refund`."""

import collections
import re
from collections.abc import Sequence

from hilbert_tf.downstream.labelled_texts import FEWEST_ROWS_TO_JUDGE, LabelledText, tidy_label
from hilbert_tf.errors import HilbertError
from hilbert_tf.log import logger

USUAL_SEPARATORS = ";|,"

_DECIMAL = re.compile(r"-?\d+(,\d+)?")


def separator_of(rows: Sequence[LabelledText]) -> str:
    """The usual separator whose parts recur as labels do, or "".

    They do if there are fewer parts than distinct cells, as there are not in "Food, drink" and
    "Sport", or in paths such as "news|sport".

    Raises:
        HilbertError: If the labels may as well be numbers with a decimal comma.
    """
    cells = {label for row in rows for label in row.labels}

    def parts(separator: str) -> int:
        return len({part for cell in cells for part in _parts(cell, separator)})

    separator = min(USUAL_SEPARATORS, key=parts)
    if parts(separator) >= len(cells):
        return ""
    row = next(row for row in rows if any(separator in label for label in row.labels))
    if all(map(_DECIMAL.fullmatch, cells)):
        raise HilbertError(
            f"{row.place}: {row.labels[0]!r} may be one number or two labels. Pass "
            '--label_separator="," for two, or --label_separator="" for one.'
        )
    logger.info("A text may have several labels, with %r between them.", separator)
    return separator


def with_labels_parted(rows: Sequence[LabelledText], separator: str) -> list[LabelledText]:
    if not separator:
        return list(rows)
    parted = []
    for row in rows:
        labels = (part for cell in row.labels for part in _parts(cell, separator))
        parted.append(row._replace(labels=list(dict.fromkeys(labels))))
    return parted


def check_labels_recur(rows: Sequence[LabelledText]) -> None:
    """Raises if most rows have a label of their own, so that nothing could be learnt or scored."""
    times = collections.Counter(label for row in rows for label in row.labels)
    alone = [row for row in rows if row.labels and all(times[each] == 1 for each in row.labels)]
    if len(rows) > FEWEST_ROWS_TO_JUDGE and len(alone) > len(rows) / 2:
        raise HilbertError(
            f"{alone[0].place}: no other row has the label {alone[0].labels[0][:40]!r}, and "
            f"{len(alone):,} of {len(rows):,} rows are like that. If a cell holds several labels, "
            "pass --label_separator; if the labels are elsewhere, --label_column; and if they are "
            "right, pass --dev."
        )


def _parts(cell: str, separator: str) -> list[str]:
    return list(filter(None, map(tidy_label, cell.split(separator))))
