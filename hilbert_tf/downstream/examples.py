"""Labelled examples, their splits, and how predictions for them are scored."""

import os
import re
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, TypeVar

import numpy as np

from hilbert_tf.errors import HilbertError
from hilbert_tf.io.storage import PathLike

Item = TypeVar("Item")
Sources = PathLike | Iterable[PathLike]
Labels = Sequence[Sequence[str]]
# Of the true labels and the predicted ones. Its first score is the one that training maximises.
Metric = Callable[[Labels, Labels], dict[str, float]]

HELD_OUT_SHARE = 0.1
_IOB = re.compile(r"O|[BI]-.+")


class Example(NamedTuple):
    """A label for each token or, for a text, just one. `place` is its file and line."""

    tokens: list[str]
    labels: list[str]
    place: str
    vectors: np.ndarray | None = None  # an encoder's, [tokens, layers, dim]


class Span(NamedTuple):
    """The tokens from `start` up to `end` of the sentence of that number."""

    sentence: int
    start: int
    end: int
    kind: str


def read_splits(
    read: Callable[[str, str], list[Item]], splits: dict[str, Sources]
) -> dict[str, list[Item]]:
    """`read` takes a source and the name of its split."""
    data = {}
    for split, given in splits.items():
        sources = [given] if isinstance(given, str | os.PathLike) else list(given or ())
        if not sources and split != "train":
            continue
        examples = [example for source in sources for example in read(os.fspath(source), split)]
        if not examples:
            raise HilbertError(f"--{split} holds no examples. Check the path.")
        data[split] = examples
    return data


def hold_out(data: dict[str, list[Item]]) -> None:
    """Makes a missing "dev" of a slice of "train": the same for every seed, to compare runs."""
    if "dev" in data:
        return
    examples = data["train"]
    if len(examples) < 2:
        raise HilbertError("--train has one example, so none can be held out. Pass --dev.")
    shuffled = [examples[at] for at in np.random.default_rng(0).permutation(len(examples))]
    held = max(1, round(HELD_OUT_SHARE * len(examples)))
    data["dev"] = shuffled[:held]
    data["train"] = shuffled[held:]


def accuracy(truth: Labels, predicted: Labels) -> dict[str, float]:
    """The share of all labels that are right."""
    is_right: list[bool] = []
    for wanted, found in zip(truth, predicted, strict=True):
        is_right += [one == other for one, other in zip(wanted, found, strict=True)]
    return {"accuracy": is_right.count(True) / len(is_right)}


def span_f1(truth: Labels, predicted: Labels) -> dict[str, float]:
    """A span is right if its start, end and type all are."""
    wanted = _spans(truth)
    found = _spans(predicted)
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
        for label in example.labels:
            if not _IOB.fullmatch(label):
                raise HilbertError(
                    f"{example.place}: the sentence that starts here has the tag {label!r}. Tags "
                    "that mark spans must be O, B-type or I-type."
                )
    return span_f1


def _spans(sentences: Labels) -> set[Span]:
    """As in the CoNLL shared tasks, an I- tag that continues nothing starts a span."""
    spans = set()
    for number, tags in enumerate(sentences):
        start = 0
        kind = ""  # outside any span
        for at, tag in enumerate([*tags, "O"]):
            if tag == f"I-{kind}":
                continue
            if kind:
                spans.add(Span(number, start, at, kind))
            start = at
            kind = tag[len("B-") :]
    return spans
