"""Analogies, a is to b as c is to d, answered by several rules (Levy and Goldberg 2014)."""

import functools
from collections.abc import Iterator, Sequence

import numpy as np

from hilbert_tf.evaluation.analogy_files import Analogy
from hilbert_tf.evaluation.lookup import CaselessVectors
from hilbert_tf.evaluation.result import Result

EPSILON = 1e-3
CELLS_AT_ONCE = 1 << 25

# Unless a rule says otherwise, a, b and c cannot be its answer. The last ignores a and b.
RULES = ("3CosMul", "3CosAdd", "3CosMul, any word", "3CosAdd, any word", "neighbour of c")

Question = tuple[int, int, int, int, list[int]]  # its number, a, b, c and the right answers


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

    @functools.cache
    def known(*words: str) -> list[int]:
        return [row for word in words if (row := vectors.find(word)) is not None]

    found = ((known(q.a), known(*q.b), known(q.c), known(*q.d)) for q in analogies)
    questions = [
        (at, a[0], b[0], c[0], d) for at, (a, b, c, d) in enumerate(found) if a and b and c and d
    ]
    outcomes = np.full((len(analogies), len(RULES) if all_rules else 1), np.nan)
    for words, batch in _batches(questions, CELLS_AT_ONCE // len(vectors.table)):
        closeness = dict(zip(words, (1 + vectors.table[words] @ vectors.table.T) / 2, strict=True))
        nearest = {w: _best(closeness[w], 4) for w in words} if all_rules else {}
        pair = ratio = difference = None
        for at, a, b, c, answers in batch:
            if pair != (a, b):
                pair, ratio = (a, b), closeness[b] / (closeness[a] + EPSILON)
                difference = closeness[b] - closeness[a]
            guesses = _guesses(ratio * closeness[c], [a, b, c])
            if all_rules:
                added = _guesses(difference + closeness[c], [a, b, c])
                neighbour = next((word for word in nearest[c] if word not in (a, b, c)), -1)
                guesses = [guesses[0], added[0], guesses[1], added[1], neighbour]
            outcomes[at] = [guess in answers for guess in guesses[: outcomes.shape[1]]]
    return outcomes


def _guesses(scores: np.ndarray, given: list[int]) -> list[int]:
    """The best word that is not given, and the best of all."""
    own = scores[given]
    scores[given] = -np.inf
    best = int(scores.argmax())
    return [best, given[own.argmax()] if own.max() >= scores[best] else best]


def _best(scores: np.ndarray, count: int) -> list[int]:
    top = np.argpartition(-scores, min(count, len(scores)) - 1)[:count]
    return top[np.argsort(-scores[top])].tolist()


def _batches(questions: list[Question], most: int) -> Iterator[tuple[list[int], list[Question]]]:
    """Runs of questions with about `most` given words, whose cosines are then found only once."""
    words: set[int] = set()
    start = 0
    for end, question in enumerate(questions, 1):
        words.update(question[1:4])
        if len(words) >= most or end == len(questions):
            yield list(words), questions[start:end]
            words, start = set(), end
