"""Benchmarks of whole texts: rated pairs of sentences, and retrieval in the layout of BEIR."""

import collections
import math
import re
import unicodedata
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from hilbert_tf.errors import HilbertError, MissingFileError
from hilbert_tf.evaluation.rated_pairs import RatedPair
from hilbert_tf.evaluation.result import Result, rank_correlation
from hilbert_tf.io.files import InputFile
from hilbert_tf.io.records import field_value, read_table
from hilbert_tf.io.rows import read_rows
from hilbert_tf.io.storage import PathLike
from hilbert_tf.io.tables.cells import cell_text
from hilbert_tf.log import logger
from hilbert_tf.model.word_vectors import WordVectors
from hilbert_tf.texts.search import SearchIndex, best_documents

DEPTH = 10

_FIELDS = ("_id", "title", "text")
_GRADE_HEADS = ("queryid", "corpusid", "score")
_GRADE = re.compile(r"[-+]?\d{1,9}([.,]\d*)?([eE][-+]?0?\d)?")
_LAYOUT = "A --retrieval folder holds corpus.jsonl, queries.jsonl and qrels/test.tsv."


class Collection(NamedTuple):
    """Texts by id, and the grade of each judged document of each query."""

    documents: dict[str, str]
    queries: dict[str, str]
    grades: dict[str, dict[str, float]]


def score_sentences(model: WordVectors, pairs: Sequence[RatedPair]) -> Result:
    """Spearman's coefficient of ratings and cosines, where both texts have a vector."""
    first = model.encode([pair.first for pair in pairs])
    second = model.encode([pair.second for pair in pairs])
    ratings = np.array([pair.rating for pair in pairs])
    known = first.any(axis=1) & second.any(axis=1)
    # Rounded, so that the pairs whose texts have one vector tie.
    cosines = np.einsum("ij,ij->i", first, second, dtype=np.float64).round(6)
    return rank_correlation(zip(cosines[known], ratings[known], strict=True), len(pairs))


def score_retrieval(model: WordVectors, name: str, given: Collection) -> dict[str, Result]:
    """The mean nDCG@10 of `search` over every judged query: by vectors, by BM25, and by both."""
    # Search gives a tie to the earlier document, and trec_eval to the greater id.
    ids = sorted(given.documents, reverse=True)
    index = SearchIndex(model, (given.documents[document] for document in ids))
    gains = collections.defaultdict(list)
    for query, grades in given.grades.items():
        found = index.scores(given.queries[query])
        methods = {
            name: found.by_vectors,
            f"{name} by BM25 alone": found.by_bm25,
            f"{name} with BM25": found.mixed,
        }
        for method, scores in methods.items():
            ranking = [ids[row] for row, _ in best_documents(scores, DEPTH + 1)]
            # As in BEIR, a query that is also a document does not find itself.
            if query in ranking and query not in grades:
                ranking.remove(query)
            gains[method].append(ndcg(ranking, grades))
    queries = len(given.grades)
    return {method: Result(float(np.mean(own)), queries, queries) for method, own in gains.items()}


def ndcg(ranking: Sequence[str], grades: Mapping[str, float]) -> float:
    """trec_eval's ndcg_cut_10. A query with no relevant document scores 0."""
    ideal = _discounted_gain(sorted(grades.values(), reverse=True))
    if ideal == 0:
        return 0.0
    return _discounted_gain([grades.get(document, 0) for document in ranking]) / ideal


def read_collection(path: PathLike) -> tuple[str, Collection]:
    """Its name and its content. `path` is its folder, or one file of its qrels."""
    path = Path(path).expanduser().absolute()
    if path.is_file():
        folder = path.parent.parent
        split, _, _ = path.name.partition(".")
        name = f"{folder.name} {split}"
        qrels = str(path)
    else:
        folder = path
        name = path.resolve().name
        qrels = _file(path, "qrels/test.tsv")
    grades = _read_grades(qrels)
    documents = _texts_by_id(_file(folder, "corpus.jsonl"))
    queries = _texts_by_id(_file(folder, "queries.jsonl"))

    absent_queries = grades.keys() - queries.keys()
    if absent_queries:
        raise HilbertError(
            f"{qrels} judges query {min(absent_queries)!r}, which queries.jsonl lacks."
        )
    absent_documents = set().union(*grades.values()) - documents.keys()
    if absent_documents:
        message = "%s names %d documents that corpus.jsonl lacks."
        logger.warning(message, qrels, len(absent_documents))
    return name, Collection(documents, queries, grades)


def _discounted_gain(grades: Sequence[float]) -> float:
    ranked = enumerate(grades[:DEPTH], start=1)
    return sum(max(grade, 0) / math.log2(rank + 1) for rank, grade in ranked)


def _file(folder: Path, name: str) -> str:
    """It may be compressed."""
    found = sorted(folder.glob(f"{name}*"))
    if not found:
        raise MissingFileError(f"There is no {folder / name}. {_LAYOUT} Or name a file of qrels.")
    return str(found[0])


def _texts_by_id(file: str) -> dict[str, str]:
    """Ids are stripped and in NFC, as the cells of the qrels are."""
    table = read_table(InputFile(file))
    if table.sample and "text" not in table.names:
        raise HilbertError(f"{table.sample[0].place} needs an _id and a text. {_LAYOUT}")
    texts = {}
    for record in table.records:
        name, title, text = (cell_text(field_value(record.fields, key)) for key in _FIELDS)
        name = unicodedata.normalize("NFC", name.strip())
        if not name:
            raise HilbertError(f"{record.place} has no _id. Give each record one.")
        if name in texts:
            raise HilbertError(f"{record.place} repeats the _id {name!r}. Make each unique.")
        texts[name] = f"{title} {text}"
    return texts


def _read_grades(file: str) -> dict[str, dict[str, float]]:
    """Rows of query, document and grade, or TREC's four columns, under any title and header."""
    grades: dict[str, dict[str, float]] = {}
    named_columns: list[int] = []
    for line, row in read_rows(file, "\t;, "):
        cells = [cell for cell in row if cell]
        if not cells or cells[0].startswith("#"):
            continue
        heads = [re.sub(r"[-_ ]", "", cell.lower()) for cell in row]
        if not grades and set(heads).issuperset(_GRADE_HEADS):
            named_columns = [heads.index(head) for head in _GRADE_HEADS]
            continue
        if named_columns:
            cells = [row[at] for at in named_columns if at < len(row) and row[at]]
        if len(cells) in (3, 4) and _GRADE.fullmatch(cells[-1]):
            query, *_, document, grade = cells
            grades.setdefault(query, {})[document] = float(grade.replace(",", "."))
        elif grades or _starts_with_ids(cells):
            raise HilbertError(
                f"{file}, line {line} is not a query's id, a document's id and a grade."
            )
    if not any(grade > 0 for judged in grades.values() for grade in judged.values()):
        raise HilbertError(f"{file} names no relevant document. {_LAYOUT}")
    return grades


def _starts_with_ids(cells: list[str]) -> bool:
    """As against the words of a title or a header."""
    return len(cells) > 1 and all(re.fullmatch(r"\S*\d\S*", cell) for cell in cells[:2])
