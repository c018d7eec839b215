"""Training a tagger, from tagged files to its scores and its SavedModel; and applying one."""

import dataclasses
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal, NamedTuple, overload

import numpy as np
import tensorflow as tf

from hilbert_tf.distilling.word_encoder import WordEncoder
from hilbert_tf.downstream import fitting, starts, stored
from hilbert_tf.downstream.decoding import Decoder
from hilbert_tf.downstream.examples import Example, Sources, hold_out, labels_of, read_splits
from hilbert_tf.downstream.metrics import Scores, tagging_scores
from hilbert_tf.downstream.network import Network
from hilbert_tf.downstream.options import TagOptions
from hilbert_tf.downstream.schemes import OUTSIDE, Scheme, scheme_of
from hilbert_tf.downstream.starts import Start
from hilbert_tf.downstream.stored import TAGGER_FORMAT, Outputs, Texts
from hilbert_tf.downstream.tagged_files import read_tagged
from hilbert_tf.export.saved_model import save_signatures
from hilbert_tf.graph import offsets as graph_offsets
from hilbert_tf.graph.splitting import can_split
from hilbert_tf.io.finding import find_files
from hilbert_tf.io.storage import Metadata, PathLike, StoredFolder
from hilbert_tf.options import takes
from hilbert_tf.text import offsets
from hilbert_tf.text.tokenizer import Tokenizer

OUTSIDE_PENALTIES = (0.0, 0.5, 1.0, 1.5, 2.0, 2.5, 3.0, 4.0)
FEWEST_SPANS_TO_TUNE = 50
# With so few tags other than O, a network soon knows their words by heart.
FEW_TAGS = 20_000
DROPOUT_FOR_FEW_TAGS = 0.4


class Span(NamedTuple):
    """A labelled stretch of a raw text: `text` is its characters from `start` up to `end`."""

    start: int
    end: int
    text: str
    label: str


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
    """Trains a BiLSTM tagger on each token's word vector, order vector and form.

    Tags that mark spans, in any of the usual schemes, are scored by span F1, and the tagger gives
    only sequences that their scheme allows. Other tags are scored by accuracy.

    Args:
        model_dir: A model or its folder, a word2vec or GloVe file, "hf:NAME" for a Hugging Face
            encoder, or None (or "random").
        train, dev, test: CoNLL-U, or files with a token and its tags a line. Without `dev`, a
            tenth of `train` is used.
        output: A folder for the SavedModel.

    Returns:
        {"epoch": the best, "dev": metrics, "test": metrics, "by_label": {"dev": {label: its
        precision, recall, f1 and support}, "test": ...}}, with "test" only if it was given.

    Raises:
        HilbertError: If a file cannot be read as tagged sentences, an option does not suit the
            model, or training diverges.

    Example:
        ht.tag("saved_models/news", train="train.conll", output="saved_models/entities")
    """
    settings = TagOptions(**options)
    if output is not None:
        TAGGER_FORMAT.check_output(output, overwrite)
    start = starts.opened(model_dir, settings)

    def read(source: str, split: str) -> list[Example]:
        return [one for file in find_files(source) for one in read_tagged(file, settings.column)]

    data = read_splits(read, {"train": train, "dev": dev, "test": test})
    labels = labels_of(data, are_classes=False)
    decoder = Decoder(labels, scheme_of(data["train"]))
    telling_tags = sum(tag != OUTSIDE for example in data["train"] for tag in example.labels)
    if settings.dropout is None and telling_tags < FEW_TAGS:
        settings = dataclasses.replace(settings, dropout=DROPOUT_FOR_FEW_TAGS)
    hold_out(data)
    data = starts.with_vectors(data, start, settings)

    network = Network(start, data["train"], len(labels), pooled=False, options=settings)
    results = _trained(network, decoder, data, settings)
    if output is None:
        return results

    tokenizer = starts.tokenizer_of(start)
    metadata = stored.described(settings, tokenizer, labels) | results
    metadata["scheme"] = decoder.scheme.name
    if isinstance(start, WordEncoder):
        metadata["encoder"] = {"name": model_dir, "layers": list(network.chosen)}
    with TAGGER_FORMAT.writing(output, metadata, overwrite) as folder:
        if isinstance(start, WordEncoder):
            stored.write_with_encoder(
                network, start, lambda vectors: _tagged(network, decoder, vectors), folder
            )
        else:
            _write(network, decoder, tokenizer, folder)
    return results


