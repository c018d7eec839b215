"""Conditional probabilities in the text as it was given, before subsampling.

The scores say that p(i, j, k) is proportional to p_k p_i p_j exp(psi_ijk). They underrate the
strongest pairs, and were fitted to windows that subsampling widened. So a pair that occurs often
takes its counted probability, and the scores share out what is left (Katz's back-off).
"""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from hilbert_tf.arrays import row_blocks
from hilbert_tf.errors import HilbertError
from hilbert_tf.log import logger
from hilbert_tf.model.tables import Rows, Tables

CELLS_AT_ONCE = 1 << 24

# A path is summed over this many of the likeliest middle words of its start.
MIDDLE_WORDS = 1000
ONE_MIDDLE_WORD = 0.8  # the share at which a path has little else to go through

Role = Literal["focal", "context"]
ROLES: tuple[Role, Role] = ("focal", "context")


class _Counted(NamedTuple):
    """p(wanted | given) of the counted pairs, in the order of their `_keys`."""

    keys: np.ndarray
    wanted: np.ndarray
    probability: np.ndarray


@dataclass(frozen=True, eq=False)
class Conditionals:
    """Each method takes the `role` of the given words, and predicts words in the other role.

    Attributes:
        tile_scores: The model's, for some contexts, some focal words and a relation.
    """

    tables: Tables
    tile_scores: Callable[[Rows, Rows, int], np.ndarray]

    def log_prior(self, relation: int, role: Role) -> np.ndarray:
        """ln p(wanted), before anything is given."""
        tables = self.tables
        if role == "focal":
            log_prior = tables.context_log_prior[relation]
        else:
            log_prior = tables.focal_log_prior[relation]
        if tables.keep_rates is None:
            return log_prior
        unthinned = log_prior - log_keep_rates(tables, "context" if role == "focal" else "focal")
        return unthinned - log_sum_exp(unthinned[None])

    def one_hop(self, given: np.ndarray, relation: int, role: Role) -> np.ndarray:
        """ln p(wanted | given), [given, wanted]."""
        if role == "focal":
            scores = self.tile_scores(slice(None), given, relation).T
        else:
            scores = self.tile_scores(given, slice(None), relation)
        if self.tables.sharpness is not None:
            scores = scores * self.tables.sharpness
        log_probs = np.add(scores, self.log_prior(relation, role), order="C")
        log_probs -= log_sum_exp(log_probs)[:, None]
        if role in self._counted:
            counted = self._counted[role]
            keys = _keys(relation, given)
            starts = np.searchsorted(counted.keys, keys, side="left")
            ends = np.searchsorted(counted.keys, keys, side="right")
            for row, start, end in zip(log_probs, starts, ends, strict=True):
                if end > start:
                    _back_off(row, counted.wanted[start:end], counted.probability[start:end])
        return log_probs

    def along_path(self, given: np.ndarray, path: Sequence[int], role: Role) -> np.ndarray:
        """The same along a path of relations that starts at the focal word.

        For two hops, p(end | start) = sum over middle of p(end | middle) p(middle | start).
        """
        first, *others = path if role == "focal" else reversed(path)
        log_probs = self.one_hop(given, first, role)
        for relation in others:
            log_probs = self._onward(log_probs, relation, role)
        return log_probs

    def of_pairs(
        self, wanted: np.ndarray, given: np.ndarray, path: Sequence[int], role: Role
    ) -> np.ndarray:
        """ln p(wanted | given) for rows that broadcast. Each given word is normalised once."""
        wanted, given = np.broadcast_arrays(wanted, given)
        distinct, places = np.unique(given, return_inverse=True)
        places = places.reshape(given.shape)
        width = len(self.tables.covectors if role == "focal" else self.tables.vectors)
        log_probs = np.empty(given.shape, np.float32)
        for batch in _batches(len(distinct), width):
            table = self.along_path(distinct[batch], path, role)
            here = (batch.start <= places) & (places < batch.stop)
            log_probs[here] = table[places[here] - batch.start, wanted[here]]
        return log_probs

    def _onward(self, middle_log_probs: np.ndarray, relation: int, role: Role) -> np.ndarray:
        """One more hop, through the likeliest middle words of each row."""
        width = middle_log_probs.shape[1]
        count = min(MIDDLE_WORDS, width)
        least = np.partition(middle_log_probs, -count, axis=1)[:, [-count]]
        is_likely = middle_log_probs >= least
        middle = np.flatnonzero(is_likely.any(axis=0))
        weights = np.where(is_likely[:, middle], np.exp(middle_log_probs[:, middle]), 0)
        total = np.zeros_like(middle_log_probs)
        for batch in _batches(len(middle), width):
            total += weights[:, batch] @ np.exp(self.one_hop(middle[batch], relation, role))
        total = np.maximum(total, np.finfo(np.float32).tiny)
        return np.log(total / total.sum(axis=1, keepdims=True))

    @functools.cached_property
    def _counted(self) -> dict[Role, _Counted]:
        tables = self.tables
        contexts = tables.counted_contexts
        words = tables.counted_words
        if contexts is None or words is None:
            return {}
        assert tables.counted_given_focal is not None and tables.counted_given_context is not None
        relations = 0 if tables.counted_relations is None else tables.counted_relations
        return {
            "focal": _in_order(_keys(relations, words), contexts, tables.counted_given_focal),
            "context": _in_order(_keys(relations, contexts), words, tables.counted_given_context),
        }


