"""From the counts at each offset to the part, in named steps."""

import dataclasses
import gc

import numpy as np

from hilbert_tf.arrays import quantised, row_blocks, unit
from hilbert_tf.counts.cells import margins
from hilbert_tf.counts.codes import DISTANCES
from hilbert_tf.counts.offsets import OffsetCounts
from hilbert_tf.model.embeddings import Embeddings
from hilbert_tf.model.pooling import COMMON_WORDS
from hilbert_tf.order.blanks import USUAL_WEIGHTS
from hilbert_tf.order.correcting import corrected
from hilbert_tf.order.factorising import Factors, fit_factors
from hilbert_tf.order.part import Order
from hilbert_tf.order.weighing import fit_weights, tempered
from hilbert_tf.runtime.memory import return_freed_memory
from hilbert_tf.training.run import Run

NEGLIGIBLE_SHARE = 1e-3  # of the tokens; if fewer are held out, their pairs are not put back
WORDS_AT_ONCE = 1000


def fit_order(model: Embeddings, offsets: OffsetCounts, run: Run, dim: int, steps: int) -> Order:
    """The tables never see the pairs of the passages' middle words, which then set the weights."""
    run.counts.release()
    return_freed_memory()
    times, _ = margins(offsets.matrices()[0], triangular=False)
    prior = np.maximum(times, 0.5) / times.sum()
    training = offsets.without_passages()
    passages = training.passages

    order = _as_part(fit_factors(training, prior, run, dim, steps), prior)
    gc.collect()  # the traced step holds its tables and counts in cycles
    return_freed_memory()
    order = tempered(order, passages)
    order = corrected(order, training)
    del training
    return_freed_memory()
    weights = fit_weights(model, order, passages)
    if len(passages) > NEGLIGIBLE_SHARE * times.sum():
        order = corrected(order, offsets)
    offsets.release()
    order = order.with_words(_nearest_counted(model, len(run.counts.words)))
    return dataclasses.replace(order, weights=weights)


def _nearest_counted(model: Embeddings, counted: int) -> np.ndarray:
    """For each word that `--keep_words` added after the counted ones, the nearest, [added, 1]."""
    nearest = np.zeros((len(model) - counted, 1), int)
    if len(nearest):
        added = model.word_vectors[counted:]
        common = unit(model.word_vectors[: min(counted, COMMON_WORDS)])
        for block in row_blocks(len(added), WORDS_AT_ONCE):
            nearest[block, 0] = (added[block] @ common.T).argmax(axis=1)
    return nearest


def _as_part(factors: Factors, prior: np.ndarray) -> Order:
    """With no corrections yet, and the usual weights."""
    later, later_scales = quantised(factors.later)
    earlier, earlier_scales = quantised(factors.earlier)
    return Order(
        later=later,
        later_scales=later_scales,
        later_bias=factors.later_bias,
        earlier=earlier,
        earlier_scales=earlier_scales,
        earlier_bias=factors.earlier_bias,
        maps=factors.maps,
        log_prior=np.log(prior).astype(np.float32),
        pair_starts=np.zeros((len(DISTANCES), len(prior) + 1), np.int32),
        pair_partners=np.zeros(0, np.int32),
        pair_corrections=np.zeros(0, np.float16),
        weights=USUAL_WEIGHTS,
    )
