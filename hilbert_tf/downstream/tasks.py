"""Tagging and classification, from labelled files to metrics and a SavedModel."""

import dataclasses
import os
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import keras
import numpy as np

from hilbert_tf.corpus.formats import datasets, objects
from hilbert_tf.downstream import fitting, labelled_texts, stored, tagged_files
from hilbert_tf.downstream.examples import Example, accuracy, tagging_metric
from hilbert_tf.downstream.network import Network
from hilbert_tf.downstream.options import ClassifyOptions, NetworkOptions, TagOptions
from hilbert_tf.errors import HilbertError
from hilbert_tf.io.finding import find_files
from hilbert_tf.io.storage import FolderFormat, PathLike
from hilbert_tf.log import logger
from hilbert_tf.model.foreign import load_vectors
from hilbert_tf.model.word_vectors import WordVectors
from hilbert_tf.options import takes
from hilbert_tf.runtime.backend import backend_name
from hilbert_tf.text.tokenizer import Tokenizer

Start = WordVectors | PathLike | None
Sources = PathLike | Iterable[PathLike]
Reader = Callable[[str, str, Tokenizer], list[Example]]  # of a source and the name of its split

HELD_OUT_SHARE = 0.1


@takes(TagOptions)
def tag(
    model_dir: Start,
    train: Sources,
    dev: Sources = (),
    test: Sources = (),
    output: PathLike | None = None,
    overwrite: bool = False,
    **options: Any,
) -> dict[str, Any]:
    """Trains a BiLSTM tagger. Returns {"epoch": its best, "dev": metrics, "test": metrics}.

    IOB tags are scored by span F1, and others by accuracy.

    Args:
        model_dir: A model or its folder, a word2vec or GloVe file, or None (or "random").
        train, dev, test: CoNLL-U or two-column files. Without `dev`, a tenth of `train` is used.
        output: A folder for the SavedModel.
    """
    settings = TagOptions(**options)

    def read(source: str, split: str, tokenizer: Tokenizer) -> list[Example]:
        found = find_files(source)
        return [example for f in found for example in tagged_files.read_tagged(f, settings.column)]

    splits = {"train": train, "dev": dev, "test": test}
    return _run(stored.TAGGER_FORMAT, read, model_dir, splits, output, overwrite, settings)


@takes(ClassifyOptions)
def classify(
    model_dir: Start,
    train: Sources,
    dev: Sources = (),
    test: Sources = (),
    output: PathLike | None = None,
    overwrite: bool = False,
    **options: Any,
) -> dict[str, Any]:
    """Trains a BiLSTM-max classifier. Returns {"epoch": its best, "dev": metrics, "test": metrics}.

    Args:
        model_dir: A model or its folder, a word2vec or GloVe file, or None (or "random").
        train, dev, test: TSV or CSV files, or "tfds:NAME". Without `dev`, a tenth of `train`.
        output: A folder for the SavedModel.
    """
    settings = ClassifyOptions(**options)

    def read(source: str, split: str, tokenizer: Tokenizer) -> list[Example]:
        if source.startswith(datasets.PREFIX):
            rows = labelled_texts.read_dataset(source, split.replace("dev", "validation"), settings)
        else:
            found = find_files(source)
            rows = [row for file in found for row in labelled_texts.read_table(file, settings)]
        texts = tokenizer.split(row.text for row in rows)
        return [
            Example(tokens[: settings.max_tokens] or [""], [row.label], row.place)
            for tokens, row in zip(texts, rows, strict=True)
        ]

    splits = {"train": train, "dev": dev, "test": test}
    return _run(stored.CLASSIFIER_FORMAT, read, model_dir, splits, output, overwrite, settings)


def apply_tagger(
    folder: PathLike, sentences: Iterable[str | Sequence[str]]
) -> list[list[tuple[str, str]]]:
    """(token, tag) pairs for each sentence, which is a string or a list of tokens."""
    tokens = _tokenised(stored.TAGGER_FORMAT.read_metadata(folder), sentences)
    return list(map(list, map(zip, tokens, stored.predict(folder, tokens))))


def apply_classifier(folder: PathLike, texts: Iterable[str | Sequence[str]]) -> list[str]:
    """The label of each text, which is a string or a list of tokens."""
    metadata = stored.CLASSIFIER_FORMAT.read_metadata(folder)
    limit = metadata["options"]["max_tokens"]
    return stored.predict(folder, [tokens[:limit] for tokens in _tokenised(metadata, texts)])


