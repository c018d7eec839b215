"""Ranking documents for a query, by word vectors alone or mixed with BM25."""

from collections.abc import Iterable
from typing import NamedTuple

import more_itertools
import numpy as np

from hilbert_tf.corpus.options import PROGRAM_BYTES, SourceOptions
from hilbert_tf.errors import HilbertError
from hilbert_tf.model.foreign.loading import Source, as_vectors
from hilbert_tf.model.pooling import is_punctuation
from hilbert_tf.model.queries.ranking import check_ranking
from hilbert_tf.runtime.memory import size_text
from hilbert_tf.texts.document_counts import DocumentCounts
from hilbert_tf.texts.encoding import text_batches
from hilbert_tf.texts.matching import Background, StemMatcher, VectorMatcher, VectorScores
from hilbert_tf.texts.misspellings import respelt

BM25_SHARE = 0.6
TOPIC_SHARE_ALONE = 0.15
TOPIC_SHARE_WITH_BM25 = 0.5  # of the vectors' part: BM25 does much of what near words do

# What the index and one query take beside the counts, which alone can go to disk.
BYTES_A_WORD = 350
BYTES_A_DOCUMENT = 64

Hits = list[tuple[int, float]]


class Scores(NamedTuple):
    """One query's score for each document, or NaN where there is nothing to match by."""

    by_vectors: np.ndarray
    by_bm25: np.ndarray
    mixed: np.ndarray


def search(
    model: Source,
    documents: Iterable[str],
    queries: str | Iterable[str],
    topn: int = 10,
    bm25: bool = True,
    memory: str | None = None,
) -> list[Hits]:
    """Finds the best documents for each query.

    A score is the share of the query that a document matches: about 0 for an unrelated text, and
    below 1. It does not depend on how well the other documents match, so it can be thresholded.

    >>> documents = ["The wild dog barks", "Invoices from Zanzibar"]
    >>> (hits,) = ht.search("saved_models/news", documents, "invoice", topn=1)
    >>> [index for index, score in hits]
    [1]

    Args:
        model: A model, a model folder or a vector file.
        documents: They are read once, and not kept.
        queries: One string is a list of one query.
        bm25: Whether to mix in BM25, which also matches words that the model lacks.
        memory: Most memory to use, such as "2G". Default: half of the machine's.

    Returns:
        For each query, up to `topn` of (index, score), best first. A document or a query with
        nothing to match by is never in a result.

    Raises:
        HilbertError: If there are no documents, or their index cannot fit in `memory`.
    """
    check_ranking(topn, None)
    return SearchIndex(model, documents, memory).search(queries, topn, bm25)


class SearchIndex:
    """Documents that are split and counted once, for any number of queries. See `search`."""

    def __init__(self, model: Source, documents: Iterable[str], memory: str | None = None) -> None:
        spare_bytes = SourceOptions(memory=memory, workers=1).spare_bytes
        self.model = as_vectors(model)
        counts = DocumentCounts()
        for batch in text_batches(documents):
            counts.add(self._split(batch))
            counts.hold_at_most(self._room_for(counts, spare_bytes))
        if counts.documents == 0:
            raise HilbertError("There are no documents to search. Check --corpus.")
        background = Background(self.model)
        self._stems = StemMatcher(counts, background)
        self._vectors = VectorMatcher(counts, background)
        self._columns = counts.columns
        self._alphabet = set(filter(str.isalpha, "".join(counts.columns)))

    def search(self, queries: str | Iterable[str], topn: int = 10, bm25: bool = True) -> list[Hits]:
        """Finds the best documents for each query.

        Returns:
            For each query, up to `topn` of (index, score), best first.
        """
        check_ranking(topn, None)
        if isinstance(queries, str):
            queries = [queries]
        results = []
        for query in more_itertools.flatten(text_batches(queries)):
            scores = self.scores(query).mixed if bm25 else self.by_vectors(query)
            results.append(best_documents(scores, topn))
        return results

    def scores(self, query: str) -> Scores:
        """Scores every document in all three ways.

        Returns:
            `by_vectors`, `by_bm25`, and `mixed`, by which `search` ranks unless told otherwise.
        """
        words = self._query_words(query)
        vectors = self._vectors.scores(words)
        by_bm25 = self._stems.scores(words)
        # Vectors that lack the query's rare words rank by its least telling ones, so BM25 leads.
        beside_bm25 = vectors.known_share * _weighted(vectors, TOPIC_SHARE_WITH_BM25)
        mixed = BM25_SHARE * np.nan_to_num(by_bm25) + (1 - BM25_SHARE) * np.nan_to_num(beside_bm25)
        mixed[np.isnan(by_bm25) & np.isnan(beside_bm25)] = np.nan
        return Scores(_weighted(vectors, TOPIC_SHARE_ALONE), by_bm25, mixed)

    def by_vectors(self, query: str) -> np.ndarray:
        """A weighted mean of BM25's formula, in which every word of a document counts as each word
        of the query as far as their vectors agree, and of the cosine of the two texts' sums.

        Returns:
            A score for each document, or NaN where either has no known word.
        """
        words = self._query_words(query)
        return _weighted(self._vectors.scores(words), TOPIC_SHARE_ALONE)

    def by_bm25(self, query: str) -> np.ndarray:
        """BM25 on stems, over the most that the query could score.

        Returns:
            A score for each document, or NaN where it shares no stem with the query.
        """
        words = self._query_words(query)
        return self._stems.scores(words)

    def _query_words(self, query: str) -> list[str]:
        """One that neither the model nor a document knows may be a misspelling."""
        (words,) = self._split([query])
        for at, word in enumerate(words):
            if word not in self.model and not self._stems.holds(word):
                words[at] = respelt(word, self._columns, self._alphabet)
        return words

    def _split(self, texts: list[str]) -> list[list[str]]:
        split = self.model.tokenizer.split(texts)
        marks = set(filter(is_punctuation, set().union(*split)))
        return [[word for word in words if word not in marks] for words in split]

    def _room_for(self, counts: DocumentCounts, spare_bytes: int) -> int:
        """The bytes that the rest of the index leaves for the counts."""
        words = len(counts.columns)
        vectors = words if self.model.subwords else min(words, len(self.model))
        needed = vectors * self.model.dim * np.float32().itemsize
        needed += words * BYTES_A_WORD + counts.documents * BYTES_A_DOCUMENT
        if needed > spare_bytes:
            raise HilbertError(
                f"An index of the first {counts.documents:,} documents, with {words:,} distinct "
                f"words, already needs over {size_text(PROGRAM_BYTES + spare_bytes)}. Raise "
                "--memory, or search the corpus in parts."
            )
        return spare_bytes - needed


def best_documents(scores: np.ndarray, topn: int) -> Hits:
    """Ties go to the earlier document, and NaN is never found."""
    best = np.argsort(-scores, kind="stable")[:topn].tolist()
    return [(index, float(scores[index])) for index in best if not np.isnan(scores[index])]


def _weighted(scores: VectorScores, topic_share: float) -> np.ndarray:
    of_known_words = (1 - topic_share) * scores.near_words + topic_share * scores.topic
    return scores.known_share * of_known_words
