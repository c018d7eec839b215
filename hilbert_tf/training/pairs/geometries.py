"""The methods whose words are not compared by a dot product. Their kernels compile on first use."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hilbert_tf.counts.contexts import Context
from hilbert_tf.counts.table import Counts
from hilbert_tf.options import option
from hilbert_tf.training.method import Defaults, Method
from hilbert_tf.training.pairs.breadth import breadths
from hilbert_tf.training.pairs.drawing import draw_noise
from hilbert_tf.training.run import Run

INITIAL_RANGE = 1e-3
# A slow start lets the directions settle before points move outwards. Its noise words are drawn by
# frequency, which parts the large branches of a taxonomy. Later, most are drawn evenly.
BURN_IN_SHARE = 0.05
BURN_IN_RATE = 0.2
NOISE_BY_FREQUENCY = 0.1
# Points drift outwards with the sum of their steps, and stop learning at the edge of the ball.
RATE_TIMES_PASSES = 140

# From [pairs, 2] contexts and focal words, the share of the run that is done and a generator, to
# the mean loss.
Learn = Callable[[np.ndarray, float, np.random.Generator], float]


class Learner(NamedTuple):
    """The arrays of a model, and the function that trains them in place."""

    arrays: dict[str, np.ndarray]
    learn: Learn


class Geometry(Method):
    gives_pmi = False

    @classmethod
    def fits(cls, context: type[Context]) -> bool:
        return context.of_words and not context.sliced

    @staticmethod
    def usual_rate(passes: float) -> float:
        """The learning rate of a run that draws the average cell so many times."""
        raise NotImplementedError

    def start(self, run: Run, rate: float) -> Learner:
        """Untrained points, which will learn at this peak rate."""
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
    def defaults(cls, counts: Counts) -> Defaults:
        return {"dim": 100}

    @staticmethod
    def usual_rate(passes: float) -> float:
        return 0.4

    def start(self, run: Run, rate: float) -> Learner:
        from hilbert_tf.training.pairs import gaussian

        # The tables of contexts and of focal words are one, if the counts are symmetric.
        tables = 1 if run.counts.triangular else 2
        words, dim = len(run.counts.words), run.dim
        points = np.ones((tables, words, 2 * dim), np.float32)
        random = np.random.default_rng(run.seed)
        points[..., :dim] = random.normal(0, 0.3 / dim**0.5, (tables, words, dim))
        context_means, context_variances = np.hsplit(points[0], 2)
        means, variances = np.hsplit(points[-1], 2)
        squares = np.full((tables, words, 2), 1e-8, np.float32)  # AdaGrad's, of mean and variance
        log_sizes = 2 * breadths(run.counts) / dim
        context_sums, _ = run.counts.margins

        def learn(pairs: np.ndarray, done: float, random: np.random.Generator) -> float:
            noise = draw_noise(context_sums[0], len(pairs), random)
            is_kl = self.energy == "kl"
            rate_now = rate * (1 - done)
            loss = gaussian.learn(points, squares, pairs, noise, is_kl, self.margin, rate_now)
            variances[:] *= np.exp(log_sizes - np.log(variances).mean(axis=1))[:, None]
            return loss

        arrays = {
            "covectors": context_means,
            "context_variances": context_variances,
            "vectors": means,
            "variances": variances,
        }
        return Learner(arrays, learn)


@dataclass(frozen=True)
class Poincare(Geometry):
    """The softmax, by negative distance, of a context's focal word among noise words that it has
    less often (Nickel and Kiela 2017).
    """

    negatives: int = option(10, "Noise pairs a seen pair.", between=(1, 1000))

    estimates = "the negative of hyperbolic distance"
    models = ("poincare",)

    @classmethod
    def defaults(cls, counts: Counts) -> Defaults:
        return {"dim": 10}

    @staticmethod
    def usual_rate(passes: float) -> float:
        return min(1.0, RATE_TIMES_PASSES / passes)

    def start(self, run: Run, rate: float) -> Learner:
        from hilbert_tf.training.pairs import poincare

        shape = len(run.counts.words), run.dim
        points = np.random.default_rng(run.seed).uniform(-INITIAL_RANGE, INITIAL_RANGE, shape)
        shard = run.counts.shards[0]
        cells = poincare.Cells(shard.indptr, shard.indices, shard.data, run.counts.triangular)
        _, focal_sums = run.counts.margins
        frequencies = focal_sums[0]

        def learn(pairs: np.ndarray, done: float, random: np.random.Generator) -> float:
            if done < BURN_IN_SHARE:
                rate_now = rate * BURN_IN_RATE
                by_frequency = 1.0
            else:
                rate_now = rate * (1 - done)
                by_frequency = NOISE_BY_FREQUENCY
            weights = by_frequency * frequencies + (1 - by_frequency) * frequencies.mean()
            noise = draw_noise(weights, len(pairs) + self.negatives, random)
            return poincare.learn(points, pairs, noise, cells, self.negatives, rate_now)

        return Learner({"vectors": points}, learn)


# A geometry is chosen by --model, and has a loss of its own.
GEOMETRIES: dict[str, type[Geometry]] = {"gaussian": Gaussian, "poincare": Poincare}
