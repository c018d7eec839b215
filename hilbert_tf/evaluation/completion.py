"""Completion: how well a model fills blanks, from its whole vocabulary or from given choices."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hilbert_tf.counts.codes import FIRST_WORD, REACH
from hilbert_tf.evaluation.completion_files import Completion, Question
from hilbert_tf.evaluation.result import Result
from hilbert_tf.model.embeddings import Embeddings
from hilbert_tf.order.blanks import Blanks
from hilbert_tf.order.filling import known_row, vocabulary_logits
from hilbert_tf.order.part import log_softmax
from hilbert_tf.order.reading import at_blank, codes_of, passages_of, words_of

DEPTH = 10
MOST_DRAWN = 5000


class Outcomes(NamedTuple):
    """For each blank: how many other words scored at least as well as its answer, and its ln p."""

    ranks: np.ndarray
    log_probs: np.ndarray

    def share_within(self, depth: int) -> float:
        return float(np.mean(self.ranks < depth))

    @property
    def perplexity(self) -> float:
        return math.exp(-np.mean(self.log_probs))


def score_completion(model: Embeddings, name: str, given: Completion) -> dict[str, Result]:
    """The share that `fill` gets right, and by topic alone if there are choices.

    Without choices, it is also scored by its top ten and by perplexity. Without word order, a model
    has only the scores by topic.
    """
    questions = given.questions
    if questions and questions[0].choices:
        return _score_choices(model, name, questions)
    if questions:
        passages = passages_of(model, [at_blank(question.text) for question in questions])
        rows = [known_row(model, question.answer) for question in questions]
        passages[:, REACH] = [0 if row is None else row + FIRST_WORD for row in rows]
    else:
        passages = drawn_passages(model, given.running_text, MOST_DRAWN)
    known = passages[passages[:, REACH] >= FIRST_WORD]

    if not model.offsets:
        name = f"{name} by topic alone"
    if not len(known):
        return {name: Result(None, 0, len(passages))}
    outcomes = blank_outcomes(model, known, by_order=bool(model.offsets))
    scores = {
        name: outcomes.share_within(1),
        f"{name} in the top {DEPTH}": outcomes.share_within(DEPTH),
        f"{name} perplexity": outcomes.perplexity,
    }
    return {row: Result(score, len(known), len(passages)) for row, score in scores.items()}


def drawn_passages(model: Embeddings, texts: Sequence[str | list[str]], most: int) -> np.ndarray:
    """Around tokens that are drawn at random, always alike. The middle has that token's code."""
    lines = words_of(model, texts)
    starts = np.cumsum([0, *map(len, lines)])
    drawn = np.random.default_rng(0).choice(starts[-1], min(most, starts[-1]), replace=False)
    passages = np.zeros((len(drawn), 2 * REACH + 1), int)
    for passage, token in zip(passages, drawn, strict=True):
        number = np.searchsorted(starts, token, side="right") - 1
        place = token - starts[number]
        first = max(0, place - REACH)
        codes = codes_of(model, lines[number][first : place + REACH + 1])
        passage[REACH - (place - first) :][: len(codes)] = codes
    return passages


def blank_outcomes(
    model: Embeddings, passages: np.ndarray, by_order: bool, among: int | None = None
) -> Outcomes:
    """Those of `fill`, for passages whose middle is the answer, `among` the most frequent words."""
    blanks = Blanks(model, model.order)
    rows = vocabulary_logits(blanks, passages, blanks.weights(passages, by_order))
    ranks = []
    log_probs = []
    for answer, logits in zip(passages[:, REACH] - FIRST_WORD, rows, strict=True):
        logits[[twin for twin in model.twins if twin != answer]] = -np.inf
        ranks.append(np.count_nonzero(logits[:among] >= logits[answer]) - 1)
        log_probs.append(log_softmax(logits[None, :among])[0, answer])
    return Outcomes(np.array(ranks), np.array(log_probs, float))


def _score_choices(
    model: Embeddings, name: str, questions: Sequence[Question]
) -> dict[str, Result]:
    """Over the questions whose choices the model all knows."""
    known = [
        question
        for question in questions
        if all(known_row(model, choice) is not None for choice in question.choices)
    ]
    texts = [question.text for question in known]
    choices = [question.choices for question in known]

    def accuracy(order: bool, rank_by: str) -> Result:
        if not known:
            return Result(None, 0, len(questions))
        filled = model.fill(texts, topn=1, candidates=choices, order=order, rank_by=rank_by)
        chosen = [word for ((word, _),) in filled]
        right = sum(word == question.answer for word, question in zip(chosen, known, strict=True))
        return Result(right / len(known), len(known), len(questions))

    results = {}
    if model.offsets:
        results[name] = accuracy(order=True, rank_by="probability")
    results[f"{name} by topic alone"] = accuracy(order=False, rank_by="score")
    return results
