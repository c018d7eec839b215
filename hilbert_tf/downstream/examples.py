"""Labelled examples, and their splits."""

import itertools
import os
import unicodedata
from collections.abc import Callable, Iterable
from typing import NamedTuple, TypeVar

import numpy as np

from hilbert_tf.errors import HilbertError
from hilbert_tf.io.storage import PathLike
from hilbert_tf.log import logger

Item = TypeVar("Item")
Sources = PathLike | Iterable[PathLike]

HELD_OUT_SHARE = 0.1


class Example(NamedTuple):
    """A tag for each token, or the labels of a text. `place` is its file and line."""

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


def labels_of(data: dict[str, list[Example]], are_classes: bool) -> list[str]:
    """Those of "train", in order.

    Args:
        are_classes: If so, another split's label that "train" lacks is a mistake. A large tag
            set may just lack a rare tag.

    Raises:
        HilbertError: If there is nothing to tell apart, or two labels differ only in case.
    """
    spellings: dict[str, str] = {}
    for example in data["train"]:
        for label in example.labels:
            key = label.casefold()
            if are_classes:
                key = unicodedata.normalize("NFKC", key).removesuffix(".")
            first = spellings.setdefault(key, label)
            if first != label:
                raise HilbertError(
                    f"{example.place}: the labels {label!r} and {first!r} differ only in letter "
                    "case or a mark. Spell them alike, or rename one."
                )
    labels = sorted(spellings.values())
    if len(labels) < 2:
        found = f"only the label {labels[0]!r}" if labels else "no labels"
        raise HilbertError(f"--train has {found}. Give at least two.")
    seen = set(labels)
    for example in itertools.chain.from_iterable(data.values()):
        for label in sorted(set(example.labels) - seen):
            message = f"{example.place}: the label {label!r} does not occur in --train"
            if are_classes:
                raise HilbertError(f"{message}, which has {', '.join(labels[:20])}. Correct it.")
            logger.warning("%s, so it will count as an error.", message)
            seen.add(label)
    return labels
