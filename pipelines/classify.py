"""hilbert classify"""

import functools
import json
import sys

import hilbert_tf as ht
from hilbert_tf.downstream.options import ClassifyOptions

from .command import Command
from .downstream import define_flags, train_or_apply
from .printing import plain, print_json

COMMAND = Command(
    "classify",
    "Train a text classifier, or label new texts or a table with one.",
    "hilbert classify --model_dir=saved_models/news --train=train.tsv --test=test.tsv",
)
define_flags(
    COMMAND,
    ClassifyOptions,
    data="tables of labels and texts, fastText's __label__ lines, or tfds:NAME[@SPLIT].",
    new_input="a table, which is printed with its labels added; or a text a line, and then each "
    "line that is not blank gets a line of output.",
    output="With --input, a .csv, .tsv, .jsonl or .parquet file for the labelled table.",
)
COMMAND.flag("id_field", None, "With --input, keep only this column beside the labels.", str)


def run(arguments: list[str]) -> None:
    train_or_apply(
        COMMAND,
        ClassifyOptions,
        "classify",
        _apply,
        only_to_apply=["id_field"],
        also_to_apply=["output", "overwrite", "text_column"],
    )


def _apply(folder: str, source: str) -> None:
    flags = COMMAND.flags
    table = ht.classify_table(
        folder,
        source,
        flags.output,
        flags.overwrite,
        id_field=flags.id_field,
        text_column=flags.text_column,
    )
    if flags.output:
        print(f"Saved {len(table.records):,} labelled records to {flags.output}.")
    elif table.layout is None:
        _print_labels([record["predicted"] for record in table.records], table.label_separator)
    elif flags.json:
        print_json([json.loads(line) for line in table.as_json_lines().splitlines()])
    elif sys.stdout.isatty():
        for line in table.as_text().split("\n")[:-1]:
            print("\t".join(map(plain, line.split("\t"))))
    else:  # a file, whose cells must stay as they are
        sys.stdout.buffer.write(table.as_text().encode(errors="replace"))


def _print_labels(labels: list[object], separator: str) -> None:
    if COMMAND.flags.json:
        print_json(labels)
        return
    for own in labels:
        print(plain(separator.join(own) if isinstance(own, list) else str(own)))


main = functools.partial(COMMAND.main, run)

if __name__ == "__main__":
    main()
