"""The selection tables of many words at once, as numbers for the report's search box."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import special

from hilbert_tf.analysis.inputs import top_rows
from hilbert_tf.analysis.senses import Atoms, strongest
from hilbert_tf.arrays import unit
from hilbert_tf.model.embeddings import AMONG, TOPN, Embeddings
from hilbert_tf.model.point_embeddings import GeometricEmbeddings
from hilbert_tf.model.queries.conditionals import ROLES, log_keep_rates
from hilbert_tf.model.queries.selection import SMALLEST_SHARE, column_heads, selection_values
from hilbert_tf.model.word_vectors import WordVectors

# A word of a typed model, or of a geometry, takes far more work and room than the others.
MOST_WORDS, MOST_COSTLY_WORDS = 50_000, 3000
CELLS_AT_ONCE = 1 << 23
WORDS_AN_ATOM = 7
MOST_COSINES = 5e9  # so fewer words of a huge vocabulary can be looked up
SHORTLIST = 1000  # a geometry ranks so many words, those nearest in its plain vectors


def search_index(model: WordVectors, atoms: Atoms | None, share: float) -> dict[str, Any]:
    """`rows[w]` lists [relation, *columns] for word w, with the relation -1 if there is none.

    A first column holds places in `contexts`, and any other, and `similar[w]`, places in `words`.

    Args:
        share: The part of the page's room that this model gets.
    """
    trained = model if isinstance(model, Embeddings) else None
    relations = trained.relations if trained else []
    # Every line of a document model is a candidate, and the page could not show the lines.
    heads = column_heads(trained) if trained and trained.context != "document" else ()
    size = min(
        len(model), int(share * (MOST_COSTLY_WORDS if relations or model.geometry else MOST_WORDS))
    )
    size = min(size, max(MOST_COSTLY_WORDS, int(MOST_COSINES / len(model))))
    rows: list[list[list[Any]]] = [[] for _ in range(size)]
    if trained and heads:
        shares = _shares(trained, size) if relations else np.ones((1, 2, size))
        for relation, sides in enumerate(shares):
            columns = [
                _selected(trained, np.flatnonzero(sides[side] >= SMALLEST_SHARE), relation, side)
                for side in range(len(heads))
            ]
            for word in set().union(*columns):
                found = [column.get(word, []) for column in columns]
                rows[word].append([relation if relations else -1, *found])
        for word, found in enumerate(rows):
            found.sort(key=lambda row: -shares[row[0], :, word].sum())  # noqa: B023
    own_contexts = trained and heads and trained.context_vocabulary is not trained.vocabulary
    # The page lists the frequent words, and then those others that are some word's neighbour.
    similar = np.concatenate(list(_similar(model, size)))
    listed = np.union1d(np.arange(min(len(model), max(size, AMONG))), similar)
    return {
        "words": [model.words[row] for row in listed],
        "contexts": trained.contexts[:AMONG] if trained and own_contexts else None,
        "lowercase": model.vocabulary.lowercase,
        "vocabulary": len(model),
        "relations": relations,
        "heads": heads,
        "rows": rows,
        "similar": np.searchsorted(listed, similar).tolist(),
        **(_senses(model, atoms, size) if atoms else {"atoms": [], "senses": []}),
    }


def _parts(words: np.ndarray, width: int) -> list[np.ndarray]:
    step = max(1, CELLS_AT_ONCE // width)
    return [words[at : at + step] for at in range(0, len(words), step)]


def _selected(model: Embeddings, words: np.ndarray, relation: int, side: int) -> dict[int, list]:
    own = side or model.context_vocabulary is model.vocabulary
    width = len(model) if model.relations else AMONG * (model.dim if model.geometry else 1)
    found: dict[int, list] = {}
    for part in _parts(words, width):
        values = np.ascontiguousarray(selection_values(model, part, [relation], ROLES[side], AMONG))
        best = top_rows(values, TOPN, part if own else None)
        found.update(zip(part.tolist(), best.tolist(), strict=True))
    return found


def _shares(model: Embeddings, size: int) -> np.ndarray:
    """How each word's arcs with frequent words divide, [relations, 2, size]."""
    tables, some, top = model.tables, slice(size), slice(AMONG)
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


def _similar(model: WordVectors, size: int) -> Iterator[np.ndarray]:
    """The rows of each word's neighbours in the whole vocabulary, for some words at a time."""
    if isinstance(model, GeometricEmbeddings):
        yield from _similar_points(model, size)
        return
    directions = unit(model.word_vectors)
    hidden = list(model.twins)
    count = min(TOPN, len(model) - len(hidden) - 1)
    for part in _parts(np.arange(size), len(model)):
        cosines = directions[part] @ directions.T
        queries = np.arange(len(part))
        cosines[:, hidden] = -np.inf
        cosines[queries, [model.twins.get(row, row) for row in part.tolist()]] = -np.inf
        nearest = np.empty((len(part), count), int)
        for place in range(count):  # a few maxima are found far faster than a partition
            nearest[:, place] = cosines.argmax(axis=1)
            cosines[queries, nearest[:, place]] = -np.inf
        yield nearest


def _similar_points(model: GeometricEmbeddings, size: int) -> Iterator[np.ndarray]:
    points = model.points()
    plain = model.geometry.flattened(points).astype(np.float32)
    half_squares = np.sum(plain**2, axis=1) / 2
    for part in _parts(np.arange(size), max(len(model), SHORTLIST * points.shape[1])):
        shortlist = top_rows(plain[part] @ plain.T - half_squares, SHORTLIST, part)
        near = model.geometry.similarity(points[part, None], points[shortlist])
        yield np.take_along_axis(shortlist, top_rows(near, TOPN), axis=1)


def _senses(model: WordVectors, atoms: Atoms, size: int) -> dict[str, Any]:
    words = model.words[: min(size, atoms.closeness.shape[1])]
    return {
        "atoms": [atoms.nearest(atom, WORDS_AN_ATOM) for atom in range(len(atoms.directions))],
        "senses": list(map(strongest, atoms.weights(words))),
    }
