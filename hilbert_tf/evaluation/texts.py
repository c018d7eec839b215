"""Benchmarks of whole texts: rated pairs of sentences, and retrieval in the layout of BEIR."""

import json
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from hilbert_tf.errors import HilbertError, MissingFileError
from hilbert_tf.evaluation.rated_pairs import RatedPair
from hilbert_tf.evaluation.result import Result, rank_correlation
from hilbert_tf.io.files import read_lines
from hilbert_tf.io.rows import read_rows
from hilbert_tf.io.storage import PathLike
from hilbert_tf.log import logger
from hilbert_tf.model.word_vectors import WordVectors
from hilbert_tf.texts.search import SearchIndex, best_documents, mixed

DEPTH = 10

_GRADE_HEADS = ("queryid", "corpusid", "score")
_GRADE = re.compile(r"[-+]?\d{1,9}([.,]\d*)?([eE][-+]?0?\d)?")
_LAYOUT = "A --retrieval folder holds corpus.jsonl, queries.jsonl and qrels/test.tsv."


class Collection(NamedTuple):
    """Texts by id, and the grade of each relevant document of each query."""

    documents: dict[str, str]
    queries: dict[str, str]
    grades: dict[str, dict[str, float]]


def score_sentences(model: WordVectors, pairs: Sequence[RatedPair]) -> Result:
    """Spearman's coefficient of ratings and cosines, where both texts have a vector."""
    first, second, ratings = zip(*pairs, strict=True)
    one, other = model.encode(first), model.encode(second)
    known = one.any(axis=1) & other.any(axis=1)
    # Rounded, so that the pairs whose texts have one vector tie.
    cosines = np.einsum("ij,ij->i", one, other, dtype=np.float64).round(6)
    return rank_correlation(zip(cosines[known], np.array(ratings)[known], strict=True), len(pairs))


def score_retrieval(model: WordVectors, name: str, given: Collection) -> dict[str, Result]:
    """The mean nDCG@10 of `search` over every judged query: by vectors, by BM25, and by both."""
    index, ids = SearchIndex(model, given.documents.values()), list(given.documents)
    gains = []
    for query, grades in given.grades.items():
        scores = index.by_vectors(given.queries[query]), index.by_bm25(given.queries[query])
        rankings = (best_documents(each, DEPTH + 1) for each in (*scores, mixed(*scores)))
        # As in BEIR, a query that is also a document does not find itself.
        found = ([ids[at] for at, _ in r if ids[at] != query or query in grades] for r in rankings)
        gains.append([ndcg(ranking, grades) for ranking in found])
    names = name, f"{name} by BM25 alone", f"{name} with BM25"
    means = zip(names, np.mean(gains, axis=0).tolist(), strict=True)
    return {key: Result(mean, len(gains), len(gains)) for key, mean in means}


def ndcg(ranking: Sequence[str], grades: Mapping[str, float]) -> float:
    """The discounted sum of the first ten documents' grades, over the best that it could be."""
    lists = [grades.get(name, 0) for name in ranking], sorted(grades.values(), reverse=True)
    found, ideal = (sum(g / np.log2(at) for at, g in enumerate(each[:DEPTH], 2)) for each in lists)
    return float(found / ideal)


def read_collection(path: PathLike) -> tuple[str, Collection]:
    """Its name and its content. `path` is its folder, or one file of its qrels."""
    path = Path(path).expanduser().absolute()
    if path.is_file():
        folder, qrels = path.parent.parent, str(path)
        name = f"{folder.name} {path.name.partition('.')[0]}"
    else:
        folder, name, qrels = path, path.resolve().name, _file(path, "qrels/test.tsv")
    grades = _read_grades(qrels)
    documents, queries = (_read_texts(_file(folder, f"{n}.jsonl")) for n in ("corpus", "queries"))
    if absent := grades.keys() - queries.keys():
        raise HilbertError(f"{qrels} judges query {min(absent)!r}, which queries.jsonl lacks.")
    if absent := {name for each in grades.values() for name in each} - documents.keys():
        logger.warning("%s names %d documents that corpus.jsonl lacks.", qrels, len(absent))
    return name, Collection(documents, queries, grades)


def _file(folder: Path, name: str) -> str:
    """It may be compressed."""
    if not (found := sorted(folder.glob(f"{name}*"))):
        raise MissingFileError(f"There is no {folder / name}. {_LAYOUT} Or name a file of qrels.")
    return str(found[0])


def _read_texts(file: str) -> dict[str, str]:
    texts = {}
    for number, line in read_lines(file):
        try:
            record = json.loads(line)
            name, text = str(record["_id"]), " ".join([record.get("title") or "", record["text"]])
        except (ValueError, KeyError, TypeError, RecursionError):
            raise HilbertError(
                f"{file}, line {number}: {line[:60]!r} is not a JSON object with an _id and a text."
            ) from None
        if name in texts:
            raise HilbertError(f"{file}, line {number} repeats the _id {name!r}. Make each unique.")
        texts[name] = text
    return texts


def _read_grades(file: str) -> dict[str, dict[str, float]]:
    grades: dict[str, dict[str, float]] = {}
    started, places = False, []
    for line, row in read_rows(file, "\t;, "):
        if not (cells := list(filter(None, row))) or cells[0].startswith("#"):
            continue
        names = [re.sub(r"[-_ ]", "", cell.lower()) for cell in row]
        if not started and {*names} >= {*_GRADE_HEADS}:
            places = list(map(names.index, _GRADE_HEADS))
        cells = [row[at] for at in places if at < len(row) and row[at]] if places else cells
        if len(cells) in (3, 4) and _GRADE.fullmatch(cells[-1]):
            started, grade = True, float(cells[-1].replace(",", "."))
            if grade > 0:
                grades.setdefault(cells[0], {})[cells[-2]] = grade
        elif started or (len(cells) > 1 and all(re.fullmatch(r"\S*\d\S*", c) for c in cells[:2])):
            raise HilbertError(
                f"{file}, line {line} is not a query's id, a document's id and a grade."
            )
    if not grades:
        raise HilbertError(f"{file} names no relevant document. {_LAYOUT}")
    return grades
