"""Tagging and classification, from labelled files to metrics and a SavedModel."""

import dataclasses
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import keras

from hilbert_tf.corpus.formats import datasets, objects
from hilbert_tf.distilling.word_encoder import WordEncoder
from hilbert_tf.downstream import fitting, labelled_texts, stored, tagged_files, word_states
from hilbert_tf.downstream.examples import (
    Example,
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
    """Trains a BiLSTM tagger. Returns {"epoch": its best, "dev": metrics, "test": metrics}.

    IOB tags are scored by span F1, and others by accuracy.

    Args:
        model_dir: A model or its folder, a word2vec or GloVe file, "hf:NAME" for a Hugging Face
            encoder, or None (or "random").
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
        model_dir: A model or its folder, a word2vec or GloVe file, "hf:NAME" for a Hugging Face
            encoder, or None (or "random").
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
    metadata = stored.TAGGER_FORMAT.read_metadata(folder)
    tokens = _tokenised(metadata, sentences)
    return list(map(list, map(zip, tokens, stored.predict(folder, metadata, tokens))))


def apply_classifier(folder: PathLike, texts: Iterable[str | Sequence[str]]) -> list[str]:
    """The label of each text, which is a string or a list of tokens."""
    metadata = stored.CLASSIFIER_FORMAT.read_metadata(folder)
    limit = metadata["options"]["max_tokens"]
    return stored.predict(folder, metadata, [t[:limit] for t in _tokenised(metadata, texts)])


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
        for split, examples in data.items():
            states = word_states.word_states(start, [one.tokens for one in examples], options)
            data[split] = [e._replace(vectors=s) for e, s in zip(examples, states, strict=True)]

    keras.utils.set_random_seed(options.seed)
    network = Network(start, data["train"], labels, pooled, options)

    def scored(split: str) -> dict[str, float]:
        return fitting.score(network, data[split], metric)

    epoch = fitting.fit(network, data["train"], lambda: next(iter(scored("dev").values())), options)
    results: dict[str, Any] = {"epoch": epoch}
    results |= {split: scored(split) for split in ("dev", "test") if split in data}
    if output is not None:
        tokenising = {"tokenizer": tokenizer.kind, "language": tokenizer.language}
        metadata = {"options": dataclasses.asdict(options), "tokenising": tokenising, **results}
        metadata["labels"] = labels
        if isinstance(start, WordEncoder):
            metadata["encoder"] = {"name": model_dir, "layers": list(network.chosen)}
        with form.writing(output, metadata, overwrite) as folder:
            if isinstance(start, WordEncoder):
                stored.write_with_encoder(network, start, folder)
            else:
                limit = getattr(options, "max_tokens", None)
                stored.write_network(network, tokenizer, limit, folder)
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
