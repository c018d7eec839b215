"""Texts with a label each: TSV, CSV or TensorFlow Datasets."""

import collections
import itertools
from typing import NamedTuple

from hilbert_tf.corpus.formats import datasets
from hilbert_tf.downstream.options import ClassifyOptions
from hilbert_tf.downstream.tables import Row, read_rows
from hilbert_tf.errors import HilbertError

_LABEL_HEADS = ("label", "labels", "class", "class index", "category", "sentiment", "target")
_TEXT_HEADS = ("text", "sentence", "review", "tweet", "content", "document")
_ROWS_ABOVE_A_HEADER = 5


class LabelledText(NamedTuple):
    text: str
    label: str
    place: str


def read_table(file: str, options: ClassifyOptions) -> list[LabelledText]:
    """Without a header, the first column is the label and the others are the text."""
    rows = [(line, cells) for line, cells in read_rows(file) if cells]
    start, label_at, text_at = _layout(file, rows, options)
    texts = []
    for line, cells in rows[start:]:
        if start and any(cells[len(rows[start - 1][1]) :]):
            raise HilbertError(
                f"{file}, line {line} has more cells than the header. Put a text that holds the "
                "separator in quotes."
            )
        label = cells[label_at] if label_at < len(cells) else ""
        others = (at for at in range(len(cells)) if at != label_at and text_at in (None, at))
        text = " ".join(filter(None, (cells[at] for at in others)))
        if not (label and text):
            raise HilbertError(
                f"{file}, line {line}: {' '.join(cells).strip()[:60]!r} has no "
                f"{'text' if label and len(cells) > 1 else 'label'}. Give each row a label and a "
                "text, separated by a tab or a comma."
            )
        texts.append(LabelledText(text, label, f"{file}, line {line}"))
    times = collections.Counter(text.label for text in texts)
    if not start and len(texts) > 20 and times[texts[0].label] == 1:
        _refuse_odd_first_row(texts[0], list(times.values()))
    return texts


def read_dataset(source: str, split: str, options: ClassifyOptions) -> list[LabelledText]:
    """`tfds:NAME` gives `split`, and `tfds:NAME@SPLIT` another."""
    source, _, chosen = source.partition("@")
    features, examples = datasets.open_split(source, chosen or split, options.tfds_data_dir)
    text = datasets.text_feature(source, features, options.text_column, "--text_column")
    label = options.label_column or "label"
    if label not in features or not hasattr(features[label], "int2str"):
        raise HilbertError(f"{source} has no class label {label!r}. Pass --label_column.")
    texts = []
    for number, example in enumerate(itertools.chain(*datasets.batches(source, examples)), 1):
        place = f"{source}, example {number} of {chosen or split}"
        if example[label] < 0:
            raise HilbertError(f"{place} has no label. Choose a labelled split, with @SPLIT.")
        name = features[label].int2str(int(example[label]))
        texts.append(LabelledText(datasets.as_text(source, [example[text]]), name, place))
    return texts


def _layout(file: str, rows: list[Row], options: ClassifyOptions) -> tuple[int, int, int | None]:
    """The first row of data, the label's column, and the text's if a header singles one out."""
    labels = [options.label_column.lower()] if options.label_column else _LABEL_HEADS
    texts = [options.text_column.lower()] if options.text_column else _TEXT_HEADS
    for at, (_, cells) in enumerate(rows[:_ROWS_ABOVE_A_HEADER]):
        heads = [cell.lower() for cell in cells]
        label = next((heads.index(name) for name in labels if name in heads), None)
        text = next((heads.index(name) for name in texts if name in heads), None)
        if label is not None and (text is not None or not options.text_column):
            return at + 1, label, text
        if text is not None and len(heads) == 2 and not options.label_column:
            return at + 1, 1 - text, text
        if len(list(filter(None, cells))) > 1:  # not a title, so the data has begun
            break
    if named := [name for name in (options.label_column, options.text_column) if name]:
        raise HilbertError(
            f"{file} has no header row with {' and '.join(map(repr, named))} and a label column. "
            "Check --label_column and --text_column."
        )
    return 0, 0, None


def _refuse_odd_first_row(first: LabelledText, times: list[int]) -> None:
    if times.count(1) == 1 or times.count(1) > sum(times) / 2:
        raise HilbertError(
            f"{first.place}: no other row has the label {first.label[:40]!r}, so this may be a "
            "header. If it is, name the labels' column with --label_column; if not, move the row."
        )
