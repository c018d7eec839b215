"""Fitting a few weights, on passages that the tables of order have not seen.

Each passage's own word competes with those of the other passages in its batch. Those rivals are
drawn by frequency, which stands for the prior, so the best weights are those of a softmax over the
whole vocabulary (Ma and Collins 2018).
"""

import dataclasses
import functools
import math

import numpy as np
from scipy.optimize import minimize

from hilbert_tf.counts.codes import DISTANCES, EDGE, FIRST_WORD, REACH
from hilbert_tf.model.scored_vectors import ScoredVectors
from hilbert_tf.order.blanks import PRIOR, REPEAT, TOPIC, USUAL_WEIGHTS, Blanks
from hilbert_tf.order.part import Order
from hilbert_tf.training.tiles.sampler import Sampler

BATCH = 250
FIRMNESS = 5.0  # of the pull towards the usual weights, which decides where there are few passages

# The window model has seen the passages, and overrates their words by more the fewer tokens it had
# for each dimension of a word. So the topic's weight has a ceiling, which is near what unseen text
# gives it: the full one for a large corpus, and half of it at HALVING_TOKENS.
MOST_TOPIC = {"both": 1.05, "before": 1.05, "after": 1.05, "topic": 1.55}
HALVING_TOKENS = 1 / 16

LEAST_TRUST = 0.1
NORMALISING_CODES = 1000
NORMALISING_SAMPLES = 5

Bounds = list[tuple[float | None, float | None]]


def tempered(order: Order, passages: np.ndarray) -> Order:
    """Tables that overfit give scores that are too far apart. This shrinks them as far as is best.

    They are then shifted, so that the probabilities of all pairs still add up to 1.
    """
    maps = []
    later_bias = []
    earlier_bias = []
    for number, distance in enumerate(DISTANCES):
        batches = [_pair_scores(order, batch, distance) for batch in in_batches(passages)]
        (trust,) = likeliest_weights(batches, np.ones(1), [(LEAST_TRUST, 1.0)]).tolist()
        maps.append(trust * order.maps[number])
        later_bias.append(trust * order.later_bias[number] - _log_total(order, distance, trust))
        earlier_bias.append(trust * order.earlier_bias[number])
    return dataclasses.replace(
        order,
        maps=np.stack(maps),
        later_bias=np.stack(later_bias),
        earlier_bias=np.stack(earlier_bias),
    )


def fit_weights(model: ScoredVectors, order: Order, passages: np.ndarray) -> dict[str, list[float]]:
    """Those of `Blanks`, for each kind of blank. The prior's is always 1."""
    blanks = Blanks(model, order)
    tokens = float(model.frequencies[: order.codes - FIRST_WORD].mean()) / model.vectors.shape[1]
    places = np.arange(-REACH, REACH + 1)
    views = {
        "both": passages,
        "before": np.where(places > 0, EDGE, passages),
        "after": np.where(places < 0, EDGE, passages),
        "topic": passages,
    }

    @functools.cache
    def term_of_batches(kind: str, number: int) -> list[np.ndarray]:
        if number > REPEAT and kind != "both":  # a neighbour scores the same whatever else is there
            return term_of_batches("both", number)
        batches = in_batches(views[kind])
        return [blanks.term(number, batch, batch[:, REACH] - FIRST_WORD) for batch in batches]

    weights = {}
    for kind in views:
        fitted = np.array(USUAL_WEIGHTS[kind])
        is_fitted = fitted != 0
        is_fitted[PRIOR] = False
        is_fitted[REPEAT] = kind != "topic"
        terms = np.flatnonzero(is_fitted)

        ceiling = MOST_TOPIC[kind] * tokens / (tokens + HALVING_TOKENS)
        limits = {TOPIC: (0.0, ceiling), REPEAT: (None, None)}
        bounds = [limits.get(term, (0.0, None)) for term in terms.tolist()]
        by_term = [term_of_batches(kind, term) for term in terms.tolist()]
        batches = [np.stack(of_batch) for of_batch in zip(*by_term, strict=True)]
        fitted[terms] = likeliest_weights(batches, fitted[terms], bounds)
        weights[kind] = fitted.round(4).tolist()
    return weights


def in_batches(passages: np.ndarray) -> list[np.ndarray]:
    """Each takes from the whole list, which is sorted by middle word."""
    count = math.ceil(len(passages) / BATCH)
    return [passages[first::count] for first in range(count)]


def likeliest_weights(batches: list[np.ndarray], usual: np.ndarray, bounds: Bounds) -> np.ndarray:
    """Those of a softmax over each row of each batch, whose right answers are on the diagonal.

    Args:
        batches: The terms that are weighted, each [terms, blanks, words].
    """
    blanks = 1 + sum(batch.shape[1] for batch in batches)

    def loss_and_gradient(weights: np.ndarray) -> tuple[float, np.ndarray]:
        loss = FIRMNESS * np.sum((weights - usual) ** 2) / 2
        gradient = FIRMNESS * (weights - usual)
        for batch in batches:
            logits = np.tensordot(weights.astype(np.float32), batch, axes=1)
            logits -= logits.max(axis=1, keepdims=True)
            chances = np.exp(logits)
            totals = chances.sum(axis=1, keepdims=True)
            loss += np.log(totals).sum(dtype=float) - logits.trace(dtype=float)
            chances /= totals
            gradient += np.tensordot(batch, chances, axes=2) - batch.trace(axis1=1, axis2=2)
        return loss / blanks, gradient / blanks

    options = {"ftol": 1e-6, "maxfun": 40}
    best = minimize(
        loss_and_gradient, usual, method="L-BFGS-B", jac=True, bounds=bounds, options=options
    )
    return best.x


def _pair_scores(order: Order, passages: np.ndarray, distance: int) -> np.ndarray:
    earlier = passages[:, REACH - distance]
    scores = order.scores_near(earlier, distance, passages[:, REACH])
    scores[earlier == EDGE] = 0
    return scores[None]


def _log_total(order: Order, distance: int, trust: float) -> float:
    """ln of the sum of p_i p_j exp(trust * score), from samples of the codes.

    It is their median, since one rare pair with a wild score can swamp a sample.
    """
    prior = np.exp(order.log_prior, dtype=float)
    sampler = Sampler(prior, NORMALISING_CODES, seed=[distance])
    shares = prior / sampler.chances
    totals = []
    for sample in range(NORMALISING_SAMPLES):
        later = sampler(2 * sample).ids
        earlier = sampler(2 * sample + 1).ids
        scores = order.scores_near(earlier, distance, later).astype(float)
        totals.append(shares[earlier] @ np.exp(trust * scores) @ shares[later])
    return math.log(np.median(totals))
