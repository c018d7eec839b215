"""The trainer of every objective that is a residual on a tile: its options and their defaults."""

import dataclasses
import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from hilbert_tf.counts.table import Counts
from hilbert_tf.errors import HilbertError
from hilbert_tf.log import logger
from hilbert_tf.model.embeddings import Embeddings
from hilbert_tf.model.scores.score import Weight
from hilbert_tf.options import option
from hilbert_tf.runtime.progress import progress_bar
from hilbert_tf.runtime.replicas import Replicas
from hilbert_tf.training.method import FLOAT, PRESETS
from hilbert_tf.training.run import (
    Fitted,
    IterativeTrainer,
    MemoryNeeds,
    OptionValues,
    Run,
    Strategy,
)
from hilbert_tf.training.target import Target
from hilbert_tf.training.tiles.backends import current_backend, start_replicas
from hilbert_tf.training.tiles.estimators import ESTIMATORS, Balanced, Mirrored
from hilbert_tf.training.tiles.feed import Feed, Schedule
from hilbert_tf.training.tiles.loop import Loop
from hilbert_tf.training.tiles.objectives import Objective
from hilbert_tf.training.tiles.optimiser import RowAdam
from hilbert_tf.training.tiles.resident import ResidentTiles
from hilbert_tf.training.tiles.shares import Shares
from hilbert_tf.training.tiles.step import Step
from hilbert_tf.training.tiles.warm_start import copy_rows

TILE_SIZE, GPU_TILE_SIZE = 1000, 2000
L2, TYPED_L2 = 1e-3, 3e-4
MOMENTUM = 0.9  # it only slows a row that most tiles lack, but it steadies one-table models
RATE_WITH_MOMENTUM = 0.03

WELL_ATTESTED = 1500  # tokens a word; with fewer there is less to learn, and fewer steps do
TYPED_ROWS = 5 / 3  # times as many
DENSE_PASSES = 2
FEWEST_STEPS, FEWEST_TYPED_STEPS = 600, 3000

ROUNDS, ROUNDS_A_REPLICA = 40, 16
MOST_ROUND_STEPS = 400  # of a lone replica: Ctrl-C waits for them

LEAST_SPREAD = 0.01  # of what the vectors add to the scores of the most frequent words
PROBED_WORDS = 200

COUNTS_SHARE = 0.5  # of a device's memory
TILE_COPIES, NAIVE_BYTES_A_CELL = 6, 50


