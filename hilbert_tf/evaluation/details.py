"""What one score hides: the rule, the category, and the luck of the sample."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import stats

from hilbert_tf.evaluation.analogy import RULES, accuracy, analogy_outcomes
from hilbert_tf.evaluation.lookup import CaselessVectors
from hilbert_tf.evaluation.result import Result
from hilbert_tf.evaluation.suite import Suite
from hilbert_tf.model.foreign.loading import Source, as_vectors

RESAMPLES = 1000
ALL = "all"
FEWEST_ITEMS = 3


class Interval(NamedTuple):
    """A score, and the bounds of the middle 95% of its bootstrap resamples."""

    score: float
    low: float
    high: float
    items: int


class Difference(NamedTuple):
    """The first model's lead, on the items that both know, with a two-sided p-value."""

    lead: float
    low: float
    high: float
    p_value: float
    items: int


class Answers:
    """A model's answer to every item of a suite's similarity and analogy benchmarks."""

    def __init__(self, model: Source, suite: Suite) -> None:
        vectors, self.suite = CaselessVectors(as_vectors(model)), suite
        self._outcomes = {name: analogy_outcomes(vectors, q) for name, q in suite.questions.items()}
        self.values = {name: outcomes[:, 0] for name, outcomes in self._outcomes.items()}
        for name, pairs in suite.rated.items():  # None becomes NaN
            self.values[name] = np.array([vectors.similarity(*pair[:2]) for pair in pairs], float)

    def by_category(self) -> dict[str, dict[str, dict[str, Result]]]:
        """{analogy benchmark: {"all", or a category: {rule: Result}}}"""
        results = {}
        for name, categories in self.suite.categories.items():
            ends = np.cumsum([len(questions) for questions in categories.values()])
            parts = zip(categories, np.split(self._outcomes[name], ends[:-1]), strict=True)
            results[name] = {
                category: dict(zip(RULES, map(accuracy, outcomes.T), strict=True))
                for category, outcomes in [(ALL, self._outcomes[name]), *parts]
            }
        return results


def bootstrap_intervals(answers: Answers, seed: int = 0) -> dict[str, Interval]:
    """For each benchmark that has a score. Analogies are by 3CosMul."""
    return {
        name: Interval(scores[0, 0], *_bounds(scores[0, 1:]), items)
        for name, scores, items in _resampled([answers], seed)
    }


def paired_test(first: Answers, second: Answers, seed: int = 0) -> dict[str, Difference]:
    """Both models are scored on each resample, so what is hard for both cancels."""
    results = {}
    for name, scores, items in _resampled([first, second], seed):
        lead, *others = (scores[0] - scores[1]).tolist()
        leads = np.array(others)[~np.isnan(others)]
        against = min(np.sum(leads <= 0), np.sum(leads >= 0))
        p_value = min(1.0, float(2 * (against + 1) / (len(leads) + 1)))
        results[name] = Difference(lead, *_bounds(leads), p_value, items)
    return results


def _resampled(models: list[Answers], seed: int) -> Iterator[tuple[str, np.ndarray, int]]:
    """Each benchmark's scores, [models, the items as they are + RESAMPLES], and its size."""
    suite = models[0].suite
    for name in [*suite.rated, *suite.questions]:
        values = np.stack([model.values[name] for model in models])
        known = ~np.isnan(values).any(axis=0)
        if known.sum() < FEWEST_ITEMS:
            continue
        if name in suite.rated:
            ratings = np.array([pair.rating for pair in suite.rated[name]])[known]
            picks = _picks(len(ratings), seed)
            scores = np.stack([_spearman(row[known][picks], ratings[picks]) for row in values])
        else:
            # Questions that ask for the same word stand or fall together, so they are drawn so.
            asked = [f"{question.c} {question.d}" for question in suite.questions[name]]
            groups = np.unique(np.array(asked)[known], return_inverse=True)[1]
            picks = _picks(groups.max() + 1, seed)
            right = np.stack([np.bincount(groups, row[known])[picks].sum(axis=1) for row in values])
            scores = right / np.bincount(groups)[picks].sum(axis=1)
        if not np.isnan(scores[:, 0]).any():
            yield name, scores, int(known.sum())


def _picks(size: int, seed: int) -> np.ndarray:
    drawn = np.random.default_rng(seed).integers(size, size=(RESAMPLES, size))
    return np.vstack([np.arange(size), drawn])


def _spearman(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Of each row. NaN where a side does not vary."""
    x, y = (stats.rankdata(side, axis=1) - (side.shape[1] + 1) / 2 for side in (one, other))
    with np.errstate(invalid="ignore"):
        return np.sum(x * y, axis=1) / np.sqrt(np.sum(x * x, axis=1) * np.sum(y * y, axis=1))


def _bounds(scores: np.ndarray) -> tuple[float, float]:
    low, high = np.nanpercentile(scores, [2.5, 97.5])
    return float(low), float(high)
