"""Labelled examples, and how predictions for them are scored."""

import itertools
import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from hilbert_tf.errors import HilbertError

Labels = Sequence[Sequence[str]]
Metric = Callable[[Labels, Labels], dict[str, float]]

_IOB = re.compile(r"O|[BI]-.+")


class Example(NamedTuple):
    """A label for each token or, for a text, just one. `place` is its file and line."""

    tokens: list[str]
    labels: list[str]
    place: str


def accuracy(truth: Labels, predicted: Labels) -> dict[str, float]:
    pairs = [
        pair for rows in zip(truth, predicted, strict=True) for pair in zip(*rows, strict=True)
    ]
    return {"accuracy": sum(one == other for one, other in pairs) / len(pairs)}


def span_f1(truth: Labels, predicted: Labels) -> dict[str, float]:
    """A span is right if its start, end and type all are."""
    wanted, found = _spans(truth), _spans(predicted)
    right = len(wanted & found)
    return {
        "span_f1": 2 * right / max(len(wanted) + len(found), 1),
        "precision": right / max(len(found), 1),
        "recall": right / max(len(wanted), 1),
        **accuracy(truth, predicted),
    }


def tagging_metric(train: Sequence[Example]) -> Metric:
    """Span F1 if the tags mark spans, and then they must all be IOB. Otherwise accuracy."""
    if not any(label.startswith("B-") for example in train for label in example.labels):
        return accuracy
    for example in train:
        for label in itertools.filterfalse(_IOB.fullmatch, example.labels):
            raise HilbertError(
                f"{example.place}: the sentence that starts here has the tag {label!r}. Tags "
                "that mark spans must be O, B-type or I-type."
            )
    return span_f1


def _spans(sentences: Labels) -> set[tuple[int, int, int, str]]:
    """As in the CoNLL shared tasks, an I- tag that continues nothing starts a span."""
    spans = set()
    for number, tags in enumerate(sentences):
        start, kind = 0, ""
        for at, tag in enumerate([*tags, "O"]):
            if tag != f"I-{kind}":
                if kind:
                    spans.add((number, start, at, kind))
                start, kind = at, tag[2:]
    return spans
