"""One vector a word, from any tool."""

import functools
from collections.abc import Iterable, Iterator, Sequence
from itertools import compress

import numpy as np

from hilbert_tf.errors import HilbertError
from hilbert_tf.model.geometry import Geometry
from hilbert_tf.model.tables import Rows
from hilbert_tf.text.ngrams import ngram_matrix
from hilbert_tf.text.tokenizer import Tokenizer
from hilbert_tf.text.vocabulary import Vocabulary

MODES = ("word", "vector", "covector", "sum", "concat")

Words = str | Iterable[str]
Values = float | np.ndarray  # a float for single words, and an array for lists
Terms = str | np.ndarray | Iterable[str | np.ndarray]


class WordVectors:
    """Look-up and cosine similarity. Row r of `word_vectors` belongs to `words[r]`.

    With `subword_vectors`, a word outside the vocabulary gets a vector from its spelling.

    Attributes:
        frequencies: How often the corpus holds each word. Where that is not known, the words are
            taken to come most frequent first, and to follow Zipf's law.
    """

    geometry: Geometry | None = None  # cosines and dot products

    def __init__(
        self,
        vocabulary: Vocabulary,
        word_vectors: np.ndarray,
        subword_vectors: np.ndarray | None = None,
        frequencies: np.ndarray | None = None,
    ) -> None:
        self.vocabulary = vocabulary
        self.subword_vectors = subword_vectors
        self._table = word_vectors
        by_rank = len(vocabulary) / np.arange(1, len(vocabulary) + 1)
        self.frequencies = by_rank if frequencies is None else frequencies

    @property
    def subwords(self) -> bool:
        """Whether every word has a vector. `in` still tells if it is in the vocabulary."""
        return self.subword_vectors is not None

    @property
    def words(self) -> list[str]:
        """The vocabulary, most frequent first."""
        return self.vocabulary.words

    @functools.cached_property
    def tokenizer(self) -> Tokenizer:
        """What splits texts into words. For another tool's vectors, spaCy's English rules."""
        return Tokenizer.from_options({"lowercase": self.vocabulary.lowercase}, self.words)

    @property
    def dim(self) -> int:
        """The width of a vector."""
        return int(self._table.shape[1])

    @functools.cached_property
    def word_vectors(self) -> np.ndarray:
        """The default vector of every word, [words, dim]."""
        return self._word_vectors_at(slice(None))

    def __len__(self) -> int:
        return len(self.vocabulary)

    def __iter__(self) -> Iterator[str]:
        return iter(self.words)

    def __contains__(self, word: object) -> bool:
        return word in self.vocabulary

    def __getitem__(self, words: Words) -> np.ndarray:
        """The default vector of a word, [dim], or of several, [n, dim]."""
        if self.subword_vectors is None:
            return self._word_vectors_at(self.vocabulary.rows(words))
        listed = [words] if isinstance(words, str) else list(words)
        unseen = np.array([isinstance(word, str) and word not in self for word in listed], bool)
        vectors = np.empty((len(listed), self.dim), np.float32)
        vectors[~unseen] = self._word_vectors_at(self.vocabulary.rows(compress(listed, ~unseen)))
        if unseen.any():
            buckets, lowercase = len(self.subword_vectors), self.vocabulary.lowercase
            spelt = ngram_matrix(list(compress(listed, unseen)), buckets, lowercase)
            vectors[unseen] = spelt @ self.subword_vectors
        return vectors[0] if isinstance(words, str) else vectors

    def table(self, mode: str = "word") -> np.ndarray:
        """A row for each word."""
        if mode not in ("word", "vector"):
            raise HilbertError(
                f"mode must be 'word' for vectors that have no covectors, but got {mode!r}."
            )
        return self.word_vectors

    def similarity(self, first: str, second: str) -> float:
        """The cosine of two words."""
        return float(unit(self[first]) @ unit(self[second]))

    def entailment(self, specific: Words, general: Words) -> Values:
        """How far the first word is a kind of the second. Plain vectors have only their cosine."""
        return np.sum(unit(self[specific]) * unit(self[general]), axis=-1)

    def generality(self, words: Words) -> Values:
        """Greater for a broader word. Plain vectors have only their order of frequency."""
        return -self.vocabulary.rows(words)

    def most_similar(
        self, positive: Terms = (), negative: Terms = (), topn: int = 10, among: int | None = None
    ) -> list[tuple[str, float]]:
        """The words nearest to a sum of unit vectors, with their cosines, leaving out those given.

        Args:
            positive: A word or vector to add, or a list of them.
            negative: The same, to subtract.
            among: Rank only this many of the most frequent words.
        """
        check_ranking(topn, among)
        terms = [(1, term) for term in _listed(positive)] + [(-1, t) for t in _listed(negative)]
        if not terms:
            raise HilbertError("most_similar needs at least one positive or negative word.")
        target = np.sum(
            [sign * unit(self[term] if isinstance(term, str) else term) for sign, term in terms], 0
        )
        candidates = self._unit_vectors if among is None else self._unit_vectors_at(slice(among))
        given = [self.vocabulary.find(term) for _, term in terms if isinstance(term, str)]
        return top_words(self.words, candidates @ unit(target), topn, given)

    @functools.cached_property
    def _unit_vectors(self) -> np.ndarray:
        return self._unit_vectors_at(slice(None))

    def _unit_vectors_at(self, rows: slice) -> np.ndarray:
        return unit(self._word_vectors_at(rows))

    def _word_vectors_at(self, rows: Rows) -> np.ndarray:
        return self._table[rows]


def unit(vectors: np.ndarray) -> np.ndarray:
    """Each vector scaled to length 1. A zero vector stays zero."""
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)


def check_ranking(topn: int, among: int | None) -> None:
    """Raises unless both are positive, or None."""
    for flag, value in {"--topn": topn, "--among": among}.items():
        if value is not None and value < 1:
            raise HilbertError(f"{flag} must be at least 1, but got {value}.")


def top_words(
    words: Sequence[str], scores: np.ndarray, topn: int, without: Sequence[int | None] = ()
) -> list[tuple[str, float]]:
    """The best `topn` of words[: len(scores)], leaving out the rows `without`."""
    best = np.argsort(-scores, kind="stable")[: topn + len(without)]
    return [(words[row], float(scores[row])) for row in best if row not in without][:topn]


def _listed(terms: Terms) -> list[str | np.ndarray]:
    if isinstance(terms, str) or (isinstance(terms, np.ndarray) and terms.dtype.kind == "f"):
        return [terms] if np.ndim(terms) < 2 else list(terms)
    return list(terms)
