"""Scores and probabilities of pairs of words."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from hilbert_tf.errors import HilbertError
from hilbert_tf.model.geometry import geometry_of
from hilbert_tf.model.queries.conditionals import check_path, pair_log_conditionals
from hilbert_tf.model.tables import Rows, Tables
from hilbert_tf.model.word_vectors import Values, Words, WordVectors
from hilbert_tf.options import check_choice
from hilbert_tf.text.normal_form import case_of
from hilbert_tf.text.relations import relation_path
from hilbert_tf.text.vocabulary import Vocabulary


class ScoredVectors(WordVectors):
    """The part of `Embeddings` that scores pairs. It reads the metadata into typed attributes."""

    context: str = "none"
    estimates: str = "PMI"
    gives_pmi: bool = True

    def __init__(
        self,
        words: Sequence[str],
        tables: Tables,
        metadata: dict[str, Any],
        relations: Sequence[str] = (),
        own_contexts: Sequence[str] | None = None,
    ) -> None:
        counted, score = metadata["counts"], metadata.get("score", {})
        vocabulary = Vocabulary(words, case_of(counted))
        super().__init__(vocabulary, tables.vectors, tables.subword_vectors, tables.frequencies)
        self.context_vocabulary = (
            Vocabulary(own_contexts, vocabulary.lowercase) if own_contexts else vocabulary
        )
        self.tables, self.metadata, self.relations = tables, metadata, list(relations)
        self.context = counted["context"]
        self.estimates = score.get("estimates", self.estimates)
        self.gives_pmi = score.get("gives_pmi", self.gives_pmi)
        self.score_name: str = metadata.get("training", {}).get("model", "dual")
        self.geometry = geometry_of(metadata.get("training", {}))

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
        """The estimate of PMI: a float for two words, or an array if either is a list.

        For a two-hop path it is `log_prob` minus the context's log prior under the second hop.
        With `raw`, or unless the model `gives_pmi`, it is the score that `estimates` describes.
        """
        offsets = self.tables.context_offset, self.tables.focal_offset

        def along(path: list[int], rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
            if len(path) == 1:
                scores = self.pair_scores(rows, columns, path[0])
                for offset, words in zip(offsets, (rows, columns), strict=True):
                    if raw and offset is not None:
                        scores = scores + offset[path[0], words]
                return scores
            log_prob = pair_log_conditionals(self.tables, rows, columns, path, reverse=False)
            return log_prob - self.tables.context_log_prior[path[-1], rows]

        return self._for_pairs(along, context, focal, relation)

    def log_prob(
        self, context: Words, focal: Words, relation: Words | None = None, given: str = "focal"
    ) -> Values:
        """ln p(context | focal[, relation]), normalised over the vocabulary. Takes lists too.

        With `given="context"` it is ln p(focal | context). A relation such as "dobj_amod" is a
        two-hop path from the focal word: the adjectives of a verb's objects.
        """
        check_choice("given", given, ["focal", "context"])
        self.check_pmi("log_prob")

        def along(path: list[int], rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
            if given == "context":
                return pair_log_conditionals(self.tables, columns, rows, path, reverse=True)
            return pair_log_conditionals(self.tables, rows, columns, path, reverse=False)

        return self._for_pairs(along, context, focal, relation)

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
        checked = vars(self).setdefault("_checked_paths", set())  # so that it warns once
        if len(path) > 1 and relation not in checked:
            check_path(self.tables, self.contexts, path, str(relation))
            checked.add(relation)
        return path

    def pair_scores(self, context: np.ndarray, focal: np.ndarray, relation: int) -> np.ndarray:
        """The scores of rows that broadcast against each other."""
        return self.tables.pair_scores(context, focal, relation)

    def tile_scores(self, context: Rows, focal: Rows, relation: int) -> np.ndarray:
        """The scores of every pair of some rows, [context, focal]."""
        return self.tables.tile_scores(context, focal, relation)

    def _for_pairs(
        self, along: Callable[..., np.ndarray], context: Words, focal: Words, relation: Words | None
    ) -> Values:
        """Calls along(path, context rows, focal rows) for the pairs of each relation."""
        listed = relation if isinstance(relation, str | int | None) else list(relation)
        names = np.array(listed, object)
        parts = self.context_vocabulary.rows(context), self.vocabulary.rows(focal), names
        if len({part.size for part in parts} - {1}) > 1:
            raise HilbertError(
                f"Got {parts[0].size} context words and {parts[1].size} focal words, under "
                f"{names.size} relations. Give lists of one length, or single values."
            )
        rows, columns, each = np.broadcast_arrays(*parts)
        values = np.empty(rows.shape, np.float32)
        for name in dict.fromkeys(names.flat):
            here = each == name
            values[here] = along(self.path_of(name), rows[here], columns[here])
        return values if values.ndim else float(values)
