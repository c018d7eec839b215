"""The report's answer to "what differs between the groups?"."""

import math
from collections.abc import Sequence

import numpy as np

from hilbert_tf.arrays import unit
from hilbert_tf.corpus.labels import Label, as_label, group_number
from hilbert_tf.corpus.sources import Corpus
from hilbert_tf.errors import HilbertError
from hilbert_tf.groups.changes import Change, compare_groups, verdict
from hilbert_tf.groups.paths import Stage, grouped_model, shifts_of, vectors_by_group, word_paths
from hilbert_tf.model.embeddings import Embeddings
from hilbert_tf.model.word_vectors import WordVectors
from hilbert_tf.report.sections import Section, Table
from hilbert_tf.text.values import listed_words

RANKED = 20  # words
PATHS = 3
MOST_NAMED = 8  # groups, in a picture
NEIGHBOURS_DRAWN = 3  # of each named group
LONGEST_LABEL = 20
LABEL_SIZE = 0.2, 0.06  # as shares of a map's width and height
ORANGE = "#c2410c"
GREY = "#9aa7b1"
LIGHT_GREY = "#dde2e6"


def group_sections(
    source: WordVectors, groups: Sequence[Label], words: Sequence[str], corpus: Corpus | None
) -> list[Section]:
    """The paths of `words` first. Without any, those of the most changed come after the ranking."""
    model = grouped_model(source)
    if len(groups) not in (0, 2):
        raise HilbertError("--groups must be two different groups.")
    asked = [_path(model, word) for word in listed_words(words)]
    first, second = map(as_label, groups or (model.groups[0], model.groups[-1]))
    ranking = Section(f"Words that differ: {first} and {second}", "")
    try:
        changes = compare_groups(model, first, second, explain=RANKED, corpus=corpus)
    except HilbertError as error:
        if groups or corpus:
            raise
        ranking.left_out.append(str(error))
        return [*asked, ranking]
    ranking.reading = (
        f"{verdict(changes)} Distance is what is left once chance, which comes from how much "
        "documents disagree within a group, is taken away. Open a word for its evidence."
    )
    ranking.tables.append(_ranking_table(changes[:RANKED], first, second))
    ranking.tables.extend(_evidence(change, first, second) for change in changes[:RANKED])
    if asked:
        return [*asked, ranking]
    return [ranking, *(_path(model, change.word) for change in changes[:PATHS])]


def _ranking_table(changes: list[Change], first: str, second: str) -> Table:
    heads = ["word", "score", "distance", "chance", "q", f"in {first}", f"in {second}"]
    rows = [
        [
            change.word,
            change.score,
            change.distance,
            change.chance,
            change.q_value,
            change.first_times,
            change.second_times,
        ]
        for change in changes
    ]
    return Table(heads, rows)


def _evidence(change: Change, first: str, second: str) -> Table:
    rows = [
        ["more often near", ", ".join(change.fell), ", ".join(change.rose)],
        ["similar", ", ".join(change.first_neighbours), ", ".join(change.second_neighbours)],
    ]
    for one, other in zip(change.first_examples, change.second_examples, strict=False):
        rows.append(["example", one, other])
    return Table(["", first, second], rows, summary=change.word)


def _path(model: Embeddings, word: str) -> Section:
    stages = word_paths(model, word)
    section = Section(
        f"The path of “{word}”",
        "First, the word in each group, and the words that it moves towards; only directions are "
        "to scale. Then, its distance from the first group where it is well attested. Chance "
        "seldom goes beyond the grey band, which is left out where too few documents use the word.",
    )
    used = [number for number, stage in enumerate(stages) if not math.isnan(stage.distance)]
    if len(used) > 1:
        shown = [stages[number] for number in used]
        _draw_map(section, model, shown, vectors_by_group(model, word)[used])
        _draw_distances(section, model, shown, np.array(used))
    else:
        section.left_out.append("the pictures: under two groups use the word enough.")
    rows = [
        [stage.group, stage.times, stage.distance, stage.chance, ", ".join(stage.neighbours)]
        for stage in stages
    ]
    section.tables.append(Table(["group", "times", "distance", "chance", "similar"], rows))
    return section


def _draw_map(section: Section, model: Embeddings, stages: list[Stage], path: np.ndarray) -> None:
    named = _named_groups(len(stages))
    neighbours = (word for at in named for word in stages[at].neighbours[:NEIGHBOURS_DRAWN])
    near = list(dict.fromkeys(neighbours))
    own = _centred(path)
    if not near or np.abs(own).max() < 1e-5:
        section.left_out.append("the map: the word's vector does not move.")
        return
    others = _centred(model[near])
    # The plane is the path's own, and each cloud fills it: the word is far from all others alike.
    plane = np.linalg.svd(np.vstack([own, 1e-3 * others]), full_matrices=False).Vh[:2]
    points = np.vstack([0.7 * _projected(own, plane), _projected(others, plane)])
    labels = {at: stages[at].group for at in named} | dict(enumerate(near, len(path)))
    extent = np.ptp(points, axis=0) + 1e-9
    with section.chart("", "") as axes:
        axes.plot(*points[: len(path)].T, _line_style(model), color=ORANGE)
        taken: list[np.ndarray] = []
        for at, text in labels.items():
            place = points[at] / extent
            if any(np.all(np.abs(place - other) <= LABEL_SIZE) for other in taken):
                continue
            taken.append(place)
            axes.plot(*points[at], ".", color=GREY, zorder=0)
            axes.annotate(
                text[:LONGEST_LABEL],
                tuple(points[at]),
                weight="bold" if at < len(path) else "normal",
                xytext=(0, 5),
                textcoords="offset points",
                ha="center",
            )
        axes.margins(0.15)
        axes.set_axis_off()


def _draw_distances(
    section: Section, model: Embeddings, stages: list[Stage], groups: np.ndarray
) -> None:
    shifts = shifts_of(model)
    row = model.vocabulary.row(stages[0].word)
    origin = next(stage.group for stage in stages if stage.chance == 0)
    x = np.arange(len(stages)) if shifts.places is None else np.array(shifts.places)[groups]
    deviations = math.sqrt(2 / shifts.freedom[row]) * np.array([stage.chance for stage in stages])
    has_band = shifts.is_testable(row, groups)
    has_band &= shifts.is_testable(row, group_number(shifts.labels, origin))
    named = _named_groups(len(stages))
    ticks = [stages[at].group[:LONGEST_LABEL] for at in named]
    with section.chart("", f"distance from {origin[:LONGEST_LABEL]}") as axes:
        axes.fill_between(x, -2 * deviations, 2 * deviations, where=has_band, color=LIGHT_GREY)
        axes.plot(x, [stage.distance for stage in stages], _line_style(model), color=ORANGE)
        axes.set_xticks(x[named], ticks, rotation=30, ha="right")


def _centred(vectors: np.ndarray) -> np.ndarray:
    directions = unit(vectors)
    return directions - directions.mean(axis=0)


def _projected(cloud: np.ndarray, plane: np.ndarray) -> np.ndarray:
    """As x and y, with x from -1 to 1. A model of one dimension has y = 0."""
    points = np.zeros((len(cloud), 2))
    points[:, : len(plane)] = cloud @ plane.T
    return points / (np.abs(points[:, 0]).max() + 1e-9)


def _line_style(model: Embeddings) -> str:
    """Only groups with an order are joined."""
    return "o" if shifts_of(model).places is None else "o-"


def _named_groups(count: int) -> list[int]:
    return np.unique(np.linspace(0, count - 1, MOST_NAMED).round().astype(int)).tolist()
