"""The next item: predicting the last of each sequence from those before it."""

from collections.abc import Sequence

import numpy as np

from hilbert_tf.corpus.options import SourceOptions
from hilbert_tf.corpus.sources import read_items
from hilbert_tf.errors import HilbertError
from hilbert_tf.evaluation.result import Result
from hilbert_tf.model.embeddings import Embeddings
from hilbert_tf.order.reading import words_of

DEPTH = 10

Sequences = list[str | list[str]]


def read_sequences(file: str) -> Sequences:
    """Each line or record, read as a corpus is.

    Raises:
        HilbertError: If there is none.
    """
    items = read_items(file, SourceOptions())
    sequences = [item for item in items if (item.strip() if isinstance(item, str) else item)]
    if not sequences:
        raise HilbertError(f"{file} is empty. Give a sequence of items on each line.")
    return sequences


def score_next(model: Embeddings, name: str, sequences: Sequences) -> dict[str, Result]:
    """The hit rate and nDCG at ten, over the sequences of two items or more.

    An unknown last item is a miss. What a history holds is not offered again, unless some sequence
    ends on a repeat: then both ways are scored.
    """
    lines = [words for words in words_of(model, sequences) if len(words) > 1]
    if not lines:
        return {name: Result(None, 0, len(sequences))}
    histories = [words[:-1] for words in lines]
    answers = [words[-1] for words in lines]
    ways = {name: True}
    if any(answer in history for answer, history in zip(answers, histories, strict=True)):
        ways[f"{name} with repeats"] = False

    scores = {}
    for way, exclude_seen in ways.items():
        predicted = model.predict_next(histories, DEPTH, exclude_seen)
        rankings = [[word for word, _ in ranked] for ranked in predicted]
        scores[way], scores[f"{way} nDCG"] = hit_rate_and_ndcg(rankings, answers)
    return {row: Result(score, len(lines), len(sequences)) for row, score in scores.items()}


def hit_rate_and_ndcg(
    rankings: Sequence[Sequence[str]], answers: Sequence[str]
) -> tuple[float, float]:
    """Of rankings that are already cut to their depth."""
    pairs = zip(rankings, answers, strict=True)
    ranks = np.array([ranking.index(answer) for ranking, answer in pairs if answer in ranking])
    return len(ranks) / len(answers), float(np.sum(1 / np.log2(ranks + 2))) / len(answers)
