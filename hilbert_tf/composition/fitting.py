"""Fitting each relation's `Composer`.

A weighted sum and a readout learn to predict the words near a phrase. The readout is then held
still, so that the tensor can gain only by moving a phrase to where words with its contexts lie.
Last, phrases that were held out say how far the result may depart from the plain sum.
"""

from collections.abc import Iterable, Sequence

import numpy as np

from hilbert_tf.adam import Adam, linear_decay
from hilbert_tf.arrays import unit
from hilbert_tf.composition.objective import Readout, loss, sum_gradients, tensor_gradient
from hilbert_tf.composition.part import Composer, Composition
from hilbert_tf.composition.uses import BATCH, Batch, Uses
from hilbert_tf.counts.table import Counts
from hilbert_tf.log import logger
from hilbert_tf.model.embeddings import Embeddings
from hilbert_tf.runtime.progress import progress_bar
from hilbert_tf.text.relations import OBJECTS

RANK = 256
SUM_STEPS = 400
FEWEST_STEPS = 300  # of the tensor, which otherwise sees each use once
SUM_RATE = 0.07
TENSOR_RATE = 0.02
TENSOR_DECAY = 0.1
FIRST_GAIN = 4.0  # of the readout, which starts as a multiple of the identity
LEAST_WEIGHT = 0.25  # so that a small corpus cannot make a phrase forget one of its words

TENSOR_SCALES = (0, 0.25, 0.5, 0.75, 1)
SHARES = np.linspace(0, 1, 21).tolist()
# Like contexts are only a sign of like meaning, so a composer settles for this much of the gain.
ENOUGH_GAIN = 0.5


def fit_composition(model: Embeddings, counts: Counts, seed: int) -> Composition:
    """A composer for each relation of `counts.nearby`."""
    assert counts.nearby
    composers: dict[str, Composer] = {}
    vectors = np.asarray(model.word_vectors[: len(counts.words)], np.float32)
    with progress_bar("Composing", len(counts.nearby)) as advance:
        for name, uses in counts.nearby.items():
            inner = next((composers[label] for label in OBJECTS if label in composers), None)
            composers[name] = fit_composer(Uses(uses, vectors, counts.frequencies, inner, seed))
            if composers[name].share == 0:
                logger.info("Composing: nothing beats the plain sum for %s.", name)
            advance(note=name)
    return Composition(
        relations=list(composers),
        weights=np.stack([composer.weights for composer in composers.values()]),
        factors=np.stack([composer.factors for composer in composers.values()]),
        shares=[composer.share for composer in composers.values()],
    )


def fit_composer(uses: Uses) -> Composer:
    """With no phrase to hold out, it is the plain sum."""
    weights, readout = _fit_sum(uses)
    composer = _fit_tensor(uses, weights.clip(LEAST_WEIGHT), readout)
    held_out = uses.held_out_batches()
    composer = _with_best_scale(composer, readout, held_out)
    return _with_least_share(composer, held_out)


def likeness(composer: Composer, batches: Sequence[Batch]) -> float:
    """Over pairs of phrases, the correlation of their cosine with that of the words near them."""
    correlations = []
    for batch in batches:
        mean_direction = batch.sums.sum(axis=0) / max(batch.masses.sum(), 1e-30)
        contexts = unit(batch.sums - np.outer(batch.masses, mean_direction))
        phrases = unit(composer(batch.dependents, batch.heads))
        correlations.append(_centred_cosines(phrases) @ _centred_cosines(contexts))
    return float(np.average(correlations, weights=[len(batch.masses) for batch in batches]))


def _centred_cosines(directions: np.ndarray) -> np.ndarray:
    """Those of different rows, less their mean, as one vector of unit length."""
    cosines = (directions @ directions.T)[np.triu_indices(len(directions), 1)]
    return unit(cosines - cosines.mean()) if len(cosines) else cosines


def _fit_sum(uses: Uses) -> tuple[np.ndarray, Readout]:
    """The best weights of the dependent and the head, and their readout."""
    weights = np.ones(2, np.float32)
    matrix = FIRST_GAIN * np.eye(uses.dim, dtype=np.float32)
    readout = Readout(matrix, offset=np.zeros(uses.dim, np.float32))
    batches = uses.batches(uses.training, SUM_STEPS)
    gradients = (sum_gradients(weights, readout, batch) for batch in batches)
    _descend([weights, *readout], gradients, SUM_STEPS, SUM_RATE)
    return unit(weights), readout


def _fit_tensor(uses: Uses, weights: np.ndarray, readout: Readout) -> Composer:
    shape = (RANK, uses.dim)
    of_parts = uses.random.standard_normal((2, *shape), np.float32) * uses.dim**-0.25
    factors = np.stack([*of_parts, np.zeros(shape, np.float32)])
    composer = Composer(weights, factors, share=1.0)
    steps = max(FEWEST_STEPS, len(uses.training) // BATCH)
    batches = uses.batches(uses.training, steps)
    gradients = ([tensor_gradient(composer, readout, batch)] for batch in batches)
    _descend([factors], gradients, steps, TENSOR_RATE, TENSOR_DECAY)
    return composer


def _with_best_scale(composer: Composer, readout: Readout, held_out: list[Batch]) -> Composer:
    """The tensor at the size that best predicts the words near new phrases, which may be 0."""
    tried = [
        composer._replace(factors=composer.factors * scale ** (1 / 3)) for scale in TENSOR_SCALES
    ]
    return min(tried, key=lambda each: sum(loss(each, readout, batch) for batch in held_out))


def _with_least_share(composer: Composer, held_out: list[Batch]) -> Composer:
    """As near to the plain sum as gives enough of the best gain in `likeness`."""
    tried = [composer._replace(share=share) for share in SHARES]
    if not held_out:
        return tried[0]
    scores = np.array([likeness(each, held_out) for each in tried])
    gains = scores - scores[0]
    return tried[np.argmax(gains >= ENOUGH_GAIN * gains.max())]


def _descend(
    arrays: list[np.ndarray],
    gradients: Iterable[list[np.ndarray]],
    steps: int,
    rate: float,
    decay: float = 0.0,
) -> None:
    """Moves the arrays in place, at a rate that falls to zero."""
    optimisers = [Adam(array, weight_decay=decay, shared_second_moment=True) for array in arrays]
    for step, slopes in enumerate(gradients):
        for optimiser, gradient in zip(optimisers, slopes, strict=True):
            optimiser.step(gradient, linear_decay(rate, step, steps))
