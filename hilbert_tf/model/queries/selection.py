"""The selection table: what a word's vector picks out, what its covector does, and its like."""

from dataclasses import dataclass

import numpy as np

from hilbert_tf.counts.contexts import CONTEXTS
from hilbert_tf.errors import HilbertError
from hilbert_tf.model.queries.conditionals import ROLES, Role, relation_shares
from hilbert_tf.model.queries.ranking import check_ranking, top_words
from hilbert_tf.model.scored_vectors import ScoredVectors
from hilbert_tf.options import check_choice

Row = dict[str, list[str]]

RANKINGS = ("score", "log_prob", "salience")

OFFSET_HEADS = {1: "comes after", -1: "comes before"}

SMALLEST_SHARE = 0.01  # of a word's arcs, for a relation to show in its profile

# A word's partners in a role are noise unless it has so many of the word's arcs, or such a share.
ENOUGH_ARCS = 10
ENOUGH_SHARE = 0.05
STRAY_SHARE = 0.001  # a parser's mistakes come to so much, however many arcs that is
LEAST_AS_DEPENDENT = 0.2  # a token is the dependent of one of its arcs, unless it is a root


class UsualAmong(int):
    """An `among` that the caller did not choose. It limits only rankings that rare words spoil."""


@dataclass(frozen=True)
class Ranking:
    """The arguments of `Embeddings.selection_table` that say how its columns are filled."""

    topn: int
    among: int | None
    rank_by: str | None

    def __post_init__(self) -> None:
        check_ranking(self.topn, self.among)

    @property
    def chosen_among(self) -> int | None:
        """`among`, if the caller chose it."""
        return None if isinstance(self.among, UsualAmong) else self.among


def column_heads(model: ScoredVectors) -> tuple[str, ...]:
    """What the contexts of a word are to it and then, if they are words, its focal words."""
    return CONTEXTS[model.context].heads if model.context in CONTEXTS else ()


def selection_row(model: ScoredVectors, word: str, relation: str | None, ranking: Ranking) -> Row:
    """One word's row of `Embeddings.selection_table`."""
    path = model.path_of(relation)
    row: Row = {}
    for head, role in zip(column_heads(model), ROLES, strict=False):
        if model.subwords and word not in model:  # it has neighbours, but no scores
            row[head] = []
        elif _takes_role(model, word, path, role):
            row[head] = _selected(model, word, path, role, ranking)
        else:
            row[head] = []
    if model.symmetric and model.offsets:
        for offset, head in OFFSET_HEADS.items():
            row[head] = _selected_at(model, word, offset, ranking) if word in model else []
    similar = model.most_similar(word, topn=ranking.topn, among=ranking.chosen_among)
    row["similar"] = [other for other, _ in similar]
    return row


def word_profile(model: ScoredVectors, word: str, ranking: Ranking) -> dict[str, Row]:
    """See `Embeddings.profile`."""
    if not model.relations:
        raise HilbertError("Only a typed model has relations to make a profile of.")
    shares = _attested_shares(model, model.vocabulary.row(word))
    profile = {}
    for relation in np.argsort(-shares.sum(axis=1), kind="stable").tolist():
        if shares[relation].max() < SMALLEST_SHARE:
            continue
        row: Row = {}
        for head, role, share in zip(column_heads(model), ROLES, shares[relation], strict=False):
            if share < SMALLEST_SHARE:
                row[head] = []
            else:
                row[head] = _selected(model, word, [relation], role, ranking)
        profile[model.relations[relation]] = row
    return profile


def selection_values(
    model: ScoredVectors,
    given: np.ndarray,
    path: list[int],
    role: Role,
    among: int | None,
    rank_by: str | None = None,
) -> np.ndarray:
    """What the partners of some words in a `role` are ranked by, [given, candidates]."""
    is_by_frequency = model.context not in CONTEXTS or CONTEXTS[model.context].portable
    candidates = slice(among if is_by_frequency else None)
    rank_by = _measure(model, rank_by)
    if rank_by == "score" and len(path) == 1:
        (relation,) = path
        if role == "focal":
            return model.tile_scores(candidates, given, relation).T
        return model.tile_scores(given, candidates, relation)

    model.check_pmi(f"--rank_by={rank_by}")
    log_probs = model.conditionals.along_path(given, path, role)[:, candidates]
    if rank_by == "log_prob":
        return log_probs
    last_hop = path[-1] if role == "focal" else path[0]
    pmi = log_probs - model.conditionals.log_prior(last_hop, role)[candidates]
    if rank_by == "score":
        return pmi
    return np.exp(log_probs) * pmi


def _takes_role(model: ScoredVectors, word: str, path: list[int], role: Role) -> bool:
    """Whether the word is at that end of the path's arcs often enough. In a window it always is."""
    if model.context not in ("dependency", "typed"):
        return True
    as_head, as_dependent = _attested_shares(model, model.vocabulary.row(word)).T
    if role == "focal":
        return bool(as_head[path[0]] > 0)
    return bool(as_dependent[path[-1]] > 0)


def _attested_shares(model: ScoredVectors, word: int) -> np.ndarray:
    """`relation_shares`, with 0 for a role of which the counts had too little."""
    shares = relation_shares(model.tables, word)
    _, as_dependent = shares.T
    arcs = model.frequencies[word] / max(as_dependent.sum(), LEAST_AS_DEPENDENT)
    is_attested = (shares >= ENOUGH_SHARE) | (shares * arcs >= ENOUGH_ARCS)
    return np.where(is_attested & (shares >= STRAY_SHARE), shares, 0)


def _selected(
    model: ScoredVectors, word: str, path: list[int], role: Role, ranking: Ranking
) -> list[str]:
    """The best contexts of a focal word, or the best focal words of a context."""
    among = ranking.among
    if _measure(model, ranking.rank_by) == "salience":
        among = ranking.chosen_among  # probability already keeps rare words out
    given = model.vocabulary.rows([word])
    (values,) = selection_values(model, given, path, role, among, ranking.rank_by)
    partners = model.context_vocabulary if role == "focal" else model.vocabulary
    itself = given.tolist() if partners is model.vocabulary else []
    return [other for other, _ in top_words(partners.words, values, ranking.topn, itself)]


def _selected_at(model: ScoredVectors, word: str, offset: int, ranking: Ranking) -> list[str]:
    """The best words at an offset. Most never occur there, so they are ranked by salience."""
    order = model.required_order("An offset")
    row = model.vocabulary.row(word)
    (log_probs,) = order.log_probs_near(np.array([row]), offset)
    pmi = log_probs - order.word_log_prior
    measure = ranking.rank_by or "salience"
    values = {"score": pmi, "log_prob": log_probs, "salience": np.exp(log_probs) * pmi}[measure]
    among = ranking.chosen_among if measure == "salience" else ranking.among
    best = top_words(model.words, values[:among], ranking.topn, [row])
    return [other for other, value in best if measure == "log_prob" or value > 0]


def _measure(model: ScoredVectors, rank_by: str | None) -> str:
    if not rank_by:  # under one relation most words never occur, and their PMI is noise
        return "salience" if model.relations else "score"
    check_choice("--rank_by", rank_by, RANKINGS)
    return rank_by
