"""Ranking documents for a query, by word vectors alone or mixed with BM25."""

import collections
import functools
import logging
import sys
from collections.abc import Callable, Iterable, Iterator
from types import ModuleType
from typing import Any

import more_itertools
import numpy as np
from scipy import sparse

from hilbert_tf.arrays import unit
from hilbert_tf.errors import HilbertError
from hilbert_tf.model.foreign.loading import Source, as_vectors
from hilbert_tf.model.pooling import is_punctuation
from hilbert_tf.model.queries.ranking import check_ranking
from hilbert_tf.texts.encoding import text_batches

SHARPNESS = 3  # a word counts as another by their cosine to this power
K1, B = 1.2, 0.75  # BM25's usual saturation, and its share of length normalisation
POOLED_SHARE = 0.5
WORDS_AT_ONCE = 32

Hits = list[tuple[int, float]]


def search(
    model: Source,
    documents: Iterable[str],
    queries: str | Iterable[str],
    topn: int = 10,
    bm25: bool = True,
) -> list[Hits]:
    """For each query, the best documents as (index, score). One string is a list of one query.

    A score is in standard deviations above that query's mean over the documents. A document or a
    query with nothing to match by is never in a result.

    Args:
        model: A model, a model folder or a vector file.
        bm25: Whether to mix in BM25, which also matches words that the model lacks.
    """
    check_ranking(topn, None)
    return SearchIndex(model, documents).search(queries, topn, bm25)


class SearchIndex:
    """Documents that are split and counted once, for any number of queries. See `search`."""

    def __init__(self, model: Source, documents: Iterable[str]) -> None:
        self.model = as_vectors(model)
        columns: dict[str, int] = collections.defaultdict(lambda: len(columns))
        tokens = [
            np.array([columns[w] for w in words], np.int32) for words in self._split(documents)
        ]
        if not tokens:
            raise HilbertError("There are no documents to search. Check --corpus.")
        self._words, self._tokens = list(columns), tokens
        cells = np.concatenate(tokens), np.cumsum([0, *map(len, tokens)])
        counts = sparse.csr_array(
            (np.ones(len(cells[0]), "f"), *cells), (len(tokens), len(columns))
        )
        counts.sum_duplicates()
        known = [word for word in columns if self._has_vector(word)]
        self._counts = counts[:, np.array([columns[word] for word in known], int)]
        holders = np.bincount(self._counts.indices, minlength=len(known))
        self._holders = dict(zip(known, holders.tolist(), strict=True))
        self._directions = unit(self.model[known]).astype(np.float32)
        self._lengths = self._counts.sum(axis=1)
        pooled = unit(self._counts @ (self._idf(known)[:, None] * self._directions))
        self._centre = pooled.sum(axis=0) / (np.count_nonzero(self._lengths) + 1)
        self._pooled = unit(pooled - self._centre)

    def search(self, queries: str | Iterable[str], topn: int = 10, bm25: bool = True) -> list[Hits]:
        """For each query, the best documents as (index, score)."""
        check_ranking(topn, None)
        scorers = [self.by_vectors, self.by_bm25][: 1 + bm25]
        batches = text_batches([queries] if isinstance(queries, str) else queries)
        return [
            best_documents(mixed(*(score(query) for score in scorers)), topn)
            for query in more_itertools.flatten(batches)
        ]

    def by_vectors(self, query: str) -> np.ndarray:
        """A score for each document, or NaN where either has no known word.

        It adds two: BM25's formula, in which every word of the document counts as each word of the
        query as far as their vectors agree; and the cosine of the two texts' centred sums.
        """
        words = list(filter(self._has_vector, next(self._split([query]))))
        if not (words and self._holders):
            return np.full(len(self._lengths), np.nan)
        directions, idf = unit(self.model[words]).astype(np.float32), self._idf(words)
        enough = K1 * (1 - B + B * self._lengths / self._lengths.mean())
        matches = np.zeros(len(enough))
        for at in range(0, len(words), WORDS_AT_ONCE):
            some = slice(at, at + WORDS_AT_ONCE)
            times = self._counts @ np.maximum(self._directions @ directions[some].T, 0) ** SHARPNESS
            matches += times / (times + enough[:, None]) @ idf[some]
        cosines = self._pooled @ unit(unit(idf @ directions) - self._centre)
        scores = _standard(matches) + POOLED_SHARE * _standard(cosines)
        return np.where(self._lengths > 0, scores, np.nan)

    def by_bm25(self, query: str) -> np.ndarray:
        """A score for each document, or NaN where it shares no stem with the query."""
        stems = self._stems(next(self._split([query])))
        scores = self._bm25(stems) if stems and self._words else np.zeros(len(self._lengths))
        return np.where(scores > 0, scores, np.nan)

    def __getstate__(self) -> dict[str, Any]:
        """Without the stemmer, which cannot be pickled, and BM25's index. Both are made again."""
        return {name: value for name, value in vars(self).items() if name not in ("_stem", "_bm25")}

    def _split(self, texts: Iterable[str]) -> Iterator[list[str]]:
        for batch in text_batches(texts):
            split = self.model.tokenizer.split(batch)
            marks = set(filter(is_punctuation, set().union(*split)))
            yield from ([word for word in words if word not in marks] for words in split)

    def _has_vector(self, word: str) -> bool:
        return self.model.subwords or word in self.model

    def _idf(self, words: list[str]) -> np.ndarray:
        holders = np.array([self._holders.get(word, 0) for word in words], np.float32)
        return np.log((len(self._lengths) + 1) / (holders + 0.5))

    def _stems(self, words: list[str]) -> list[str]:
        """Of each token, also inside a phrase. Snowball has rules for about thirty languages."""
        return self._stem(" ".join(words).lower().split())

    @functools.cached_property
    def _stem(self) -> Callable[[list[str]], list[str]]:
        import Stemmer  # here, so that a machine that only trains and evaluates need not have it

        try:
            return Stemmer.Stemmer(self.model.tokenizer.language).stemWords
        except KeyError:
            return list

    @functools.cached_property
    def _bm25(self) -> Callable[[list[str]], np.ndarray]:
        stems, index = [self._stems([word]) for word in self._words], _import_bm25s().BM25()
        texts = [[stem for at in text.tolist() for stem in stems[at]] for text in self._tokens]
        index.index(texts, show_progress=False)
        return index.get_scores


def mixed(*scores: np.ndarray) -> np.ndarray:
    """The mean of standardised scores. NaN counts as a scorer's least, unless all give it."""
    missing = np.isnan(scores).all(axis=0)
    floored = (np.nan_to_num(s, nan=np.nanmin(s, initial=0)) for s in scores)
    return np.where(missing, np.nan, np.mean(list(map(_standard, floored)), axis=0))


def best_documents(scores: np.ndarray, topn: int) -> Hits:
    """Ties go to the earlier document, and NaN is never found."""
    best = np.argsort(-scores, kind="stable")[:topn].tolist()
    return [(at, float(scores[at])) for at in best if not np.isnan(scores[at])]


def _import_bm25s() -> ModuleType:
    """It would start JAX, which takes seconds and most of a GPU, for a sort that we do not use."""
    sys.modules.setdefault("jax.lax", None)  # type: ignore[arg-type]
    try:
        import bm25s
    finally:
        if sys.modules["jax.lax"] is None:
            del sys.modules["jax.lax"]
    logging.getLogger("bm25s").setLevel(logging.NOTSET)  # it sets DEBUG
    return bm25s


def _standard(scores: np.ndarray) -> np.ndarray:
    return (scores - scores.mean()) / (scores.std() + 1e-6)