def _tokenised(metadata: dict[str, Any], given: Iterable[str | Sequence[str]]) -> list[list[str]]:
    read = [given] if isinstance(given, str) else objects.object_texts(given, None)
    items = [item if isinstance(item, str) else list(map(str, item)) for item in read]
    texts = [item for item in items if isinstance(item, str)]
    split = iter(Tokenizer.from_options(metadata["tokenising"]).split(texts))
    return [next(split) if isinstance(item, str) else list(filter(None, item)) for item in items]


def _run(
    form: FolderFormat,
    read: Reader,
    model_dir: Start,
    splits: dict[str, Sources],
    output: PathLike | None,
    overwrite: bool,
    options: NetworkOptions,
) -> dict[str, Any]:
    if backend_name() != "tensorflow":
        raise HilbertError("Taggers and classifiers take strings. Set KERAS_BACKEND=tensorflow.")
    if output is not None:
        form.check_output(output, overwrite)
    model = None if model_dir == "random" else model_dir
    start = model if model is None or isinstance(model, WordVectors) else load_vectors(model)
    tokenizer = Tokenizer() if start is None else start.tokenizer
    data = _read_splits(lambda source, split: read(source, split, tokenizer), splits)
    labels = sorted({label for example in data["train"] for label in example.labels})
    pooled = form is stored.CLASSIFIER_FORMAT
    _check_labels(labels, data, refuse_unseen=pooled)
    metric = accuracy if pooled else tagging_metric(data["train"])
    if "dev" not in data:
        data["train"], data["dev"] = _hold_out(data["train"])

    keras.utils.set_random_seed(options.seed)
    network = Network(start, data["train"], labels, pooled, options)

    def scored(split: str) -> dict[str, float]:
        return fitting.score(network, data[split], metric)

    epoch = fitting.fit(network, data["train"], lambda: next(iter(scored("dev").values())), options)
    results: dict[str, Any] = {"epoch": epoch}
    results |= {split: scored(split) for split in ("dev", "test") if split in data}
    if output is not None:
        tokenising = {"tokenizer": tokenizer.kind, "language": tokenizer.language}
        metadata = {"options": dataclasses.asdict(options), "tokenising": tokenising}
        with form.writing(output, {**metadata, "labels": labels, **results}, overwrite) as folder:
            stored.write_network(network, tokenizer, getattr(options, "max_tokens", None), folder)
    return results


def _read_splits(
    read: Callable[[str, str], list[Example]], splits: dict[str, Sources]
) -> dict[str, list[Example]]:
    data = {}
    for split, given in splits.items():
        sources = [given] if isinstance(given, str | os.PathLike) else list(given or ())
        if sources or split == "train":
            data[split] = [example for s in sources for example in read(os.fspath(s), split)]
            if not data[split]:
                raise HilbertError(f"--{split} holds no examples. Check the path.")
    return data


def _check_labels(labels: list[str], data: dict[str, list[Example]], refuse_unseen: bool) -> None:
    """A large tag set may lack a rare tag in training. An unseen class is a mistake."""
    if len(labels) < 2:
        raise HilbertError(f"--train has only the label {labels[0]!r}. Give at least two.")
    spellings: dict[str, str] = {}
    for example in data["train"]:
        for label in example.labels:
            if (first := spellings.setdefault(label.casefold(), label)) != label:
                raise HilbertError(
                    f"{example.place}: the labels {label!r} and {first!r} differ only in letter "
                    "case. Spell them alike, or rename one."
                )
    seen = set(labels)
    for example in (example for examples in data.values() for example in examples):
        for label in sorted(set(example.labels) - seen):
            message = f"{example.place}: the label {label!r} does not occur in --train"
            if refuse_unseen:
                raise HilbertError(f"{message}, which has {', '.join(labels[:20])}. Correct it.")
            logger.warning("%s, so it will count as an error.", message)
            seen.add(label)


def _hold_out(examples: list[Example]) -> tuple[list[Example], list[Example]]:
    """The same slice for every seed, so that runs can be compared."""
    if len(examples) < 2:
        raise HilbertError("--train has one example, so none can be held out. Pass --dev.")
    order = np.random.default_rng(0).permutation(len(examples))
    held = max(1, round(HELD_OUT_SHARE * len(examples)))
    return [examples[at] for at in order[held:]], [examples[at] for at in order[:held]]
