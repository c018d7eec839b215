"""What the page holds of a model's groups: the ranking, and each word's path and evidence."""

import calendar
from collections.abc import Sequence

import numpy as np

from hilbert_tf.corpus.labels import Label, group_number
from hilbert_tf.corpus.sources import Corpus
from hilbert_tf.errors import HilbertError
from hilbert_tf.groups.changes import Change, compare_groups, verdict
from hilbert_tf.groups.evidence import evidence_in
from hilbert_tf.groups.examples import EXAMPLES, Citation, cells_of, find_examples
from hilbert_tf.groups.grouped_text import reading_options
from hilbert_tf.groups.paths import Paths, grouped_model, paths_of, shifts_of
from hilbert_tf.groups.significance import FLAGGED, MIN_COUNT
from hilbert_tf.model.embeddings import Embeddings
from hilbert_tf.model.word_vectors import WordVectors
from hilbert_tf.report.packing import Data
from hilbert_tf.report.word_list import WordList
from hilbert_tf.text.values import listed_words

PATH_BYTES = 2_500_000
BYTES_A_GROUP = 4
BYTES_A_CELL = 36
EXAMPLE_BYTES = 4_500_000
YEARS = range(100, 3000)


def group_data(
    source: WordVectors,
    listed: WordList,
    groups: Sequence[Label],
    words: Sequence[str],
    corpus: Corpus | None,
) -> Data:
    """The arguments are those of `write_report`. Without a corpus, it holds none of the text."""
    model = grouped_model(source)
    shifts = shifts_of(model)
    if len(groups) not in (0, 2):
        raise HilbertError("--groups must be two different groups.")
    asked = model.vocabulary.rows(listed_words(words))
    labels = model.groups
    pair = [group_number(labels, group) for group in groups or (labels[0], labels[-1])]
    try:
        changes = compare_groups(model, *(labels[group] for group in pair), explain=0)
        finding = verdict(changes)
    except HilbertError as error:
        if groups:
            raise
        changes = []
        finding = str(error)
    ranked = model.vocabulary.rows([change.word for change in changes])
    followed = _followed(model, np.concatenate([asked, ranked, np.arange(listed.size)]), len(asked))
    paths = paths_of(model, followed, np.arange(len(labels)))
    width = model.metadata["counts"].get("group_width")
    return {
        "names": [span_name(label, width) for label in labels],
        "tokens": shifts.frequencies.sum(axis=0).tolist(),
        "pair": pair,
        "verdict": finding,
        "flagged": FLAGGED,
        "min_count": MIN_COUNT,
        "asked": listed.numbers(asked),
        "ranking": _ranking(changes, listed.numbers(ranked)),
        "evidence": _evidence(model, listed, ranked[np.isin(ranked, followed)], pair),
        "paths": _paths(model, listed, followed, paths),
        "examples": None if corpus is None else _examples(model, corpus, followed, paths, pair),
    }


def span_name(label: str, width: float | None) -> str:
    """What a bin of `--group_width` holds. Its label is only where it starts."""
    if not width:
        return label
    start = float(label)
    if int(start) in YEARS and width == int(width):
        return label if width == 1 else f"{label}–{int(start + width) - 1}"
    months = round(12 * width, 3)
    if int(start) in YEARS and months == int(months):
        first = round(12 * start)
        ends = [divmod(month, 12) for month in (first, first + int(months) - 1)]
        names = (f"{calendar.month_abbr[month + 1]} {year}" for year, month in ends)
        return "–".join(dict.fromkeys(names))
    return f"{label} to under {start + width:.15g}"


def _followed(model: Embeddings, wanted: np.ndarray, least: int) -> np.ndarray:
    """As many of these rows, from the first, as there is room for the paths of."""
    rows = np.array(list(dict.fromkeys(wanted.tolist())))
    cells = np.count_nonzero(shifts_of(model).frequencies[rows] >= MIN_COUNT, axis=1)
    costs = BYTES_A_GROUP * len(model.groups) + BYTES_A_CELL * cells
    return rows[: max(least, int(np.searchsorted(np.cumsum(costs), PATH_BYTES)))]


def _ranking(changes: list[Change], numbers: np.ndarray) -> Data:
    def column(name: str, dtype: type) -> np.ndarray:
        return np.array([getattr(change, name) for change in changes], dtype)

    return {
        "words": numbers,
        **{name: column(name, np.float32) for name in ("score", "distance", "chance")},
        **{name: column(name, np.float64) for name in ("p_value", "q_value")},
        **{name: column(name, np.uint32) for name in ("first_times", "second_times")},
    }


def _evidence(model: Embeddings, listed: WordList, rows: np.ndarray, pair: list[int]) -> Data:
    first, second = pair
    return {
        "words": listed.numbers(rows),
        "fell": listed.numbers(evidence_in(model, rows, first, second).contexts),
        "rose": listed.numbers(evidence_in(model, rows, second, first).contexts),
    }


def _paths(model: Embeddings, listed: WordList, followed: np.ndarray, paths: Paths) -> Data:
    """`reach` is two deviations of a distance that chance alone gives, or NaN if it is unknown."""
    shifts = shifts_of(model)
    rows = followed[paths.owners]
    reach = 2 * np.sqrt(2 / shifts.freedom[rows]) * paths.chance
    is_known = shifts.is_testable(rows, paths.groups) & shifts.is_testable(rows, paths.origins)
    return {
        "words": listed.numbers(followed),
        "times": shifts.frequencies[followed].astype(np.uint32),
        "starts": np.searchsorted(paths.owners, np.arange(len(followed) + 1)).astype(np.uint32),
        "groups": paths.groups.astype(np.uint16),
        "origins": paths.origins.astype(np.uint16),
        "distance": paths.distance.astype(np.float32),
        "reach": np.where(is_known, reach, np.nan).astype(np.float32),
        "neighbours": listed.numbers(paths.neighbours),
    }


def _examples(
    model: Embeddings, corpus: Corpus, followed: np.ndarray, paths: Paths, pair: list[int]
) -> Data:
    """Each cell's sentences, which count from 1, for as many words as there is room for."""
    cells = cells_of(model, followed[paths.owners], paths.groups, pair)
    compared = [model.groups[group] for group in pair]
    found = find_examples(model, corpus, reading_options(model, None), cells, compared)
    numbers = np.zeros((len(found), EXAMPLES), np.uint32)
    sentences: dict[tuple[str, int], int] = {}
    citations: dict[Citation, int] = {}
    size = 0
    filled = 0
    for cell, examples in enumerate(found):
        starts_a_word = paths.owners[cell] != paths.owners[cell - 1]
        if size > EXAMPLE_BYTES and starts_a_word:
            break
        shown = EXAMPLES if paths.groups[cell] in pair else 1
        for place, (text, citation) in enumerate(examples[:shown]):
            if citation not in citations:
                citations[citation] = len(citations)
                size += len(str(citation).encode())
            key = text, citations[citation]
            if key not in sentences:
                sentences[key] = len(sentences) + 1
                size += len(text.encode())
            numbers[cell, place] = sentences[key]
        filled += 1
    return {
        "sentences": list(sentences),
        "citations": list(citations),
        "numbers": numbers[:filled],
    }
