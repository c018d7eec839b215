"""Spaces in which a word is not compared by a dot product.

Points lie along the last axis, and the other axes broadcast. `ops` is NumPy or `keras.ops`, so
queries, layers and the SavedModel share each formula.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from hilbert_tf.model.scores.score import Array

LONGEST_IN_THE_BALL = 1 - 1e-5
IS_A_PENALTY = 1000.0  # alpha of Nickel and Kiela 2017


# NumPy, `keras.ops`, or anything else that has their `sum`, `log`, `log1p` and `sqrt`.
Ops = Any


class _Moments(NamedTuple):
    mean: Array
    variance: Array


class _Picklable:
    def __getstate__(self) -> dict[str, Any]:
        """A module cannot be pickled, so a copy has the default `ops`."""
        return {name: value for name, value in vars(self).items() if name != "ops"}


@dataclass(frozen=True)
class Gaussians(_Picklable):
    """A point is a mean and then a diagonal variance (Vilnis and McCallum 2015)."""

    energy: str = "kl"
    ops: Ops = np

    lost_in_export = "their means alone: the variances, and so entailment, are left out"

    def score(self, context: Array, focal: Array) -> Array:
        """-KL(context || focal), or the logarithm of the densities' inner product."""
        if self.energy == "kl":
            return self.entailment(context, focal)
        return self._log_inner(context, focal)

    def similarity(self, one: Array, other: Array) -> Array:
        """The logarithm of the cosine of two densities: 0 for equal ones."""
        lengths = self._log_inner(one, one) + self._log_inner(other, other)
        return self._log_inner(one, other) - lengths / 2

    def entailment(self, specific: Array, general: Array) -> Array:
        """-KL(specific || general)."""
        inner = _moments(specific)
        outer = _moments(general)
        spread = (inner.variance + (inner.mean - outer.mean) ** 2) / outer.variance
        terms = spread - 1 + self.ops.log(outer.variance / inner.variance)
        return -self.ops.sum(terms, axis=-1) / 2

    def generality(self, points: Array) -> Array:
        """The logarithm of the variance's determinant."""
        return self.ops.sum(self.ops.log(_moments(points).variance), axis=-1)

    def flattened(self, points: np.ndarray) -> np.ndarray:
        """The nearest thing to plain vectors: the means."""
        return _moments(points).mean

    def _log_inner(self, one: Array, other: Array) -> Array:
        first = _moments(one)
        second = _moments(other)
        variance = first.variance + second.variance
        terms = (first.mean - second.mean) ** 2 / variance + self.ops.log(2 * math.pi * variance)
        return -self.ops.sum(terms, axis=-1) / 2


@dataclass(frozen=True)
class PoincareBall(_Picklable):
    """Hyperbolic space, with general words near the centre (Nickel and Kiela 2017)."""

    ops: Ops = np

    lost_in_export = "coordinates in the Poincaré ball: cosines and sums of them mean little"

    def score(self, context: Array, focal: Array) -> Array:
        """The negative of arcosh(1 + 2 |u - v|^2 / ((1 - |u|^2) (1 - |v|^2)))."""
        room = (1 - self._square(context)) * (1 - self._square(focal))
        excess = 2 * self._square(context - focal) / room
        return -self.ops.log1p(excess + self.ops.sqrt(excess * (excess + 2) + 1e-24))

    similarity = score

    def entailment(self, specific: Array, general: Array) -> Array:
        """The is-a score, -(1 + alpha (|general| - |specific|)) * distance."""
        outwards = self.generality(specific) - self.generality(general)
        return (1 + IS_A_PENALTY * outwards) * self.score(specific, general)

    def generality(self, points: Array) -> Array:
        """The negative of the length."""
        return -self.ops.sqrt(self._square(points))

    def flattened(self, points: np.ndarray) -> np.ndarray:
        """The nearest thing to plain vectors: the tangent at the centre that leads to each."""
        lengths = np.maximum(-self.generality(points), 1e-12)[..., None]
        return points * np.arctanh(lengths) / lengths

    def _square(self, points: Array) -> Array:
        return self.ops.sum(points * points, axis=-1)


Geometry = Gaussians | PoincareBall


def geometry_of(training: Mapping[str, Any]) -> Geometry | None:
    """That of a model with these training options."""
    if training.get("model") == "gaussian":
        return Gaussians(training["energy"])
    if training.get("model") == "poincare":
        return PoincareBall()
    return None


def _moments(points: Array) -> _Moments:
    dim = points.shape[-1] // 2
    return _Moments(mean=points[..., :dim], variance=points[..., dim:])
