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
    predicted, rated = np.reshape([pair for pair in pairs if pair[0] is not None], (-1, 2)).T
    defined = len(set(predicted)) > 1 and len(set(rated)) > 1
    score = float(stats.spearmanr(predicted, rated).statistic) if defined else None
    return Result(score, len(rated), total)


def mean_result(results: list[Result]) -> Result:
    """The mean of the scores, each benchmark counting once."""
    scores = [result.score for result in results if result.score is not None]
    covered, total = sum(r.covered for r in results), sum(r.total for r in results)
    return Result(float(np.mean(scores)) if scores else None, covered, total)
