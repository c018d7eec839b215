"""Why a word is said to differ between two groups: its contexts and its neighbours."""

from typing import NamedTuple

import numpy as np

from hilbert_tf.arrays import row_blocks, unit
from hilbert_tf.groups.paths import LISTED, WORDS_AT_ONCE, best_rows, shifts_of, usual_words
from hilbert_tf.model.embeddings import Embeddings


class Evidence(NamedTuple):
    """Of some words in one group, as `best_rows` gives them.

    Attributes:
        contexts: Those that are more likely here than in the other group.
    """

    contexts: np.ndarray
    neighbours: np.ndarray


def evidence_in(model: Embeddings, rows: np.ndarray, group: int, other: int) -> Evidence:
    """For each word, what sets its use in `group` apart from that in `other`."""
    shifts = shifts_of(model)
    own = model.group(shifts.labels[group])
    candidates = usual_words(shifts, group)
    times = shifts.frequencies[candidates, group].astype(np.float32)
    terms = model._inducer.terms()[candidates]
    directions = unit(own.word_vectors[candidates])
    contexts = np.empty((len(rows), LISTED), int)
    neighbours = np.empty((len(rows), LISTED), int)
    for block in row_blocks(len(rows), WORDS_AT_ONCE):
        some = rows[block]
        towards = shifts.departure(some, group) - shifts.departure(some, other)
        likelihoods = times * np.exp(own.tile_scores(candidates, some, 0).T)
        contexts[block] = best_rows(np.sqrt(likelihoods) * (towards @ terms.T), candidates, some)
        neighbours[block] = best_rows(own.word_vectors[some] @ directions.T, candidates, some)
    return Evidence(contexts, neighbours)
