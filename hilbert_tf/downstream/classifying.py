"""Training a classifier, from labelled texts to its scores and its SavedModel; and applying one."""

import dataclasses
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf

from hilbert_tf.corpus.formats import datasets
from hilbert_tf.distilling.word_encoder import WordEncoder
from hilbert_tf.downstream import fitting, label_sets, labelled_texts, starts, stored
from hilbert_tf.downstream.calibration import Calibration, calibrated, label_list
from hilbert_tf.downstream.examples import Example, Sources, hold_out, labels_of, read_splits
from hilbert_tf.downstream.labelled_texts import LabelledText
from hilbert_tf.downstream.linear_fitting import fit_linear, held_out_folds
from hilbert_tf.downstream.linear_graph import LinearScorer, TextReader
from hilbert_tf.downstream.metrics import Scores, class_scores
from hilbert_tf.downstream.network import Network
from hilbert_tf.downstream.options import BILSTM, LINEAR, ClassifyOptions
from hilbert_tf.downstream.starts import Start
from hilbert_tf.downstream.stored import CLASSIFIER_FORMAT, Outputs, Texts
from hilbert_tf.downstream.word_states import Opened, chosen_layers
from hilbert_tf.errors import HilbertError
from hilbert_tf.export.saved_model import save_signatures
from hilbert_tf.graph.lemmas import Lemmatiser
from hilbert_tf.graph.lookup import UNKNOWN, WordLookup
from hilbert_tf.graph.splitting import can_split, splitter
from hilbert_tf.graph.texts import join_phrases
from hilbert_tf.io.finding import find_files
from hilbert_tf.io.storage import PathLike, StoredFolder
from hilbert_tf.log import logger
from hilbert_tf.options import takes
from hilbert_tf.runtime.progress import progress_bar
from hilbert_tf.text.tokenizer import Tokenizer

USUAL_MAX_TOKENS = {LINEAR: 5000, BILSTM: 400}


class Prediction(NamedTuple):
    """A text's labels, likeliest first, and the probability of every label."""

    labels: list[str]
    probabilities: dict[str, float]


class _Task(NamedTuple):
    data: dict[str, list[Example]]
    labels: list[str]
    multilabel: bool

    def truth(self, examples: Sequence[Example]) -> np.ndarray:
        """Boolean, [examples, labels]."""
        columns = {label: at for at, label in enumerate(self.labels)}
        truth = np.zeros((len(examples), len(self.labels)), bool)
        for row, example in zip(truth, examples, strict=True):
            row[[columns[label] for label in example.labels]] = True
        return truth

    def calibrated(self, examples: Sequence[Example], scores: np.ndarray) -> Calibration:
        trained = self.truth(self.data["train"])
        return calibrated(self.labels, scores, self.truth(examples), trained, self.multilabel)

    def scored(
        self, examples: Sequence[Example], scores: np.ndarray, calibration: Calibration
    ) -> Scores:
        truth = [example.labels for example in examples]
        return class_scores(truth, calibration.chosen(scores), self.multilabel)


class _Trained(NamedTuple):
    """`write` fills the classifier's folder."""

    epoch: int
    scores: dict[str, Scores]
    write: Callable[[Path], None]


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
    """Trains a classifier of texts, which may have several labels each.

    The default is linear, over a text's words, word pairs, character n-grams and word vectors. Its
    probabilities are calibrated on held-out rows.

    Args:
        model_dir: A model or its folder, a word2vec or GloVe file, "hf:NAME" for a Hugging Face
            encoder, or None (or "random") for no pretrained vectors.
        train, dev, test: Tables, files of fastText's `__label__` lines, or "tfds:NAME". Without
            `dev`, rows of `train` are held out.
        output: A folder for the SavedModel.

    Returns:
        {"epoch": the best (1 if linear), "dev": metrics, "test": metrics, "by_label": {"dev":
        {label: its precision, recall, f1 and support}, "test": ...}}, with "test" only if it was
        given.

    Raises:
        HilbertError: If a file cannot be read as labelled texts, an option does not suit the
            model, or training diverges.

    Example:
        ht.classify("saved_models/news", train="tickets.csv", output="saved_models/tickets")
    """
    settings = ClassifyOptions(**options)
    if output is not None:
        CLASSIFIER_FORMAT.check_output(output, overwrite)
    start = starts.opened(model_dir, settings)
    settings = _resolved(settings, start)
    tokenizer = starts.tokenizer_of(start)

    splits = {"train": train, "dev": dev, "test": test}
    rows = read_splits(lambda source, split: _read(source, split, settings), splits)
    separator = settings.label_separator
    if separator is None:
        separator = label_sets.separator_of(rows["train"])
    rows = {split: label_sets.with_labels_parted(own, separator) for split, own in rows.items()}
    if "dev" not in rows:
        label_sets.check_labels_recur(rows["train"])
    data = {split: _examples(own, tokenizer, settings) for split, own in rows.items()}
    multilabel = bool(separator) or any(len(row.labels) != 1 for row in rows["train"])
    task = _Task(data, labels_of(data, are_classes=True), multilabel)
    if not multilabel:
        _check_one_label_each(data)

    train_one = _linear if settings.classifier == LINEAR else _bilstm
    trained = train_one(task, start, settings)
    unscored = [label for label in task.labels if label not in trained.scores["dev"].by_label]
    if unscored:
        listed = ", ".join(unscored)
        logger.warning(
            "The figures for dev leave out labels that it has no row of: %.300s.", listed
        )
    results = stored.results_of(trained.epoch, trained.scores)
    if output is None:
        return results

    metadata = stored.described(settings, tokenizer, task.labels) | results
    metadata["multilabel"] = multilabel
    metadata["label_separator"] = separator
    metadata["columns"] = rows["train"][0].columns._asdict()
    if isinstance(start, WordEncoder):
        metadata["encoder"] = {"name": model_dir, "layers": chosen_layers(start, settings)}
    with CLASSIFIER_FORMAT.writing(output, metadata, overwrite) as folder:
        trained.write(folder)
    return results


