"""Tagging and classification, from labelled files to metrics and a SavedModel."""

import dataclasses
import itertools
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import keras

from hilbert_tf.corpus.formats import datasets, objects
from hilbert_tf.distilling.word_encoder import WordEncoder
from hilbert_tf.downstream import fitting, labelled_texts, stored, tagged_files, word_states
from hilbert_tf.downstream.examples import (
    Example,
    Metric,
    Sources,
    accuracy,
    hold_out,
    read_splits,
    tagging_metric,
)
from hilbert_tf.downstream.network import Network
from hilbert_tf.downstream.options import ClassifyOptions, NetworkOptions, TagOptions
from hilbert_tf.errors import HilbertError
from hilbert_tf.io.finding import find_files
from hilbert_tf.io.storage import FolderFormat, PathLike
from hilbert_tf.log import logger
from hilbert_tf.model.word_vectors import WordVectors
from hilbert_tf.options import takes
from hilbert_tf.runtime.backend import backend_name
from hilbert_tf.text.normal_form import FIRST_RULES
from hilbert_tf.text.tokenizer import Tokenizer

Start = WordVectors | PathLike | None
Reader = Callable[[str, str, Tokenizer], list[Example]]  # of a source and the name of its split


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
    """Trains a BiLSTM tagger.

    IOB tags are scored by span F1, and others by accuracy.

    Args:
        model_dir: A model or its folder, a word2vec or GloVe file, "hf:NAME" for a Hugging Face
            encoder, or None (or "random").
        train, dev, test: CoNLL-U or two-column files. Without `dev`, a tenth of `train` is used.
        output: A folder for the SavedModel.

    Returns:
        {"epoch": the best, "dev": metrics, "test": metrics}, with "test" only if it was given.

    Raises:
        HilbertError: If a file cannot be read as labelled examples, an option does not suit the
            model, or training diverges.
    """
    settings = TagOptions(**options)

    def read(source: str, split: str, tokenizer: Tokenizer) -> list[Example]:
        examples = []
        for file in find_files(source):
            examples += tagged_files.read_tagged(file, settings.column)
        return examples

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
    """Trains a BiLSTM-max classifier.

    Args:
        model_dir: A model or its folder, a word2vec or GloVe file, "hf:NAME" for a Hugging Face
            encoder, or None (or "random").
        train, dev, test: TSV or CSV files, or "tfds:NAME". Without `dev`, a tenth of `train`.
        output: A folder for the SavedModel.

    Returns:
        {"epoch": the best, "dev": metrics, "test": metrics}, with "test" only if it was given.

    Raises:
        HilbertError: If a file cannot be read as labelled examples, an option does not suit the
            model, or training diverges.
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
    """Tags sentences, each a string or a list of tokens, with the `output` of `tag`.

    Returns:
        (token, tag) pairs for each sentence.

    Raises:
        HilbertError: If `folder` does not hold a tagger.
    """
    metadata = stored.TAGGER_FORMAT.read_metadata(folder)
    tokens = _tokenised(metadata, sentences)
    tags = stored.predict(folder, metadata, tokens)
    return [list(zip(words, own, strict=True)) for words, own in zip(tokens, tags, strict=True)]


def apply_classifier(folder: PathLike, texts: Iterable[str | Sequence[str]]) -> list[str]:
    """Labels texts, each a string or a list of tokens, with the `output` of `classify`.

    Returns:
        The label of each text.

    Raises:
        HilbertError: If `folder` does not hold a classifier.
    """
    metadata = stored.CLASSIFIER_FORMAT.read_metadata(folder)
    limit = metadata["options"]["max_tokens"]
    shortened = [tokens[:limit] for tokens in _tokenised(metadata, texts)]
    return stored.predict(folder, metadata, shortened)


def _tokenised(metadata: dict[str, Any], given: Iterable[str | Sequence[str]]) -> list[list[str]]:
    """Strings are split as in training, all at once. Lists of tokens lose only empty ones."""
    read = [given] if isinstance(given, str) else objects.object_texts(given, None)
    items = [item if isinstance(item, str) else list(map(str, item)) for item in read]
    texts = [item for item in items if isinstance(item, str)]
    tokenising = {"token_rules": FIRST_RULES, **metadata["tokenising"]}  # format 2 lacks it
    split = iter(Tokenizer.from_options(tokenising).split(texts))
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
    start = word_states.open_start(None if model_dir == "random" else model_dir, options)
    _check_options(start, options)
    tokenizer = Tokenizer() if start is None else start.tokenizer
    data = read_splits(lambda source, split: read(source, split, tokenizer), splits)
    labels = sorted({label for example in data["train"] for label in example.labels})
    pooled = form is stored.CLASSIFIER_FORMAT
    _check_labels(labels, data, refuse_unseen=pooled)
    metric = accuracy if pooled else tagging_metric(data["train"])
    hold_out(data)
    if isinstance(start, WordEncoder):
        data = {split: _with_vectors(examples, start, options) for split, examples in data.items()}

    keras.utils.set_random_seed(options.seed)
    network = Network(start, data["train"], labels, pooled, options)
    results = _train_and_score(network, data, metric, options)
    if output is None:
        return results

    metadata = {
        "options": dataclasses.asdict(options),
        "tokenising": {
            "tokenizer": tokenizer.kind,
            "language": tokenizer.language,
            "token_rules": tokenizer.rules,
        },
        **results,
        "labels": labels,
    }
    if isinstance(start, WordEncoder):
        metadata["encoder"] = {"name": model_dir, "layers": list(network.chosen)}
    with form.writing(output, metadata, overwrite) as folder:
        if isinstance(start, WordEncoder):
            stored.write_with_encoder(network, start, folder)
        else:
            limit = options.max_tokens if isinstance(options, ClassifyOptions) else None
            stored.write_network(network, tokenizer, limit, folder)
    return results


def _with_vectors(
    examples: list[Example], encoder: WordEncoder, options: NetworkOptions
) -> list[Example]:
    states = word_states.word_states(encoder, [example.tokens for example in examples], options)
    return [example._replace(vectors=own) for example, own in zip(examples, states, strict=True)]


def _train_and_score(
    network: Network, data: dict[str, list[Example]], metric: Metric, options: NetworkOptions
) -> dict[str, Any]:
    def main_dev_score() -> float:
        main, *_ = fitting.score(network, data["dev"], metric).values()
        return main

    best_epoch = fitting.fit(network, data["train"], main_dev_score, options)
    results: dict[str, Any] = {"epoch": best_epoch}
    for split in ("dev", "test"):
        if split in data:
            results[split] = fitting.score(network, data[split], metric)
    return results


def _check_options(start: word_states.Opened | None, options: NetworkOptions) -> None:
    if isinstance(start, WordEncoder) and (options.fine_tune or options.score_window):
        flag = "fine_tune" if options.fine_tune else "score_window"
        raise HilbertError(f"A Hugging Face encoder takes no --{flag}. Leave it out.")
    if options.mode != "word" and (isinstance(start, WordEncoder) or word_states.is_bilm(start)):
        raise HilbertError("--mode chooses among static vectors. Leave it out, or use --layer.")


def _check_labels(labels: list[str], data: dict[str, list[Example]], refuse_unseen: bool) -> None:
    """A large tag set may lack a rare tag in training. An unseen class is a mistake."""
    if len(labels) < 2:
        raise HilbertError(f"--train has only the label {labels[0]!r}. Give at least two.")
    spellings: dict[str, str] = {}
    for example in data["train"]:
        for label in example.labels:
            first = spellings.setdefault(label.casefold(), label)
            if first != label:
                raise HilbertError(
                    f"{example.place}: the labels {label!r} and {first!r} differ only in letter "
                    "case. Spell them alike, or rename one."
                )
    seen = set(labels)
    for example in itertools.chain.from_iterable(data.values()):
        for label in sorted(set(example.labels) - seen):
            message = f"{example.place}: the label {label!r} does not occur in --train"
            if refuse_unseen:
                raise HilbertError(f"{message}, which has {', '.join(labels[:20])}. Correct it.")
            logger.warning("%s, so it will count as an error.", message)
            seen.add(label)
