"""Lexical entailment: is one word a kind of another, and which of the two is the broader?"""

from typing import NamedTuple

import numpy as np

from hilbert_tf.errors import HilbertError
from hilbert_tf.evaluation.lookup import CaselessVectors
from hilbert_tf.evaluation.rated_pairs import RatedPair, numbered_pair, read_rated_pairs
from hilbert_tf.evaluation.result import Result, rank_correlation
from hilbert_tf.io.rows import Row, read_rows
from hilbert_tf.io.tables.cells import filled
from hilbert_tf.model.word_vectors import Values

HYPERNYM_LABELS = ("hyper", "hypernym", "isa", "is-a")
_RELATION_HEADS = ("relation", "label", "rel", "type")
_ROWS_WITH_A_HEADER = 5


class Entailments(NamedTuple):
    """Unless they are `graded`, a rating is 1 where the second word is a hypernym, and else 0."""

    pairs: list[RatedPair]
    graded: bool


def read_entailments(file: str) -> Entailments:
    """Rows of two words and then a rating, as in HyperLex, or a relation, as in BLESS."""
    rows = _in_order([row for row in read_rows(file, "\t;,| ") if row.cells])
    rows = [Row(row.line, filled(row.cells)) for row in rows]
    if not any(_relation(row.cells) in HYPERNYM_LABELS for row in rows):
        return Entailments(read_rated_pairs(file), graded=True)
    pairs: list[RatedPair] = []
    for line, cells in rows:
        is_heading = not pairs and (len(cells) < 3 or _relation(cells) in _RELATION_HEADS)
        if is_heading or cells[0].startswith("#"):
            continue
        if len(cells) < 3:
            raise HilbertError(
                f"{file}, line {line} has {len(cells)} cells. Each row must be two words and a "
                "relation, such as hyper."
            )
        rating = 1.0 if _relation(cells) in HYPERNYM_LABELS else 0.0
        pairs.append(RatedPair(cells[0], cells[1], rating))
    return Entailments(pairs, graded=False)


def score_entailment(vectors: CaselessVectors, name: str, given: Entailments) -> dict[str, Result]:
    """Spearman's coefficient for ratings. For relations, the average precision with which
    hypernyms are found, and how often the model, and frequency alone, tell the broader word.
    """
    model = vectors.model
    known = _known_pairs(vectors, given.pairs)
    specific = [pair.first for pair in known]
    general = [pair.second for pair in known]
    ratings = np.array([pair.rating for pair in known])
    scores = np.asarray(model.entailment(specific, general))
    if given.graded:
        return {name: rank_correlation(zip(scores, ratings, strict=True), len(given.pairs))}

    is_hypernym = ratings == 1
    hypernyms = len([pair for pair in given.pairs if pair.rating == 1])

    def direction(lead: Values) -> Result:
        right = (np.sign(np.asarray(lead)[is_hypernym]) + 1) / 2  # a tie is half right
        return Result(float(right.mean()) if len(right) else None, len(right), hypernyms)

    precision = _average_precision(scores, is_hypernym)
    lead_in_breadth = model.generality(general) - model.generality(specific)
    lead_in_frequency = model.vocabulary.rows(specific) - model.vocabulary.rows(general)
    return {
        f"{name} detection": Result(precision, len(known), len(given.pairs)),
        f"{name} direction": direction(lead_in_breadth),
        f"{name} direction by frequency": direction(lead_in_frequency),
    }


def _known_pairs(vectors: CaselessVectors, pairs: list[RatedPair]) -> list[RatedPair]:
    """With their words as the model spells them."""
    known = []
    for pair in pairs:
        first = vectors.spelling(pair.first)
        second = vectors.spelling(pair.second)
        if first and second:
            known.append(RatedPair(first, second, pair.rating))
    return known


def _in_order(rows: list[Row]) -> list[Row]:
    """The two words and then the relation, if a header says where they are."""
    for start, (_, names) in enumerate(rows[:_ROWS_WITH_A_HEADER]):
        words = numbered_pair(names)
        relations = [at for at, name in enumerate(names) if name.lower() in _RELATION_HEADS]
        if words and relations:
            columns = [*words, relations[0]]
            return [
                Row(line, [cells[at] for at in columns if at < len(cells)])
                for line, cells in rows[start:]
                if not cells[0].startswith("#")
            ]
    return rows


def _relation(cells: list[str]) -> str:
    return cells[2].lower() if len(cells) > 2 else ""


def _average_precision(scores: np.ndarray, is_wanted: np.ndarray) -> float | None:
    """The mean, over the wanted items, of their share of all that score as high."""
    if not is_wanted.any():
        return None
    wanted = np.sort(-scores[is_wanted])
    wanted_as_high = np.searchsorted(wanted, wanted, "right")
    all_as_high = np.searchsorted(np.sort(-scores), wanted, "right")
    return float(np.mean(wanted_as_high / all_as_high))
