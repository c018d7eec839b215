"""Conditional probabilities, from p(i, j, k) proportional to p_k p_i p_j exp(psi_ijk)."""

from collections.abc import Sequence

import numpy as np

from hilbert_tf.errors import HilbertError
from hilbert_tf.log import logger
from hilbert_tf.model.tables import Tables

CELLS_AT_ONCE = 1 << 24

# A path is summed over this many of the likeliest middle words of its start.
MIDDLE_WORDS = 1000
ONE_MIDDLE_WORD = 0.8  # the share at which a path has little else to go through


def log_conditionals(tables: Tables, given: np.ndarray, relation: int, reverse: bool) -> np.ndarray:
    """ln p(context | focal) for each given focal word, [given, contexts].

    With `reverse`, ln p(focal | context) for each given context, [given, words].
    """
    logits = _logits(tables, given, relation, reverse)
    logits -= _log_sum_exp(logits)[:, None]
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
        last = -min(MIDDLE_WORDS, result.shape[1])
        likely = result >= np.partition(result, last, axis=1)[:, [last]]
        middle = np.flatnonzero(likely.any(axis=0))
        weights = np.exp(result[:, middle]) * likely[:, middle]
        total = np.zeros_like(result)
        for part in _batches(len(middle), result.shape[1]):
            onward = log_conditionals(tables, middle[part], relation, reverse)
            total += weights[:, part] @ np.exp(onward)
        total = np.maximum(total, np.finfo(np.float32).tiny)
        result = np.log(total / total.sum(axis=1, keepdims=True))
    return result


def check_path(tables: Tables, contexts: Sequence[str], path: Sequence[int], name: str) -> None:
    """All that a summed path knows of its start is the middle word, and "by" tells nothing."""
    prior, remedy = tables.context_log_prior[path[0]], f"Count again with --paths={name}."
    if np.exp(prior.max()) >= ONE_MIDDLE_WORD:
        raise HilbertError(
            f"The path {name} was not counted, and nearly always goes through "
            f"{contexts[prior.argmax()]!r}, so every word would get the same answer. {remedy}"
        )
    logger.warning("%s was not counted, so it is summed over the middle word. %s", name, remedy)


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


def relation_shares(tables: Tables, word: int) -> np.ndarray:
    """How a word's arcs divide, [relations, 2]: those that it heads, then those it depends by."""
    assert tables.relation_log_prior is not None and tables.relation_maps is not None
    sides = [
        (tables.vectors[word] @ tables.relation_maps.swapaxes(1, 2), tables.covectors),
        (tables.covectors[word] @ tables.relation_maps, tables.vectors),
    ]
    context = tables.context_log_prior + tables.context_bias
    focal = tables.focal_log_prior + tables.focal_bias
    masses = [
        own[:, word] + _log_sum_exp(mapped @ table.T + others)
        for (mapped, table), own, others in zip(
            sides, (focal, context), (context, focal), strict=True
        )
    ]
    logits = np.stack(masses) + tables.relation_log_prior + tables.relation_bias
    return np.exp(logits - _log_sum_exp(logits.reshape(1, -1))).T


def _logits(tables: Tables, given: np.ndarray, relation: int, reverse: bool) -> np.ndarray:
    if reverse:
        return tables.tile_scores(given, slice(None), relation) + tables.focal_log_prior[relation]
    return tables.tile_scores(slice(None), given, relation).T + tables.context_log_prior[relation]


def _log_sum_exp(logits: np.ndarray) -> np.ndarray:
    """Over each row. SciPy has this, but importing it would double the time of a query."""
    largest = logits.max(axis=1)
    total = np.exp(logits - largest[:, None]).sum(axis=1, dtype=np.float64)
    return largest + np.log(total).astype(logits.dtype)


def _batches(rows: int, width: int) -> list[slice]:
    size = max(1, CELLS_AT_ONCE // width)
    return [slice(start, start + size) for start in range(0, rows, size)]
