"""All the data of the page, from the analyses of its models."""

import functools
from collections.abc import Sequence
from typing import NamedTuple

from hilbert_tf.analysis.senses import discourse_atoms
from hilbert_tf.corpus.labels import Label
from hilbert_tf.corpus.sources import Corpus
from hilbert_tf.model.embeddings import Embeddings
from hilbert_tf.model.transforms import flattened
from hilbert_tf.report import (
    comparison_sections,
    overview,
    quality_sections,
    scores,
    space_sections,
)
from hilbert_tf.report.blank_tables import blank_tables, fillable
from hilbert_tf.report.group_data import group_data
from hilbert_tf.report.nearest_words import nearest_words
from hilbert_tf.report.packing import Data, as_json
from hilbert_tf.report.sections import Check, Section
from hilbert_tf.report.subject import Subject
from hilbert_tf.report.text_rules import spelling_rules, splitting_rules
from hilbert_tf.report.word_index import word_index, word_list
from hilbert_tf.report.word_map import word_map
from hilbert_tf.runtime.progress import progress_bar

DATA_BYTES = 17_000_000  # what is left of it goes to the tables that fill a blank
ATOM_WORDS = 10_000


class GroupChoices(NamedTuple):
    """As `write_report` takes them."""

    groups: Sequence[Label]
    words: Sequence[str]
    corpus: Corpus | None


def contents(subject: Subject, choices: GroupChoices) -> Data:
    """Groups, the map and blanks are of the first model."""
    first = subject.first
    first_name = next(iter(subject.models))
    share = 1 / len(subject.models)
    lists = {name: word_list(model, share) for name, model in subject.models.items()}
    outlines = {
        "scores": scores.SECTIONS,
        "comparison": comparison_sections.SECTIONS if len(subject.models) == 2 else [],
        "details": [*space_sections.SECTIONS, *quality_sections.SECTIONS],
    }
    senses = Section("Senses", "")
    mapping = Section("The map", "")
    filling = Section("Filling a blank", "")
    data: Data = {}
    with progress_bar("Analysing", len(outlines) + 2 * len(subject.models) + 2) as advance:
        has_groups = isinstance(first, Embeddings) and first.groups
        if has_groups or choices.groups or choices.words or choices.corpus is not None:
            data["groups"] = group_data(first, lists[first_name], *choices)
        advance(note="scores")

        sections = {}
        for view, outline in outlines.items():
            sections[view] = [plan.carried_out(subject) for plan in outline]
            advance(note="words")

        indexes = []
        for name, model in subject.models.items():
            nearest = nearest_words(model, lists[name].size)
            if name == first_name:
                place = functools.partial(word_map, flattened(model), nearest.rows)
                data["map"] = mapping.attempt(place)
            advance(note="senses")
            among = int(share * ATOM_WORDS)
            atoms = senses.attempt(functools.partial(discourse_atoms, model, among=among))
            index = word_index(model, lists[name], nearest, atoms)
            indexes.append({"name": name, **index, **spelling_rules(model)})
            advance(note="blanks")

        data |= {"models": indexes, "sections": sections, "overview": _overview(subject)}
        with_order = filling.attempt(lambda: fillable(first))
        if with_order is not None:
            size = lists[first_name].size
            data["splitting"] = splitting_rules(first, set(first.words[:size]))
            room = DATA_BYTES - len(as_json(data).encode(errors="replace"))
            data["blanks"] = blank_tables(with_order, size, room)
        data["other_sections"] = [senses, mapping, filling]
        advance(note="written")
    return data


def _overview(subject: Subject) -> Data:
    checks: list[Check] = []
    for name, model in subject.models.items():
        for check in overview.checks(model):
            checks.append(check._replace(title=subject.about(name, check.title)))
    return {
        "summaries": list(map(overview.summary, subject.models.values())),
        "checks": checks,
        "samples": [
            overview.samples(model, subject.about(name, "Some words, from common to rare"))
            for name, model in subject.models.items()
        ],
    }
