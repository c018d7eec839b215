"""The report's answer to "what differs between the groups?"."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from hilbert_tf.arrays import unit
from hilbert_tf.corpus.labels import as_label, places
from hilbert_tf.corpus.sources import Corpus
from hilbert_tf.errors import HilbertError
from hilbert_tf.groups.changes import Change, Stage, compare_groups, path_vectors, word_paths
from hilbert_tf.model.embeddings import Embeddings
from hilbert_tf.report.sections import Section, Table
from hilbert_tf.text.values import listed_words

SURE = 0.05  # the false discovery rate
RANKED, PATHS = 20, 3
MOST_NAMED = 8  # groups, in a picture


def group_sections(
    model: Embeddings, groups: Sequence[Any], words: Sequence[str], corpus: Corpus | None
) -> list[Section]:
    """The paths of `words` first. Without any, those of the most changed come after the ranking."""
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
    heads = ["word", "score", "distance", "chance", "q", f"in {first}", f"in {second}"]
    rows = [
        [c.word, c.score, c.distance, c.chance, c.q_value, c.first_times, c.second_times]
        for c in changes[:RANKED]
    ]
    ranking.tables = [Table(heads, rows), *(_evidence(c, first, second) for c in changes[:RANKED])]
    return [*asked, ranking, *(_path(model, c.word) for c in changes[: 0 if words else PATHS])]


def verdict(changes: Sequence[Change]) -> str:
    if sure := sum(change.q_value < SURE for change in changes):
        return f"{sure:,} of {len(changes):,} words differ by more than chance (q < {SURE})."
    return f"None of {len(changes):,} words differs by more than chance: this order may be noise."


def _evidence(change: Change, first: str, second: str) -> Table:
    rows = [
        ["more often near", ", ".join(change.fell), ", ".join(change.rose)],
        ["similar", ", ".join(change.first_neighbours), ", ".join(change.second_neighbours)],
    ]
    examples = zip(change.first_examples, change.second_examples, strict=False)
    return Table(["", first, second], rows + [["example", *two] for two in examples], change.word)


def _path(model: Embeddings, word: str) -> Section:
    stages, is_ordered = word_paths(model, word), places(model.groups) is not None
    section = Section(
        f"The path of “{word}”",
        "First, the word in each group, and the words that it moves towards; only directions are "
        "to scale. Then, its distance from the first group where it is well attested. Chance "
        "seldom goes beyond the grey band.",
    )
    used = [at for at, stage in enumerate(stages) if not math.isnan(stage.distance)]
    if len(used) > 1:
        shown = [stages[at] for at in used]
        _draw_map(section, model, shown, path_vectors(model, word)[used], is_ordered)
        _draw_distances(section, model, shown, is_ordered)
    else:
        section.left_out.append("the pictures: under two groups use the word enough.")
    rows = [[s.group, s.times, s.distance, s.chance, ", ".join(s.neighbours)] for s in stages]
    section.tables.append(Table(["group", "times", "distance", "chance", "similar"], rows))
    return section


def _draw_map(
    section: Section, model: Embeddings, stages: list[Stage], path: np.ndarray, is_ordered: bool
) -> None:
    named = _some(len(stages))
    near = list(dict.fromkeys(word for at in named for word in stages[at].neighbours[:3]))
    clouds = [points - points.mean(axis=0) for points in (unit(path), unit(model[near]))]
    if not near or np.abs(clouds[0]).max() < 1e-5:
        section.left_out.append("the map: the word's vector does not move.")
        return
    # The plane is the path's own, and each cloud fills it: the word is far from all others alike.
    plane = np.linalg.svd(np.vstack([clouds[0], 1e-3 * clouds[1]]), False)[2][:2]
    clouds = [cloud @ plane.T / (np.abs(cloud @ plane[0]).max() + 1e-9) for cloud in clouds]
    x, y = np.pad(np.vstack([0.7 * clouds[0], clouds[1]]), ((0, 0), (0, 1))).T[:2]
    labels = {at: stages[at].group for at in named} | dict(enumerate(near, len(path)))
    with section.chart("", "") as axes:
        axes.plot(x[: len(path)], y[: len(path)], "o-" if is_ordered else "o", color="#c2410c")
        taken: list[np.ndarray] = []
        for at, text in labels.items():
            place = np.array([x[at] / (np.ptp(x) + 1e-9), y[at] / (np.ptp(y) + 1e-9)])
            if all(np.any(np.abs(place - other) > (0.2, 0.06)) for other in taken):
                weight = "bold" if at < len(path) else "normal"
                axes.plot(x[at], y[at], ".", color="#9aa7b1", zorder=0)
                offset = {"xytext": (0, 5), "textcoords": "offset points", "ha": "center"}
                axes.annotate(text[:20], (x[at], y[at]), weight=weight, **offset)
                taken.append(place)
        axes.margins(0.15)
        axes.set_axis_off()


def _draw_distances(
    section: Section, model: Embeddings, stages: list[Stage], is_ordered: bool
) -> None:
    assert model.shifts
    labels, freedom = [s.group for s in stages], model.shifts.freedom
    x = np.array(places(labels) if is_ordered else range(len(labels)))
    deviation = math.sqrt(2 / freedom[model.vocabulary.row(stages[0].word)])
    band = 2 * deviation * np.array([stage.chance for stage in stages])
    origin = next(stage.group for stage in stages if not stage.chance)
    with section.chart("", f"distance from {origin[:20]}") as axes:
        axes.fill_between(x, -band, band, color="#dde2e6")
        axes.plot(x, [s.distance for s in stages], "o-" if is_ordered else "o", color="#c2410c")
        named = _some(len(stages))
        axes.set_xticks(x[named], [labels[at][:20] for at in named], rotation=30, ha="right")


def _some(groups: int) -> list[int]:
    return np.unique(np.linspace(0, groups - 1, MOST_NAMED).round().astype(int)).tolist()
