"""Fitting each relation's `Composer`, so that a phrase's vector predicts the words near it.

p(w | c) is proportional to q(w) exp(x_w . (c R + r)), for a word w of direction x_w and share q(w).
The weighted sum and the readout R, r are fitted first. The readout is then held still, so that the
tensor can gain only by moving a phrase to where words with its contexts lie.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import special

from hilbert_tf.arrays import row_lengths, unit
from hilbert_tf.composition.part import Composer, Composition
from hilbert_tf.counts.nearby import DEPENDENT, HEAD, NEARBY, OBJECT, as_ranks
from hilbert_tf.counts.table import Counts
from hilbert_tf.log import logger
from hilbert_tf.model.embeddings import Embeddings
from hilbert_tf.model.pooling import word_shares
from hilbert_tf.runtime.progress import progress_bar
from hilbert_tf.text.relations import OBJECTS

RANK = 256
BATCH, NEGATIVES = 512, 256
FEWEST_STEPS, MOST_STEPS = 300, 2000  # of the tensor, which otherwise sees each use once
SUM_STEPS = 400
SUM_RATE, TENSOR_RATE, DECAY = 0.07, 0.02, 0.1
FIRST_GAIN = 4.0  # of the readout, which starts as a multiple of the identity
LEAST_WEIGHT = 0.25  # so that a small corpus cannot make a phrase forget one of its words
THINNING = 1e-4  # a nearby word with a larger share counts for less, as if it were subsampled
MOST_HELD_OUT = 10_000  # or else a tenth of the uses
SHARES = (0, 0.25, 0.5, 0.75, 1)


class Batch(NamedTuple):
    """Uses of phrases. The words near one have the total weight `masses`, and the weighted sum of
    directions `sums`. `negatives` are the directions of words drawn from q.
    """

    dependents: np.ndarray
    heads: np.ndarray
    masses: np.ndarray
    sums: np.ndarray
    negatives: np.ndarray


def fit_composition(model: Embeddings, counts: Counts, seed: int) -> Composition:
    """A composer for each relation of `counts.nearby`."""
    assert counts.nearby
    composers: dict[str, Composer] = {}
    table = unit(np.asarray(model.word_vectors[: len(counts.words)], np.float32))
    with progress_bar("Composing", len(counts.nearby)) as advance:
        for name, uses in counts.nearby.items():
            inner = next((composers[label] for label in OBJECTS if label in composers), None)
            composers[name] = fit_composer(Uses(uses, table, counts.frequencies, inner, seed))
            if not composers[name].factors.any():
                logger.info("Composing: nothing beats the weighted sum for %s.", name)
            advance(note=name)
    return Composition(
        relations=list(composers),
        weights=np.stack([composer.weights for composer in composers.values()]),
        factors=np.stack([composer.factors for composer in composers.values()]),
    )


class Uses:
    """Batches of one relation's uses. `inner` joins a subject's verb to its object."""

    def __init__(
        self,
        uses: np.ndarray,
        table: np.ndarray,
        frequencies: np.ndarray,
        inner: Composer | None,
        seed: int,
    ) -> None:
        self.random, self.dim = np.random.default_rng(seed), table.shape[1]
        self._uses, self._table, self._inner = uses, table, inner
        weights = np.sqrt(THINNING / word_shares(frequencies)).clip(max=1)
        self._weights = np.append(weights, 0).astype(np.float32)
        rows = self.random.choice(len(uses), min(len(uses), MOST_STEPS * BATCH), replace=False)
        self.held_out, self.rows = np.split(rows, [min(MOST_HELD_OUT, len(rows) // 10)])
        times = np.bincount(uses[np.sort(rows), NEARBY].ravel(), minlength=len(table) + 1)[1:]
        self._urn = np.cumsum(times * weights)

    def batches(self, rows: np.ndarray, steps: int) -> Iterator[Batch]:
        """So many, from these rows in turn."""
        for some in np.resize(rows, (steps, min(BATCH, len(rows)))):
            ranks, table = as_ranks(self._uses[some]), self._table
            heads, nested = table[ranks[:, HEAD]], ranks[:, OBJECT] >= 0
            if self._inner:
                heads[nested] = self._inner(table[ranks[nested, OBJECT]], heads[nested])
            weights = self._weights[ranks[:, NEARBY]]
            sums = (weights[:, None] @ table[ranks[:, NEARBY]])[:, 0]
            places = (np.arange(NEGATIVES) + self.random.random()) / NEGATIVES
            drawn = np.searchsorted(self._urn, places * self._urn[-1])
            yield Batch(table[ranks[:, DEPENDENT]], heads, weights.sum(axis=1), sums, table[drawn])


def fit_sum(batches: Iterator[Batch], steps: int, dim: int) -> tuple[Composer, np.ndarray]:
    """The best weighted sum, and its readout."""
    plain = Composer(np.ones(2, np.float32), np.zeros((3, 0, dim), np.float32))
    readout = FIRST_GAIN * np.eye(dim + 1, dim, dtype=np.float32)
    gradients = (sum_gradients(plain, readout, batch) for batch in batches)
    _descend([plain.weights, readout], gradients, steps, SUM_RATE)
    return plain._replace(weights=unit(plain.weights)), readout


def fit_composer(uses: Uses) -> Composer:
    """The tensor keeps the share of its size that best predicts held-out uses, which may be 0."""
    plain, readout = fit_sum(uses.batches(uses.rows, SUM_STEPS), SUM_STEPS, uses.dim)
    factors = uses.random.standard_normal((3, RANK, uses.dim), np.float32) * uses.dim**-0.25
    factors[2] = 0
    composer = Composer(plain.weights.clip(LEAST_WEIGHT), factors)
    steps = max(FEWEST_STEPS, len(uses.rows) // BATCH)
    gradients = ([tensor_gradient(composer, readout, b)] for b in uses.batches(uses.rows, steps))
    _descend([factors], gradients, steps, TENSOR_RATE, DECAY)
    tried = [composer._replace(factors=factors * share ** (1 / 3)) for share in SHARES]
    losses = np.zeros(len(tried))
    for batch in uses.batches(uses.held_out, math.ceil(len(uses.held_out) / BATCH)):
        losses += [loss(each, readout, batch) for each in tried]
    return tried[losses.argmin()]


def loss(composer: Composer, readout: np.ndarray, batch: Batch) -> float:
    """The mean of -ln p(w | c) / q(w) over the nearby words. The readout's last row is r."""
    queries = composer(batch.dependents, batch.heads) @ readout[:-1] + readout[-1]
    log_means = special.logsumexp(queries @ batch.negatives.T, 1, 1 / len(batch.negatives))
    total = batch.masses @ log_means - np.vdot(queries, batch.sums)
    return float(total / max(batch.masses.sum(), 1e-30))


