"""Spaces in which a word is not compared by a dot product.

Points lie along the last axis, and the other axes broadcast. `ops` is NumPy or `keras.ops`, so
queries, layers and the SavedModel share each formula.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

LONGEST_IN_THE_BALL = 1 - 1e-5
IS_A_PENALTY = 1000.0  # alpha of Nickel and Kiela 2017


class _Picklable:
    def __getstate__(self) -> dict[str, Any]:
        """A module cannot be pickled, so a copy has the default `ops`."""
        return {name: value for name, value in vars(self).items() if name != "ops"}


@dataclass(frozen=True)
class Gaussians(_Picklable):
    """A point is a mean and then a diagonal variance (Vilnis and McCallum 2015)."""

    energy: str = "kl"
    ops: Any = np

    lost_in_export = "their means alone: the variances, and so entailment, are left out"

    def score(self, context: Any, focal: Any) -> Any:
        """-KL(context || focal), or the logarithm of the densities' inner product."""
        return (self.entailment if self.energy == "kl" else self._log_inner)(context, focal)

    def similarity(self, one: Any, other: Any) -> Any:
        """The logarithm of the cosine of two densities: 0 for equal ones."""
        lengths = self._log_inner(one, one) + self._log_inner(other, other)
        return self._log_inner(one, other) - lengths / 2

    def entailment(self, specific: Any, general: Any) -> Any:
        """-KL(specific || general)."""
        (mean, inner), (centre, outer) = _halves(specific), _halves(general)
        terms = (inner + (mean - centre) ** 2) / outer - 1 + self.ops.log(outer / inner)
        return -self.ops.sum(terms, axis=-1) / 2

    def generality(self, points: Any) -> Any:
        """The logarithm of the variance's determinant."""
        return self.ops.sum(self.ops.log(_halves(points)[1]), axis=-1)

    def flattened(self, points: np.ndarray) -> np.ndarray:
        """The nearest thing to plain vectors: the means."""
        return _halves(points)[0]

    def _log_inner(self, one: Any, other: Any) -> Any:
        (mean, variance), (centre, spread) = _halves(one), _halves(other)
        both = variance + spread
        terms = (mean - centre) ** 2 / both + self.ops.log(2 * math.pi * both)
        return -self.ops.sum(terms, axis=-1) / 2


@dataclass(frozen=True)
class PoincareBall(_Picklable):
    """Hyperbolic space, with general words near the centre (Nickel and Kiela 2017)."""

    ops: Any = np

    lost_in_export = "coordinates in the Poincaré ball: cosines and sums of them mean little"

    def score(self, context: Any, focal: Any) -> Any:
        """The negative of arcosh(1 + 2 |u - v|^2 / ((1 - |u|^2) (1 - |v|^2)))."""
        room = (1 - self._square(context)) * (1 - self._square(focal))
        excess = 2 * self._square(context - focal) / room
        return -self.ops.log1p(excess + self.ops.sqrt(excess * (excess + 2) + 1e-24))

    similarity = score

    def entailment(self, specific: Any, general: Any) -> Any:
        """The is-a score, -(1 + alpha (|general| - |specific|)) * distance."""
        outwards = self.generality(specific) - self.generality(general)
        return (1 + IS_A_PENALTY * outwards) * self.score(specific, general)

    def generality(self, points: Any) -> Any:
        """The negative of the length."""
        return -self.ops.sqrt(self._square(points))

    def flattened(self, points: np.ndarray) -> np.ndarray:
        """The nearest thing to plain vectors: the tangent at the centre that leads to each."""
        lengths = np.maximum(-self.generality(points), 1e-12)[..., None]
        return points * np.arctanh(lengths) / lengths

    def _square(self, points: Any) -> Any:
        return self.ops.sum(points * points, axis=-1)


Geometry = Gaussians | PoincareBall


def geometry_of(training: dict[str, Any]) -> Geometry | None:
    """That of a model with these training options."""
    if training.get("model") == "gaussian":
        return Gaussians(training["energy"])
    return PoincareBall() if training.get("model") == "poincare" else None


def _halves(points: Any) -> tuple[Any, Any]:
    dim = points.shape[-1] // 2
    return points[..., :dim], points[..., dim:]
