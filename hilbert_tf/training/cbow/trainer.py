"""The continuous bag of words (Mikolov et al. 2013)."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hilbert_tf.counts.contexts import Context
from hilbert_tf.counts.contexts.window import Window
from hilbert_tf.counts.table import Counts
from hilbert_tf.counts.token_ids import END_OF_LINE, TokenIds
from hilbert_tf.io import storage
from hilbert_tf.options import option
from hilbert_tf.runtime.memory import is_near_limit
from hilbert_tf.runtime.progress import progress_bar
from hilbert_tf.runtime.replicas import Replicas
from hilbert_tf.runtime.workers import map_in_threads
from hilbert_tf.training.checkpoint import Checkpoints, Progress
from hilbert_tf.training.method import Defaults, Method, diverged
from hilbert_tf.training.run import Fitted, IterativeTrainer, OptionValues, Run

LEARNING_RATE = 0.15
PASSES = {"fast": 2, "default": 4, "best": 16}
LARGE_CORPUS = 20_000_000
MOST_REPEATS = 8  # a smaller corpus gets up to so many times the passes
TOKENS_A_STEP = 10_000
ROUNDS = 40
MOST_STEPS_A_ROUND = 500
RUINED_LOSS = 2  # times that of the untrained tables
NOISE_POWER = 0.75
# Each draw of noise serves SHARERS words that stand APART, so its rows are still in the cache.
SHARERS = 8
APART = 32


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


class Batch(NamedTuple):
    """What `descend` learns from in one step."""

    words: np.ndarray
    spans: np.ndarray
    noise: np.ndarray


class Windows:
    """A corpus as CBOW reads it. A step's windows depend on the seed and its number alone."""

    def __init__(self, counts: Counts, negatives: int, seed: int) -> None:
        context = counts.options.chosen_context
        assert isinstance(context, Window)
        self._context = context
        self._codes = _tokens(counts).codes
        self._negatives = negatives
        self._seed = seed
        times = counts.frequencies
        threshold = counts.options.subsample or 1
        chances = np.sqrt(threshold * times.sum() / np.maximum(times, 1))
        self._chance_to_keep = np.append([1, 0], chances)  # line ends stay, and unknown words go
        self._cumulative_noise = np.cumsum(times**NOISE_POWER)
        self._order = np.random.default_rng(seed).permutation(pieces_of(counts))

    def __call__(self, step: int) -> Batch:
        random = np.random.default_rng([self._seed, step])
        start = self._order[step % len(self._order)] * TOKENS_A_STEP
        codes = self._codes[start : start + TOKENS_A_STEP]
        kept = codes[random.random(len(codes)) < self._chance_to_keep[codes]]
        ranks = kept.astype(np.int32) + END_OF_LINE
        is_word = ranks >= 0
        lines = np.cumsum(~is_word)[is_word]
        spans = self._spans(lines, random)
        return Batch(ranks[is_word], spans, self._noise(len(lines), random))

    def _spans(self, lines: np.ndarray, random: np.random.Generator) -> np.ndarray:
        """[words, 2], from the number of each word's line, which its window does not leave."""
        # A width drawn from 1 to --window gives each distance the weight that counting gives it.
        widths = random.integers(1, self._context.window + 1, len(lines))
        first = np.arange(len(lines))
        last = first + 1
        if 1 in self._context.sides:  # a context looks ahead, so it comes before its focal word
            first = np.maximum(first - widths, lines.searchsorted(lines, "left"))
        if -1 in self._context.sides:
            last = np.minimum(last + widths, lines.searchsorted(lines, "right"))
        return np.stack([first, last], axis=1)

    def _noise(self, words: int, random: np.random.Generator) -> np.ndarray:
        """[at least `words`, negatives]"""
        shape = math.ceil(words / (SHARERS * APART)), 1, APART, self._negatives
        points = random.random(shape) * self._cumulative_noise[-1]
        drawn = self._cumulative_noise.searchsorted(points)
        return drawn.repeat(SHARERS, axis=1).reshape(-1, self._negatives)


class CBOWTrainer(IterativeTrainer[CBOW]):
    """Threads update the two tables without locks, so only one worker repeats a run exactly."""

    @classmethod
    def defaults(cls, counts: Counts, chosen: OptionValues, replicas: Replicas) -> Defaults:
        repeats = np.clip((LARGE_CORPUS / counts.frequencies.sum()) ** 0.5, 1, MOST_REPEATS)
        passes = round(PASSES[chosen.get("preset", cls.preset)] * repeats)
        return {"steps": passes * pieces_of(counts), "learning_rate": LEARNING_RATE}

    def mapped_bytes(self, run: Run[CBOW]) -> float:
        return 0  # it reads the tokens a few pages at a time

    def fit(self, run: Run[CBOW]) -> Fitted:
        arrays = _initial_tables(run)
        windows = Windows(run.counts, run.method.negatives, run.seed)
        checkpoints = Checkpoints(run)
        untrained = (1 + run.method.negatives) * math.log(2)
        done, curve = checkpoints.progress() or Progress(rounds=0, curve=[[0, untrained]])
        if done:
            for name, array in arrays.items():
                checkpoints.restore(name, array)

        round_steps = min(math.ceil(self.steps / ROUNDS), MOST_STEPS_A_ROUND)

        def train() -> None:
            for start in range(done, self.steps, round_steps):
                steps = range(start, min(start + round_steps, self.steps))
                loss = self._train_round(run, arrays, windows, steps)
                if not loss < RUINED_LOSS * untrained:  # which NaN fails too
                    raise diverged(f"the loss went from {untrained:.3g} to {loss:.3g}")
                curve.append([steps.stop, loss])
                advance(len(steps), f"loss {loss:.4f}")
                if checkpoints.is_due:
                    checkpoints.write(arrays.items(), Progress(steps.stop, curve))

        with progress_bar("Training", self.steps - done) as advance:
            checkpoints.guard(train)
        storage.release(_tokens(run.counts).codes)
        return Fitted(arrays, curve)

    def _train_round(
        self, run: Run[CBOW], arrays: dict[str, np.ndarray], windows: Windows, steps: range
    ) -> float:
        """Returns the mean loss of a word."""
        from hilbert_tf.training.cbow.kernel import descend  # imports numba

        def train(step: int) -> tuple[float, int]:
            if is_near_limit(run.memory):
                storage.release(_tokens(run.counts).codes)
            words, spans, noise = windows(step)
            rate = np.float32(self.learning_rate * (1 - step / self.steps))
            return descend(arrays["covectors"], arrays["vectors"], words, spans, noise, rate)

        loss, words_seen = np.sum(list(map_in_threads(train, steps, run.cores)), axis=0)
        return float(loss / max(words_seen, 1))


def pieces_of(counts: Counts) -> int:
    """The steps of one pass."""
    return math.ceil(len(_tokens(counts).codes) / TOKENS_A_STEP)


def _tokens(counts: Counts) -> TokenIds:
    assert counts.tokens is not None  # a run that reads tokens has checked that
    return counts.tokens


def _initial_tables(run: Run[CBOW]) -> dict[str, np.ndarray]:
    shape = 2, len(run.counts.words), run.dim
    both = np.random.default_rng(run.seed).random(shape, np.float32)
    both -= 0.5
    both /= run.dim**0.5
    covectors, vectors = both
    return {"covectors": covectors, "vectors": vectors}
