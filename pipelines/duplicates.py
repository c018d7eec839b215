"""hilbert duplicates"""

import functools

from hilbert_tf.corpus.options import SourceOptions
from hilbert_tf.io.spreadsheets import Cell, check_csv_output, writing_csv
from hilbert_tf.texts.duplicates import Pair, near_duplicates
from hilbert_tf.texts.kept_texts import KeptTexts, kept_texts, read_named_texts

from .command import Command
from .printing import print_json_records, print_table, shortened

SHOWN_PAIRS = 100
FIRST_COLUMNS = ["cosine", "first_index", "second_index"]
ID_COLUMNS = ["first_id", "second_id"]
TEXT_COLUMNS = ["first_text", "second_text"]

COMMAND = Command(
    "duplicates",
    "Find the pairs of lines or records of a corpus that say nearly the same.",
    "hilbert duplicates --model_dir=saved_models/news --corpus=tickets.csv --output=pairs.csv",
)
COMMAND.flag("model_dir", None, "A model folder, or a word2vec or GloVe file.", str)
COMMAND.corpus_flag()
COMMAND.flag("threshold", 0.9, "The least cosine of a pair.")
COMMAND.flag("id_field", None, "Field of a table to give beside each text.", str)
COMMAND.output_flags(f"A CSV file for all the pairs. Default: print the {SHOWN_PAIRS} most alike.")
COMMAND.flag("json", False, "Print JSON, with all the pairs and whole texts.")
COMMAND.option_flags(SourceOptions)


def run(arguments: list[str]) -> None:
    flags = COMMAND.flags
    model = COMMAND.required("model_dir")
    corpus = COMMAND.corpus(required=True)
    options = SourceOptions(**COMMAND.options(SourceOptions))
    if flags.output:
        check_csv_output(flags.output, FIRST_COLUMNS, flags.overwrite)
    header = FIRST_COLUMNS + (ID_COLUMNS if flags.id_field else []) + TEXT_COLUMNS

    with kept_texts() as kept:
        texts = kept.keep(read_named_texts(corpus, options, flags.id_field))
        pairs = near_duplicates(model, texts, flags.threshold, options.memory, options.workers)
        row_of = functools.partial(_row, kept=kept, has_ids=bool(flags.id_field))
        if flags.output:
            with writing_csv(flags.output, header) as add_rows:
                add_rows(map(row_of, pairs))
        if flags.json:
            print_json_records(dict(zip(header, row_of(pair), strict=True)) for pair in pairs)
        elif flags.output:
            print(f"Saved {len(pairs):,} pairs to {flags.output}")
        else:
            _print_first(header, list(map(row_of, pairs[:SHOWN_PAIRS])), len(pairs))


def _row(pair: Pair, kept: KeptTexts, has_ids: bool) -> list[Cell]:
    first = kept[pair.first]
    second = kept[pair.second]
    ids = [first.id, second.id] if has_ids else []
    return [pair.cosine, pair.first, pair.second, *ids, first.text, second.text]


def _print_first(header: list[str], rows: list[list[Cell]], total: int) -> None:
    if not rows:
        print("No two texts reach --threshold.")
        return
    shown = [[f"{cosine:.2f}", *(shortened(str(cell)) for cell in rest)] for cosine, *rest in rows]
    print_table(header, shown)
    if total > len(rows):
        print(f"These are {len(rows)} of {total:,} pairs. --output or --json gives them all.")


main = functools.partial(COMMAND.main, run)

if __name__ == "__main__":
    main()
