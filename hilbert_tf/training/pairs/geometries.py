"""The methods whose words are not compared by a dot product. Their kernels compile on first use."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from hilbert_tf.counts.contexts import Context
from hilbert_tf.counts.table import Counts
from hilbert_tf.options import option
from hilbert_tf.training.method import Job, Method

NOISE_POWER = 0.75
INITIAL_RANGE = 1e-3
# A slow start lets the directions settle before points move outwards.
BURN_IN_SHARE, BURN_IN_RATE = 0.05, 0.1

# From [pairs, 2] contexts and focal words, the share of the run that is done and a generator, to
# the mean loss.
Learn = Callable[[np.ndarray, float, np.random.Generator], float]


class Geometry(Method):
    gives_pmi = False

    @classmethod
    def fits(cls, context: type[Context]) -> bool:
        return context.of_words and not context.sliced

    def start(self, job: Job, rate: float) -> tuple[dict[str, np.ndarray], Learn]:
        """The arrays of the model, and the function that trains them in place."""
        raise NotImplementedError


@dataclass(frozen=True)
class Gaussian(Geometry):
    """Diagonal Gaussians, under a max-margin loss (Vilnis and McCallum 2015)."""

    energy: str = option(
        "kl", "How Gaussians meet: divergence, or inner product.", choices=["kl", "inner"]
    )
    margin: float = option(1.0, "Lead in energy that a seen pair should have.", between=(1e-9, 1e9))

    estimates = "an energy"
    models = ("gaussian",)

    @classmethod
    def defaults(cls, counts: Counts) -> dict[str, Any]:
        return {"dim": 50}

    def start(self, job: Job, rate: float) -> tuple[dict[str, np.ndarray], Learn]:
        from hilbert_tf.training.pairs import gaussian

        size, dim = len(job.counts.words), job.dim
        points = np.ones((2, size, 2 * dim), np.float32)  # of contexts, and of focal words
        points[..., :dim] = np.random.default_rng(job.seed).normal(
            0, 0.3 / dim**0.5, (2, size, dim)
        )
        squares = np.full((2, size, 2), 1e-8, np.float32)  # AdaGrad's, for a mean and a variance
        chances = job.counts.margins[0][0] ** NOISE_POWER

        def learn(pairs: np.ndarray, done: float, random: np.random.Generator) -> float:
            noise = np.repeat(
                np.arange(size), random.multinomial(len(pairs), chances / chances.sum())
            )
            settings = self.energy == "kl", self.margin, rate * (1 - done)
            return gaussian.learn(points, squares, pairs, random.permutation(noise), *settings)

        halves = (half for side in points for half in np.hsplit(side, 2))
        names = "covectors", "context_variances", "vectors", "variances"
        return dict(zip(names, halves, strict=True)), learn


@dataclass(frozen=True)
class Poincare(Geometry):
    """The softmax, by negative distance, of a context's focal word among noise words that it has
    less often (Nickel and Kiela 2017).
    """

    negatives: int = option(10, "Noise pairs a seen pair.", between=(1, 1000))

    estimates = "the negative of hyperbolic distance"
    models = ("poincare",)

    @classmethod
    def defaults(cls, counts: Counts) -> dict[str, Any]:
        return {"dim": 10}

    def start(self, job: Job, rate: float) -> tuple[dict[str, np.ndarray], Learn]:
        from hilbert_tf.training.pairs import poincare

        shard, shape = job.counts.shards[0], (len(job.counts.words), job.dim)
        points = np.random.default_rng(job.seed).uniform(-INITIAL_RANGE, INITIAL_RANGE, shape)
        cells = shard.indptr, shard.indices, shard.data, job.counts.triangular

        def learn(pairs: np.ndarray, done: float, random: np.random.Generator) -> float:
            share = BURN_IN_RATE if done < BURN_IN_SHARE else 1 - done
            return poincare.learn(points, pairs, cells, self.negatives, rate * share, random)

        return {"vectors": points}, learn
