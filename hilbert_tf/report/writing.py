"""One HTML file that shows what a model has learnt, or compares two."""

import json
import math
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar

from hilbert_tf.analysis import word_table
from hilbert_tf.analysis.senses import discourse_atoms
from hilbert_tf.corpus.sources import Corpus
from hilbert_tf.counts.table import Counts, as_counts
from hilbert_tf.errors import HilbertError
from hilbert_tf.evaluation.suite import Sources, Suite
from hilbert_tf.extras import require
from hilbert_tf.io import storage
from hilbert_tf.io.storage import PathLike
from hilbert_tf.model.embeddings import Embeddings
from hilbert_tf.model.foreign.loading import Source, as_vectors
from hilbert_tf.model.transforms import plain_vectors
from hilbert_tf.model.word_vectors import WordVectors
from hilbert_tf.report import quality_sections, space_sections, word_map
from hilbert_tf.report.group_sections import group_sections
from hilbert_tf.report.sections import Section, Subject
from hilbert_tf.report.word_index import search_index
from hilbert_tf.runtime.progress import progress_bar

START = b'<!DOCTYPE html>\n<html lang="en" data-generator="hilbert_tf">'
ATOM_WORDS = 10_000

Found = TypeVar("Found")


def write_report(
    models: Source | Sequence[Source],
    output: PathLike,
    *,
    counts: Counts | PathLike | None = None,
    held_out: Counts | PathLike | None = None,
    similarity: Sources = (),
    analogy: Sources = (),
    table: PathLike | None = None,
    groups: Sequence[Any] = (),
    words: Sequence[str] = (),
    corpus: Corpus | None = None,
    overwrite: bool = False,
) -> None:
    """Writes a page that needs no network. A section that lacks its data says so.

    Args:
        models: A model, a model folder or another tool's file; or a list of two, to compare.
        counts: Those that the model was trained on.
        held_out: Counts of other text, made with the same options.
        similarity, analogy: Benchmark files, as for `evaluate`.
        table: A CSV file to write as well, with a row of figures for each word.
        groups, corpus: For a first model that has groups, as in `compare_groups`.
        words: Those whose paths through its groups to draw. Default: the most changed.

    Raises:
        HilbertError: If the `report` extra is not installed, there are more than two models, or an
            output exists and is not an earlier one that `overwrite` lets it replace.
    """
    require("report", "The report", "jinja2", "matplotlib")
    given: list[Any] = list(models) if isinstance(models, list | tuple) else [models]
    if len(given) not in (1, 2):
        raise HilbertError(f"A report is of one model or two, but got {len(given)}.")
    _check_output(Path(output).expanduser(), START, overwrite)
    if table:
        _check_output(Path(table).expanduser(), word_table.START, overwrite)
    subject = Subject(
        models=dict(zip(_names(given), map(as_vectors, given), strict=True)),
        counts=None if counts is None else as_counts(counts),
        held_out=None if held_out is None else as_counts(held_out),
        suite=Suite(similarity, analogy) if similarity or analogy else None,
    )
    first = subject.first
    of_groups = []
    if groups or words or corpus is not None or getattr(first, "groups", ()):
        of_groups = group_sections(first, groups, words, corpus)
    with storage.staged(output) as file:
        file.write_bytes(_page(subject, of_groups).encode(errors="xmlcharrefreplace"))
    if table:
        with storage.staged(table) as file:
            file.write_bytes(word_table.word_table(subject.models))


def _page(subject: Subject, of_groups: list[Section]) -> str:
    import jinja2

    plans = [*quality_sections.SECTIONS, *space_sections.SECTIONS]
    if len(subject.models) == 2:
        plans = [*space_sections.COMPARISONS, *plans]
    sections = list(of_groups)
    senses = Section("Senses", "")
    mapping = Section("Map", "")
    indexes = {}
    with progress_bar("Analysing", len(plans) + len(subject.models) + 1) as advance:
        for plan in plans:
            section = Section(plan.title, plan.reading)
            _attempt(section, plan.fill, subject, section)
            sections.append(section)
            advance(note=plan.title)
        for name, model in subject.models.items():
            among = ATOM_WORDS // len(subject.models)
            atoms = _attempt(senses, discourse_atoms, model, None, among)
            indexes[name] = search_index(model, atoms, 1 / len(subject.models))
            advance(note="Search")
        places = _attempt(mapping, word_map.word_map, plain_vectors(subject.first))
        filled = [section for section in sections if not section.is_empty]
        advance(note=f"{len(filled)} analyses")
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "page"), autoescape=True, trim_blocks=True
    )
    environment.filters["cell"] = _cell
    # Escaped, no word can end the script element that holds it.
    index = json.dumps(list(indexes.items()), separators=(",", ":")).replace("<", "\\u003c")
    return environment.get_template("report.html").render(
        models={name: _facts(model) for name, model in subject.models.items()},
        sections=filled,
        missing=[each for each in (senses, mapping, *sections) if each.left_out and each.is_empty],
        places=places,
        map=word_map,
        index=index,
    )


def _attempt(section: Section, analyse: Callable[..., Found], *arguments: object) -> Found | None:
    """If the analysis is refused, the section keeps the reason."""
    try:
        return analyse(*arguments)
    except HilbertError as error:
        section.left_out.append(str(error))
        return None


def _names(models: Sequence[Source]) -> list[str]:
    """Short, because charts show them, and with no folders, because reports are passed on."""
    names = [
        Path(model).resolve().name[-24:].lstrip("_")
        if isinstance(model, str | os.PathLike)
        else "model"
        for model in models
    ]
    return names if len(set(names)) == len(names) else [f"{names[0]} 1", f"{names[1]} 2"]


def _facts(model: WordVectors) -> str:
    facts = [f"{len(model):,} words", f"{model.dim} dimensions"]
    if isinstance(model, Embeddings) and model.context != "none":
        training = model.metadata.get("training", {})
        facts += [f"--context={model.context}"]
        facts += [
            f"--{name}={training[name]}" for name in ("model", "objective") if name in training
        ]
    if model.geometry:
        facts.append("shapes and maps are of its points taken as plain vectors")
    return ", ".join(facts)


def _cell(value: object) -> str:
    if isinstance(value, float):
        return "" if math.isnan(value) else f"{value:.3f}"
    if isinstance(value, int):
        return f"{value:,}"
    return "" if value is None else str(value)


def _check_output(path: Path, start: bytes, overwrite: bool) -> None:
    def is_ours() -> bool:
        with path.open("rb") as file:
            return file.read(len(start)) == start

    storage.check_file_output(path, is_ours, "a report of ours", overwrite)
