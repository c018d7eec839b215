"""The continuous bag of words (Mikolov et al. 2013)."""

import functools
import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from hilbert_tf.counts.contexts import Context
from hilbert_tf.counts.contexts.window import Window
from hilbert_tf.counts.table import Counts
from hilbert_tf.counts.token_ids import END_OF_LINE
from hilbert_tf.options import option
from hilbert_tf.runtime.progress import progress_bar
from hilbert_tf.runtime.workers import map_in_threads
from hilbert_tf.training.checkpoint import Checkpoints, Progress
from hilbert_tf.training.method import Method, diverged
from hilbert_tf.training.run import (
    Fitted,
    IterativeTrainer,
    OptionValues,
    Run,
)

LEARNING_RATE = 0.15
PASSES = {"fast": 2, "default": 4, "best": 16}
LARGE_CORPUS, MOST_REPEATS = 20_000_000, 8  # a smaller corpus gets up to so many times the passes
TOKENS_A_STEP = 10_000
ROUNDS, MOST_STEPS_A_ROUND = 40, 500
NOISE_POWER = 0.75
# Each draw of noise serves SHARERS words that stand APART, so its rows are still in the cache.
SHARERS, APART = 8, 32


@dataclass(frozen=True)
class CBOW(Method):
    """The mean covector of a window tells its focal word from noise words."""

    negatives: int = option(5, "Noise pairs a seen pair.", between=(1, 1000))

    estimates = "a term of the mean that gives a window's log odds of its focal word"
    gives_pmi = False
    models = ("dual",)
    two_views = True
    reads_tokens = True

    @classmethod
    def fits(cls, context: type[Context]) -> bool:
        return issubclass(context, Window)


class Windows:
    """A corpus as CBOW reads it. A step's windows depend on the seed and its number alone."""

    def __init__(self, counts: Counts, negatives: int, seed: int) -> None:
        assert counts.tokens
        self._codes, self._negatives, self._seed = counts.tokens.codes, negatives, seed
        self._context: Any = counts.options.chosen_context
        times, threshold = counts.frequencies, counts.options.subsample or 1
        self._keep = np.append([1, 0], np.sqrt(threshold * times.sum() / np.maximum(times, 1)))
        self._noise = np.cumsum(times**NOISE_POWER)
        self._order = np.random.default_rng(seed).permutation(pieces_of(counts))

    def __call__(self, step: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The words, spans and noise of `descend`."""
        random = np.random.default_rng([self._seed, step])
        start = self._order[step % len(self._order)] * TOKENS_A_STEP
        codes = self._codes[start : start + TOKENS_A_STEP]
        ranks = codes[random.random(len(codes)) < self._keep[codes]].astype(np.int32) + END_OF_LINE
        lines, words = np.cumsum(ranks < 0)[ranks >= 0], ranks[ranks >= 0]
        # A width drawn from 1 to --window gives each distance the weight that counting gives it.
        widths = random.integers(1, self._context.window + 1, len(words))
        places, sides = np.arange(len(words)), self._context.sides
        first = np.maximum(places - widths * (1 in sides), lines.searchsorted(lines))
        last = np.minimum(places + widths * (-1 in sides) + 1, lines.searchsorted(lines, "right"))
        shape = math.ceil(len(words) / (SHARERS * APART)), 1, APART, self._negatives
        noise = self._noise.searchsorted(random.random(shape) * self._noise[-1])
        return words, np.stack([first, last], 1), noise.repeat(SHARERS, 1).reshape(-1, shape[-1])


class CBOWTrainer(IterativeTrainer[CBOW]):
    """Threads update the two tables without locks, so only one worker repeats a run exactly."""

    @classmethod
    def defaults(cls, counts: Counts, chosen: OptionValues, replicas: int) -> dict[str, Any]:
        repeats = np.clip((LARGE_CORPUS / counts.frequencies.sum()) ** 0.5, 1, MOST_REPEATS)
        passes = round(PASSES[chosen.get("preset", cls.preset)] * repeats)
        return {"steps": passes * pieces_of(counts), "learning_rate": LEARNING_RATE}

    def fit(self, run: Run[CBOW]) -> Fitted:
        from hilbert_tf.training.cbow.kernel import descend  # imports numba

        tables = np.random.default_rng(run.seed).random((2, len(run.counts.words), run.dim), "f")
        tables -= 0.5
        tables /= run.dim**0.5
        arrays = dict(zip(["covectors", "vectors"], tables, strict=True))
        windows, checkpoints = Windows(run.counts, run.method.negatives, run.seed), Checkpoints(run)

        def learn(rate: float, step: int) -> tuple[float, int]:
            return descend(*tables, *windows(step), np.float32(rate * (1 - step / self.steps)))

        def mean_loss(rate: float, steps: range) -> float:
            done = map_in_threads(functools.partial(learn, rate), steps, run.cores)
            loss, seen = np.sum(list(done), axis=0)
            return float(loss / max(seen, 1))

        untrained = (1 + run.method.negatives) * math.log(2)
        done, curve = run.resume and checkpoints.progress() or (0, [[0, untrained]])
        for name, array in arrays.items() if done else ():
            checkpoints.restore(name, array)
        size = min(math.ceil(self.steps / ROUNDS), MOST_STEPS_A_ROUND)
        with progress_bar("Training", self.steps - done) as advance, checkpoints.holding_signals():
            for start in range(done, self.steps, size):
                steps = range(start, min(start + size, self.steps))
                curve.append([steps.stop, loss := mean_loss(self.learning_rate, steps)])
                if not loss < 2 * untrained:
                    raise diverged(f"the loss went from {untrained:.3g} to {loss:.3g}")
                advance(len(steps), f"loss {loss:.4f}")
                if checkpoints.is_due:
                    checkpoints.write(arrays.items(), Progress(steps.stop, curve))
        return Fitted(arrays, curve)


def pieces_of(counts: Counts) -> int:
    """The steps of one pass."""
    assert counts.tokens
    return math.ceil(len(counts.tokens.codes) / TOKENS_A_STEP)