@overload
def apply_tagger(
    folder: PathLike, sentences: Texts, spans: Literal[False] = False
) -> list[list[tuple[str, str]]]: ...
@overload
def apply_tagger(folder: PathLike, sentences: Texts, spans: Literal[True]) -> list[list[Span]]: ...
def apply_tagger(
    folder: PathLike, sentences: Texts, spans: bool = False
) -> list[list[tuple[str, str]]] | list[list[Span]]:
    """Tags sentences, each a string or a list of tokens, with the `output` of `tag`.

    Args:
        spans: Whether to give spans, with `start`, `end`, `text` and `label`. The offsets count
            characters of the string, or of the tokens joined by spaces. Where the tags mark no
            spans, as parts of speech do not, each token is one.

    Returns:
        For each sentence, its (token, tag) pairs or its spans.

    Raises:
        HilbertError: If `folder` does not hold a tagger.

    Example:
        ht.apply_tagger("saved_models/entities", ["Mara Lind joined Acme."], spans=True)
    """
    items = stored.listed_texts(sentences)

    def apply(tagger: StoredFolder) -> list[list[tuple[str, str]]] | list[list[Span]]:
        tokens = _located(items, stored.stored_tokenizer(tagger.metadata))
        words = [[token.text for token in own] for own in tokens]
        rows = zip(stored.served(tagger, words), words, strict=True)
        tags = [[tag.decode() for tag in row.labels[: len(own)]] for row, own in rows]
        if not spans:
            return [list(zip(*pair, strict=True)) for pair in zip(words, tags, strict=True)]
        scheme = _stored_scheme(tagger.metadata)
        return [_spans(*each, scheme) for each in zip(items, tokens, tags, strict=True)]

    return TAGGER_FORMAT.read(folder, apply)


def _trained(
    network: Network, decoder: Decoder, data: dict[str, list[Example]], options: TagOptions
) -> dict[str, Any]:
    """Fits the network and the decoder, and scores them as they will be stored."""

    def scored(split: str, logits: list[np.ndarray]) -> Scores:
        truth = [example.labels for example in data[split]]
        return tagging_scores(truth, decoder.tags(logits), decoder.scheme)

    dev_spans = sum(len(decoder.scheme.spans(example.labels)) for example in data["dev"])
    is_tuned = decoder.scheme.marks_spans and OUTSIDE in decoder.labels
    penalties = OUTSIDE_PENALTIES if is_tuned and dev_spans >= FEWEST_SPANS_TO_TUNE else (0.0,)

    def best_dev_score() -> float:
        """Leaves the decoder with the penalty that gives it."""
        logits = fitting.logits_of(network, data["dev"])
        scores = {}
        for penalty in penalties:
            decoder.outside_penalty = penalty
            scores[penalty] = scored("dev", logits).main
        decoder.outside_penalty = max(scores, key=scores.__getitem__)
        return max(scores.values())

    epoch = fitting.fit(network, data["train"], decoder.labels, best_dev_score, options)
    network.quantise()
    best_dev_score()
    splits = sorted(data.keys() - {"train"})
    scores = {split: scored(split, fitting.logits_of(network, data[split])) for split in splits}
    return stored.results_of(epoch, scores)


def _tagged(network: Network, decoder: Decoder, batch: tf.Tensor) -> Outputs:
    batch = stored.with_a_step(batch)
    logits = network.logits(batch)
    labels = decoder(logits, network.mask(batch))
    return {"labels": labels[:, :-1], "probabilities": tf.nn.softmax(logits[:, :-1])}


def _write(network: Network, decoder: Decoder, tokenizer: Tokenizer, folder: Path) -> None:
    """`serving_default` tags `tokens` [batch, time], and `texts` tags raw `texts` [n]."""
    splitting = tokenizer.kind, tokenizer.language, tokenizer.rules

    def from_tokens(tokens: tf.Tensor) -> Outputs:
        return _tagged(network, decoder, tokens)

    def from_texts(texts: tf.Tensor) -> Outputs:
        located = graph_offsets.located_tokens(texts, *splitting)
        outputs = {name: rows.to_tensor() for name, rows in located._asdict().items()}
        return outputs | from_tokens(outputs["tokens"])

    signatures: dict[str, Callable[..., Outputs]] = {"serving_default": from_tokens}
    if can_split(*splitting):
        signatures["texts"] = from_texts
    save_signatures(stored.resources(network.variables, network.lookups), signatures, folder)


def _located(items: list[str | list[str]], tokenizer: Tokenizer) -> list[list[offsets.Token]]:
    texts = [item for item in items if isinstance(item, str)]
    split = iter(offsets.located_tokens(tokenizer, texts))
    return [next(split) if isinstance(item, str) else offsets.spaced_tokens(item) for item in items]


def _stored_scheme(metadata: Metadata) -> Scheme:
    """Before format 3 none was stored. Any that has these tags reads the same spans from them."""
    if "scheme" in metadata:
        return Scheme(metadata["scheme"])
    return scheme_of([Example([], metadata["labels"], "The stored tags")])


def _spans(
    item: str | list[str], tokens: list[offsets.Token], tags: list[str], scheme: Scheme
) -> list[Span]:
    text = item if isinstance(item, str) else " ".join(item)
    spans = []
    for found in scheme.spans(tags):
        start = tokens[found.start].start
        end = tokens[found.end - 1].end
        spans.append(Span(start, end, text[start:end], found.label))
    return spans
