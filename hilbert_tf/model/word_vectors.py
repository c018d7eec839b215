"""One vector a word, from any tool."""

import dataclasses
import functools
import numbers
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import compress
from typing import TYPE_CHECKING, Any, Self, cast

import numpy as np

from hilbert_tf.arrays import unit
from hilbert_tf.errors import HilbertError, UnknownNameError
from hilbert_tf.log import logger
from hilbert_tf.model.geometry import Geometry
from hilbert_tf.model.given_vectors import check_shapes, given_vectors
from hilbert_tf.model.pooling import Pooling, fit_pooling, with_identity
from hilbert_tf.model.queries.nearest import nearest_rows
from hilbert_tf.model.queries.ranking import (
    Ranking,
    Term,
    Terms,
    WeightedTerm,
    check_ranking,
    checked_term,
    checked_vector,
    is_one_term,
    top_words,
    weighted_terms,
)
from hilbert_tf.model.subwords import spelt_vectors
from hilbert_tf.model.tables import Rows
from hilbert_tf.model.text_rules import FIRST_TEXT_RULES, USUAL_TEXT_RULES, TextRules
from hilbert_tf.runtime.forks import no_fork
from hilbert_tf.text.languages import language_of_vocabulary
from hilbert_tf.text.normal_form import FIRST_RULES
from hilbert_tf.text.splitters import usual_splitter
from hilbert_tf.text.tokenizer import Tokenizer
from hilbert_tf.text.values import as_word, checked_word, is_id, listed_words
from hilbert_tf.text.vocabulary import Vocabulary, spaceless
from hilbert_tf.texts.encoding import Encoder, text_batches
from hilbert_tf.texts.inducing import PLACE, Inducer

if TYPE_CHECKING:
    from gensim.models import KeyedVectors

MODES = ("word", "vector", "covector", "sum", "concat", "order")

Words = str | int | Iterable[str | int]  # an integer is the word that its digits spell
Values = float | np.ndarray  # a float for single words, and an array for lists


