"""Labelled examples, their splits, and how predictions for them are scored."""

import itertools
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
Metric = Callable[[Labels, Labels], dict[str, float]]

HELD_OUT_SHARE = 0.1
_IOB = re.compile(r"O|[BI]-.+")


class Example(NamedTuple):
    """A label for each token or, for a text, just one. `place` is its file and line."""

    tokens: list[str]
    labels: list[str]
    place: str
    vectors: np.ndarray | None = None  # an encoder's, [tokens, layers, dim]


def read_splits(
    read: Callable[[str, str], list[Item]], splits: dict[str, Sources]
) -> dict[str, list[Item]]:
    """`read` takes a source and the name of its split."""
    data = {}
    for split, given in splits.items():
        sources = [given] if isinstance(given, str | os.PathLike) else list(given or ())
        if sources or split == "train":
            data[split] = [example for s in sources for example in read(os.fspath(s), split)]
            if not data[split]:
                raise HilbertError(f"--{split} holds no examples. Check the path.")
    return data


def hold_out(data: dict[str, list[Item]]) -> None:
    """Makes a missing "dev" of a slice of "train": the same for every seed, to compare runs."""
    if "dev" not in data:
        if len(examples := data["train"]) < 2:
            raise HilbertError("--train has one example, so none can be held out. Pass --dev.")
        shuffled = [examples[at] for at in np.random.default_rng(0).permutation(len(examples))]
        held = max(1, round(HELD_OUT_SHARE * len(examples)))
        data["train"], data["dev"] = shuffled[held:], shuffled[:held]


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