def log_keep_rates(tables: Tables, role: Role) -> np.ndarray:
    """ln of the share that subsampling kept of each focal word, or of each context."""
    if role == "context" and tables.context_keep_rates is not None:
        return np.log(tables.context_keep_rates)
    if tables.keep_rates is not None:
        return np.log(tables.keep_rates)
    return np.zeros(len(tables.vectors if role == "focal" else tables.covectors), np.float32)


def check_path(tables: Tables, contexts: Sequence[str], path: Sequence[int], name: str) -> None:
    """All that a summed path knows of its start is the middle word, and "by" tells nothing."""
    middle_log_prior = tables.context_log_prior[path[0]]
    remedy = f"Count again with --paths={name}."
    if np.exp(middle_log_prior.max()) >= ONE_MIDDLE_WORD:
        middle = contexts[middle_log_prior.argmax()]
        raise HilbertError(
            f"The path {name} was not counted, and nearly always goes through {middle!r}, so "
            f"every word would get the same answer. {remedy}"
        )
    logger.warning("%s was not counted, so it is summed over the middle word. %s", name, remedy)


def relation_shares(tables: Tables, word: int) -> np.ndarray:
    """How a word's arcs divide, [relations, 2]: those that it heads, then those it depends by."""
    if tables.relation_maps is None:  # all arcs are of one nameless relation
        priors = np.exp([[tables.focal_log_prior[0, word], tables.context_log_prior[0, word]]])
        return priors / priors.sum()
    assert tables.relation_log_prior is not None
    context_terms = (
        tables.context_log_prior + tables.context_bias - log_keep_rates(tables, "context")
    )
    focal_terms = tables.focal_log_prior + tables.focal_bias - log_keep_rates(tables, "focal")

    with_dependents = tables.relation_maps @ tables.vectors[word] @ tables.covectors.T
    as_head = focal_terms[:, word] + log_sum_exp(with_dependents + context_terms)
    with_heads = tables.covectors[word] @ tables.relation_maps @ tables.vectors.T
    as_dependent = context_terms[:, word] + log_sum_exp(with_heads + focal_terms)

    logits = np.stack([as_head, as_dependent]) + tables.relation_log_prior + tables.relation_bias
    return np.exp(logits - log_sum_exp(logits.reshape(1, -1))).T


def _keys(relations: np.ndarray | int, given: np.ndarray) -> np.ndarray:
    """One number for a relation and a given word."""
    return (np.asarray(relations, np.int64) << 32) + given


def _in_order(keys: np.ndarray, wanted: np.ndarray, probability: np.ndarray) -> _Counted:
    order = np.argsort(keys, kind="stable")
    return _Counted(keys[order], wanted[order], probability[order])


def _back_off(log_probs: np.ndarray, counted: np.ndarray, probabilities: np.ndarray) -> None:
    """In place, gives the `counted` words these probabilities, and the others what is left."""
    total = probabilities.sum(dtype=np.float64)
    if len(counted) == len(log_probs):
        log_probs[counted] = np.log(probabilities / total)
        return
    log_probs[counted] = -np.inf
    log_probs += np.log1p(-total) - log_sum_exp(log_probs[None])
    log_probs[counted] = np.log(probabilities)


def log_sum_exp(logits: np.ndarray) -> np.ndarray:
    """Over each row. SciPy has this, but importing it would double the time of a query."""
    largest = logits.max(axis=1)
    total = np.exp(logits - largest[:, None]).sum(axis=1, dtype=np.float64)
    return largest + np.log(total).astype(logits.dtype)


def _batches(rows: int, width: int) -> list[slice]:
    return row_blocks(rows, max(1, CELLS_AT_ONCE // width))