def apply_classifier(folder: PathLike, texts: Texts, probabilities: bool = False) -> list[Any]:
    """Labels texts, each a string or a list of tokens, with the `output` of `classify`.

    Args:
        probabilities: Whether to give {label: probability} for each text, likeliest first.

    Returns:
        For each text its label; a list of them, if the classifier learnt several a text; or its
        probabilities.

    Raises:
        HilbertError: If `folder` does not hold a classifier.

    Example:
        ht.apply_classifier("saved_models/tickets", ["Where is my refund?"])
    """
    items = stored.listed_texts(texts)

    def apply(classifier: StoredFolder) -> list[Any]:
        found = predictions(classifier, items)
        if probabilities:
            return [prediction.probabilities for prediction in found]
        if classifier.metadata.get("multilabel"):
            return [prediction.labels for prediction in found]
        return [prediction.labels[0] for prediction in found]

    return CLASSIFIER_FORMAT.read(folder, apply)


def predictions(classifier: StoredFolder, items: Sequence[str | list[str]]) -> list[Prediction]:
    """Strings are split as in training."""
    metadata = classifier.metadata
    texts = [item for item in items if isinstance(item, str)]
    split = iter(stored.stored_tokenizer(metadata).split(texts))
    tokens = [next(split) if isinstance(item, str) else item for item in items]
    limit = metadata["options"]["max_tokens"]
    found = []
    for served in stored.served(classifier, [own[:limit] for own in tokens]):
        likeliest = np.argsort(-served.probabilities, kind="stable")
        ranked = {metadata["labels"][at]: float(served.probabilities[at]) for at in likeliest}
        found.append(Prediction(label_list(served.labels), ranked))
    return found


def _resolved(options: ClassifyOptions, start: Opened | None) -> ClassifyOptions:
    kind = options.classifier
    if kind is None:
        kind = BILSTM if options.lstm_options or starts.is_contextual(start) else LINEAR
    if kind == LINEAR and options.lstm_options:
        raise HilbertError(
            f"--classifier={LINEAR} has no --{options.lstm_options[0]}. Leave one of them out."
        )
    if kind == LINEAR and isinstance(start, WordEncoder):
        raise HilbertError(f"--classifier={LINEAR} needs static vectors. Leave it out.")
    max_tokens = options.max_tokens or USUAL_MAX_TOKENS[kind]
    return dataclasses.replace(options, classifier=kind, max_tokens=max_tokens)


def _read(source: str, split: str, options: ClassifyOptions) -> list[LabelledText]:
    if source.startswith(datasets.PREFIX):
        return labelled_texts.read_dataset(source, split.replace("dev", "validation"), options)
    return [row for file in find_files(source) for row in labelled_texts.read_table(file, options)]


def _examples(
    rows: list[LabelledText], tokenizer: Tokenizer, options: ClassifyOptions
) -> list[Example]:
    texts = tokenizer.split(row.text for row in rows)
    return [
        Example(tokens[: options.max_tokens] or [""], row.labels, row.place)
        for tokens, row in zip(texts, rows, strict=True)
    ]


def _check_one_label_each(data: dict[str, list[Example]]) -> None:
    for examples in data.values():
        for example in examples:
            if len(example.labels) != 1:
                raise HilbertError(
                    f"{example.place} has {len(example.labels)} labels, but each text of --train "
                    "has one. Give it one."
                )


