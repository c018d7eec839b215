"""One vector a word, from any tool."""

import dataclasses
import functools
import numbers
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import compress
from typing import TYPE_CHECKING, Any, Self, TypeGuard

import numpy as np

from hilbert_tf.arrays import unit
from hilbert_tf.errors import HilbertError
from hilbert_tf.log import logger
from hilbert_tf.model.geometry import Geometry
from hilbert_tf.model.pooling import Pooling, fit_pooling
from hilbert_tf.model.queries.ranking import Terms, check_ranking, top_words, weighted_terms
from hilbert_tf.model.tables import Rows
from hilbert_tf.text.ngrams import ngram_matrix
from hilbert_tf.text.tokenizer import Tokenizer
from hilbert_tf.text.values import as_tokens, as_word, checked_word, is_id, listed_words
from hilbert_tf.text.vocabulary import Vocabulary, normalise, spaceless
from hilbert_tf.texts.encoding import Encoder, text_batches
from hilbert_tf.texts.inducing import PLACE, Inducer

if TYPE_CHECKING:
    from gensim.models import KeyedVectors

MODES = ("word", "vector", "covector", "sum", "concat")
MARKER = re.compile(r"<.+>|\[.+\]")  # such as <UNK>, which says nothing of the words' case

Words = str | int | Iterable[str | int]  # an integer is the word that its digits spell
Values = float | np.ndarray  # a float for single words, and an array for lists


