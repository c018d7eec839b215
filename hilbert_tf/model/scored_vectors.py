"""Scores and probabilities of pairs of words."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from hilbert_tf.counts.contexts import CONTEXTS
from hilbert_tf.errors import HilbertError
from hilbert_tf.model.damping import Damping
from hilbert_tf.model.geometry import geometry_of
from hilbert_tf.model.queries.conditionals import ROLES, Conditionals, check_path
from hilbert_tf.model.tables import Rows, Tables
from hilbert_tf.model.word_vectors import Values, Words, WordVectors
from hilbert_tf.options import check_choice
from hilbert_tf.text.normal_form import case_of, rules_of
from hilbert_tf.text.relations import relation_path
from hilbert_tf.text.vocabulary import Vocabulary

# From the rows of some contexts, those of their focal words and a path, to a value for each pair.
PairValues = Callable[[np.ndarray, np.ndarray, list[int]], np.ndarray]


class ScoredVectors(WordVectors):
    """The part of `Embeddings` that scores pairs. It reads the metadata into typed attributes."""

    def __init__(
        self,
        words: Sequence[str],
        tables: Tables,
        metadata: dict[str, Any],
        relations: Sequence[str] = (),
        own_contexts: Sequence[str] | None = None,
    ) -> None:
        vocabulary = Vocabulary(words, case_of(metadata["counts"]), rules_of(metadata["counts"]))
        super().__init__(vocabulary, tables.vectors, tables.subword_vectors, tables.frequencies)
        self.context_vocabulary = vocabulary
        if own_contexts:
            self.context_vocabulary = vocabulary.of_words(own_contexts)
        self.tables = tables
        self.metadata = metadata
        self.relations = list(relations)
        if "damping" in metadata:
            self.damping = Damping(**metadata["damping"])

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

    def score(
        self, context: Words, focal: Words, relation: Words | None = None, raw: bool = False
    ) -> Values:
        """The estimate of PMI or, unless the model `gives_pmi`, of what `estimates` describes.

        Symmetric counts know no order, so their model gives the mean of both orders. For a two-hop
        path it is `log_prob` minus the context's log prior under the second hop.

        >>> model = ht.load("saved_models/news")  # its contexts are on the right
        >>> model.score(context="apple", focal="red") > model.score(context="red", focal="apple")
        True

        Args:
            raw: Give the objective's own score, in this order alone.

        Returns:
            A float for two words, or an array if any argument is a list.

        Raises:
            KeyError: A word or a relation is unknown.
            HilbertError: The lists differ in length.
        """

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
        self, context: Words, focal: Words, relation: Words | None = None, given: str = "focal"
    ) -> Values:
        """ln p(context | focal[, relation]) in the text as it was given, before subsampling.

        It is normalised over the vocabulary. A relation such as "dobj_amod" is a two-hop path from
        the focal word: the adjectives of a verb's objects.

        >>> model = ht.load("saved_models/news")
        >>> round(float(np.exp(model.log_prob(model.words, focal="red")).sum()), 3)
        1.0

        Args:
            given: With "context", it is ln p(focal | context).

        Returns:
            A float for two words, or an array if any argument is a list.

        Raises:
            KeyError: A word or a relation is unknown.
            HilbertError: The lists differ in length, or the model's scores do not estimate PMI.
        """
        check_choice("given", given, ROLES)
        self.check_pmi("log_prob")

        def log_probs(contexts: np.ndarray, words: np.ndarray, path: list[int]) -> np.ndarray:
            if given == "context":
                return self.conditionals.of_pairs(words, contexts, path, "context")
            return self.conditionals.of_pairs(contexts, words, path, "focal")

        return self._for_pairs(log_probs, context, focal, relation)

    @functools.cached_property
    def conditionals(self) -> Conditionals:
        """`log_prob` for rows, and for whole distributions."""
        contexts_are_words = self.context_vocabulary is self.vocabulary
        return Conditionals(self.tables, self.tile_scores, contexts_are_words)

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
            raise HilbertError(
                f"Got {contexts.size} context words and {words.size} focal words, under "
                f"{relations.size} relations. Give lists of one length, or single values."
            )
        names = dict.fromkeys(relations.flat)
        contexts, words, relations = np.broadcast_arrays(contexts, words, relations)
        values = np.empty(contexts.shape, np.float32)
        for name in names:
            here = relations == name
            values[here] = values_of(contexts[here], words[here], self.path_of(name))
        return values if values.ndim else float(values)
