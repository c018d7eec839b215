"""How well each word fits a blank: a weighted sum of a few terms.

    logit(w) = a ln p(w) + b topic(w) + r repeat(w) + sum over k of c_k PMI_k(w, neighbour at -k)

A blank comes as a passage: the codes of the REACH tokens on either side of it, around a middle one
that is ignored. EDGE stands for no token, and gives no term: a user's text may be a fragment.
"""

import numpy as np

from hilbert_tf.counts.codes import EDGE, FIRST_WORD, REACH
from hilbert_tf.model.scored_vectors import ScoredVectors
from hilbert_tf.model.tables import Rows
from hilbert_tf.order.part import OFFSETS, WORDS, Order

TERMS = ("prior", "topic", "repeat", *(f"offset {offset}" for offset in OFFSETS))
PRIOR = TERMS.index("prior")
TOPIC = TERMS.index("topic")
REPEAT = TERMS.index("repeat")

# What fitting starts from and falls back on. A kind of blank is named for where it has neighbours.
USUAL_WEIGHTS = {
    "both": [1.0, 0.7, 0.0, 0.4, 0.8, 0.8, 0.4],
    "before": [1.0, 0.7, 0.0, 0.0, 0.0, 0.9, 0.5],
    "after": [1.0, 0.7, 0.0, 0.5, 0.9, 0.0, 0.0],
    "topic": [1.0, 1.0, 0.0, 0.0, 0.0, 0.0, 0.0],
}

FREQUENT_SHARE = 1e-3  # a word with this share of the text says half as much about its topic
DISTANCE_POWER = 0.5


class Blanks:
    """Scores the words of a model for its blanks. Without `order`, only by topic."""

    def __init__(self, model: ScoredVectors, order: Order | None) -> None:
        self._tables = model.tables
        self._order = order
        frequencies = np.maximum(model.frequencies, 0.5)
        shares = frequencies / frequencies.sum()
        self.log_prior = np.log(shares).astype(np.float32)
        self._salience = (FREQUENT_SHARE / (FREQUENT_SHARE + shares)).astype(np.float32)

    def weights(self, passages: np.ndarray, by_order: bool) -> np.ndarray:
        """Those that suit each blank, [blanks, terms]."""
        table = USUAL_WEIGHTS if self._order is None else self._order.weights
        if not by_order:
            return np.tile(np.array(table["topic"], np.float32), (len(passages), 1))
        weights = np.tile(np.array(table["both"], np.float32), (len(passages), 1))
        weights[passages[:, REACH - 1] == EDGE] = table["after"]
        weights[passages[:, REACH + 1] == EDGE] = table["before"]
        return weights

    def logits(self, passages: np.ndarray, weights: np.ndarray, words: Rows) -> np.ndarray:
        """[blanks, words], for some rows of the vocabulary."""
        logits = np.zeros((len(passages), len(self.log_prior[words])), np.float32)
        for term in np.flatnonzero(weights.any(axis=0)).tolist():
            logits += weights[:, [term]] * self.term(term, passages, words)
        return logits

    def term(self, number: int, passages: np.ndarray, words: Rows) -> np.ndarray:
        """One of TERMS, as an array that broadcasts to [blanks, words]."""
        if number == PRIOR:
            return self.log_prior[words]
        if number == TOPIC:
            return self._topic(passages, words)
        if number == REPEAT:
            return self._repeat(passages, words)
        return self._near(OFFSETS[number - REPEAT - 1], passages, words)

    def _topic(self, passages: np.ndarray, words: Rows) -> np.ndarray:
        """A weighted sum of the window model's scores with the other words, in both roles."""
        tables = self._tables
        rows = (passages - FIRST_WORD).clip(min=0)
        distances = np.abs(np.arange(-REACH, REACH + 1, dtype=np.float32))
        shares = self._salience[rows] / distances.clip(min=1) ** DISTANCE_POWER
        shares *= (passages >= FIRST_WORD) & (distances > 0)
        shares /= 2 * np.sqrt(np.maximum(shares.sum(axis=1, keepdims=True), 1))

        as_contexts = np.einsum("bp,bpd->bd", shares, tables.covectors[rows])
        as_focal_words = np.einsum("bp,bpd->bd", shares, tables.vectors[rows])
        scores = as_contexts @ tables.vectors[words].T
        scores += as_focal_words @ tables.covectors[words].T
        bias = tables.context_bias + tables.focal_bias
        scores += shares.sum(axis=1, keepdims=True) * bias[words]
        scores += np.sum(shares * bias[rows], axis=1, keepdims=True)
        return scores

    def _repeat(self, passages: np.ndarray, words: Rows) -> np.ndarray:
        """A word's salience if the passage has it already, and else 0."""
        others = np.delete(passages, REACH, axis=1)
        if not isinstance(words, slice):
            is_there = (others[:, :, None] == words + FIRST_WORD).any(axis=1)
            return is_there * self._salience[words]
        is_there = np.zeros((len(passages), len(self._salience) + FIRST_WORD), bool)
        np.put_along_axis(is_there, others, True, axis=1)
        return is_there[:, WORDS][:, words] * self._salience[words]

    def _near(self, offset: int, passages: np.ndarray, words: Rows) -> np.ndarray:
        """The PMI of each word at `offset` from the neighbour that stands at -offset."""
        assert self._order is not None
        neighbours = passages[:, REACH - offset]
        if isinstance(words, slice):
            first, last, _ = words.indices(len(self.log_prior))
            codes: Rows = slice(first + FIRST_WORD, last + FIRST_WORD)
        else:
            codes = words + FIRST_WORD
        scores = self._order.scores_near(neighbours, offset, codes)
        scores[neighbours == EDGE] = 0
        return scores
