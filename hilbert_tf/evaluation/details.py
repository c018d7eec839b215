"""What one score hides: the rule, the category, and the luck of the sample."""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import stats

from hilbert_tf.evaluation.analogy import RULES, accuracy, analogy_outcomes
from hilbert_tf.evaluation.analogy_files import Analogy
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


class Resampled(NamedTuple):
    """A benchmark's `scores`, [models], and those of its `resamples`, [models, RESAMPLES]."""

    name: str
    scores: np.ndarray
    resamples: np.ndarray
    items: int


class Answers:
    """A model's answer to every item of a suite's similarity and analogy benchmarks.

    Attributes:
        values: By benchmark, each pair's similarity, or 1 for each analogy that 3CosMul gets right
            and 0 for the others. NaN where a word is unknown.
    """

    def __init__(self, model: Source, suite: Suite) -> None:
        self.suite = suite
        vectors = CaselessVectors(as_vectors(model))
        self._outcomes = {
            name: analogy_outcomes(vectors, questions)
            for name, questions in suite.questions.items()
        }
        self.values = {name: outcomes[:, 0] for name, outcomes in self._outcomes.items()}
        for name, pairs in suite.rated.items():
            similarities = [vectors.similarity(pair.first, pair.second) for pair in pairs]
            self.values[name] = np.array(similarities, float)  # None becomes NaN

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
    intervals = {}
    for found in _resampled([answers], seed):
        (score,) = found.scores
        low, high = _bounds(found.resamples)
        intervals[found.name] = Interval(score, low, high, found.items)
    return intervals


def paired_test(first: Answers, second: Answers, seed: int = 0) -> dict[str, Difference]:
    """Both models are scored on each resample, so what is hard for both cancels."""
    differences = {}
    for found in _resampled([first, second], seed):
        lead = float(np.subtract(*found.scores))
        leads = np.subtract(*found.resamples)
        leads = leads[~np.isnan(leads)]
        against = min(np.sum(leads <= 0), np.sum(leads >= 0))
        p_value = min(1.0, float(2 * (against + 1) / (len(leads) + 1)))
        low, high = _bounds(leads)
        differences[found.name] = Difference(lead, low, high, p_value, found.items)
    return differences


def _resampled(models: list[Answers], seed: int) -> Iterator[Resampled]:
    """Each benchmark that has a score, on the items that all the models know."""
    suite = models[0].suite
    for name in [*suite.rated, *suite.questions]:
        values = np.stack([model.values[name] for model in models])
        is_known = ~np.isnan(values).any(axis=0)
        items = int(is_known.sum())
        if items < FEWEST_ITEMS:
            continue
        if name in suite.rated:
            ratings = np.array([pair.rating for pair in suite.rated[name]])
            figures = _correlations(values[:, is_known], ratings[is_known], seed)
        else:
            questions = list(itertools.compress(suite.questions[name], is_known))
            figures = _accuracies(values[:, is_known], questions, seed)
        scores = figures[:, 0]
        if not np.isnan(scores).any():
            yield Resampled(name, scores, resamples=figures[:, 1:], items=items)


def _correlations(similarities: np.ndarray, ratings: np.ndarray, seed: int) -> np.ndarray:
    """[models, samples]"""
    samples = _samples(len(ratings), seed)
    return np.stack([_spearman(of_model[samples], ratings[samples]) for of_model in similarities])


def _accuracies(outcomes: np.ndarray, questions: list[Analogy], seed: int) -> np.ndarray:
    """[models, samples]. Questions with one answer stand or fall together, so are drawn so."""
    asked = [f"{question.c} {question.d}" for question in questions]
    distinct, groups = np.unique(asked, return_inverse=True)
    samples = _samples(len(distinct), seed)
    right = [np.bincount(groups, of_model)[samples].sum(axis=1) for of_model in outcomes]
    return np.stack(right) / np.bincount(groups)[samples].sum(axis=1)


def _samples(size: int, seed: int) -> np.ndarray:
    """[1 + RESAMPLES, size]: the items as they are, and then each resample."""
    drawn = np.random.default_rng(seed).integers(size, size=(RESAMPLES, size))
    return np.vstack([np.arange(size), drawn])


def _spearman(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Of each row. NaN where a side does not vary."""
    mean_rank = (one.shape[1] + 1) / 2
    x = stats.rankdata(one, axis=1) - mean_rank
    y = stats.rankdata(other, axis=1) - mean_rank
    with np.errstate(invalid="ignore"):
        return np.sum(x * y, axis=1) / np.sqrt(np.sum(x * x, axis=1) * np.sum(y * y, axis=1))


def _bounds(scores: np.ndarray) -> tuple[float, float]:
    low, high = np.nanpercentile(scores, [2.5, 97.5])
    return float(low), float(high)
