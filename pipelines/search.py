"""hilbert search"""

import functools

from hilbert_tf.corpus.options import SourceOptions
from hilbert_tf.errors import HilbertError
from hilbert_tf.io.spreadsheets import Cell, check_csv_output, writing_csv
from hilbert_tf.texts.kept_texts import NamedText, kept_texts, read_named_texts
from hilbert_tf.texts.search import search

from .command import Command
from .printing import print_json, print_table, shortened

FIRST_COLUMNS = ["query", "index", "score"]

Hit = dict[str, Cell]  # its index, score, any id, and text

COMMAND = Command(
    "search",
    "Find the lines or records of a corpus that best match some queries.",
    'hilbert search --model_dir=saved_models/news --corpus=news.txt "ripe fruit"',
    arguments="QUERY...",
)
COMMAND.flag("model_dir", None, "A model folder, or a word2vec or GloVe file.", str)
COMMAND.corpus_flag()
COMMAND.flag("topn", 10, "Documents for each query.")
COMMAND.flag("bm25", True, "Mix in BM25, which also matches words that the model lacks.")
COMMAND.flag("id_field", None, "Field of a table to give beside each document.", str)
COMMAND.output_flags("A CSV file to write as well, with whole texts.")
COMMAND.flag("json", False, "Print JSON, with whole texts.")
COMMAND.option_flags(SourceOptions)


def run(queries: list[str]) -> None:
    flags = COMMAND.flags
    model = COMMAND.required("model_dir")
    corpus = COMMAND.corpus(required=True)
    if not queries:
        raise HilbertError(f"Give at least one query. Example: {COMMAND.example}")
    options = SourceOptions(**COMMAND.options(SourceOptions))
    if flags.output:
        check_csv_output(flags.output, FIRST_COLUMNS, flags.overwrite)
    id_columns = [flags.id_field] if flags.id_field else []

    with kept_texts() as kept:
        documents = kept.keep(read_named_texts(corpus, options, flags.id_field))
        results = search(model, documents, queries, flags.topn, flags.bm25, options.memory)
        found = {
            query: [_hit(index, score, kept[index], bool(id_columns)) for index, score in hits]
            for query, hits in zip(queries, results, strict=True)
        }

    if flags.output:
        with writing_csv(flags.output, [*FIRST_COLUMNS, *id_columns, "text"]) as add_rows:
            add_rows([query, *hit.values()] for query, hits in found.items() for hit in hits)
    if flags.json:
        print_json(found)
        return
    for query, hits in found.items():
        heads = ["index", "score", *id_columns]
        nothing = [""] * len(heads) + ["Nothing matches."]
        print_table([*heads, query], list(map(_shown, hits)) or [nothing])


def _hit(index: int, score: float, document: NamedText, has_id: bool) -> Hit:
    if has_id:
        return {"index": index, "score": score, "id": document.id, "text": document.text}
    return {"index": index, "score": score, "text": document.text}


def _shown(hit: Hit) -> list[str]:
    cells = hit | {"score": f"{hit['score']:z.2f}"}
    return [shortened(str(cell)) for cell in cells.values()]


main = functools.partial(COMMAND.main, run)

if __name__ == "__main__":
    main()
