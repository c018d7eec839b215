"""The scores of pairs at each offset: the typed score, with an offset for a relation."""

import dataclasses
import functools
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from hilbert_tf.arrays import quantised, row_blocks
from hilbert_tf.counts.codes import DISTANCES, FIRST_WORD
from hilbert_tf.model.part import Change, Part
from hilbert_tf.model.tables import Rows

OFFSETS = (-2, -1, 1, 2)
WORDS = slice(FIRST_WORD, None)  # the codes of the vocabulary

CELLS_AT_ONCE = 1 << 22


class Side(NamedTuple):
    """The later or the earlier word of a pair: a table [codes, dim], biases [distances, codes]."""

    table: np.ndarray
    bias: np.ndarray


class Corrections(NamedTuple):
    """Those of one offset, in order of their keys, which are focal * codes + context."""

    keys: np.ndarray
    values: np.ndarray


@dataclass(frozen=True, eq=False)
class Order(Part):
    """The PMI of i exactly k places after j is <i|R_k|j> + b_ik + b_jk + c_ijk.

    The correction c is zero but for pairs that occur often and that the tables misjudge. Rows are
    those of codes: the edge of a line, any unknown word, and then the model's words.

    Attributes:
        later, earlier: The covectors and the vectors, [codes, dim], as int8.
        later_scales, earlier_scales: What each row is multiplied by, [codes].
        later_bias, earlier_bias: [distances, codes].
        maps: R_k, [distances, dim, dim].
        log_prior: ln of each code's share of the text, [codes].
        pair_starts: Where each later code's corrected pairs start, [distances, codes + 1].
        pair_partners: The earlier code of each, [pairs].
        pair_corrections: c, [pairs], as float16.
        weights: For each kind of blank, the weight of each of `blanks.TERMS`.
    """

    name = "order"
    described = "tables of word order"
    offsets = OFFSETS

    later: np.ndarray
    later_scales: np.ndarray
    later_bias: np.ndarray
    earlier: np.ndarray
    earlier_scales: np.ndarray
    earlier_bias: np.ndarray
    maps: np.ndarray
    log_prior: np.ndarray
    pair_starts: np.ndarray
    pair_partners: np.ndarray
    pair_corrections: np.ndarray
    weights: dict[str, list[float]]

    @property
    def codes(self) -> int:
        """How many there are."""
        return len(self.later)

    @functools.cached_property
    def later_side(self) -> Side:
        return Side(self.later * self.later_scales[:, None], self.later_bias)

    @functools.cached_property
    def earlier_side(self) -> Side:
        return Side(self.earlier * self.earlier_scales[:, None], self.earlier_bias)

    def vectors(self) -> np.ndarray:
        """Each word's order vector, [words, 2 * dim]: what it follows, and then what follows it."""
        return np.hstack([self.later_side.table[WORDS], self.earlier_side.table[WORDS]])

    def pair_scores(self, context: np.ndarray, focal: np.ndarray, offset: int) -> np.ndarray:
        """The PMI of each context `offset` places after its focal word, for two arrays of codes."""
        if offset < 0:
            return self.pair_scores(focal, context, -offset)
        table, bias = self._context_side(offset)
        scores = self._looked_up(focal, context, -offset) + bias[context]
        for block in row_blocks(len(scores)):
            queries, focal_bias = self._queries(focal[block], offset)
            scores[block] += np.einsum("ij,ij->i", queries, table[context[block]]) + focal_bias
        return scores

    def scores_near(self, focal: np.ndarray, offset: int, contexts: Rows = WORDS) -> np.ndarray:
        """The same for every pair of some codes, [focal, contexts]."""
        queries, focal_bias = self._queries(focal, offset)
        table, bias = self._context_side(offset)
        scores = queries @ table[contexts].T
        scores += focal_bias[:, None]
        scores += bias[contexts]
        if not isinstance(contexts, slice):
            return scores + self._looked_up(contexts, focal[:, None], offset)
        first, last, _ = contexts.indices(self.codes)
        keys, values = self.corrections(offset)
        row_keys = focal.astype(np.int64) * self.codes
        starts = np.searchsorted(keys, row_keys + first)
        ends = np.searchsorted(keys, row_keys + last)
        for row, row_key, start, end in zip(scores, row_keys, starts, ends, strict=True):
            row[keys[start:end] - (row_key + first)] += values[start:end]
        return scores

    @property
    def word_log_prior(self) -> np.ndarray:
        """Over the vocabulary alone, [words]."""
        return log_softmax(self.log_prior[None, WORDS])[0]

    def log_probs_near(self, words: np.ndarray, offset: int) -> np.ndarray:
        """ln p(w at an offset | word) for rows of the vocabulary, [words, vocabulary]."""
        return log_softmax(self.scores_near(words + FIRST_WORD, offset) + self.log_prior[WORDS])

    def word_scores(self, contexts: np.ndarray, words: np.ndarray, offset: int) -> np.ndarray:
        """`pair_scores` for rows of the vocabulary."""
        return self.pair_scores(contexts + FIRST_WORD, words + FIRST_WORD, offset)

    def word_log_probs(
        self, contexts: np.ndarray, words: np.ndarray, offset: int, given: str = "focal"
    ) -> np.ndarray:
        """See `Embeddings.log_prob`. Each given word is normalised once."""
        if given == "context":
            return self.word_log_probs(words, contexts, -offset)
        distinct, places = np.unique(words, return_inverse=True)
        log_probs = np.empty(len(words), np.float32)
        for block in row_blocks(len(distinct), max(1, CELLS_AT_ONCE // self.codes)):
            table = self.log_probs_near(distinct[block], offset)
            here = (block.start <= places) & (places < block.stop)
            log_probs[here] = table[places[here] - block.start, contexts[here]]
        return log_probs

    def corrections(self, offset: int) -> Corrections:
        """Those of an offset, in a form that is quick to search."""
        if offset not in self._corrections:
            starts = self.pair_starts[DISTANCES.index(abs(offset))]
            pairs = slice(starts[0], starts[-1])
            later = np.repeat(np.arange(self.codes), np.diff(starts))
            earlier = self.pair_partners[pairs]
            values = self.pair_corrections[pairs].astype(np.float32)
            if offset < 0:
                found = Corrections(later * self.codes + earlier, values)
            else:
                order = np.argsort(earlier, kind="stable")
                keys = earlier.astype(np.int64) * self.codes + later
                found = Corrections(keys[order], values[order])
            self._corrections[offset] = found
        return self._corrections[offset]

    def after(self, change: Change) -> Self:
        """The space of the word vectors is no matter to it."""
        return self.with_words(change.neighbours)

    def with_words(self, nearest: np.ndarray) -> Self:
        """A copy with more words, each with the mean rows of some old ones, [new words, k]."""
        added = len(nearest)
        if not added:
            return self
        neighbours = nearest + FIRST_WORD
        changes: dict[str, Any] = {}
        for name, side in ("later", self.later_side), ("earlier", self.earlier_side):
            rows, scales = quantised(side.table[neighbours].mean(axis=1))
            changes[name] = np.vstack([getattr(self, name), rows])
            changes[f"{name}_scales"] = np.append(getattr(self, f"{name}_scales"), scales)
            changes[f"{name}_bias"] = np.hstack([side.bias, side.bias[:, neighbours].mean(axis=2)])
        least_prior = self.log_prior[WORDS].min()
        return dataclasses.replace(
            self,
            log_prior=np.pad(self.log_prior, (0, added), constant_values=least_prior),
            pair_starts=np.pad(self.pair_starts, ((0, 0), (0, added)), "edge"),
            **changes,
        )

    @functools.cached_property
    def _corrections(self) -> dict[int, Corrections]:
        return {}

    def _queries(self, focal: np.ndarray, offset: int) -> tuple[np.ndarray, np.ndarray]:
        """The focal codes' rows through the offset's map, and their biases."""
        number = DISTANCES.index(abs(offset))
        if offset > 0:
            table, bias = self.earlier_side
            return table[focal] @ self.maps[number].T, bias[number, focal]
        table, bias = self.later_side
        return table[focal] @ self.maps[number], bias[number, focal]

    def _context_side(self, offset: int) -> tuple[np.ndarray, np.ndarray]:
        table, bias = self.later_side if offset > 0 else self.earlier_side
        return table, bias[DISTANCES.index(abs(offset))]

    def _looked_up(self, context: np.ndarray, focal: np.ndarray, offset: int) -> np.ndarray:
        """The corrections of codes that broadcast against each other."""
        keys, values = self.corrections(offset)
        wanted = focal.astype(np.int64) * self.codes + context
        if not len(keys):
            return np.zeros(wanted.shape, np.float32)
        places = np.searchsorted(keys, wanted).clip(max=len(keys) - 1)
        return np.where(keys[places] == wanted, values[places], np.float32(0))


PART = Order


def log_softmax(logits: np.ndarray) -> np.ndarray:
    """Over each row."""
    shifted = logits - logits.max(axis=1, keepdims=True)
    shifted -= np.log(np.exp(shifted).sum(axis=1, keepdims=True))
    return shifted
