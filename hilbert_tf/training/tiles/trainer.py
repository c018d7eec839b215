"""The trainer of every objective that is a residual on a tile: its options and their defaults."""

import dataclasses
import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hilbert_tf.counts.table import Counts
from hilbert_tf.errors import HilbertError
from hilbert_tf.model.embeddings import Embeddings
from hilbert_tf.model.scores.score import Weight
from hilbert_tf.options import option
from hilbert_tf.runtime.devices import Accelerator
from hilbert_tf.runtime.memory import return_freed_memory
from hilbert_tf.runtime.progress import progress_bar
from hilbert_tf.runtime.replicas import Replicas, Strategy
from hilbert_tf.training.checkpoint import Checkpoints, check_workers_agree
from hilbert_tf.training.method import FLOAT, PRESETS, Defaults
from hilbert_tf.training.run import (
    Failure,
    Fitted,
    IterativeTrainer,
    MemoryNeeds,
    OptionValues,
    Run,
)
from hilbert_tf.training.target import Target
from hilbert_tf.training.tiles import tied
from hilbert_tf.training.tiles.backends import current_backend, start_replicas
from hilbert_tf.training.tiles.estimators import ESTIMATORS
from hilbert_tf.training.tiles.feed import Feed, bytes_a_tile_reads
from hilbert_tf.training.tiles.loop import Loop
from hilbert_tf.training.tiles.objectives import OBJECTIVES, Objective
from hilbert_tf.training.tiles.optimiser import RowAdam
from hilbert_tf.training.tiles.resident import MOST_CELLS, resident_bytes
from hilbert_tf.training.tiles.schedule import Schedule
from hilbert_tf.training.tiles.shares import Shares
from hilbert_tf.training.tiles.step import Step
from hilbert_tf.training.tiles.warm_start import copy_rows

TILE_SIZE = 1000
GPU_TILE_SIZE = 2000
L2 = 1e-3
TYPED_L2 = 3e-4
MOMENTUM = 0.9  # it only slows a row that most tiles lack, but it steadies one-table models
RATE_WITH_MOMENTUM = 0.03

WELL_ATTESTED = 1500  # tokens a word; with fewer there is less to learn, and fewer steps do
TYPED_UPDATES = 5 / 3  # times those that a word gets from untyped counts
TIED_UPDATES = 3 / 7
DENSE_PASSES = 2
FEWEST_STEPS = 600
FEWEST_TIED_STEPS = 250
FEWEST_TYPED_STEPS = 3000
FEWEST_FUSED_STEPS = 600  # in fewer, compiling the work on rows takes longer than it saves

TIED_WORDS_A_DIMENSION = 3  # with fewer, most axes of PMI are fitted, and their signs must be exact
MOST_TIED_L2 = 4e-3

LEAST_SPREAD = 0.01  # of what the vectors add to the scores of the most frequent words
PROBED_WORDS = 200

USABLE_SHARE = 0.75  # of a GPU's memory, up to which the counts go there by default
TILE_COPIES = 6
NAIVE_BYTES_A_CELL = 50