@dataclass(frozen=True)
class TileTrainer(IterativeTrainer[Objective]):
    estimator: str = option(
        "balanced",
        "How tiles are chosen. Default: balanced, which is dense when the vocabulary fits a tile.",
        choices=ESTIMATORS,
    )
    tile_size: int = option(
        None,
        f"Rows, and columns, of a tile. Default: {TILE_SIZE}, or {GPU_TILE_SIZE} on a GPU.",
        between=(2, 20_000),
    )
    l2: float = option(
        None,
        f"Pull of vectors towards zero, relative to the noise in the counts. Default: {L2}; "
        f"{TYPED_L2} for typed counts; 0 for least squares.",
        between=(0, 1e9),
    )
    momentum: float = option(
        None,
        "Adam's first beta. Default: 0 for a dual model of more words than a tile, else 0.9.",
        between=(0, 0.999),
    )
    precision: str = option(
        None,
        "Number type of the matrix products. Default: bfloat16 where that is faster.",
        choices=["float32", "bfloat16"],
    )
    feed: str = option(
        None,
        "Where tiles are drawn and cut. Default: device, on a GPU that has room for the counts.",
        choices=["host", "device"],
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.feed == "device" and self.estimator != "balanced":
            raise HilbertError("--feed=device needs --estimator=balanced. Leave one of them out.")

    @classmethod
    def start(cls, method_name: str, strategy: Strategy, threads: int | None) -> Replicas:
        return start_replicas(strategy, threads)

    @classmethod
    def defaults(cls, counts: Counts, chosen: OptionValues, replicas: int) -> dict[str, Any]:
        backend, preset = current_backend(), PRESETS[chosen.get("preset", cls.preset)]
        room, estimator = backend.device_bytes(), chosen.get("estimator", cls.estimator)
        size, shape = (
            chosen.get("tile_size", GPU_TILE_SIZE if room else TILE_SIZE),
            counts.shards[0].shape,
        )
        plain = chosen["model"] == "dual" and len(counts.words) > size
        momentum = chosen.get("momentum", 0.0 if plain else MOMENTUM)
        attested = min(1, counts.frequencies.mean() / WELL_ATTESTED) ** (1 / 4)
        rows = preset.rows_a_word * (TYPED_ROWS if counts.relations else attested)
        steps = round(rows * max(shape) / size)
        if estimator == "dense":
            steps = (
                DENSE_PASSES * math.prod(math.ceil(n / size) for n in shape) * len(counts.shards)
            )
        fits = estimator == "balanced" and ResidentTiles.bytes(counts) < COUNTS_SHARE * room
        return {
            "steps": max(
                steps, replicas * (FEWEST_TYPED_STEPS if counts.relations else FEWEST_STEPS)
            ),
            "learning_rate": RATE_WITH_MOMENTUM if momentum else preset.learning_rate,
            "tile_size": size,
            "l2": TYPED_L2 if counts.relations else L2,
            "momentum": momentum,
            "precision": backend.fastest_precision(),
            "feed": "device" if fits else "host",
        }

    def memory_needs(self, run: Run[Objective]) -> MemoryNeeds:
        shape, cells = run.counts.shards[0].shape, sum(shard.nnz for shard in run.counts.shards)
        return {
            "Lower --tile_size": TILE_COPIES
            * FLOAT
            * math.prod(min(self.tile_size, n) for n in shape),
            "Use --estimator=balanced": NAIVE_BYTES_A_CELL * cells * (self.estimator == "naive"),
            "Use --feed=host": ResidentTiles.bytes(run.counts) if self.feed == "device" else 0,
        }

    def fit(self, run: Run[Objective]) -> Fitted:
        target, step, starts = self.prepare(run)
        loop = self.loop(run, target, step, starts)
        with progress_bar("Training", loop.schedule.rounds) as advance:
            advance(loop.done)
            for loss in loop:
                advance(note=f"loss {loss:.4f}")
        run.counts.release()
        arrays = step.score.arrays(loop.take_weights())
        if offsets := run.method.offsets(target):
            arrays["context_offset"], arrays["focal_offset"] = offsets
        return Fitted(
            {name: array for name, array in arrays.items() if name != "level"}, loop.curve
        )

    def warn_if_nothing_is_learnt(self, model: Embeddings, run: Run[Objective]) -> bool:
        """The biases alone can lower the loss, so the scores are looked at too."""
        if super().warn_if_nothing_is_learnt(model, run):
            return True
        context_sums, focal_sums = run.counts.margins
        fullest = int(context_sums.sum(axis=1).argmax())
        rows = np.argsort(-context_sums[fullest])[:PROBED_WORDS]
        columns = np.argsort(-focal_sums[fullest])[:PROBED_WORDS]
        scores = model.tile_scores(rows, columns, fullest)
        scores = scores - scores.mean(axis=0)
        scores = scores - scores.mean(axis=1, keepdims=True)
        if scores.std() >= LEAST_SPREAD:
            return False
        logger.warning(
            "The model has learnt nothing but how frequent words are: its vectors are near "
            "zero. Lower --l2, or give more text."
        )
        return True

    def prepare(self, run: Run[Objective]) -> tuple[Target, Step, dict[str, np.ndarray]]:
        """The target, the step, and the weights that do not start as usual."""
        target = run.method.target(run.counts, getattr(run.bilinear_score, "base", "conditional"))
        own_pairs = run.bilinear_score.shares_words and run.method.needs_own_pairs
        score, starts = run.method.constrained(run.bilinear_score, target)
        # L2 follows the sampling noise of exp(PMI) in a typical cell, sqrt(cells / N), so
        # well-filled counts are fitted exactly. A row's gradient is a sum over the tile's width.
        rows, columns = run.counts.shards[0].shape
        width = min(self.tile_size, math.ceil(columns / run.replicas.count))
        penalty = self.l2 * math.sqrt(rows * columns / run.counts.total) * width
        parts = score, run.method, RowAdam(self.momentum), current_backend()
        step = Step(*parts, penalty, self.precision, own_pairs)
        return target.with_own_pairs() if own_pairs else target, step, starts

    def loop(
        self, run: Run[Objective], target: Target, step: Step, starts: dict[str, np.ndarray]
    ) -> Loop:
        counts, replicas, random = run.counts, run.replicas, np.random.default_rng(run.seed)
        sizes = dict(zip(("context", "word"), counts.shards[0].shape, strict=True))
        sizes |= {"dim": run.dim, "relation": len(counts.shards)}

        def initial(weight: Weight) -> np.ndarray:
            values = weight.initial(sizes, random)
            if weight.name in starts:
                values[:] = starts[weight.name]
            return values if run.earlier is None else copy_rows(run, weight, values)

        steps = math.ceil(self.steps / replicas.count)
        length = math.ceil(steps / (ROUNDS_A_REPLICA * replicas.count))
        if replicas.count == 1:
            length = min(MOST_ROUND_STEPS, math.ceil(steps / ROUNDS))
        estimator = ESTIMATORS[self.estimator]
        if estimator is Balanced and counts.triangular and not step.score.shares_words:
            estimator = Mirrored
        feed = Feed(
            *(target, estimator, self.tile_size, run.seed),
            schedule=Schedule(steps, length, self.learning_rate),
            shares=Shares(replicas, sizes, bool(counts.own_contexts), run.seed, step.backend),
            on_device=self.feed == "device",
            memory=run.memory,
        )
        return Loop(
            run, step, [dataclasses.replace(feed, number=n) for n in replicas.numbers], initial
        )
