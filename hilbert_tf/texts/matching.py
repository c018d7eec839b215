"""How well each document matches a query: by stems (BM25), and by word vectors.

Each score is a share of what the query asks for, and none is scaled by the other documents' scores.
So they mean the same for every query and collection.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import more_itertools
import numpy as np
from scipy import sparse

from hilbert_tf.arrays import row_blocks, unit
from hilbert_tf.model.pooling import word_shares
from hilbert_tf.model.word_vectors import WordVectors
from hilbert_tf.texts.document_counts import DocumentCounts, count_matrix
from hilbert_tf.texts.stemming import stems_of

# BM25's saturation, for stems and for near words, and its share of length normalisation.
STEM_K1 = 1.5
NEAR_WORD_K1 = 1.2
B = 0.75

SHARPNESS = 3  # a word counts as another by their cosine to this power
LEAST_QUERY_WEIGHT = 2.0  # a query of stop words, whose IDFs add up to less, cannot score high

# A few documents say little of which words are common, so the model's corpus counts as some more.
PRIOR_DOCUMENTS = 20
SHORTEST_PRIOR_DOCUMENT = 30  # words
FULL_VOCABULARY = 1000  # a smaller one is taken for a part of its language
COMMON_WORDS = 3000  # they stand for running text

TERMS_AT_ONCE = 16


class VectorScores(NamedTuple):
    """How the documents match the known words of a query.

    Attributes:
        near_words, topic: A score for each document, or NaN where either has no known word.
        known_share: The share of the query's weight that is on words with a vector.
    """

    near_words: np.ndarray
    topic: np.ndarray
    known_share: float


class Background:
    """What the model knows of text at large, against which a match is judged."""

    def __init__(self, model: WordVectors) -> None:
        self.model = model
        coverage = min(1.0, len(model) / FULL_VOCABULARY)
        self._shares = coverage * word_shares(model.frequencies)
        # In some models all vectors point one way, and unrelated words have a high cosine.
        self._centre = model.word_vectors.sum(axis=0, dtype=np.float64)
        self._centre /= len(model) + FULL_VOCABULARY * (1 - coverage)
        self._common = self.directions(model.words[:COMMON_WORDS])

    def has_vector(self, word: str) -> bool:
        return self.model.subwords or word in self.model

    def directions(self, words: list[str]) -> np.ndarray:
        """[words, dim]: their vectors, centred and of unit length."""
        directions = np.empty((len(words), self.model.dim), np.float32)
        for rows in row_blocks(len(words)):
            directions[rows] = unit(self.model[words[rows]] - self._centre)
        return directions

    def chance_rates(self, directions: np.ndarray) -> np.ndarray:
        """How much a word of running text counts as each of these words, on average."""
        return self._shares[:COMMON_WORDS] @ nearness(self._common, directions)

    def idf(self, words: Sequence[str], holders: np.ndarray, lengths: np.ndarray) -> np.ndarray:
        """Of words that `holders` documents hold, in a collection of documents of `lengths`."""
        rows = map(self.model.vocabulary.find, words)
        shares = np.array([0.0 if row is None else self._shares[row] for row in rows])
        length = max(lengths.mean(), SHORTEST_PRIOR_DOCUMENT)
        prior_holders = PRIOR_DOCUMENTS * -np.expm1(-shares * length)
        documents = len(lengths) + PRIOR_DOCUMENTS
        return np.log((documents + 1) / (holders + prior_holders + 0.5)).astype(np.float32)


class StemMatcher:
    """BM25 (Robertson and Zaragoza 2009), over the most that the query could score."""

    def __init__(self, counts: DocumentCounts, background: Background) -> None:
        self._counts = counts
        self._background = background
        self._language = background.model.tokenizer.language
        self._columns: dict[str, int] = {}
        self._stems_of_words = self._stem_matrix()
        self._holders = np.zeros(len(self._columns), np.int64)
        lengths = []
        for block in counts:
            stems = block @ self._stems_of_words
            self._holders += np.bincount(stems.indices, minlength=len(self._columns))
            lengths.append(stems.sum(axis=1))
        self._lengths = np.concatenate(lengths)

    def holds(self, word: str) -> bool:
        """Whether any document has a word of the same stem."""
        return any(stem in self._columns for stem in stems_of(_tokens(word), self._language))

    def scores(self, words: list[str]) -> np.ndarray:
        """One for each document, or NaN where it shares no stem with the query."""
        tokens = _tokens(" ".join(words))
        columns = np.array(
            [self._columns.get(s, -1) for s in stems_of(tokens, self._language)], int
        )
        is_held = columns >= 0
        if not is_held.any():
            return np.full(len(self._lengths), np.nan)
        holders = np.where(is_held, self._holders[columns], 0)
        idf = self._background.idf(tokens, holders, self._lengths)

        wanted = self._stems_of_words[:, columns[is_held]]
        half_saturation = _half_saturation(self._lengths, STEM_K1)
        scores = np.zeros(len(self._lengths))
        for documents, block in _placed(self._counts):
            times = (block @ wanted).tocoo()
            times.data /= times.data + half_saturation[documents][times.row]
            scores[documents] = times.tocsr() @ idf[is_held]
        return np.where(scores > 0, scores / max(idf.sum(), LEAST_QUERY_WEIGHT), np.nan)

    def _stem_matrix(self) -> sparse.csr_array:
        """[words, stems]. A phrase has a stem for each of its tokens."""
        columns = self._columns
        blocks = [count_matrix([], 0)]
        for words in more_itertools.chunked(self._counts.columns, 10_000):
            tokens = [_tokens(word) for word in words]
            stems = stems_of(more_itertools.flatten(tokens), self._language)
            found = [columns.setdefault(stem, len(columns)) for stem in stems]
            rows = list(more_itertools.split_into(found, map(len, tokens)))
            blocks.append(count_matrix(rows, len(columns)))
        for block in blocks:
            block.resize(block.shape[0], len(columns))
        return sparse.vstack(blocks, format="csr")


class VectorMatcher:
    """How far a document's words are near the query's, and how alike the two topics are."""

    def __init__(self, counts: DocumentCounts, background: Background) -> None:
        self._counts = counts
        self._background = background
        known = list(filter(background.has_vector, counts.columns))
        self._known_columns = np.array([counts.columns[word] for word in known], int)
        self._directions = background.directions(known)

        self._holders = np.zeros(len(counts.columns), np.int64)
        occurrences = np.zeros(len(counts.columns))
        lengths = []
        for block in counts:
            self._holders += np.bincount(block.indices, minlength=len(counts.columns))
            occurrences += block.sum(axis=0)
            lengths.append(block[:, self._known_columns].sum(axis=1))
        self._lengths = np.concatenate(lengths)

        self._idf = background.idf(known, self._holders[self._known_columns], self._lengths)
        weights = occurrences[self._known_columns].astype(np.float32) * self._idf
        self._shared_topic = unit(weights @ self._directions)
        self._topic_norms = np.concatenate([self._topic_norms_of(block) for block in counts])

    def scores(self, words: list[str]) -> VectorScores:
        is_known = np.array([self._background.has_vector(word) for word in words], bool)
        if not is_known.any() or not self._lengths.any():
            nothing = np.full(len(self._lengths), np.nan)
            return VectorScores(near_words=nothing, topic=nothing, known_share=0.0)
        columns = map(self._counts.columns.get, words)
        holders = np.array([0 if column is None else self._holders[column] for column in columns])
        idf = self._background.idf(words, holders, self._lengths)
        known_idf = idf[is_known]
        directions = self._background.directions(list(filter(self._background.has_vector, words)))

        near_words = self._near_words(directions, known_idf / known_idf.sum())
        topic = self._topic_cosines(known_idf @ directions)
        has_words = self._lengths > 0
        return VectorScores(
            near_words=np.where(has_words, near_words, np.nan),
            topic=np.where(has_words, topic, np.nan),
            known_share=float(known_idf.sum() / max(idf.sum(), LEAST_QUERY_WEIGHT)),
        )

    def _near_words(self, directions: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """BM25's formula with soft matches, less what any text of that length gets by chance."""
        half_saturation = _half_saturation(self._lengths, NEAR_WORD_K1)
        scores = np.zeros(len(self._lengths))
        for terms in row_blocks(len(directions), TERMS_AT_ONCE):
            near = self._for_every_word(nearness(self._directions, directions[terms]))
            chance_rates = self._background.chance_rates(directions[terms])
            for documents, block in _placed(self._counts):
                times = block @ near
                by_chance = np.outer(self._lengths[documents], chance_rates)
                excess = (times - by_chance) / (times + half_saturation[documents, None])
                scores[documents] += excess @ weights[terms]
        return scores

    def _topic_cosines(self, query: np.ndarray) -> np.ndarray:
        """Between sums of words, weighted by IDF. A document's sum is never stored."""
        query = unit(self._without_shared_topic(query))
        # The map is symmetric, so it can be moved from every document to the query.
        products = self._idf * (self._directions @ self._without_shared_topic(query))
        of_words = self._for_every_word(products)
        return np.concatenate([block @ of_words for block in self._counts]) / self._topic_norms

    def _topic_norms_of(self, block: sparse.csr_array) -> np.ndarray:
        weighted = block[:, self._known_columns]
        weighted.data *= self._idf[weighted.indices]
        sums = self._without_shared_topic(weighted @ self._directions)
        return np.maximum(np.linalg.norm(sums, axis=1), 1e-12)

    def _without_shared_topic(self, sums: np.ndarray) -> np.ndarray:
        """What the whole collection is about tells no documents apart, unless they are few."""
        documents = len(self._lengths)
        along = sums @ self._shared_topic * (documents / (documents + PRIOR_DOCUMENTS))
        return sums - np.multiply.outer(along, self._shared_topic)

    def _for_every_word(self, of_known: np.ndarray) -> np.ndarray:
        """With rows of zeros for the words that have no vector."""
        values = np.zeros((len(self._counts.columns), *of_known.shape[1:]), np.float32)
        values[self._known_columns] = of_known
        return values


def nearness(directions: np.ndarray, others: np.ndarray) -> np.ndarray:
    """[directions, others]: how much each word counts as each other word, from 0 to 1."""
    return np.maximum(directions @ others.T, 0) ** SHARPNESS


def _half_saturation(lengths: np.ndarray, k1: float) -> np.ndarray:
    """How often each document must hold a term to get half of its weight."""
    return k1 * (1 - B + B * lengths / lengths.mean())


def _placed(counts: DocumentCounts) -> Iterator[tuple[slice, sparse.csr_array]]:
    """Each block, after the documents that it holds."""
    start = 0
    for block in counts:
        end = start + block.shape[0]
        yield slice(start, end), block
        start = end


def _tokens(text: str) -> list[str]:
    return text.lower().split()
