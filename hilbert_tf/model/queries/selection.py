"""The selection table: what a word's vector picks out, what its covector does, and its like."""

import numpy as np

from hilbert_tf.counts.contexts import CONTEXTS
from hilbert_tf.errors import HilbertError
from hilbert_tf.model.queries.conditionals import path_log_conditionals, relation_shares
from hilbert_tf.model.queries.ranking import check_ranking, top_words
from hilbert_tf.model.scored_vectors import ScoredVectors
from hilbert_tf.options import check_choice

Row = dict[str, list[str]]

RANKINGS = ("score", "log_prob", "salience")

SMALLEST_SHARE = 0.01  # of a word's arcs, for a relation to show in its profile


class UsualAmong(int):
    """An `among` that the caller did not choose. Salience ignores it, and ranks every word."""


def column_heads(model: ScoredVectors) -> tuple[str, ...]:
    """What the contexts of a word are to it, and what its focal words are."""
    return CONTEXTS[model.context].heads if model.context in CONTEXTS else ()


def selection_row(
    model: ScoredVectors,
    word: str,
    topn: int,
    among: int | None,
    relation: str | None,
    rank_by: str | None,
) -> Row:
    """One word's row of `Embeddings.selection_table`."""
    path = model.path_of(relation)
    unseen = model.subwords and word not in model  # it has neighbours, but no scores
    row = {
        head: [] if unseen else _selected(model, word, path, bool(side), topn, among, rank_by)
        for side, head in enumerate(column_heads(model))
    }
    similar = model.most_similar(word, topn=topn, among=among)
    return {**row, "similar": [other for other, _ in similar]}


def word_profile(
    model: ScoredVectors, word: str, topn: int, among: int | None, rank_by: str | None
) -> dict[str, Row]:
    """See `Embeddings.profile`."""
    if not model.relations:
        raise HilbertError("Only a typed model has relations to make a profile of.")
    shares = relation_shares(model.tables, model.vocabulary.row(word))
    return {
        model.relations[relation]: {
            head: _selected(model, word, [relation], bool(side), topn, among, rank_by)
            if shares[relation, side] >= SMALLEST_SHARE
            else []
            for side, head in enumerate(column_heads(model))
        }
        for relation in np.argsort(-shares.sum(axis=1), kind="stable").tolist()
        if shares[relation].max() >= SMALLEST_SHARE
    }


def _selected(
    model: ScoredVectors,
    word: str,
    path: list[int],
    reverse: bool,
    topn: int,
    among: int | None,
    rank_by: str | None,
) -> list[str]:
    """The best contexts of a focal word or, with `reverse`, the best focal words of a context."""
    check_ranking(topn, among)
    if isinstance(among, UsualAmong) and _ranking(model, rank_by) == "salience":
        among = None  # probability already keeps rare words out
    given = model.vocabulary.rows([word])
    (values,) = selection_values(model, given, path, reverse, among, rank_by)
    names = model.vocabulary if reverse else model.context_vocabulary
    itself = given.tolist() if names is model.vocabulary else []
    return [other for other, _ in top_words(names.words, values, topn, itself)]


def selection_values(
    model: ScoredVectors,
    given: np.ndarray,
    path: list[int],
    reverse: bool,
    among: int | None,
    rank_by: str | None = None,
) -> np.ndarray:
    """What the contexts of some words, or with `reverse` their focal words, are ranked by."""
    by_frequency = model.context not in CONTEXTS or CONTEXTS[model.context].portable
    top = slice(among if by_frequency else None)
    rank_by = _ranking(model, rank_by)
    if rank_by == "score" and len(path) == 1:
        if reverse:
            return model.tile_scores(given, top, path[0])
        return model.tile_scores(top, given, path[0]).T
    model.check_pmi(f"--rank_by={rank_by}")
    tables = model.tables
    values = path_log_conditionals(tables, given, path, reverse)[:, top]
    prior = tables.focal_log_prior[path[0]] if reverse else tables.context_log_prior[path[-1]]
    pmi = values - prior[top]
    return {"log_prob": values, "score": pmi, "salience": np.exp(values) * pmi}[rank_by]


def _ranking(model: ScoredVectors, rank_by: str | None) -> str:
    # Under one relation most words never occur, and their PMI is noise.
    rank_by = rank_by or ("salience" if model.relations else "score")
    check_choice("--rank_by", rank_by, RANKINGS)
    return rank_by