def sum_gradients(plain: Composer, readout: np.ndarray, batch: Batch) -> list[np.ndarray]:
    """Of `loss`, for the weights and the readout, where there is no tensor."""
    parts = batch.dependents, batch.heads
    a, b = plain.weights
    directions, for_queries, for_phrases = _slopes(a * parts[0] + b * parts[1], readout, batch)
    for_readout = np.vstack([directions.T @ for_queries, for_queries.sum(axis=0)])
    return [np.array([np.vdot(for_phrases, part) for part in parts]), for_readout]


def tensor_gradient(composer: Composer, readout: np.ndarray, batch: Batch) -> np.ndarray:
    """Of `loss`, for the factors."""
    (a, b), (of_dependent, of_head, of_phrase) = composer
    dependents, heads = batch.dependents, batch.heads
    left, right = dependents @ of_dependent.T, heads @ of_head.T
    slopes = _slopes(a * dependents + b * heads + left * right @ of_phrase, readout, batch)[2]
    back = slopes @ of_phrase.T
    return np.stack(
        [(back * right).T @ dependents, (back * left).T @ heads, (left * right).T @ slopes]
    )


def _slopes(phrases: np.ndarray, readout: np.ndarray, batch: Batch) -> tuple[np.ndarray, ...]:
    """The phrases' directions, and the gradients for c R + r and for the phrases."""
    directions = phrases / (lengths := row_lengths(phrases))
    chances = special.softmax((directions @ readout[:-1] + readout[-1]) @ batch.negatives.T, axis=1)
    for_queries = batch.masses[:, None] * chances @ batch.negatives - batch.sums
    for_queries /= max(batch.masses.sum(), 1e-30)
    back = for_queries @ readout[:-1].T
    back -= directions * np.einsum("ij,ij->i", back, directions)[:, None]
    return directions, for_queries, back / lengths


def _descend(
    arrays: list[np.ndarray],
    gradients: Iterator[list[np.ndarray]],
    steps: int,
    rate: float,
    decay: float = 0,
) -> None:
    """AdamW in place, with one second moment an array, at a rate that falls to zero."""
    means, squares = [np.zeros_like(array) for array in arrays], [0.0] * len(arrays)
    for step, slopes in enumerate(gradients):
        now = rate * (1 - step / steps)
        for at, gradient in enumerate(slopes):
            means[at] += 0.1 * (gradient - means[at])
            squares[at] += (float(np.mean(gradient**2)) - squares[at]) / min(step + 1, 100)
            arrays[at] *= 1 - now * decay
            arrays[at] -= now / (squares[at] ** 0.5 + 1e-12) * means[at]
