"""hilbert search"""

import functools

from hilbert_tf.corpus.options import SourceOptions
from hilbert_tf.corpus.sources import read_texts
from hilbert_tf.errors import HilbertError
from hilbert_tf.texts.search import search

from .command import Command
from .printing import print_json, print_table

SHOWN_CHARACTERS = 160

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
COMMAND.flag("json", False, "Print JSON, with whole texts.")
COMMAND.option_flags(SourceOptions)


def run(queries: list[str]) -> None:
    model, corpus = COMMAND.required("model_dir"), COMMAND.corpus(required=True)
    if not queries:
        raise HilbertError(f"Give at least one query. Example: {COMMAND.example}")
    texts = list(read_texts(corpus, SourceOptions(**COMMAND.options(SourceOptions))))
    results = search(model, texts, queries, COMMAND.flags.topn, COMMAND.flags.bm25)
    found = dict(zip(queries, results, strict=True))
    if COMMAND.flags.json:
        print_json(
            {
                query: [{"index": at, "score": score, "text": texts[at]} for at, score in hits]
                for query, hits in found.items()
            }
        )
        return
    for query, hits in found.items():
        rows = [[str(at), f"{s:.2f}", _shortened(texts[at])] for at, s in hits]
        print_table(["index", "score", query], rows or [["", "", "Nothing matches."]])


def _shortened(text: str) -> str:
    text, mark = " ".join(text.split()), " [...]"
    return text if len(text) <= SHOWN_CHARACTERS else text[: SHOWN_CHARACTERS - len(mark)] + mark


main = functools.partial(COMMAND.main, run)

if __name__ == "__main__":
    main()
