"""The calls that put a model's scores to work on texts. The `order` package does the work."""

import functools
from collections.abc import Iterable
from typing import overload

from hilbert_tf.errors import HilbertError
from hilbert_tf.model.queries.ranking import check_ranking
from hilbert_tf.model.scored_vectors import ScoredVectors
from hilbert_tf.model.word_vectors import Values, Words
from hilbert_tf.options import check_choice
from hilbert_tf.order import filling, fluency, substituting
from hilbert_tf.order.blanks import Blanks
from hilbert_tf.order.filling import Ranked
from hilbert_tf.order.reading import as_batch, candidate_lists, with_blanks
from hilbert_tf.order.stand_ins import StandIns

Texts = Iterable[str | Iterable[str | int]]  # each yet to be split, or its tokens
Candidates = Iterable[str | int] | Iterable[Iterable[str | int]] | None

FILL_RANKINGS = ("probability", "score")


class TextScores(ScoredVectors):
    """The part of `Embeddings` that fills blanks and scores texts. Unknown words never raise."""

    @overload
    def fill(  # type: ignore[overload-overlap]
        self,
        texts: str,
        topn: int | None = ...,
        candidates: Candidates = ...,
        order: bool = ...,
        rank_by: str = ...,
    ) -> Ranked: ...

    @overload
    def fill(
        self,
        texts: Texts,
        topn: int | None = ...,
        candidates: Candidates = ...,
        order: bool = ...,
        rank_by: str = ...,
    ) -> list[Ranked]: ...

    def fill(
        self,
        texts: str | Texts,
        topn: int | None = 10,
        candidates: Candidates = None,
        order: bool = True,
        rank_by: str = "probability",
    ) -> Ranked | list[Ranked]:
        """The words that best fill a text's blank, which is written ___.

        >>> model = ht.load("saved_models/news")
        >>> [word for word, probability in model.fill("the ___ apple", candidates=["fox", "red"])]
        ['red', 'fox']

        Args:
            texts: A text or its tokens, or a list of those.
            topn: How many words to give. None gives them all.
            candidates: Rank only these words: one list, or a list for each text. Probabilities
                are then among them. An unknown one is scored by its subwords, or else ranks last.
            order: If false, rank by topic alone. That is better where every candidate suits the
                grammar, and works for a model without word order too.
            rank_by: "score" leaves a word's frequency aside, and gives its score as the value.

        Returns:
            (word, probability) pairs, the best first. For a list of texts, a list of those.

        Raises:
            HilbertError: A text has no blank or several, or the model has no word order.
        """
        check_ranking(topn, among=None)
        check_choice("--rank_by", rank_by, FILL_RANKINGS)
        if order:
            self.required_order("fill")
        elif self.relations or self.context_vocabulary is not self.vocabulary:
            raise HilbertError(
                f"fill needs a model of windows, but this one is of --context={self.context}."
            )
        self.check_pmi("fill")
        batch = with_blanks(texts)
        results = filling.fill(
            self,
            self._blanks,
            batch.texts,
            candidates=candidate_lists(candidates, len(batch.texts)),
            topn=topn,
            by_order=order,
            by_probability=rank_by == "probability",
        )
        return results[0] if batch.is_single else results

    @overload
    def predict_next(  # type: ignore[overload-overlap]
        self, histories: str, topn: int | None = ..., exclude_seen: bool = ...
    ) -> Ranked: ...

    @overload
    def predict_next(
        self, histories: Texts, topn: int | None = ..., exclude_seen: bool = ...
    ) -> list[Ranked]: ...

    def predict_next(
        self, histories: str | Texts, topn: int | None = 10, exclude_seen: bool = False
    ) -> Ranked | list[Ranked]:
        """The words or items that are likeliest to come next.

        >>> model = ht.load("saved_models/news")
        >>> [len(words) for words in model.predict_next([["the", "red"], ["a"]], topn=3)]
        [3, 3]

        Args:
            histories: A text, or a list of texts or of token lists, with the latest token last.
                So one list of strings is several histories: put a lone one in a list of its own.
            topn: How many words to give. None gives them all.
            exclude_seen: Leave out what a history holds. The others share its probability.

        Returns:
            (word, probability) pairs, the best first. For a list of histories, a list of those.

        Raises:
            HilbertError: The model has no word order.
        """
        check_ranking(topn, among=None)
        self.required_order("predict_next")
        batch = as_batch(histories)
        results = filling.predict_next(
            self, self._blanks, batch.texts, topn=topn, exclude_seen=exclude_seen
        )
        return results[0] if batch.is_single else results

    @overload
    def substitutes(  # type: ignore[overload-overlap]
        self,
        texts: str,
        word: Words | None = ...,
        at: int | Iterable[int] | None = ...,
        topn: int | None = ...,
        candidates: Candidates = ...,
    ) -> Ranked: ...

    @overload
    def substitutes(
        self,
        texts: Texts,
        word: Words | None = ...,
        at: int | Iterable[int] | None = ...,
        topn: int | None = ...,
        candidates: Candidates = ...,
    ) -> list[Ranked]: ...

    def substitutes(
        self,
        texts: str | Texts,
        word: Words | None = None,
        at: int | Iterable[int] | None = None,
        topn: int | None = 10,
        candidates: Candidates = None,
    ) -> Ranked | list[Ranked]:
        """The words that best replace one word of a text: they are like it, and fit its place.

        >>> model = ht.load("saved_models/news")
        >>> model.substitutes("the red apple", word="red", candidates=["fox", "ripe"])[0][0]
        'ripe'

        Args:
            texts: A text, or a list of texts or of token lists. With one `at`, a list of strings
                is the tokens of one text.
            word: The word to replace, where it first occurs; or one for each text.
            at: In place of `word`, its place among the tokens, from 0; or one for each text.
            topn: How many words to give. None gives them all.
            candidates: As in `fill`. Without them, the word and those near it are left out.

        Returns:
            (word, score) pairs, the best first. For a list of texts, a list of those.

        Raises:
            HilbertError: The text lacks that word or place, or the model has no word order.
        """
        check_ranking(topn, among=None)
        self.required_order("substitutes")
        uses, is_single = substituting.uses_in(self, texts, word, at)
        lists = candidate_lists(candidates, len(uses))
        results = substituting.substitutes(self, self._blanks, uses, candidates=lists, topn=topn)
        return results[0] if is_single else results

    def score_text(self, texts: str | Texts) -> Values:
        """How natural a text is: the mean PMI of each token with the two before it, in nats.

        Length and rare words cost nothing, and an unknown word a little. A blank text gets 0.

        >>> model = ht.load("saved_models/news")
        >>> model.score_text("the red apple") > model.score_text("red the apple")
        True

        Returns:
            A float for a text, or an array for a list of texts or of token lists.

        Raises:
            HilbertError: The model has no word order.
        """
        order = self.required_order("score_text")
        batch = as_batch(texts)
        scores = fluency.score_texts(self, order, self._stand_ins, batch.texts)
        return float(scores[0]) if batch.is_single else scores

    @functools.cached_property
    def _blanks(self) -> Blanks:
        return Blanks(self, self.order)

    @functools.cached_property
    def _stand_ins(self) -> StandIns:
        return StandIns(self.words)
