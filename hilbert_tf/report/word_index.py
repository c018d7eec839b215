"""What the page of each word shows of one model."""

import numpy as np
from scipy import special

from hilbert_tf.analysis.inputs import top_rows
from hilbert_tf.analysis.senses import LEAST_WEIGHT, MOST_SENSES, Atoms
from hilbert_tf.arrays import row_blocks
from hilbert_tf.model.embeddings import AMONG, Embeddings
from hilbert_tf.model.queries.conditionals import ROLES, log_keep_rates
from hilbert_tf.model.queries.selection import (
    OFFSET_HEADS,
    SMALLEST_SHARE,
    column_heads,
    selection_values,
)
from hilbert_tf.model.word_vectors import WordVectors
from hilbert_tf.report.adjacent_words import adjacent_words
from hilbert_tf.report.nearest_words import Nearest
from hilbert_tf.report.packing import Data
from hilbert_tf.report.word_list import WordList

MOST_WORDS = 50_000
MOST_COSTLY_WORDS = 3000  # one of a typed model, or of a geometry, takes far more work and room
MOST_COSINES = 5e9  # so fewer words of a huge vocabulary have a page
CELLS_AT_ONCE = 1 << 20
LISTED = 6
WORDS_AN_ATOM = 7

NEAR = "Words found near it"
_PLAIN_HEADS = {
    "comes before": "What comes before it",
    "comes after": "What comes after it",
    "its dependents": "Words that depend on it",
    "its heads": "Words that it depends on",
    "its contexts": "What it is found with",
    "its focal words": "What is found with it",
}


def word_list(model: WordVectors, share: float) -> WordList:
    """For a model that gets this share of the page's room."""
    is_costly = model.geometry or (isinstance(model, Embeddings) and model.relations)
    most = MOST_COSTLY_WORDS if is_costly else MOST_WORDS
    affordable = max(MOST_COSTLY_WORDS, int(MOST_COSINES / len(model)))
    return WordList(model, min(len(model), int(share * most), affordable))


def word_index(model: WordVectors, listed: WordList, nearest: Nearest, atoms: Atoms | None) -> Data:
    """Its arrays hold the numbers of `listed`, which must have every other word of the page."""
    index: Data = {
        "nearest": listed.numbers(nearest.rows),
        "hundredths": None
        if nearest.cosines is None
        else np.rint(100 * nearest.cosines).astype("i1"),
        "senses": None if atoms is None else _senses(model, listed, atoms),
        "columns": [],
    }
    # Every line of a document model is a candidate, and the page could not show the lines.
    if isinstance(model, Embeddings) and column_heads(model) and model.context != "document":
        if model.relations:
            index["relations"] = _relations(model, listed)
        else:
            index["columns"] = _columns(model, listed)
        if model.context_vocabulary is not model.vocabulary:
            index["contexts"] = model.contexts[:AMONG]
    return index | {
        "size": listed.size,
        "vocabulary": len(model),
        "words": [model.words[row] for row in listed.rows],
        "times": model.frequencies[listed.rows].astype(float) if model.knows_frequencies else None,
    }


def _columns(model: Embeddings, listed: WordList) -> list[Data]:
    """As in the selection table. The two sides of a symmetric model are one."""
    heads = [NEAR] if model.symmetric else list(map(_plain_head, column_heads(model)))
    columns: list[Data] = []
    for side, head in enumerate(heads):
        rows = _selected(model, np.arange(listed.size), 0, side)
        of_contexts = side == 0 and model.context_vocabulary is not model.vocabulary
        numbers = (rows + 1).astype(np.uint16) if of_contexts else listed.numbers(rows)
        columns.append({"head": head, "numbers": numbers, "of_contexts": of_contexts})
    if model.symmetric and model.order is not None:
        for offset, head in OFFSET_HEADS.items():
            numbers = listed.numbers(adjacent_words(model.order, listed.size, offset, LISTED))
            columns.insert(0, {"head": _plain_head(head), "numbers": numbers})
    return sorted(columns, key=lambda column: column["head"] != _plain_head("comes before"))


def _relations(model: Embeddings, listed: WordList) -> Data:
    """`rows[w]` has a relation's name and its two lists of numbers, the commonest first."""
    shares = _shares(model, listed.size)
    found = {}
    for relation, name in enumerate(model.relations):
        sides = []
        for side in range(len(ROLES)):
            words = np.flatnonzero(shares[relation, side] >= SMALLEST_SHARE)
            numbers = listed.numbers(_selected(model, words, relation, side))
            sides.append(dict(zip(words.tolist(), numbers.tolist(), strict=True)))
        dependents, heads = sides
        for word in dependents.keys() | heads.keys():
            found[word, relation] = name, dependents.get(word, []), heads.get(word, [])
    rows = [
        [found[word, relation] for relation in order if (word, relation) in found]
        for word, order in enumerate(np.argsort(-shares.sum(axis=1).T, kind="stable").tolist())
    ]
    return {"heads": list(map(_plain_head, column_heads(model))), "rows": rows}


def _plain_head(head: str) -> str:
    return _PLAIN_HEADS.get(head, head.capitalize())


def _selected(model: Embeddings, words: np.ndarray, relation: int, side: int) -> np.ndarray:
    is_own_kind = side == 1 or model.context_vocabulary is model.vocabulary
    width = len(model) if model.relations else AMONG * (model.dim if model.geometry else 1)
    found = []
    for block in row_blocks(len(words), max(1, CELLS_AT_ONCE // width)):
        values = selection_values(model, words[block], [relation], ROLES[side], AMONG)
        without = words[block] if is_own_kind else None
        found.append(top_rows(np.ascontiguousarray(values), LISTED, without))
    return np.vstack(found) if found else np.zeros((0, LISTED), int)


def _shares(model: Embeddings, size: int) -> np.ndarray:
    """How each word's arcs with frequent words divide, [relations, 2, size]."""
    tables = model.tables
    some = slice(size)
    top = slice(AMONG)
    assert tables.relation_log_prior is not None
    masses = []
    for relation, log_prior in enumerate(tables.relation_log_prior):
        context = tables.context_log_prior[relation] - log_keep_rates(tables, "context")
        focal = tables.focal_log_prior[relation] - log_keep_rates(tables, "focal")
        heads = np.exp(context[top]) @ np.exp(tables.tile_scores(top, some, relation).clip(max=50))
        depends = np.exp(tables.tile_scores(some, top, relation).clip(max=50)) @ np.exp(focal[top])
        logs = np.log(np.maximum([heads, depends], 1e-37))
        masses.append(log_prior + logs + [focal[some], context[some]])
    return special.softmax(np.array(masses), axis=(0, 1))


def _senses(model: WordVectors, listed: WordList, atoms: Atoms) -> Data:
    """The words of each atom, and the atoms of each word. Those too count from 1."""
    weights = atoms.weights(model.words[: min(listed.size, atoms.closeness.shape[1])])
    strongest = top_rows(weights, MOST_SENSES)
    is_sense = np.take_along_axis(weights, strongest, axis=1) >= LEAST_WEIGHT
    return {
        "atoms": listed.numbers(top_rows(atoms.closeness, WORDS_AN_ATOM)),
        "of_words": np.where(is_sense, strongest + 1, 0).astype(np.uint16),
    }
