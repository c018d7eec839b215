"""How plausible people would find a dependent of a head: a weighted sum of five terms.

Parsed text is scarce, so p(dependent | head, relation) alone misjudges the pairs that it seldom
saw. The other terms draw on wider evidence. The weights were fitted by least squares to the ratings
on the odd lines of SP-10K (Zhang, Ding and Song 2019).
"""

from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from hilbert_tf.arrays import row_blocks, unit
from hilbert_tf.errors import HilbertError
from hilbert_tf.model.pooling import word_shares
from hilbert_tf.model.queries.conditionals import log_sum_exp
from hilbert_tf.model.scored_vectors import ScoredVectors
from hilbert_tf.model.tables import Rows
from hilbert_tf.text.relations import relation_path

COMMON_DEPENDENTS = 10_000  # the most frequent words, which stand for all in a mean
COMMON_MIDDLE_WORDS = 4000
HEADS_AT_ONCE = 256
PAIRS_AT_ONCE = 2048

# A path goes through function words if so few words have this share of its middles.
FEW_WORDS = 20
MOST_MIDDLES = 0.8


class Weights(NamedTuple):
    """Those of the terms that are added to ln p(dependent | head, relation).

    Attributes:
        association: Of the PMI of the two words, whatever joins them.
        head_prior: Of ln p(head | relation): is the head at home in the relation?
        like_own: Of the dependent's cosine with those that are typical of this head.
        like_usual: Of its cosine with the relation's usual dependents.
    """

    association: float
    head_prior: float
    like_own: float
    like_usual: float


# Two hops are seen far less often than one, so their own counts are trusted less.
ARC = Weights(association=0.5, head_prior=0.25, like_own=3.9, like_usual=0.9)
PATH = Weights(association=1.8, head_prior=0.2, like_own=0.0, like_usual=7.0)
ARC_WITH_WINDOW = Weights(association=1.15, head_prior=0.35, like_own=3.7, like_usual=4.3)
PATH_WITH_WINDOW = Weights(association=6.0, head_prior=0.4, like_own=0.0, like_usual=25.0)


class WindowScores(Protocol):
    """What a typed model keeps of the window model that it was started from."""

    def knows(self, rows: np.ndarray) -> np.ndarray: ...

    def pair_scores(self, first: np.ndarray, second: np.ndarray) -> np.ndarray: ...


