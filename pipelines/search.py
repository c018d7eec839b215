"""hilbert search"""

import functools
import json
import tempfile
from collections.abc import Iterable, Iterator
from typing import IO

from hilbert_tf.corpus.options import SourceOptions
from hilbert_tf.corpus.sources import read_texts
from hilbert_tf.errors import HilbertError
from hilbert_tf.texts.search import Hits, search

from .command import Command
from .printing import print_json, print_table

SHOWN_CHARACTERS = 160
CUT_MARK = " [...]"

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
    flags = COMMAND.flags
    model = COMMAND.required("model_dir")
    corpus = COMMAND.corpus(required=True)
    if not queries:
        raise HilbertError(f"Give at least one query. Example: {COMMAND.example}")
    options = SourceOptions(**COMMAND.options(SourceOptions))

    # The texts wait on disk: the corpus may be larger than memory, and a pipe cannot be read again.
    with tempfile.TemporaryFile("w+", encoding="ascii") as copy:
        documents = _copied(read_texts(corpus, options), copy)
        results = search(model, documents, queries, flags.topn, flags.bm25, options.memory)
        texts = _read_back(copy, {index for hits in results for index, _ in hits})

    found = dict(zip(queries, results, strict=True))
    if flags.json:
        print_json({query: _records(hits, texts) for query, hits in found.items()})
    else:
        for query, hits in found.items():
            print_table(["index", "score", query], _rows(hits, texts))


def _copied(texts: Iterable[str], copy: IO[str]) -> Iterator[str]:
    for text in texts:
        print(json.dumps(text), file=copy)
        yield text


def _read_back(copy: IO[str], wanted: set[int]) -> dict[int, str]:
    copy.seek(0)
    return {index: json.loads(line) for index, line in enumerate(copy) if index in wanted}


def _records(hits: Hits, texts: dict[int, str]) -> list[dict[str, object]]:
    return [{"index": index, "score": score, "text": texts[index]} for index, score in hits]


def _rows(hits: Hits, texts: dict[int, str]) -> list[list[str]]:
    if not hits:
        return [["", "", "Nothing matches."]]
    return [[str(index), f"{score:z.2f}", _shortened(texts[index])] for index, score in hits]


def _shortened(text: str) -> str:
    text = " ".join(text.split())
    if len(text) <= SHOWN_CHARACTERS:
        return text
    return text[: SHOWN_CHARACTERS - len(CUT_MARK)] + CUT_MARK


main = functools.partial(COMMAND.main, run)

if __name__ == "__main__":
    main()
