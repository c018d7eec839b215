"""Lexical entailment: is one word a kind of another, and which of the two is the broader?"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hilbert_tf.errors import HilbertError
from hilbert_tf.evaluation.lookup import CaselessVectors
from hilbert_tf.evaluation.rated_pairs import RatedPair, numbered_pair, read_rated_pairs
from hilbert_tf.evaluation.result import Result, rank_correlation
from hilbert_tf.io.rows import Row, read_rows
from hilbert_tf.model.word_vectors import Values

HYPERNYM_LABELS = ("hyper", "hypernym", "isa", "is-a")
_RELATION_HEADS = ("relation", "label", "rel", "type")


class Entailments(NamedTuple):
    """Unless they are `graded`, a rating is 1 where the second word is a hypernym, and else 0."""

    pairs: list[RatedPair]
    graded: bool


def read_entailments(file: str) -> Entailments:
    """Rows of two words and then a rating, as in HyperLex, or a relation, as in BLESS."""
    rows = [(line, cells) for line, cells in read_rows(file, "\t;,| ") if cells]
    rows = [(line, list(filter(None, cells))) for line, cells in _in_order(rows)]
    if not any("".join(cells[2:3]).lower() in HYPERNYM_LABELS for _, cells in rows):
        return Entailments(read_rated_pairs(file), graded=True)
    pairs: list[RatedPair] = []
    for line, cells in rows:
        if cells[0].startswith("#") or (not pairs and (len(cells) < 3 or _is_header(cells))):
            continue
        if len(cells) < 3:
            raise HilbertError(
                f"{file}, line {line} has {len(cells)} cells. Each row must be two words and a "
                "relation, such as hyper."
            )
        pairs.append(RatedPair(cells[0], cells[1], float(cells[2].lower() in HYPERNYM_LABELS)))
    return Entailments(pairs, graded=False)


def score_entailment(vectors: CaselessVectors, name: str, given: Entailments) -> dict[str, Result]:
    """Spearman's coefficient for ratings. For relations, the average precision with which
    hypernyms are found, and how often the model, and frequency alone, tell the broader word.
    """
    found = ((vectors.spelling(p.first), vectors.spelling(p.second), p.rating) for p in given.pairs)
    known = [(first, second, rating) for first, second, rating in found if first and second]
    specific, general = [pair[0] for pair in known], [pair[1] for pair in known]
    ratings, model = np.array([pair[2] for pair in known]), vectors.model
    scores = np.asarray(model.entailment(specific, general))
    if given.graded:
        return {name: rank_correlation(zip(scores, ratings, strict=True), len(given.pairs))}
    hypernyms = sum(pair.rating == 1 for pair in given.pairs)

    def direction(lead: Values) -> Result:
        right = (np.sign(np.asarray(lead)[ratings == 1]) + 1) / 2  # a tie is half right
        return Result(float(right.mean()) if len(right) else None, len(right), hypernyms)

    rows, breadth = model.vocabulary.rows, model.generality
    return {
        f"{name} detection": Result(_precision(scores, ratings), len(known), len(given.pairs)),
        f"{name} direction": direction(breadth(general) - breadth(specific)),
        f"{name} direction by frequency": direction(rows(specific) - rows(general)),
    }


def _in_order(rows: list[Row]) -> list[Row]:
    """The two words and then the relation, if a header says where they are."""
    for at, (_, names) in enumerate(rows[:5]):
        relation = [place for place, name in enumerate(names) if name.lower() in _RELATION_HEADS]
        if relation and (pair := numbered_pair(names)):
            body = [row for row in rows[at:] if not row[1][0].startswith("#")]
            return [(n, [c[p] for p in [*pair, relation[0]] if p < len(c)]) for n, c in body]
    return rows


def _is_header(cells: Sequence[str]) -> bool:
    return cells[2].lower() in _RELATION_HEADS


def _precision(scores: np.ndarray, wanted: np.ndarray) -> float | None:
    """The mean, over the wanted items, of their share of all that score as high."""
    if not wanted.any():
        return None
    hits, everything = np.sort(-scores[wanted == 1]), np.sort(-scores)
    shares = np.searchsorted(hits, hits, "right") / np.searchsorted(everything, hits, "right")
    return float(shares.mean())
