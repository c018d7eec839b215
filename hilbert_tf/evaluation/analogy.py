"""Analogies, a is to b as c is to d, answered by several rules (Levy and Goldberg 2014)."""

import functools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from hilbert_tf.evaluation.analogy_files import Analogy
from hilbert_tf.evaluation.lookup import CaselessVectors
from hilbert_tf.evaluation.result import Result

EPSILON = 1e-3
CELLS_AT_ONCE = 1 << 25

# Unless a rule says otherwise, a, b and c cannot be its answer. The last ignores a and b.
RULES = ("3CosMul", "3CosAdd", "3CosMul, any word", "3CosAdd, any word", "neighbour of c")
GIVEN_WORDS = 3


class Question(NamedTuple):
    """An analogy's place among the others, and the rows of its words."""

    number: int
    a: int
    b: int
    c: int
    answers: list[int]


class Guesses(NamedTuple):
    """The best word that is not given in the question, and the best of all."""

    other: int
    any_word: int


def score_analogies(vectors: CaselessVectors, analogies: Sequence[Analogy]) -> Result:
    """Accuracy by 3CosMul."""
    return accuracy(analogy_outcomes(vectors, analogies, all_rules=False)[:, 0])


def accuracy(outcomes: np.ndarray) -> Result:
    """The share of ones, among the outcomes that are not NaN."""
    known = outcomes[~np.isnan(outcomes)]
    return Result(float(known.mean()) if len(known) else None, len(known), len(outcomes))


def analogy_outcomes(
    vectors: CaselessVectors, analogies: Sequence[Analogy], all_rules: bool = True
) -> np.ndarray:
    """[questions, rules]: 1 if right, 0 if wrong, and NaN if a word is unknown."""
    outcomes = np.full((len(analogies), len(RULES) if all_rules else 1), np.nan)
    questions = _answerable(vectors, analogies)
    for words, batch in _batches(questions, CELLS_AT_ONCE // len(vectors.table)):
        shifted_cosines = (1 + vectors.table[words] @ vectors.table.T) / 2
        rules = _Rules(dict(zip(words, shifted_cosines, strict=True)))
        for question in batch:
            guesses = rules.by_every_rule(question) if all_rules else [rules.by_3cosmul(question)]
            outcomes[question.number] = [guess in question.answers for guess in guesses]
    return outcomes


class _Rules:
    """Answers questions from the closeness of each given word to every word, from 0 to 1."""

    def __init__(self, closeness: dict[int, np.ndarray]) -> None:
        self._closeness = closeness
        self._nearest: dict[int, list[int]] = {}
        # Neighbouring questions mostly share a and b.
        self._pair: tuple[int, int] | None = None
        self._ratio = np.empty(0)
        self._difference = np.empty(0)

    def by_3cosmul(self, question: Question) -> int:
        return self._multiplied(question).other

    def by_every_rule(self, question: Question) -> list[int]:
        """In the order of RULES."""
        multiplied = self._multiplied(question)
        added = self._added(question)
        neighbour = self._neighbour_of_c(question)
        return [multiplied.other, added.other, multiplied.any_word, added.any_word, neighbour]

    def _multiplied(self, question: Question) -> Guesses:
        self._compare(question.a, question.b)
        return _guesses(self._ratio * self._closeness[question.c], question)

    def _added(self, question: Question) -> Guesses:
        self._compare(question.a, question.b)
        return _guesses(self._difference + self._closeness[question.c], question)

    def _neighbour_of_c(self, question: Question) -> int:
        _, a, b, c, _ = question
        if c not in self._nearest:
            self._nearest[c] = _best(self._closeness[c], GIVEN_WORDS + 1)
        return next((word for word in self._nearest[c] if word not in (a, b, c)), -1)

    def _compare(self, a: int, b: int) -> None:
        if self._pair != (a, b):
            self._pair = (a, b)
            self._ratio = self._closeness[b] / (self._closeness[a] + EPSILON)
            self._difference = self._closeness[b] - self._closeness[a]


def _answerable(vectors: CaselessVectors, analogies: Sequence[Analogy]) -> list[Question]:
    @functools.cache
    def known_rows(*words: str) -> list[int]:
        return [row for row in map(vectors.find, words) if row is not None]

    questions = []
    for number, analogy in enumerate(analogies):
        a = known_rows(analogy.a)
        b = known_rows(*analogy.b)
        c = known_rows(analogy.c)
        answers = known_rows(*analogy.d)
        if a and b and c and answers:
            questions.append(Question(number, a[0], b[0], c[0], answers))
    return questions


def _guesses(scores: np.ndarray, question: Question) -> Guesses:
    """Overwrites the scores of the given words."""
    given = [question.a, question.b, question.c]
    given_scores = scores[given]
    scores[given] = -np.inf
    other = int(scores.argmax())
    if given_scores.max() >= scores[other]:
        return Guesses(other, any_word=given[given_scores.argmax()])
    return Guesses(other, any_word=other)


def _best(scores: np.ndarray, count: int) -> list[int]:
    top = np.argpartition(-scores, min(count, len(scores)) - 1)[:count]
    return top[np.argsort(-scores[top])].tolist()


def _batches(questions: list[Question], most: int) -> Iterator[tuple[list[int], list[Question]]]:
    """Runs of questions with about `most` given words, whose cosines are then found only once."""
    words: set[int] = set()
    start = 0
    for end, question in enumerate(questions, 1):
        words.update([question.a, question.b, question.c])
        if len(words) >= most or end == len(questions):
            yield list(words), questions[start:end]
            words = set()
            start = end
