"""One HTML file that shows what a model has learnt, or compares two."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import cast

from hilbert_tf.analysis import word_table
from hilbert_tf.corpus.labels import Label
from hilbert_tf.corpus.sources import Corpus
from hilbert_tf.counts.table import Counts, as_counts
from hilbert_tf.errors import HilbertError
from hilbert_tf.evaluation.suite import Sources, Suite
from hilbert_tf.io import storage
from hilbert_tf.io.storage import PathLike
from hilbert_tf.model.foreign.loading import Source, as_vectors
from hilbert_tf.report import packing
from hilbert_tf.report.contents import GroupChoices, contents
from hilbert_tf.report.subject import Subject


def write_report(
    models: Source | Sequence[Source],
    output: PathLike,
    *,
    counts: Counts | PathLike | None = None,
    held_out: Counts | PathLike | None = None,
    similarity: Sources = (),
    analogy: Sources = (),
    table: PathLike | None = None,
    groups: Sequence[Label] = (),
    words: Sequence[str] = (),
    corpus: Corpus | None = None,
    overwrite: bool = False,
) -> None:
    """Writes a page that needs no network. A section that lacks its data says so.

    The page holds sentences of the corpus, with their records' short fields, only if `corpus` is
    given.

    >>> ht.analysis.write_report("saved_models/news", "news.html", overwrite=True)

    Args:
        models: A model, a model folder or another tool's file; or a list of two, to compare.
        counts: Those that the model was trained on.
        held_out: Counts of other text, made with the same options.
        similarity, analogy: Benchmark files, as for `evaluate`.
        table: A CSV file to write as well, with a row of figures for each word.
        groups, corpus: For a first model that has groups, as in `compare_groups`.
        words: Those whose paths through its groups come first. Default: the most changed.

    Raises:
        HilbertError: If there are more than two models, or an output exists and is not an earlier
            one that `overwrite` lets it replace.
    """
    given = list(models) if isinstance(models, list | tuple) else [cast(Source, models)]
    if len(given) not in (1, 2):
        raise HilbertError(f"A report is of one model or two, but got {len(given)}.")
    _check_output(Path(output).expanduser(), packing.START, overwrite)
    if table:
        _check_output(Path(table).expanduser(), word_table.START, overwrite)
    subject = Subject(
        models=dict(zip(_names(given), map(as_vectors, given), strict=True)),
        counts=None if counts is None else as_counts(counts),
        held_out=None if held_out is None else as_counts(held_out),
        suite=Suite(similarity, analogy) if similarity or analogy else None,
    )
    data = contents(subject, GroupChoices(groups, words, corpus))
    with storage.staged(output) as file:
        file.write_bytes(packing.page(" and ".join(subject.models), data))
    if table:
        with storage.staged(table) as file:
            file.write_bytes(word_table.word_table(subject.models))


def _names(models: Sequence[Source]) -> list[str]:
    """Short, because charts show them, and with no folders, because reports are passed on."""
    names = [
        Path(model).resolve().name[-24:].lstrip("_")
        if isinstance(model, str | os.PathLike)
        else "model"
        for model in models
    ]
    return names if len(set(names)) == len(names) else [f"{names[0]} 1", f"{names[1]} 2"]


def _check_output(path: Path, start: bytes, overwrite: bool) -> None:
    def is_ours() -> bool:
        with path.open("rb") as file:
            return file.read(len(start)) == start

    storage.check_file_output(path, is_ours, "a report of ours", overwrite)
