"""How predicted tags and labels are scored."""

import collections
from collections.abc import Hashable, Sequence
from typing import NamedTuple

from hilbert_tf.downstream.schemes import Scheme

Labels = Sequence[Sequence[str]]  # for each sentence its tags, or for each text its labels


class Scores(NamedTuple):
    """The first figure of `overall` is the one that training maximises."""

    overall: dict[str, float]
    by_label: dict[str, dict[str, float]]

    @property
    def main(self) -> float:
        return next(iter(self.overall.values()))


class _Item(NamedTuple):
    """A span or a text's label. It is right if the truth has an equal one."""

    label: str
    place: Hashable


def tagging_scores(truth: Labels, predicted: Labels, scheme: Scheme) -> Scores:
    """By span if the tags mark spans: one is right if its start, end and label all are."""
    is_right: list[bool] = []
    for wanted_tags, found_tags in zip(truth, predicted, strict=True):
        is_right += [one == other for one, other in zip(wanted_tags, found_tags, strict=True)]
    overall = {"accuracy": is_right.count(True) / len(is_right)}
    wanted = _spans(truth, scheme)
    found = _spans(predicted, scheme)
    if scheme.marks_spans:
        overall = _micro("span_f1", wanted, found) | overall
    return Scores(overall, _by_label(wanted, found))


def class_scores(truth: Labels, predicted: Labels, multilabel: bool) -> Scores:
    """Accuracy is the share of texts whose labels are all right."""
    wanted = _labels(truth)
    found = _labels(predicted)
    by_label = _by_label(wanted, found)
    right = sum(set(one) == set(other) for one, other in zip(truth, predicted, strict=True))
    overall = {
        "accuracy": right / len(truth),
        "macro_f1": sum(row["f1"] for row in by_label.values()) / max(len(by_label), 1),
    }
    if multilabel:
        overall = _micro("micro_f1", wanted, found) | overall
    return Scores(overall, by_label)


def _spans(sentences: Labels, scheme: Scheme) -> set[_Item]:
    return {
        _Item(span.label, (number, span.start, span.end))
        for number, tags in enumerate(sentences)
        for span in scheme.spans(tags)
    }


def _labels(texts: Labels) -> set[_Item]:
    return {_Item(label, number) for number, labels in enumerate(texts) for label in labels}


def _micro(name: str, wanted: set[_Item], found: set[_Item]) -> dict[str, float]:
    figures = _figures(len(wanted & found), len(wanted), len(found))
    return {name: figures["f1"], "precision": figures["precision"], "recall": figures["recall"]}


def _by_label(wanted: set[_Item], found: set[_Item]) -> dict[str, dict[str, float]]:
    times_right = collections.Counter(item.label for item in wanted & found)
    times_wanted = collections.Counter(item.label for item in wanted)
    times_found = collections.Counter(item.label for item in found)
    return {
        label: _figures(times_right[label], times_wanted[label], times_found[label])
        for label in sorted(times_wanted | times_found)
    }


def _figures(right: int, wanted: int, found: int) -> dict[str, float]:
    return {
        "precision": right / max(found, 1),
        "recall": right / max(wanted, 1),
        "f1": 2 * right / max(wanted + found, 1),
        "support": wanted,
    }
