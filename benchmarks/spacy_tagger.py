"""Trains spaCy's own CPU tagger or entity recogniser, and prints its scores as `hilbert tag` does.

It has spaCy's default configuration for efficiency, and the files' own tokens.
"""

import contextlib
import json
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import spacy
from absl import app, flags
from spacy.cli.init_config import init_config
from spacy.cli.train import train
from spacy.language import Language
from spacy.tokens import Doc, DocBin, Span

from hilbert_tf.downstream.examples import Example
from hilbert_tf.downstream.metrics import tagging_scores
from hilbert_tf.downstream.schemes import Scheme, scheme_of
from hilbert_tf.downstream.tagged_files import read_tagged

_FILES = {
    split: flags.DEFINE_string(split, None, "A file of tagged sentences.", required=True)
    for split in ("train", "dev", "test")
}
_SECONDS = flags.DEFINE_float("seconds", None, "Stop at this processor time. Default: no limit.")


class OutOfTimeError(Exception):
    pass


@spacy.registry.callbacks("time_limit")
def time_limit() -> Callable[[Language, dict], None]:
    def check(nlp: Language, progress: dict) -> None:
        if _SECONDS.value and time.process_time() > _SECONDS.value:
            raise OutOfTimeError

    return check


def annotated(nlp: Language, example: Example, scheme: Scheme) -> Doc:
    if not scheme.marks_spans:
        return Doc(nlp.vocab, words=example.tokens, tags=example.labels)
    doc = Doc(nlp.vocab, words=example.tokens)
    doc.set_ents([Span(doc, *span) for span in scheme.spans(example.labels)])
    return doc


def tags_of(doc: Doc, scheme: Scheme) -> list[str]:
    if not scheme.marks_spans:
        return [token.tag_ for token in doc]
    return [f"{token.ent_iob_}-{token.ent_type_}" if token.ent_type_ else "O" for token in doc]


def trained(data: dict[str, list[Example]], scheme: Scheme, folder: Path) -> Language:
    """The checkpoint that did best on the development file."""
    blank = spacy.blank("en")
    config = init_config(pipeline=["ner" if scheme.marks_spans else "tagger"], silent=True)
    config["training"]["before_update"] = {"@callbacks": "time_limit"}
    for split in "train", "dev":
        docs = DocBin(docs=(annotated(blank, example, scheme) for example in data[split]))
        config["paths"][split] = str(folder / f"{split}.spacy")
        docs.to_disk(config["paths"][split])
        config["corpora"][split]["gold_preproc"] = True
    config.to_disk(folder / "config.cfg")
    with contextlib.redirect_stdout(sys.stderr), contextlib.suppress(OutOfTimeError):
        train(folder / "config.cfg", folder)
    return spacy.load(folder / "model-best")


def main(argv: list[str]) -> None:
    data = {split: read_tagged(str(file.value)) for split, file in _FILES.items()}
    scheme = scheme_of(data["train"])
    with tempfile.TemporaryDirectory() as folder:
        nlp = trained(data, scheme, Path(folder))
    results = {}
    for split in "dev", "test":
        docs = nlp.pipe(Doc(nlp.vocab, words=example.tokens) for example in data[split])
        truth = [example.labels for example in data[split]]
        predicted = [tags_of(doc, scheme) for doc in docs]
        results[split] = tagging_scores(truth, predicted, scheme).overall
    print(json.dumps(results))


if __name__ == "__main__":
    app.run(main)
