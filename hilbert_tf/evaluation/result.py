"""The outcome of one benchmark."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from scipy import stats


@dataclass(frozen=True)
class Result:
    """`score` is over the `covered` items, those with no unknown word. None if it is undefined."""

    score: float | None
    covered: int
    total: int

    @property
    def coverage(self) -> float:
        """The share of items that were scored."""
        return self.covered / self.total if self.total else 0.0


def rank_correlation(pairs: Iterable[tuple[float | None, float]], total: int) -> Result:
    """Spearman's coefficient of (prediction or None, rating), which needs both sides to vary."""
    known = [(prediction, rating) for prediction, rating in pairs if prediction is not None]
    predictions = [prediction for prediction, _ in known]
    ratings = [rating for _, rating in known]
    if len(set(predictions)) < 2 or len(set(ratings)) < 2:
        return Result(None, len(known), total)
    return Result(float(stats.spearmanr(predictions, ratings).statistic), len(known), total)


def mean_result(results: list[Result]) -> Result:
    """The mean of the scores, each benchmark counting once."""
    scores = [result.score for result in results if result.score is not None]
    covered = sum(result.covered for result in results)
    total = sum(result.total for result in results)
    return Result(float(np.mean(scores)) if scores else None, covered, total)
