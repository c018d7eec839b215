"""A row of figures for each word, for a spreadsheet."""

import csv
import io
import re
from collections.abc import Mapping

import numpy as np

from hilbert_tf.analysis.alignment import procrustes
from hilbert_tf.analysis.comparison import neighbour_overlap
from hilbert_tf.model.word_vectors import WordVectors

START = "\ufeffword,rank,length".encode()  # with a BOM, Excel reads it as UTF-8

# Any other word could be taken for a formula, a number, a date or a truth value.
_SAFE = re.compile(r"(?!(true|false)$)[^\W\d_]+(['’ -][^\W\d_]+)*", re.I)


def as_text(word: str) -> str:
    """A word that is not plain letters gets a leading apostrophe, which marks it as text."""
    return word if _SAFE.fullmatch(word) else f"'{word}"


def word_table(models: Mapping[str, WordVectors]) -> bytes:
    """A CSV file of the first model's words, compared with those of any second model."""
    first, *others = models.values()
    columns = {}
    if others and any(word in others[0] for word in first.words):
        columns["neighbour_overlap"] = neighbour_overlap(first, others[0])
        columns["cosine_after_rotation"] = procrustes(first, others[0]).cosines
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(["word", "rank", "length", *columns])
    lengths = np.linalg.norm(first.table("vector"), axis=1).tolist()
    for rank, (word, length) in enumerate(zip(first.words, lengths, strict=True), 1):
        figures = [length, *(column.get(word) for column in columns.values())]
        cells = ["" if figure is None else f"{figure:.4f}" for figure in figures]
        writer.writerow([as_text(word), rank, *cells])
    return text.getvalue().encode("utf-8-sig", "replace")
