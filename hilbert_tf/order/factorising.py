"""Fitting the tables of word order: on tiles or, for a handful of words, by a direct SVD."""

import dataclasses
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hilbert_tf.counts.codes import DISTANCES
from hilbert_tf.counts.offsets import OffsetCounts
from hilbert_tf.counts.subsampling import keep_rates
from hilbert_tf.counts.table import Counts
from hilbert_tf.model.scores.typed import Typed
from hilbert_tf.order.starting import earlier_tables
from hilbert_tf.training.checkpoint import Checkpoints
from hilbert_tf.training.method import PRESETS, diverged
from hilbert_tf.training.run import Run
from hilbert_tf.training.target import Side, Target
from hilbert_tf.training.tiles.objectives.hilbert import HilbertMLE
from hilbert_tf.training.tiles.trainer import TileTrainer

MOST_DIRECT_CODES = 300  # their SVD takes less time than tracing the step would
PSEUDOCOUNT = 0.5

L2 = 5e-3  # more than a window's, since pairs at one offset are far sparser
RATE_FACTOR = 1.5  # times the preset's rate, since these tables are far from converged
THINNING = 1e-3  # milder than a window's, since frequent words carry the grammar
DRAW_POWER = 0.5  # of a word's weight, so that rare words get updates too


class Factors(NamedTuple):
    """The fields of `Order`, in float32."""

    later: np.ndarray
    earlier: np.ndarray
    maps: np.ndarray
    later_bias: np.ndarray
    earlier_bias: np.ndarray


@dataclass(frozen=True)
class OffsetMLE(HilbertMLE):
    """The counts are not subsampled, so frequent words are weighted down as if they had been."""

    def target(self, counts: Counts, base: str) -> Target:
        target = Target.of(counts, base="unigram", smoothing=self.smoothing)
        kept = keep_rates(counts.frequencies, THINNING)

        def thinned(side: Side) -> Side:
            weight = side.weight * kept
            weight /= weight.mean(axis=1, keepdims=True)
            return side._replace(weight=weight, importance=weight**DRAW_POWER)

        return dataclasses.replace(
            target, context=thinned(target.context), focal=thinned(target.focal)
        )


def fit_factors(
    offsets: OffsetCounts, prior: np.ndarray, run: Run, dim: int, steps: int
) -> Factors:
    """Their scores estimate PMI against `prior`, which is each code's share of the text."""
    if offsets.codes <= MOST_DIRECT_CODES:
        return _by_svd(offsets, prior, dim)
    return _on_tiles(offsets, prior, run, dim, steps)


def _by_svd(offsets: OffsetCounts, prior: np.ndarray, dim: int) -> Factors:
    """The higher-order SVD of smoothed PMI. With `dim` codes or fewer it loses nothing."""
    seen = np.stack([matrix.tocoo().toarray() for matrix in offsets.matrices()]).astype(float)
    by_chance = seen.sum(axis=(1, 2), keepdims=True) * np.outer(prior, prior)
    pmi = np.log((seen + PSEUDOCOUNT) / (by_chance + PSEUDOCOUNT))

    def table(rows: np.ndarray) -> np.ndarray:
        axes, sizes, _ = np.linalg.svd(rows, full_matrices=False)
        return axes[:, :dim] * np.sqrt(sizes[:dim])

    later = table(np.hstack(list(pmi)))
    earlier = table(np.hstack([matrix.T for matrix in pmi]))
    maps = np.linalg.pinv(later, 1e-4) @ pmi @ np.linalg.pinv(earlier, 1e-4).T
    bias = np.zeros((len(DISTANCES), offsets.codes))
    return Factors(*(array.astype(np.float32) for array in (later, earlier, maps, bias, bias)))


def _on_tiles(offsets: OffsetCounts, prior: np.ndarray, run: Run, dim: int, steps: int) -> Factors:
    counts = Counts(
        words=[str(code) for code in range(offsets.codes)],
        frequencies=prior * run.counts.frequencies.sum(),
        shards=offsets.matrices(),
        options=run.counts.options,
        relations=[str(distance) for distance in DISTANCES],
    )
    assert isinstance(run.trainer, TileTrainer)
    fits_device = offsets.stacked.nnz <= run.counts.shards[0].nnz  # as the windows were found to
    trainer = dataclasses.replace(
        run.trainer,
        feed=run.trainer.feed if fits_device else "host",
        estimator="balanced",
        steps=steps,
        learning_rate=RATE_FACTOR * PRESETS[run.trainer.preset].learning_rate,
        tied=False,
        momentum=0.0,
        l2=L2,
    )
    method = OffsetMLE()
    start = earlier_tables(run, counts, dim)
    typed_run = dataclasses.replace(
        run, counts=counts, dim=dim, method=method, trainer=trainer, score=Typed(), earlier=start
    )
    arrays = trainer.fit_tables(typed_run, Checkpoints(run, "order"), title="Word order").arrays
    if not all(np.isfinite(array).all() for array in arrays.values()):
        raise diverged("some weights of word order are not finite")

    target = method.target(counts, "unigram")
    later_bias = arrays["context_bias"] + arrays["relation_bias"][:, None]
    later_bias += np.log(target.context.prior / prior)
    earlier_bias = arrays["focal_bias"] + np.log(target.focal.prior / prior)
    return Factors(
        later=arrays["covectors"],
        earlier=arrays["vectors"],
        maps=arrays["relation_maps"],
        later_bias=later_bias.astype(np.float32),
        earlier_bias=earlier_bias.astype(np.float32),
    )