def _linear(task: _Task, start: Opened | None, options: ClassifyOptions) -> _Trained:
    """Without "dev", it is calibrated and scored by cross-validation, and learns from all rows."""
    assert not isinstance(start, WordEncoder)
    tokenizer = starts.tokenizer_of(start)
    train = task.data["train"]
    truth = task.truth(train)
    folds = [] if "dev" in task.data else list(held_out_folds(truth))
    if not folds and "dev" not in task.data:
        raise HilbertError(
            "No label of --train comes twice, so no row can be held out. Pass --dev."
        )
    reader = TextReader(start, options.mode, tokenizer)
    features = reader.features([example.tokens for example in train])

    fold_scores = []
    with progress_bar("Training", len(folds) + 1) as advance:
        for fold in folds:
            rest = np.setdiff1d(np.arange(len(train)), fold)
            weights = fit_linear(features.of_rows(rest), truth[rest], task.multilabel, options.seed)
            fold_scores.append(weights.scores(features.of_rows(fold)))
            advance()
        weights = fit_linear(features, truth, task.multilabel, options.seed)
        advance()

    examples = {split: own for split, own in task.data.items() if split != "train"}
    raw = {
        split: weights.scores(reader.features([example.tokens for example in own]))
        for split, own in examples.items()
    }
    if folds:
        examples = {"dev": [train[at] for at in np.concatenate(folds)], **examples}
        raw["dev"] = np.vstack(fold_scores)
    calibration = task.calibrated(examples["dev"], raw["dev"])
    scores = {split: task.scored(own, raw[split], calibration) for split, own in examples.items()}

    def write(folder: Path) -> None:
        scorer = LinearScorer(weights)
        variables = [] if reader.embedding is None else reader.embedding.variables
        saved = stored.resources(variables, [*reader.lookups, scorer])

        def labelled(words: tf.Tensor) -> Outputs:
            return calibration(scorer(*reader.read(words)))

        _write(saved, labelled, reader.lookups[0], tokenizer, options, folder)

    return _Trained(1, scores, write)


def _bilstm(task: _Task, start: Opened | None, options: ClassifyOptions) -> _Trained:
    hold_out(task.data)
    data = starts.with_vectors(task.data, start, options)
    network = Network(start, data["train"], len(task.labels), pooled=True, options=options)

    def logits(split: str) -> np.ndarray:
        return np.stack(fitting.logits_of(network, data[split]))

    def dev_score() -> float:
        as_trained = Calibration(task.labels, threshold=0.5 if task.multilabel else None)
        return task.scored(data["dev"], logits("dev"), as_trained).main

    epoch = fitting.fit(network, data["train"], task.labels, dev_score, options, task.multilabel)
    network.quantise()
    raw = {split: logits(split) for split in sorted(data.keys() - {"train"})}
    calibration = task.calibrated(data["dev"], raw["dev"])
    scores = {split: task.scored(data[split], raw[split], calibration) for split in raw}

    def labelled(batch: tf.Tensor) -> Outputs:
        return calibration(network.logits(stored.with_a_step(batch)))

    def write(folder: Path) -> None:
        if isinstance(start, WordEncoder):
            stored.write_with_encoder(network, start, labelled, folder)
        else:
            saved = stored.resources(network.variables, network.lookups)
            _write(saved, labelled, network.lookups[0], starts.tokenizer_of(start), options, folder)

    return _Trained(epoch, scores, write)


def _write(
    saved: tf.Module,
    labelled: Callable[[tf.Tensor], Outputs],
    lookup: WordLookup,
    tokenizer: Tokenizer,
    options: ClassifyOptions,
    folder: Path,
) -> None:
    """`serving_default` labels `tokens` [batch, time], and `texts` labels raw `texts` [n].

    Both take lemmas and join phrases as the model does, and read no more than `max_tokens` words.
    """
    split = splitter(tokenizer.kind, tokenizer.language, tokenizer.rules)
    saved.lemmatise = Lemmatiser(tokenizer.lemmas, tokenizer.lowercase, tokenizer.rules)

    def classified(tokens: tf.RaggedTensor) -> Outputs:
        words = join_phrases(saved.lemmatise(tokens), lookup)
        return labelled(words[:, : options.max_tokens].to_tensor())

    def from_tokens(tokens: tf.Tensor) -> Outputs:
        # An unknown "token" with a space in it is a text, and so is split.
        flat = tf.reshape(tokens, [-1])
        is_text = tf.strings.regex_full_match(flat, r"(?s).*\s.*") & (lookup(flat) == UNKNOWN)
        kept = tf.ragged.boolean_mask(flat[:, None], (~is_text & (flat != ""))[:, None])
        cells = tf.concat([kept, split(tf.where(is_text, flat, ""))], axis=1)
        rows, width = tf.unstack(tf.shape(tokens, tf.int64))
        ends = tf.gather(cells.row_splits, tf.range(rows + 1) * width)
        return classified(tf.RaggedTensor.from_row_splits(cells.values, ends, validate=False))

    def from_texts(texts: tf.Tensor) -> Outputs:
        return classified(split(texts))

    signatures: dict[str, Callable[..., Outputs]] = {"serving_default": from_tokens}
    if can_split(tokenizer.kind, tokenizer.language, tokenizer.rules):
        signatures["texts"] = from_texts
    save_signatures(saved, signatures, folder)