class Problem(NamedTuple):
    """What is to be fitted, and how.

    Attributes:
        starts: The first values of the weights that do not start as their score declares.
    """

    target: Target
    step: Step
    starts: dict[str, np.ndarray]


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
    tied: bool = option(
        None,
        "Train each covector as its vector with some signs changed, in under half the steps. "
        "Default: on for a new dual model of a symmetric window, by the damped hilbert objective "
        f"and balanced tiles, of over {TILE_SIZE} words and {TIED_WORDS_A_DIMENSION} a dimension.",
    )
    l2: float = option(
        None,
        f"Pull of vectors towards zero, relative to the noise in the counts. Default: {L2}, or up "
        f"to {MOST_TIED_L2} if tied; {TYPED_L2} for typed counts; 0 for least squares.",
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

    uses_backend = True

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.feed == "device" and self.estimator != "balanced":
            raise HilbertError("--feed=device needs --estimator=balanced. Leave one of them out.")

    @classmethod
    def start(cls, method_name: str, strategy: Strategy, threads: int | None) -> Replicas:
        return start_replicas(strategy, threads)

    @classmethod
    def defaults(cls, counts: Counts, chosen: OptionValues, replicas: Replicas) -> Defaults:
        """Each depends on those above it."""
        trainer = cls.among(chosen)
        if trainer.tile_size is None:
            size = TILE_SIZE if replicas.accelerator is None else GPU_TILE_SIZE
            trainer = dataclasses.replace(trainer, tile_size=size)
        if trainer.tied is None:
            trainer = dataclasses.replace(trainer, tied=trainer._is_usually_tied(counts, chosen))
        if trainer.momentum is None:
            is_sparse = chosen["model"] == "dual" and len(counts.words) > trainer.tile_size
            trainer = dataclasses.replace(trainer, momentum=0.0 if is_sparse else MOMENTUM)
        return {
            "tile_size": trainer.tile_size,
            "tied": trainer.tied,
            "momentum": trainer.momentum,
            "learning_rate": trainer._usual_rate(),
            "steps": trainer._usual_steps(counts, replicas.count),
            "feed": trainer._usual_feed(counts, chosen["dim"], replicas),
            "l2": trainer._usual_l2(counts),
            "precision": current_backend().fastest_precision(replicas),
        }

    def _is_usually_tied(self, counts: Counts, chosen: OptionValues) -> bool:
        objective = OBJECTIVES[chosen.get("objective", "hilbert")].among(chosen)
        fewest_words = max(TILE_SIZE, TIED_WORDS_A_DIMENSION * chosen["dim"])
        return (
            _can_be_tied(counts, chosen["model"], objective)
            and self.estimator == "balanced"
            and len(counts.words) > fewest_words
        )

    def _usual_rate(self) -> float:
        if self.momentum:
            return RATE_WITH_MOMENTUM
        rate = PRESETS[self.preset].learning_rate
        return tied.RATE_FACTOR * rate if self.tied else rate

    def _usual_l2(self, counts: Counts) -> float:
        if counts.relations:
            return TYPED_L2
        if self.tied:
            return min(MOST_TIED_L2, L2 / math.sqrt(_attestation(counts)))
        return L2

    def _usual_steps(self, counts: Counts, replicas: int) -> int:
        rows, columns = counts.shards[0].shape
        if self.estimator == "dense":
            tiles = math.ceil(rows / self.tile_size) * math.ceil(columns / self.tile_size)
            steps = DENSE_PASSES * tiles * len(counts.shards)
        else:
            updates: float = PRESETS[self.preset].updates_a_word
            if counts.relations:
                updates *= TYPED_UPDATES
            else:
                updates *= _attestation(counts) ** (1 / 4)
            if self.tied:  # a tile updates the one table through its rows and its columns
                updates *= TIED_UPDATES
            steps = round(updates * max(rows, columns) / self.tile_size)
        fewest = FEWEST_TYPED_STEPS if counts.relations else FEWEST_STEPS
        if self.tied:
            fewest = FEWEST_TIED_STEPS
        return max(steps, replicas * fewest)

    def _usual_feed(self, counts: Counts, dim: int, replicas: Replicas) -> str:
        gpu = replicas.accelerator
        if gpu is None or gpu.memory is None or not gpu.has_xla or self.estimator != "balanced":
            return "host"
        with_counts = dataclasses.replace(self, feed="device")
        needed = sum(with_counts._replica_needs(counts, dim, replicas.count).values())
        return "device" if needed < USABLE_SHARE * gpu.memory else "host"

    def memory_needs(self, run: Run[Objective]) -> MemoryNeeds:
        counts = run.counts
        needs = {"Lower --tile_size": self._tile_bytes(counts)}
        if self.momentum:
            needs["Use --momentum=0"] = FLOAT * run.dim * sum(counts.shards[0].shape)
        if self.estimator == "naive":
            cells = sum(shard.nnz for shard in counts.shards)
            needs["Use --estimator=balanced"] = NAIVE_BYTES_A_CELL * cells
        if self.feed == "device" and not _has_own_memory(run.replicas.accelerator):
            needs["Use --feed=host"] = resident_bytes(counts) * len(run.replicas.devices)
        return needs

    def mapped_bytes(self, run: Run[Objective]) -> float:
        return bytes_a_tile_reads(run.counts, self.tile_size)

    def accelerator_needs(self, run: Run[Objective]) -> MemoryNeeds:
        return self._replica_needs(run.counts, run.dim, run.replicas.count)

    def check(self, run: Run[Objective]) -> None:
        if self.tied and not _can_be_tied(run.counts, run.model, run.method):
            raise HilbertError(
                "--tied needs --context=symmetric, --model=dual and --objective=hilbert with "
                "--damping above 0. Leave it out."
            )
        if self.tied and run.earlier is not None:
            raise HilbertError("--tied cannot go on from --start_from. Leave one of them out.")
        if self.feed == "device" and resident_bytes(run.counts) == math.inf:
            raise HilbertError(
                f"--feed=device takes fewer than {MOST_CELLS:,} cells. Use --feed=host."
            )

    def _replica_needs(self, counts: Counts, dim: int, replicas: int) -> MemoryNeeds:
        """What the device of each replica holds."""
        table_rows = len(counts.words) if self.tied else sum(counts.shards[0].shape)
        rows = table_rows / replicas + dim * len(counts.relations)
        copies = 2 if self.momentum else 1
        needs = {
            "Lower --dim, or count with a lower --vocab_size": copies * FLOAT * dim * rows,
            "Lower --tile_size": self._tile_bytes(counts),
        }
        if self.feed == "device":
            needs["Use --feed=host"] = resident_bytes(counts)
        return needs

    def _tile_bytes(self, counts: Counts) -> float:
        rows, columns = counts.shards[0].shape
        return TILE_COPIES * FLOAT * min(self.tile_size, rows) * min(self.tile_size, columns)

    def fit(self, run: Run[Objective]) -> Fitted:
        check_workers_agree(run)
        run.replicas.hardware.announce()
        return self.fit_tables(run, Checkpoints(run), title="Training")

    def fit_tables(self, run: Run[Objective], checkpoints: Checkpoints, title: str) -> Fitted:
        """`fit`, with these checkpoints, and this title on its progress bar."""
        problem = self.prepare(run)
        loop = self.loop(run, problem, checkpoints)
        return_freed_memory()  # that of the first values
        with progress_bar(title, loop.schedule.rounds) as advance:
            advance(loop.done)

            def train() -> None:
                for loss in loop:
                    advance(note=f"loss {loss:.4f}")

            checkpoints.guard(train)
        run.counts.release()
        return_freed_memory()
        score = problem.step.score
        arrays = score.arrays(loop.take_weights())
        offsets = run.method.offsets(problem.target)
        if offsets is not None:
            arrays["context_offset"] = offsets.context
            arrays["focal_offset"] = offsets.focal
        signs = score.signs(run.dim) if isinstance(score, tied.Tied) else None
        return Fitted(arrays, loop.curve, signs)

    def prepare(self, run: Run[Objective]) -> Problem:
        objective = run.method
        target = objective.target(run.counts, run.base)
        score, starts = objective.constrained(run.bilinear_score, target)
        if self.tied:
            axes = np.array(tied.negative_axes(run.counts, run.dim))
            score = tied.Tied(int(run.replicas.of_chief(axes)))  # processors may round differently
            target = tied.tied_target(target)
        own_pairs = run.bilinear_score.shares_words and objective.needs_own_pairs
        if own_pairs:
            target = target.with_own_pairs()
        step = Step(
            score=score,
            objective=objective,
            optimiser=RowAdam(self.momentum),
            backend=current_backend(),
            penalty=self._penalty(run),
            precision=self.precision,
            own_pairs=own_pairs,
            own_pair_weight=_own_pair_weight(run),
            fuses_rows=self.steps >= FEWEST_FUSED_STEPS * run.replicas.count,
            pace_power=tied.PACE_POWER if self.tied else 0.0,
        )
        return Problem(target, step, starts)

    def _penalty(self, run: Run[Objective]) -> float:
        """L2 follows the sampling noise of exp(PMI) in a typical cell, sqrt(cells / N).

        So well-filled counts are fitted exactly. A row's gradient is a sum over the tile's width.
        """
        rows, columns = run.counts.shards[0].shape
        width = min(self.tile_size, math.ceil(columns / run.replicas.count))
        return self.l2 * math.sqrt(rows * columns / run.counts.total) * width

    def loop(self, run: Run[Objective], problem: Problem, checkpoints: Checkpoints) -> Loop:
        counts, replicas, step = run.counts, run.replicas, problem.step
        sizes = {
            "context": len(counts.contexts),
            "word": len(counts.words),
            "dim": run.dim,
            "relation": len(counts.shards),
        }
        shares = Shares(replicas, sizes, bool(counts.own_contexts), run.seed, step.backend)
        feeds = [
            Feed(
                target=problem.target,
                estimator=ESTIMATORS[self.estimator],
                size=self.tile_size,
                seed=run.seed,
                schedule=Schedule.of(self.steps, replicas.count, self.learning_rate),
                shares=shares,
                on_device=self.feed == "device",
                memory=run.memory,
                number=number,
            )
            for number in replicas.numbers
        ]
        random = np.random.default_rng(run.seed)

        def initial(weight: Weight) -> np.ndarray:
            values = weight.initial(sizes, random)
            if self.tied:
                values *= tied.START_SHARE
            if weight.name in problem.starts:
                values[:] = problem.starts[weight.name]
            if run.earlier is not None:
                copy_rows(run.earlier, run, weight, values)
            return values

        return Loop(step, feeds, replicas, checkpoints, initial)

    def failure(self, model: Embeddings, run: Run[Objective]) -> Failure | None:
        """The biases alone can lower the loss, so the scores are looked at too."""
        of_loss = super().failure(model, run)
        if of_loss is not None:
            return of_loss
        context_sums, focal_sums = run.counts.margins
        fullest = int(context_sums.sum(axis=1).argmax())
        rows = np.argsort(-context_sums[fullest])[:PROBED_WORDS]
        columns = np.argsort(-focal_sums[fullest])[:PROBED_WORDS]
        scores = model.tile_scores(rows, columns, fullest)
        scores = scores - scores.mean(axis=0)
        scores = scores - scores.mean(axis=1, keepdims=True)
        if scores.std() >= LEAST_SPREAD:
            return None
        return Failure(
            sign=" but how frequent words are: its vectors are near zero",
            remedy="Lower --l2, or give more text.",
        )


def _can_be_tied(counts: Counts, model: str, objective: Objective) -> bool:
    return counts.triangular and model == "dual" and objective.can_be_tied


def _own_pair_weight(run: Run[Objective]) -> float:
    """That of `Step`. Only the terms of a weighted objective are both in proportion to a weight."""
    if run.counts.own_contexts or not run.method.weighted:
        return 1.0
    return 1 / run.replicas.count


def _attestation(counts: Counts) -> float:
    """The tokens that the average word has, as a share of those that make it well attested."""
    return min(1.0, float(counts.frequencies.mean()) / WELL_ATTESTED)


def _has_own_memory(accelerator: Accelerator | None) -> bool:
    return accelerator is not None and accelerator.memory is not None
