"""The methods whose words are not compared by a dot product. Their kernels compile on first use."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from hilbert_tf.counts.contexts import Context
from hilbert_tf.counts.table import Counts
from hilbert_tf.options import option
from hilbert_tf.training.method import Method
from hilbert_tf.training.pairs.breadth import breadths
from hilbert_tf.training.pairs.drawing import draw_noise
from hilbert_tf.training.run import Run

INITIAL_RANGE = 1e-3
# A slow start lets the directions settle before points move outwards. Its noise words are drawn by
# frequency, which parts the large branches of a taxonomy. Later, most are drawn evenly.
BURN_IN_SHARE, BURN_IN_RATE = 0.05, 0.2
NOISE_BY_FREQUENCY = 0.1
# Points drift outwards with the sum of their steps, and stop learning at the edge of the ball.
RATE_TIMES_PASSES = 140

# From [pairs, 2] contexts and focal words, the share of the run that is done and a generator, to
# the mean loss.
Learn = Callable[[np.ndarray, float, np.random.Generator], float]


class Geometry(Method):
    gives_pmi = False

    @classmethod
    def fits(cls, context: type[Context]) -> bool:
        return context.of_words and not context.sliced

    @staticmethod
    def usual_rate(passes: float) -> float:
        """The learning rate of a run that draws the average cell so many times."""
        raise NotImplementedError

    def start(self, run: Run, rate: float) -> tuple[dict[str, np.ndarray], Learn]:
        """The arrays of the model, and the function that trains them in place."""
        raise NotImplementedError


@dataclass(frozen=True)
class Gaussian(Geometry):
    """Diagonal Gaussians, under a max-margin loss (Vilnis and McCallum 2015).

    The loss shapes a word's variance, but tells little of its size. So the entropy of each focal
    Gaussian is held at its word's breadth, up to a constant.
    """

    energy: str = option(
        "kl", "How Gaussians meet: divergence, or inner product.", choices=["kl", "inner"]
    )
    margin: float = option(1.0, "Lead in energy that a seen pair should have.", between=(1e-9, 1e9))

    estimates = "an energy"
    models = ("gaussian",)

    @classmethod
    def defaults(cls, counts: Counts) -> dict[str, Any]:
        return {"dim": 100}

    @staticmethod
    def usual_rate(passes: float) -> float:
        return 0.4

    def start(self, run: Run, rate: float) -> tuple[dict[str, np.ndarray], Learn]:
        from hilbert_tf.training.pairs import gaussian

        # The tables of contexts and of focal words are one, if the counts are symmetric.
        shape, dim = (1 if run.counts.triangular else 2, len(run.counts.words)), run.dim
        points = np.ones((*shape, 2 * dim), np.float32)
        points[..., :dim] = np.random.default_rng(run.seed).normal(0, 0.3 / dim**0.5, (*shape, dim))
        squares = np.full((*shape, 2), 1e-8, np.float32)  # AdaGrad's, for a mean and a variance
        log_sizes, variances = 2 * breadths(run.counts) / dim, points[-1, :, dim:]

        def learn(pairs: np.ndarray, done: float, random: np.random.Generator) -> float:
            noise = draw_noise(run.counts.margins[0][0], len(pairs), random)
            settings = self.energy == "kl", self.margin, rate * (1 - done)
            loss = gaussian.learn(points, squares, pairs, noise, *settings)
            variances[:] *= np.exp(log_sizes - np.log(variances).mean(axis=1))[:, None]
            return loss

        halves = (half for side in (points[0], points[-1]) for half in np.hsplit(side, 2))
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

    @staticmethod
    def usual_rate(passes: float) -> float:
        return min(1.0, RATE_TIMES_PASSES / passes)

    def start(self, run: Run, rate: float) -> tuple[dict[str, np.ndarray], Learn]:
        from hilbert_tf.training.pairs import poincare

        shard, shape = run.counts.shards[0], (len(run.counts.words), run.dim)
        points = np.random.default_rng(run.seed).uniform(-INITIAL_RANGE, INITIAL_RANGE, shape)
        cells = shard.indptr, shard.indices, shard.data, run.counts.triangular
        frequencies = run.counts.margins[1][0]

        def learn(pairs: np.ndarray, done: float, random: np.random.Generator) -> float:
            share, mix = (
                (BURN_IN_RATE, 1) if done < BURN_IN_SHARE else (1 - done, NOISE_BY_FREQUENCY)
            )
            weights = mix * frequencies + (1 - mix) * frequencies.mean()
            noise = draw_noise(weights, len(pairs) + self.negatives, random)
            return poincare.learn(points, pairs, noise, cells, self.negatives, rate * share)

        return {"vectors": points}, learn


# A geometry is chosen by --model, and has a loss of its own.
GEOMETRIES: dict[str, type[Geometry]] = {"gaussian": Gaussian, "poincare": Poincare}
