"""Conditional probabilities, from p(i, j) proportional to p_i p_j exp(psi_ij)."""

from collections.abc import Sequence

import numpy as np

from hilbert_tf.embeddings.tables import Tables

CELLS_AT_ONCE = 1 << 23

# A path's middle word is summed over this many of its likeliest values.
MIDDLE_WORDS = 5000


def log_conditionals(tables: Tables, given: np.ndarray, relation: int, reverse: bool) -> np.ndarray:
    """ln p(context | focal) for each given focal word, [given, contexts].

    With `reverse`, ln p(focal | context) for each given context, [given, words].
    """
    if reverse:
        logits = tables.tile_scores(given, slice(None), relation) + tables.focal_log_prior[relation]
    else:
        scores = tables.tile_scores(slice(None), given, relation)
        logits = scores.T + tables.context_log_prior[relation]
    logits -= logits.max(axis=1, keepdims=True)
    total = np.exp(logits).sum(axis=1, keepdims=True, dtype=np.float64)
    logits -= np.log(total).astype(np.float32)
    return logits


def path_log_conditionals(
    tables: Tables, given: np.ndarray, path: Sequence[int], reverse: bool
) -> np.ndarray:
    """The same along a path of relations that starts at the focal word.

    For two hops, p(end | start) = sum over middle of p(end | middle) p(middle | start).
    """
    first, *others = path[::-1] if reverse else path
    result = log_conditionals(tables, given, first, reverse)
    for relation in others:
        prior = (tables.context_log_prior if reverse else tables.focal_log_prior)[relation]
        middle = np.argsort(-prior, kind="stable")[:MIDDLE_WORDS]
        weights = np.exp(result[:, middle])
        total = np.zeros_like(result)
        for part in _batches(len(middle), result.shape[1]):
            onward = log_conditionals(tables, middle[part], relation, reverse)
            total += weights[:, part] @ np.exp(onward)
        total = np.maximum(total, np.finfo(np.float32).tiny)
        result = np.log(total / total.sum(axis=1, keepdims=True))
    return result


def pair_log_conditionals(
    tables: Tables, wanted: np.ndarray, given: np.ndarray, path: Sequence[int], reverse: bool
) -> np.ndarray:
    """ln p(wanted | given) for rows that broadcast, normalising each distinct given word once."""
    wanted, given = np.broadcast_arrays(wanted, given)
    distinct, slot = np.unique(given, return_inverse=True)
    slot = slot.reshape(given.shape)
    result = np.empty(given.shape, np.float32)
    for part in _batches(len(distinct), len(tables.vectors if reverse else tables.covectors)):
        table = path_log_conditionals(tables, distinct[part], path, reverse)
        here = (part.start <= slot) & (slot < part.stop)
        result[here] = table[slot[here] - part.start, wanted[here]]
    return result


def _batches(rows: int, width: int) -> list[slice]:
    size = max(1, CELLS_AT_ONCE // width)
    return [slice(start, start + size) for start in range(0, rows, size)]
