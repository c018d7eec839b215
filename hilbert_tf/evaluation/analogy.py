"""Analogies, answered by 3CosMul (Levy and Goldberg 2014) with the three given words excluded."""

import functools
from collections.abc import Iterator, Sequence

from hilbert_tf.evaluation.analogy_files import Analogy
from hilbert_tf.evaluation.lookup import CaselessVectors
from hilbert_tf.evaluation.result import Result

EPSILON = 1e-3
CELLS_AT_ONCE = 1 << 25

Question = tuple[int, int, int, list[int]]


def score_analogies(vectors: CaselessVectors, analogies: Sequence[Analogy]) -> Result:
    @functools.cache
    def known(*words: str) -> list[int]:
        return [row for word in words if (row := vectors.find(word)) is not None]

    found = ((known(a), known(*b), known(c), known(*d)) for a, b, c, d in analogies)
    questions = [(a[0], b[0], c[0], d) for a, b, c, d in found if a and b and c and d]
    right = 0
    for words, batch in _batches(questions, CELLS_AT_ONCE // len(vectors.table)):
        closeness = dict(zip(words, (1 + vectors.table[words] @ vectors.table.T) / 2, strict=True))
        pair = offset = None
        for a, b, c, answers in batch:
            if pair != (a, b):
                pair, offset = (a, b), closeness[b] / (closeness[a] + EPSILON)
            scores = offset * closeness[c]
            scores[[a, b, c]] = -1
            right += int(scores.argmax()) in answers
    return Result(right / len(questions) if questions else None, len(questions), len(analogies))


def _batches(questions: list[Question], most: int) -> Iterator[tuple[list[int], list[Question]]]:
    """Runs of questions with about `most` given words, whose cosines are then found only once."""
    words: set[int] = set()
    start = 0
    for end, question in enumerate(questions, 1):
        words.update(question[:3])
        if len(words) >= most or end == len(questions):
            yield list(words), questions[start:end]
            words, start = set(), end
