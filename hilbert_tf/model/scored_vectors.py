"""Scores and probabilities of pairs of words."""

import functools
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, cast

import numpy as np

from hilbert_tf.counts.contexts import CONTEXTS
from hilbert_tf.errors import HilbertError
from hilbert_tf.io.storage import Metadata
from hilbert_tf.model.geometry import geometry_of
from hilbert_tf.model.part import Part
from hilbert_tf.model.queries.conditionals import ROLES, Conditionals, check_path
from hilbert_tf.model.tables import Rows, Tables
from hilbert_tf.model.text_rules import TextRules
from hilbert_tf.model.word_vectors import Values, Words, WordVectors
from hilbert_tf.options import check_choice
from hilbert_tf.text.normal_form import case_of, rules_of
from hilbert_tf.text.relations import relation_path
from hilbert_tf.text.vocabulary import Vocabulary

if TYPE_CHECKING:
    from hilbert_tf.order.part import Order

# From the rows of some contexts, those of their focal words and a path, to a value for each pair.
PairValues = Callable[[np.ndarray, np.ndarray, list[int]], np.ndarray]
OffsetValues = Callable[[np.ndarray, np.ndarray, int], np.ndarray]  # the same at an offset
Offsets = int | Iterable[int]


class ScoredVectors(WordVectors):
    """The part of `Embeddings` that scores pairs. It reads the metadata into typed attributes."""

    def __init__(
        self,
        words: Sequence[str],
        tables: Tables,
        metadata: Metadata,
        relations: Sequence[str] = (),
        own_contexts: Sequence[str] | None = None,
        parts: Iterable[Part] = (),
    ) -> None:
        vocabulary = Vocabulary(words, case_of(metadata["counts"]), rules_of(metadata["counts"]))
        super().__init__(vocabulary, tables.vectors, tables.subword_vectors, tables.frequencies)
        self.context_vocabulary = vocabulary
        if own_contexts:
            self.context_vocabulary = vocabulary.of_words(own_contexts)
        self.tables = tables
        self.metadata = metadata
        self.relations = list(relations)
        self.parts = {part.name: part for part in parts}
        if "text_rules" in metadata:
            self.text_rules = TextRules(**metadata["text_rules"])

        score = metadata.get("score", {})
        training = metadata.get("training", {})
        self.context: str = metadata["counts"]["context"]
        self.symmetric: bool = self.context in CONTEXTS and CONTEXTS[self.context].symmetric
        self.estimates: str = score.get("estimates", "PMI")
        self.gives_pmi: bool = score.get("gives_pmi", True)
        self.score_name: str = training.get("model", "dual")
        self.geometry = geometry_of(training)
        self._checked_paths: set[str] = set()

    @property
    def vectors(self) -> np.ndarray:
        """The raw table of focal words, [words, dim]."""
        return self.tables.vectors

    @property
    def covectors(self) -> np.ndarray:
        """The raw table of contexts, [contexts, dim]."""
        return self.tables.covectors

    @property
    def contexts(self) -> list[str]:
        """Row r of `covectors` belongs to contexts[r]."""
        return self.context_vocabulary.words

    @property
    def order(self) -> "Order | None":
        """The tables of word order, unless it was trained without them."""
        return cast("Order | None", self.parts.get("order"))

    @property
    def offsets(self) -> list[int]:
        """The values of `offset` that `score` and `log_prob` take. Without word order, none."""
        return [] if self.order is None else list(self.order.offsets)

    def required_order(self, asker: str) -> "Order":
        """`order`. If there is none it raises, naming `asker` and the way to get it."""
        if self.order is None:
            raise HilbertError(
                f"{asker} needs word order, which this model has not learnt. Train again from the "
                "text, or from new counts, without --noorder. It takes a window (--context="
                "symmetric, left or right) and an objective on tiles, as the defaults are."
            )
        return self.order

    def score(
        self,
        context: Words,
        focal: Words,
        relation: Words | None = None,
        raw: bool = False,
        offset: Offsets | None = None,
    ) -> Values:
        """The estimate of PMI or, unless the model `gives_pmi`, of what `estimates` describes.

        Symmetric counts know no order, so their model gives the mean of both orders. For a two-hop
        path it is `log_prob` minus the context's log prior under the second hop.

        >>> model = ht.load("saved_models/news")  # its contexts are on the right
        >>> model.score(context="apple", focal="red") > model.score(context="red", focal="apple")
        True

        Args:
            raw: Give the objective's own score, in this order alone.
            offset: One of `offsets`, for the PMI of the context exactly so many places after the
                focal word; or one for each pair.

        Returns:
            A float for two words, or an array if any argument is a list.

        Raises:
            KeyError: A word or a relation is unknown.
            HilbertError: The lists differ in length, or the model has no such offset.
        """
        if offset is not None:
            return self._at_offsets(self._order_for(relation).word_scores, context, focal, offset)

        def scores(contexts: np.ndarray, words: np.ndarray, path: list[int]) -> np.ndarray:
            if len(path) > 1:
                log_probs = self.conditionals.of_pairs(contexts, words, path, "focal")
                return log_probs - self.conditionals.log_prior(path[-1], "focal")[contexts]
            (hop,) = path
            if raw:
                return self._raw_scores(contexts, words, hop)
            return self.pair_scores(contexts, words, hop)

        return self._for_pairs(scores, context, focal, relation)

    def log_prob(
        self,
        context: Words,
        focal: Words,
        relation: Words | None = None,
        given: str = "focal",
        offset: Offsets | None = None,
    ) -> Values:
        """ln p(context | focal[, relation]) in the text as it was given, before subsampling.

        It is normalised over the vocabulary. A relation such as "dobj_amod" is a two-hop path from
        the focal word: the adjectives of a verb's objects.

        >>> model = ht.load("saved_models/news")
        >>> round(float(np.exp(model.log_prob(model.words, focal="red")).sum()), 3)
        1.0

        Args:
            given: With "context", it is ln p(focal | context).
            offset: As in `score`.

        Returns:
            A float for two words, or an array if any argument is a list.

        Raises:
            KeyError: A word or a relation is unknown.
            HilbertError: The lists differ in length, the model has no such offset, or its scores
                do not estimate PMI.
        """
        check_choice("given", given, ROLES)
        if offset is not None:
            log_probs_at = functools.partial(self._order_for(relation).word_log_probs, given=given)
            return self._at_offsets(log_probs_at, context, focal, offset)
        self.check_pmi("log_prob")

        def log_probs(contexts: np.ndarray, words: np.ndarray, path: list[int]) -> np.ndarray:
            if given == "context":
                return self.conditionals.of_pairs(words, contexts, path, "context")
            return self.conditionals.of_pairs(contexts, words, path, "focal")

        return self._for_pairs(log_probs, context, focal, relation)

    @functools.cached_property
    def conditionals(self) -> Conditionals:
        """`log_prob` for rows, and for whole distributions."""
        return Conditionals(self.tables, self.tile_scores)

    def check_pmi(self, asker: str) -> None:
        """Raises, naming `asker`, unless the model `gives_pmi`."""
        if not self.gives_pmi:
            raise HilbertError(
                f"{asker} needs scores that estimate PMI, but this model's are {self.estimates}. "
                "Use a model of --objective=hilbert, sgns, glove, swivel, lds or ppmi-svd."
            )

    def path_of(self, relation: str | None) -> list[int]:
        """The place of a relation, or the two of a path that was not counted."""
        path = relation_path(self.relations, relation)
        if len(path) > 1 and relation not in self._checked_paths:  # so that it warns once
            check_path(self.tables, self.contexts, path, str(relation))
            self._checked_paths.add(str(relation))
        return path

    def pair_scores(self, context: np.ndarray, focal: np.ndarray, relation: int) -> np.ndarray:
        """`score` for rows that broadcast against each other."""
        scores = self._ordered_pair_scores(context, focal, relation)
        if not self.symmetric:
            return scores
        return (scores + self._ordered_pair_scores(focal, context, relation)) / 2

    def tile_scores(self, context: Rows, focal: Rows, relation: int) -> np.ndarray:
        """`score` for every pair of some rows, [context, focal]."""
        scores = self._ordered_tile_scores(context, focal, relation)
        if not self.symmetric:
            return scores
        return (scores + self._ordered_tile_scores(focal, context, relation).T) / 2

    def _ordered_pair_scores(
        self, context: np.ndarray, focal: np.ndarray, relation: int
    ) -> np.ndarray:
        return self.tables.pair_scores(context, focal, relation)

    def _ordered_tile_scores(self, context: Rows, focal: Rows, relation: int) -> np.ndarray:
        return self.tables.tile_scores(context, focal, relation)

    def _raw_scores(self, context: np.ndarray, focal: np.ndarray, relation: int) -> np.ndarray:
        scores = self._ordered_pair_scores(context, focal, relation)
        if self.tables.context_offset is not None:
            scores = scores + self.tables.context_offset[relation, context]
        if self.tables.focal_offset is not None:
            scores = scores + self.tables.focal_offset[relation, focal]
        return scores

    def _order_for(self, relation: Words | None) -> "Order":
        if relation is not None:
            raise HilbertError("Give a relation or an offset, but not both.")
        return self.required_order("An offset")

    def _at_offsets(
        self, values_of: OffsetValues, context: Words, focal: Words, offset: Offsets
    ) -> Values:
        """Looks the words up, and calls `values_of` for the pairs at each offset."""
        contexts = self.vocabulary.rows(context)
        words = self.vocabulary.rows(focal)
        offsets = np.array(list(offset) if isinstance(offset, Iterator) else offset)
        if offsets.dtype.kind not in "iu" or not np.isin(offsets, self.offsets).all():
            raise HilbertError(f"offset must be one of {self.offsets}, but got {offset!r:.60}.")
        if len({contexts.size, words.size, offsets.size} - {1}) > 1:
            raise HilbertError(
                f"Got {contexts.size} context words and {words.size} focal words, at "
                f"{offsets.size} offsets. Give lists of one length, or single values."
            )
        contexts, words, offsets = np.broadcast_arrays(contexts, words, offsets)
        values = np.empty(contexts.shape, np.float32)
        for each in np.unique(offsets).tolist():
            here = offsets == each
            values[here] = values_of(contexts[here], words[here], each)
        return values if values.ndim else float(values)

    def _for_pairs(
        self, values_of: PairValues, context: Words, focal: Words, relation: Words | None
    ) -> Values:
        """Looks the words up, and calls `values_of` for the pairs of each relation."""
        contexts = self.context_vocabulary.rows(context)
        words = self.vocabulary.rows(focal)
        if isinstance(relation, str | int | None):
            relations = np.array(relation, object)
        else:
            relations = np.array(list(relation), object)
        if len({contexts.size, words.size, relations.size} - {1}) > 1:
            under = f", under {relations.size} relations" if relations.size != 1 else ""
            raise HilbertError(
                f"Got {contexts.size} context words and {words.size} focal words{under}. Give "
                "lists of one length, or single values."
            )
        names = dict.fromkeys(relations.flat)
        contexts, words, relations = np.broadcast_arrays(contexts, words, relations)
        values = np.empty(contexts.shape, np.float32)
        for name in names:
            here = relations == name
            values[here] = values_of(contexts[here], words[here], self.path_of(name))
        return values if values.ndim else float(values)
