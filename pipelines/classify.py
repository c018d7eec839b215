"""hilbert classify"""

import functools

import hilbert_tf as ht
from hilbert_tf.downstream.options import ClassifyOptions
from hilbert_tf.downstream.tables import read_plain_lines
from hilbert_tf.io.finding import find_files

from .command import Command
from .downstream import define_flags, train_or_apply
from .printing import plain, print_json

COMMAND = Command(
    "classify",
    "Train a BiLSTM-max text classifier on embeddings, or label new text with one.",
    "hilbert classify --model_dir=saved_models/news --train=train.tsv --test=test.tsv",
)
define_flags(
    COMMAND,
    ClassifyOptions,
    data="TSV or CSV files of label and text, or tfds:NAME[@SPLIT].",
    new_input="a text a line. Each line that is not blank gets a line of output.",
)


def run(arguments: list[str]) -> None:
    train_or_apply(COMMAND, ClassifyOptions, "classify", _apply)


def _apply(folder: str, source: str) -> None:
    texts = [line for file in find_files(source) for line in read_plain_lines(file)]
    labels = ht.apply_classifier(folder, texts)
    if COMMAND.flags.json:
        print_json(labels)
        return
    for label in labels:
        print(plain(label))


main = functools.partial(COMMAND.main, run)

if __name__ == "__main__":
    main()