class WordVectors:
    """Look-up, cosine similarity and text vectors. Row r of `word_vectors` belongs to `words[r]`.

    With `subword_vectors`, a word outside the vocabulary gets a vector from its spelling. In a list
    of words, one whose vector is all zeros is unknown, and is left out.

    >>> vectors = ht.WordVectors(["tea", "coffee", "stone"], [[1, 0], [2, 1], [0, 1]])
    >>> [word for word, cosine in vectors.most_similar("tea")]
    ['coffee', 'stone']

    Raises:
        HilbertError: The vectors are not finite, or the words do not have a row each.
    """

    geometry: Geometry | None = None  # cosines and dot products
    knows_frequencies: bool = False
    text_rules: TextRules = USUAL_TEXT_RULES  # how much each token counts in `encode`

    def __init__(
        self,
        vocabulary: Vocabulary | Sequence[str],
        word_vectors: np.ndarray,
        subword_vectors: np.ndarray | None = None,
        frequencies: np.ndarray | Sequence[float] | None = None,
    ) -> None:
        table = np.asarray(word_vectors)
        counts = None if frequencies is None else np.asanyarray(frequencies)
        if isinstance(vocabulary, Vocabulary):
            check_shapes(len(vocabulary), table, counts)
        else:
            vocabulary, table, counts = given_vectors(vocabulary, table, counts)
        self.vocabulary: Vocabulary = vocabulary
        self.subword_vectors = subword_vectors
        self._table = table
        if counts is not None:
            self.frequencies = counts
            self.knows_frequencies = True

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
        """What splits texts into words. For another tool's vectors, that of their language."""
        options: dict[str, Any] = {
            "lowercase": self.vocabulary.lowercase,
            "token_rules": self.vocabulary.rules,
        }
        if self.vocabulary.rules > FIRST_RULES:
            options["language"] = language_of_vocabulary(self.words)
            options["tokenizer"] = usual_splitter(options["language"])
        return Tokenizer.from_options(options, self.vocabulary.index)

    @functools.cached_property
    def pooling(self) -> Pooling:
        """What makes the vectors of `encode`."""
        return self._fitted_pooling()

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
        """The default vector of a word, [dim], or of several, [n, dim].

        Raises:
            KeyError: A word is unknown, and the model has no subwords.
        """
        if self.subword_vectors is None:
            return self._word_vectors_at(self.vocabulary.rows(words))
        listed = listed_words(words)
        is_known = np.array([word in self for word in listed], bool)
        known = list(compress(listed, is_known))
        unseen = list(compress(listed, ~is_known))
        vectors = np.empty((len(listed), self.dim), np.float32)
        vectors[is_known] = self._word_vectors_at(self.vocabulary.rows(known))
        if unseen:
            vectors[~is_known] = spelt_vectors(unseen, self.vocabulary, self.subword_vectors)
        is_one_word = as_word(words) is not None
        return vectors[0] if is_one_word else vectors

    def table(self, mode: str = "word") -> np.ndarray:
        """A row for each word."""
        if mode not in ("word", "vector"):
            raise HilbertError(
                f"mode must be 'word' for vectors that have no covectors, but got {mode!r}."
            )
        return self.word_vectors

    def similarity(self, first: Words, second: Words) -> Values:
        """The cosine of two words. Lists are taken in step, or against a single word.

        Returns:
            A float for two words, or an array if either is a list.

        Raises:
            KeyError: A word is unknown.
            HilbertError: The lists differ in length.
        """
        one, other = in_step(unit(self[first]), unit(self[second]))
        cosines = np.sum(one * other, axis=-1)
        return cosines if cosines.ndim else float(cosines)

    def n_similarity(self, first: Iterable[str], second: Iterable[str]) -> float:
        """The cosine of the plain means of two lists of words. For texts, `encode` is better.

        Raises:
            HilbertError: A list has no known word. Other unknown words are left out.
        """
        one = self[self._known(first)].mean(axis=0)
        other = self[self._known(second)].mean(axis=0)
        return float(unit(one) @ unit(other))

    def doesnt_match(self, words: Iterable[str]) -> str:
        """The word that lies furthest from the mean direction of them all.

        Raises:
            HilbertError: No word is known. Other unknown words are left out.
        """
        known = self._known(words)
        directions = unit(self[known])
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
        """The words nearest to a sum of terms, leaving out those that are given.

        As in gensim, a word adds its vector at length 1, and a vector is added as it is.

        >>> model = ht.load("saved_models/news")
        >>> len(model.most_similar(positive=["apple", "wild"], negative=["red"], topn=3))
        3

        Args:
            positive: A word or vector to add, or a list of them or of (term, weight) pairs.
            negative: The same, to subtract.
            topn: How many words to give. None gives them all.
            among: Rank only this many of the most frequent words.
            restrict_vocab: gensim's name for `among`.

        Returns:
            (word, cosine) pairs, the nearest first.

        Raises:
            KeyError: A word is unknown.
            HilbertError: There is no term, a vector has the wrong length, or the terms cancel.
        """
        if among is None:
            among = restrict_vocab
        check_ranking(topn, among)
        if is_id(negative):
            raise HilbertError(
                f"Pass topn by name, as topn={negative}. To subtract an id, put it in a list."
            )
        terms = weighted_terms(positive, 1, self, self.dim)
        terms += weighted_terms(negative, -1, self, self.dim)
        if not terms:
            raise HilbertError("most_similar needs at least one positive or negative word.")
        self._refuse_unknown_phrases([term for term, _ in terms])
        left_out = self._left_out([term for term, _ in terms])
        return top_words(self.words, self._closeness(terms, among), topn or len(self), left_out)

    def neighbours(
        self, queries: Term | Iterable[Term], topn: int | None = 10, among: int | None = None
    ) -> list[Ranking] | Ranking:
        """`most_similar` of each of many words or vectors, from one matrix product.

        >>> model = ht.load("saved_models/news")
        >>> [len(nearest) for nearest in model.neighbours(["apple", "fox"], topn=3)]
        [3, 3]

        Args:
            queries: Words or vectors, or an array [n, dim].
            topn: How many words to give for each. None gives them all.
            among: Rank only this many of the most frequent words.

        Returns:
            For each query, (word, cosine) pairs, the nearest first. One word or vector that is
            not in a list gets just its own pairs.

        Raises:
            KeyError: A word is unknown.
            HilbertError: A vector has the wrong length, or is zero.
        """
        check_ranking(topn, among)
        if is_one_term(queries, self, self.dim):
            return self.most_similar(queries, topn=topn, among=among)
        terms = [checked_term(query, self.dim) for query in cast(Iterable[Term], queries)]
        self._refuse_unknown_phrases(terms)
        if self.geometry:
            return [self.most_similar(term, topn=topn, among=among) for term in terms]
        candidates = self._unit_vectors if among is None else self._unit_vectors_at(slice(among))
        left_out = [self._left_out([term]) for term in terms]
        found = nearest_rows(candidates, self._directions(terms), topn or len(self), left_out)
        words = self.words
        return [
            [(words[row], cosine) for row, cosine in zip(rows, cosines, strict=True)]
            for rows, cosines in found
        ]

    @functools.cached_property
    def twins(self) -> dict[int, int]:
        """From the row of "wi - fi", which `with_words` adds for texts, to that of "wi-fi".

        The first of each pair is never shown as a neighbour.
        """
        index = self.vocabulary.index
        twins = {}
        tightest: dict[str, int] = {}  # the row of the spelling with the fewest spaces
        phrases = [word for word in self.words if " " in word]
        for phrase in sorted(phrases, key=len):
            row = index[phrase]
            letters = phrase.replace(" ", "")
            other = tightest.setdefault(letters, index.get(letters, row))
            vector, other_vector = self._word_vectors_at(np.array([row, other]))
            if other != row and np.array_equal(vector, other_vector):
                twins[row] = other
        return twins

    def tokenize(self, text: str) -> list[str]:
        """The words of a text, split and normalised as the corpus was, with phrases joined."""
        return self.tokenizer.split(next(text_batches([text])))[0]

    def encode(
        self, texts: str | Iterable[str | list[str]], workers: int | None = None
    ) -> np.ndarray:
        """A float32 vector of unit length for a text, [dim], or for each of several, [n, dim].

        Every token counts, known or not, and a blank text gets zeros. A vector does not depend on
        the other texts.
        Each of several may be a list of tokens, which are joined with spaces.

        Args:
            workers: The most cores to use. Default: all.
        """
        if isinstance(texts, str):
            return self.encode([texts])[0]
        with no_fork():
            encoder = self._encoder
        return encoder.encode(texts, workers)

    def encode_batches(
        self, texts: Iterable[str | list[str]], workers: int | None = None
    ) -> Iterator[np.ndarray]:
        """`encode`, a few thousand texts at a time, for a stream too long to hold."""
        with no_fork():
            encoder = self._encoder
        return encoder.stream(texts, workers)

    def text_terms(self, words: Sequence[str]) -> np.ndarray:
        """What one occurrence of each token adds to the sum that `encode` scales, [n, dim].

        Args:
            words: Known or not, as `tokenize` gives them.
        """
        return self._encoder.terms(words)

    def induce(self, contexts: str | Iterable[str], word: str | int | None = None) -> np.ndarray:
        """A vector for a word, name or phrase from texts that use it, in the space of `self[word]`.

        Args:
            contexts: The texts. ___ marks the word's place.
            word: The word, if the texts spell it out. With subwords, its spelling counts too.

        Returns:
            A vector, [dim], as long as a typical word's.

        Raises:
            HilbertError: The texts hold no other word that the model knows.
        """
        texts = [contexts] if isinstance(contexts, str) else contexts
        word = None if word is None else checked_word(word)
        directions = self._inducer(texts, word)
        if word and self.subword_vectors is not None:  # worth as much as one text
            spelt = unit(spelt_vectors([word], self.vocabulary, self.subword_vectors))
            directions = np.vstack([directions, spelt])
        if not directions.any():
            raise HilbertError(
                f"The texts for {word or PLACE!r} hold no other word that the model knows. "
                "Give whole sentences that use it."
            )
        return unit(directions.sum(axis=0)) * self._inducer.length

    def with_words(self, words: Mapping[str, str | Iterable[str] | Iterable[float]]) -> Self:
        """A copy that also knows these words, each from texts for `induce`, or from its vector.

        A known word gets the new vector. Texts without these words encode as before.

        >>> model = ht.load("saved_models/news")
        >>> "quince" in model.with_words({"quince": ["The ripe quince falls."]})
        True

        Raises:
            HilbertError: A name is no word, its texts have no known word, or its vector is amiss.
        """
        if not hasattr(words, "items"):
            raise HilbertError(
                f"with_words takes a dict from each word to its texts or vector, but got "
                f"{words!r:.60}. For pairs, pass dict(pairs)."
            )
        vectors: dict[str, np.ndarray] = {}
        for name, evidence in words.items():
            vectors |= self._new_entries(name, evidence)
        all_words = list(dict.fromkeys([*self.words, *vectors]))
        vocabulary = self.vocabulary.of_words(all_words)
        padding = (0, len(vocabulary) - len(self))
        table = np.pad(self.word_vectors, (padding, (0, 0)))
        for word, vector in vectors.items():
            table[vocabulary.row(word)] = vector
        frequencies = np.pad(self.frequencies, padding, "minimum")
        return self._with_table(vocabulary, table, frequencies, self.pooling.resized(len(table)))

    def to_gensim(self) -> "KeyedVectors":
        """A copy of the default vectors, as gensim's class. `load_vectors` is the way back.

        Its files cannot hold white space in a word, so "new york" becomes "new_york".

        Raises:
            HilbertError: gensim is not installed.
        """
        try:
            from gensim.models import KeyedVectors
        except ImportError:
            raise HilbertError("to_gensim needs gensim. Run: pip install gensim") from None
        keyed = KeyedVectors(self.dim)
        keyed.add_vectors(spaceless(self.words), self.word_vectors)
        if self.knows_frequencies:
            keyed.expandos["count"] = np.array(self.frequencies)
        return keyed

    def __getstate__(self) -> dict[str, Any]:
        """Without the tables that are only kept for speed."""
        caches = ("_encoder", "_unit_vectors")
        state = {name: value for name, value in vars(self).items() if name not in caches}
        return state | {"text_rules": self.text_rules}

    def __setstate__(self, state: dict[str, Any]) -> None:
        """A pickle with no `text_rules` was made under the first rules, which it keeps."""
        vars(self).update(state)
        if "text_rules" not in state:
            self.text_rules = FIRST_TEXT_RULES
            self.vocabulary.rules = FIRST_RULES
            self.tokenizer = dataclasses.replace(self.tokenizer, rules=FIRST_RULES)
            vars(self).pop("_inducer", None)  # it holds the tokeniser too

    def _fitted_pooling(self) -> Pooling:
        vectors = self._narrow_word_vectors()
        pooling = fit_pooling(self.words, vectors, self.frequencies)
        if not self.text_rules.identity:
            return pooling
        return with_identity(pooling, self.vocabulary, vectors, self.frequencies)

    def _narrow_word_vectors(self) -> np.ndarray:
        """`word_vectors`, or their float16 if that spares a copy."""
        return self.word_vectors

    def _new_entries(self, name: str, evidence: Iterable) -> dict[str, np.ndarray]:
        """A name such as "covid-19" is looked up whole, but met in a text as its tokens."""
        encodable = checked_word(name).encode(errors="replace").decode()
        word = " ".join(encodable.split())
        if _holds_numbers(evidence):
            vector = checked_vector(np.asarray(evidence).ravel(), self.dim)
        else:
            vector = self.induce(evidence, word)
        tokens = self.tokenize(word)
        if not tokens:
            raise HilbertError(f"{word!r} is not a word. Give each vector a name.")
        return {self.vocabulary.normalise(word): vector, " ".join(tokens): vector}

    def _with_table(
        self, vocabulary: Vocabulary, table: np.ndarray, frequencies: np.ndarray, pooling: Pooling
    ) -> Self:
        model = type(self)(vocabulary, table, self.subword_vectors, frequencies)
        phrases = frozenset(word for word in vocabulary.words if " " in word)
        model.tokenizer = dataclasses.replace(self.tokenizer, phrases=phrases)
        model.pooling = pooling
        model.text_rules = self.text_rules
        model.knows_frequencies = self.knows_frequencies
        return model

    def _left_out(self, terms: list[str | np.ndarray]) -> list[int]:
        """The rows that are never given as neighbours of these terms."""
        given = [self.vocabulary.row(str(term)) for term in terms if term in self]
        shown_twins = [self.twins[row] for row in given if row in self.twins]
        return [*given, *shown_twins, *self.twins]

    def _directions(self, terms: list[str | np.ndarray]) -> np.ndarray:
        """[terms, dim], at unit length."""
        words = [term for term in terms if isinstance(term, str)]
        of_words = iter(self[words])
        vectors = np.zeros((len(terms), self.dim), np.float32)
        for row, term in enumerate(terms):
            vectors[row] = next(of_words) if isinstance(term, str) else term
            if not vectors[row].any():
                raise HilbertError(f"Query {row} is zero, which is near no word. Leave it out.")
        return unit(vectors)

    def _closeness(self, terms: list[WeightedTerm], among: int | None) -> np.ndarray:
        """How near each of the first `among` words is to the sum of the terms."""
        target = np.zeros(self.dim, np.float32)
        for term, weight in terms:
            vector = unit(self[term]) if isinstance(term, str) else term
            target += weight * vector
        if not target.any():
            raise HilbertError("The terms add up to zero, which is near no word. Give others.")
        candidates = self._unit_vectors if among is None else self._unit_vectors_at(slice(among))
        return candidates @ unit(target)

    def _sides(self) -> tuple[np.ndarray, np.ndarray]:
        """Each word's row as a context, and as a focal word."""
        return self.word_vectors, self.word_vectors

    @functools.cached_property
    def _inducer(self) -> Inducer:
        covectors, vectors = self._sides()
        return Inducer(
            self.tokenizer, self.vocabulary, self.frequencies, covectors, vectors, self.word_vectors
        )

    def _refuse_unknown_phrases(self, terms: Iterable[object]) -> None:
        """Spelling would take "ice cream" for one strange word, whose neighbours mean nothing."""
        for term in terms:
            if isinstance(term, str) and len(term.split()) > 1 and term not in self:
                raise UnknownNameError(
                    f"{term!r:.60} is not in the vocabulary, and is several words. Give them as a "
                    "list, or train with --phrases."
                )

    def _known(self, words: Iterable[str]) -> list[str]:
        listed = listed_words(words)
        known = [word for word in listed if self.subwords or word in self]
        if not known:
            raise HilbertError(
                f"None of {listed!r:.80} is in the vocabulary. Give a list of words."
            )
        if len(known) < len(listed):
            unknown = [word for word in listed if word not in self]
            logger.warning("Left out unknown words: %s", unknown)
        return known

    @functools.cached_property
    def _encoder(self) -> Encoder:
        spell = self.__getitem__ if self.subwords else None
        return Encoder(
            self.tokenizer, self.vocabulary, self.word_vectors, self.pooling, self.text_rules, spell
        )

    @functools.cached_property
    def _unit_vectors(self) -> np.ndarray:
        return self._unit_vectors_at(slice(None))

    def _unit_vectors_at(self, rows: slice) -> np.ndarray:
        return unit(self._word_vectors_at(rows))

    def _word_vectors_at(self, rows: Rows) -> np.ndarray:
        return self._table[rows]


def in_step(*sides: np.ndarray) -> tuple[np.ndarray, ...]:
    """The rows of some lists of words, or of single words, once they are known to pair up."""
    lengths = {len(side) for side in sides if side.ndim > 1} - {1}
    if len(lengths) > 1:
        raise HilbertError(f"Give lists of one length, or single words, not {sorted(lengths)}.")
    return sides


def _holds_numbers(value: object) -> bool:
    if isinstance(value, list | tuple):
        return bool(value) and all(isinstance(item, numbers.Real) for item in value)
    return hasattr(value, "shape") and np.asarray(value).dtype.kind in "fi"