class WordVectors:
    """Look-up, cosine similarity and text vectors. Row r of `word_vectors` belongs to `words[r]`.

    With `subword_vectors`, a word outside the vocabulary gets a vector from its spelling.
    """

    geometry: Geometry | None = None  # cosines and dot products

    def __init__(
        self,
        vocabulary: Vocabulary | Sequence[str],
        word_vectors: np.ndarray,
        subword_vectors: np.ndarray | None = None,
        frequencies: np.ndarray | Sequence[float] | None = None,
    ) -> None:
        word_vectors = np.asarray(word_vectors)
        if not isinstance(vocabulary, Vocabulary):
            words = [w.encode(errors="replace").decode() for w in as_tokens(vocabulary, "words")]
            lowercase = all(word == word.lower() or MARKER.fullmatch(word) for word in words)
            vocabulary = Vocabulary(words, lowercase)
            if word_vectors.dtype.kind not in "fiu" or not np.isfinite(
                word_vectors.sum(dtype=float)
            ):
                raise HilbertError("The vectors must be finite numbers. Leave out the other rows.")
            if word_vectors.dtype.kind != "f":
                word_vectors = word_vectors.astype(np.float32)
        if word_vectors.ndim != 2 or len(word_vectors) != len(vocabulary):
            raise HilbertError(
                f"{len(vocabulary):,} words need a row each, but the vectors have the shape "
                f"{word_vectors.shape}."
            )
        self.vocabulary = vocabulary
        self.subword_vectors = subword_vectors
        self._table = word_vectors
        if frequencies is not None:
            self.frequencies = times = np.asanyarray(frequencies)
            if times.shape != (len(vocabulary),) or times.dtype.kind not in "fiu":
                raise HilbertError(
                    f"frequencies must be a number for each of the {len(vocabulary):,} words, but "
                    f"got {times.dtype} of the shape {times.shape}."
                )

    @functools.cached_property
    def frequencies(self) -> np.ndarray:
        """How often the corpus holds each word or, if that is not known, Zipf's law by rank."""
        return len(self) / np.arange(1, len(self) + 1)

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
        options = {"lowercase": self.vocabulary.lowercase}
        return Tokenizer.from_options(options, self.vocabulary.index)

    @functools.cached_property
    def pooling(self) -> Pooling:
        """The weights, centre and map of `encode`."""
        return fit_pooling(self.words, self.word_vectors, self.frequencies)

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
        listed = listed_words(words)
        unseen = np.array([word not in self for word in listed], bool)
        vectors = np.empty((len(listed), self.dim), np.float32)
        vectors[~unseen] = self._word_vectors_at(self.vocabulary.rows(compress(listed, ~unseen)))
        if unseen.any():
            vectors[unseen] = self._spelt(list(compress(listed, unseen)), self.subword_vectors)
        return vectors if as_word(words) is None else vectors[0]

    def table(self, mode: str = "word") -> np.ndarray:
        """A row for each word."""
        if mode not in ("word", "vector"):
            raise HilbertError(
                f"mode must be 'word' for vectors that have no covectors, but got {mode!r}."
            )
        return self.word_vectors

    def similarity(self, first: Words, second: Words) -> Values:
        """The cosine of two words. Lists are taken in step, or against a single word."""
        one, other = in_step(unit(self[first]), unit(self[second]))
        cosines = np.sum(one * other, axis=-1)
        return cosines if cosines.ndim else float(cosines)

    def n_similarity(self, first: Iterable[str], second: Iterable[str]) -> float:
        """The cosine of the plain means of two lists of words. For texts, `encode` is better."""
        one, other = (unit(self[self._known(words)].mean(axis=0)) for words in (first, second))
        return float(one @ other)

    def doesnt_match(self, words: Iterable[str]) -> str:
        """The word that lies furthest from the mean direction of them all."""
        directions = unit(self[known := self._known(words)])
        return known[np.argmin(directions @ directions.mean(axis=0))]

    def entailment(self, specific: Words, general: Words) -> Values:
        """How far the first word is a kind of the second. Plain vectors have only their cosine."""
        return self.similarity(specific, general)

    def generality(self, words: Words) -> Values:
        """Greater for a broader word. Plain vectors have only their order of frequency."""
        return -self.vocabulary.rows(words)

    def most_similar(
        self,
        positive: Terms = (),
        negative: Terms = (),
        topn: int | None = 10,
        among: int | None = None,
        restrict_vocab: int | None = None,
    ) -> list[tuple[str, float]]:
        """The words nearest to a sum of unit vectors, with their cosines, leaving out those given.

        Args:
            positive: A word or vector to add, or a list of them or of (term, weight) pairs.
            negative: The same, to subtract.
            topn: How many words to give. None gives them all.
            among: Rank only this many of the most frequent words.
            restrict_vocab: gensim's name for `among`.
        """
        check_ranking(topn, among := restrict_vocab if among is None else among)
        if is_id(negative):
            raise HilbertError(
                f"Pass topn by name, as topn={negative}. To subtract an id, put it in a list."
            )
        terms = weighted_terms(positive, 1, self, self.dim)
        terms += weighted_terms(negative, -1, self, self.dim)
        if not terms:
            raise HilbertError("most_similar needs at least one positive or negative word.")
        given = [self.vocabulary.row(term) for term, _ in terms if term in self]
        given += [self._twins[row] for row in given if row in self._twins] + list(self._twins)
        return top_words(self.words, self._closeness(terms, among), topn or len(self), given)

    def tokenize(self, text: str) -> list[str]:
        """The words of a text, split and normalised as the corpus was, with phrases joined."""
        return self.tokenizer.split(next(text_batches([text])))[0]

    def encode(
        self, texts: str | Iterable[str | list[str]], workers: int | None = None
    ) -> np.ndarray:
        """A float32 vector of unit length for a text, [dim], or for each of several, [n, dim].

        A text with no known word gets zeros. A vector does not depend on the other texts.
        Each of several may be a list of tokens, which are joined with spaces.

        Args:
            workers: The most cores to use. Default: all.
        """
        if isinstance(texts, str):
            return self.encode([texts])[0]
        return self._encoder.encode(texts, workers)

    def encode_batches(
        self, texts: Iterable[str | list[str]], workers: int | None = None
    ) -> Iterator[np.ndarray]:
        """`encode`, a few thousand texts at a time, for a stream too long to hold."""
        return self._encoder.stream(texts, workers)

    def induce(self, contexts: str | Iterable[str], word: str | int | None = None) -> np.ndarray:
        """A vector for a word, name or phrase from texts that use it, in the space of `self[word]`.

        Args:
            contexts: The texts. ___ marks the word's place.
            word: The word, if the texts spell it out. With subwords, its spelling counts too.
        """
        texts = [contexts] if isinstance(contexts, str) else contexts
        word = None if word is None else checked_word(word)
        directions = self._inducer(texts, word)
        if word and self.subword_vectors is not None:  # worth as much as one text
            directions = np.vstack([directions, unit(self._spelt([word], self.subword_vectors))])
        if not directions.any():
            raise HilbertError(
                f"The texts for {word or PLACE!r} hold no other word that the model knows. "
                "Give whole sentences that use it."
            )
        return unit(directions.sum(axis=0)) * self._inducer.length

    def with_words(self, words: Mapping[str, str | Iterable[str] | Iterable[float]]) -> Self:
        """A copy that also knows these words, each from texts for `induce`, or from its vector.

        A known word gets the new vector. Texts without these words encode as before.
        """
        if not hasattr(words, "items"):
            raise HilbertError(
                f"with_words takes a dict from each word to its texts or vector, but got "
                f"{words!r:.60}. For pairs, pass dict(pairs)."
            )
        given = {}
        for name, evidence in words.items():
            word = " ".join(checked_word(name).encode(errors="replace").decode().split())
            vector: Any = evidence
            if not _holds_numbers(vector):
                vector = self.induce(vector, word)
            if not (tokens := self.tokenize(word)):
                raise HilbertError(f"{word!r} is not a word. Give each vector a name.")
            # A name such as "covid-19" is looked up whole, but met in a text as its tokens.
            for form in normalise(word, self.vocabulary.lowercase), " ".join(tokens):
                ((given[form], _),) = weighted_terms(np.ravel(vector) * 1.0, 1, (), self.dim)
        vocabulary = Vocabulary(
            list(dict.fromkeys([*self.words, *given])), self.vocabulary.lowercase
        )
        added = (0, len(vocabulary) - len(self))
        table = np.pad(self.word_vectors, (added, (0, 0)))
        table[vocabulary.rows(given)] = np.reshape(list(given.values()), (-1, self.dim))
        weights = np.pad(self.pooling.weights, added, constant_values=self.pooling.unseen_weight)
        frequencies = np.pad(self.frequencies, added, "minimum")
        return self._with_table(
            vocabulary, table, frequencies, self.pooling._replace(weights=weights)
        )

    def to_gensim(self) -> "KeyedVectors":
        """A copy of the default vectors, as gensim's class. `load_vectors` is the way back.

        Its files cannot hold white space in a word, so "new york" becomes "new_york".
        """
        try:
            from gensim.models import KeyedVectors
        except ImportError:
            raise HilbertError("to_gensim needs gensim. Run: pip install gensim") from None
        keyed = KeyedVectors(self.dim)
        keyed.add_vectors(spaceless(self.words), self.word_vectors)
        return keyed

    def __getstate__(self) -> dict[str, Any]:
        """Without the tables that are only kept for speed."""
        return {n: v for n, v in vars(self).items() if n not in ("_encoder", "_unit_vectors")}

    def _with_table(
        self, vocabulary: Vocabulary, table: np.ndarray, frequencies: np.ndarray, pooling: Pooling
    ) -> Self:
        model = type(self)(vocabulary, table, self.subword_vectors, frequencies)
        phrases = frozenset(word for word in vocabulary.words if " " in word)
        model.tokenizer = dataclasses.replace(self.tokenizer, phrases=phrases)
        model.pooling = pooling
        return model

    def _closeness(self, terms: list[tuple[Any, float]], among: int | None) -> np.ndarray:
        target = np.sum([w * unit(t if _is_vector(t) else self[t]) for t, w in terms], axis=0)
        if not target.any():
            raise HilbertError("The terms add up to zero, which is near no word. Give others.")
        candidates = self._unit_vectors if among is None else self._unit_vectors_at(slice(among))
        return candidates @ unit(target)

    def _spelt(self, words: list[str], buckets: np.ndarray) -> np.ndarray:
        return ngram_matrix(words, len(buckets), self.vocabulary.lowercase) @ buckets

    def _sides(self) -> tuple[np.ndarray, np.ndarray]:
        """Each word's row as a context, and as a focal word."""
        return self.word_vectors, self.word_vectors

    @functools.cached_property
    def _inducer(self) -> Inducer:
        tables = *self._sides(), self.word_vectors
        return Inducer(self.tokenizer, self.vocabulary, self.frequencies, *tables)

    @functools.cached_property
    def _twins(self) -> dict[int, int]:
        """From the row of "wi - fi", which `with_words` adds for texts, to that of "wi-fi"."""
        index, twins = self.vocabulary.index, {}
        tightest: dict[str, int] = {}
        for phrase in sorted((word for word in self.words if " " in word), key=len):
            letters, row = phrase.replace(" ", ""), index[phrase]
            other = tightest.setdefault(letters, index.get(letters, row))
            if other != row and np.array_equal(*self._word_vectors_at(np.array([row, other]))):
                twins[row] = other
        return twins

    def _known(self, words: Iterable[str]) -> list[str]:
        listed = listed_words(words)
        if not (known := [word for word in listed if self.subwords or word in self]):
            raise HilbertError(
                f"None of {listed!r:.80} is in the vocabulary. Give a list of words."
            )
        if len(known) < len(listed):
            logger.warning("Left out unknown words: %s", [w for w in listed if w not in known])
        return known

    @functools.cached_property
    def _encoder(self) -> Encoder:
        spell = self.__getitem__ if self.subwords else None
        return Encoder(self.tokenizer, self.vocabulary, self.word_vectors, self.pooling, spell)

    @functools.cached_property
    def _unit_vectors(self) -> np.ndarray:
        return self._unit_vectors_at(slice(None))

    def _unit_vectors_at(self, rows: slice) -> np.ndarray:
        return unit(self._word_vectors_at(rows))

    def _word_vectors_at(self, rows: Rows) -> np.ndarray:
        return self._table[rows]


def in_step(*sides: np.ndarray) -> tuple[np.ndarray, ...]:
    """The rows of some lists of words, or of single words, once they are known to pair up."""
    if len(lengths := {len(side) for side in sides if side.ndim > 1} - {1}) > 1:
        raise HilbertError(f"Give lists of one length, or single words, not {sorted(lengths)}.")
    return sides


def _holds_numbers(value: object) -> bool:
    if isinstance(value, list | tuple):
        return bool(value) and all(isinstance(item, numbers.Real) for item in value)
    return hasattr(value, "shape") and _is_vector(np.asarray(value))


def _is_vector(value: object) -> TypeGuard[np.ndarray]:
    return isinstance(value, np.ndarray) and value.dtype.kind in "fi"