@dataclass(frozen=True)
class Plausibility:
    """See `Embeddings.plausibility`. Words are given as rows, a dependent and a head a pair."""

    model: ScoredVectors
    window: WindowScores | None

    def of_pairs(self, dependents: np.ndarray, heads: np.ndarray, path: list[int]) -> np.ndarray:
        """Under one relation, or a path of two that was not counted."""
        hops = self._hops(path)
        own_weights = ARC if len(hops) == 1 else PATH
        weights = own_weights
        if self.window is not None:
            weights = ARC_WITH_WINDOW if len(hops) == 1 else PATH_WITH_WINDOW

        log_probs = []
        like_own = np.zeros(len(heads), np.float32)
        if len(path) == 1:
            counted_log_probs, like_own = self._by_head(dependents, heads, path[0])
            log_probs.append(counted_log_probs)
        if len(hops) == 2:
            log_probs.append(self._through_middle_words(dependents, heads, hops))

        head_prior = self.model.conditionals.log_prior(path[0], "context")[heads]
        return (
            np.mean(log_probs, axis=0)
            + self._association(dependents, heads, weights.association, own_weights.association)
            + weights.head_prior * head_prior
            + weights.like_own * like_own
            + weights.like_usual * self._like_usual(dependents, path[-1])
        )

    def _hops(self, path: list[int]) -> list[int]:
        """The two arcs of a path, counted or not. One through a preposition acts as an arc."""
        if len(path) == 2:
            return path
        (relation,) = path
        others = list(self.model.relations)
        others[relation] = ""
        try:
            hops = relation_path(others, self.model.relations[relation])
        except HilbertError:
            return path
        middle_prior = np.exp(self.model.conditionals.log_prior(hops[0], "focal"))
        if np.sort(middle_prior)[-FEW_WORDS:].sum() >= MOST_MIDDLES:
            return path
        return hops

    def _by_head(
        self, dependents: np.ndarray, heads: np.ndarray, relation: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """ln p(dependent | head), and the dependent's cosine with the head's typical ones."""
        conditionals = self.model.conditionals
        common = slice(COMMON_DEPENDENTS)
        log_prior = conditionals.log_prior(relation, "focal")[common]
        directions = self._directions(common)
        distinct, places = np.unique(heads, return_inverse=True)
        log_probs = np.empty(len(heads), np.float32)
        cosines = np.empty(len(heads), np.float32)
        for block in row_blocks(len(distinct), HEADS_AT_ONCE):
            table = conditionals.one_hop(distinct[block], relation, "focal")
            positive_pmi = np.maximum(table[:, common] - log_prior, 0)
            typical = unit((np.exp(table[:, common] / 2) * positive_pmi) @ directions)
            here = (block.start <= places) & (places < block.stop)
            rows = places[here] - block.start
            log_probs[here] = table[rows, dependents[here]]
            cosines[here] = np.sum(typical[rows] * self._directions(dependents[here]), axis=1)
        return log_probs, cosines

    def _through_middle_words(
        self, dependents: np.ndarray, heads: np.ndarray, hops: list[int]
    ) -> np.ndarray:
        """ln of the sum over middle words of p(dependent | middle) p(middle | head).

        Each probability is taken as prior * exp(score), which spares normalising for every middle.
        """
        model = self.model
        first, second = hops
        middle = slice(COMMON_MIDDLE_WORDS)
        middle_log_prior = model.conditionals.log_prior(first, "focal")[middle]
        log_probs = model.conditionals.log_prior(second, "focal")[dependents]
        for pairs in row_blocks(len(heads), PAIRS_AT_ONCE):
            inward = model.tile_scores(middle, heads[pairs], first).T + middle_log_prior
            onward = model.tile_scores(dependents[pairs], middle, second)
            log_probs[pairs] += log_sum_exp(inward + onward) - log_sum_exp(inward)
        return log_probs

    def _association(
        self, dependents: np.ndarray, heads: np.ndarray, window_weight: float, own_weight: float
    ) -> np.ndarray:
        """The window's PMI where it knows both words, and otherwise that of all the arcs."""
        terms = np.empty(len(heads), np.float32)
        known = np.zeros(len(heads), bool)
        if self.window is not None:
            known = self.window.knows(dependents) & self.window.knows(heads)
            terms[known] = window_weight * self.window.pair_scores(dependents[known], heads[known])
        terms[~known] = own_weight * self._pmi_of_all_arcs(dependents[~known], heads[~known])
        return terms

    def _pmi_of_all_arcs(self, dependents: np.ndarray, heads: np.ndarray) -> np.ndarray:
        tables = self.model.tables
        assert tables.relation_log_prior is not None
        log_joints = (
            tables.context_log_prior[:, dependents]
            + tables.focal_log_prior[:, heads]
            + tables.relation_log_prior[:, None]
        )
        for relation, row in enumerate(log_joints):
            row += tables.pair_scores(dependents, heads, relation)
        log_shares = np.log(word_shares(self.model.frequencies))
        return log_sum_exp(log_joints.T) - log_shares[dependents] - log_shares[heads]

    def _like_usual(self, dependents: np.ndarray, relation: int) -> np.ndarray:
        common = slice(COMMON_DEPENDENTS)
        prior = np.exp(self.model.conditionals.log_prior(relation, "focal")[common])
        return self._directions(dependents) @ unit(prior @ self._directions(common))

    def _directions(self, rows: Rows) -> np.ndarray:
        return unit(self.model.word_vectors[rows])
