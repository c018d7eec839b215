"""From a trainer's arrays to a model: the priors, the default word vector and the metadata."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from hilbert_tf.io.staging import digest
from hilbert_tf.model.embeddings import Embeddings
from hilbert_tf.model.stored import new_model
from hilbert_tf.model.text_rules import USUAL_TEXT_RULES
from hilbert_tf.runtime.background import started
from hilbert_tf.runtime.progress import progress_bar
from hilbert_tf.training.method import diverged
from hilbert_tf.training.probabilities import probability_arrays
from hilbert_tf.training.run import Fitted, Run
from hilbert_tf.training.start import lost_from_start
from hilbert_tf.training.target import Target, smoothing_gap


class FromCounts(NamedTuple):
    """What needs a pass over the counts and no tables, and so is found while a step is compiled."""

    probabilities: dict[str, np.ndarray]
    run_digest: str


def trained_model(run: Run) -> Embeddings:
    """Trains the tables, and gives the model of them, with no parts yet.

    Raises:
        DivergedError: Training failed, or a weight is not finite.
    """
    from_counts = started(lambda: _from_counts(run), run.cores > 1 and run.memory is None)
    return _assembled(run.trainer.fit(run), from_counts, run)


def _from_counts(run: Run) -> FromCounts:
    arrays = probability_arrays(run) if run.method.gives_pmi else {}
    return FromCounts(arrays, digest(run.identity))


def _assembled(fitted: Fitted, from_counts: Callable[[], FromCounts], run: Run) -> Embeddings:
    counts, method = run.counts, run.method
    counts.release()
    for array in fitted.arrays.values():
        if not np.isfinite([array.min(), array.max()]).all():
            raise diverged("some weights are not finite")
    arrays = _on_the_scale_of_pmi(fitted.arrays, run)
    fitted.arrays.clear()  # so that a table that is replaced below is freed
    arrays["word_centre"] = np.zeros(run.dim)
    arrays["frequencies"] = counts.frequencies

    word_vector: dict[str, Any] = {"formula": "vector"}
    if run.word_vector is not None:
        two_views = run.model == "dual" and method.two_views and fitted.signs is None
        added, word_vector = run.word_vector.make(
            arrays, counts, two_views, run.cores, run.replicas
        )
        arrays |= added
    if fitted.signs is not None:
        arrays["covectors"] = arrays["vectors"] * fitted.signs
    with progress_bar("Scores", total=2, minor=True) as advance:
        if run.model == "dual":
            method.correct(arrays, counts)
        advance()
        probabilities, run_digest = from_counts()
        arrays |= probabilities
        advance()

    estimates = method.estimates
    if "context_offset" in arrays and method.smoothing != 1:
        estimates += ", with smoothed contexts"
    metadata = {
        "counts": counts.stored_options,
        "training": run.stored_options(),
        "score": {"estimates": estimates, "gives_pmi": method.gives_pmi},
        "run": run_digest,
        "curve": fitted.curve,
        "word_vector": word_vector,
        "text_rules": USUAL_TEXT_RULES._asdict(),
        "lemmas": counts.lemmas,
    }
    losses = lost_from_start(run)
    if losses:
        metadata["lost_parts"] = losses
    model = new_model(counts.words, arrays, metadata, counts.relations, counts.own_contexts)
    run.trainer.warn_if_nothing_is_learnt(model, run)
    return model


def _on_the_scale_of_pmi(trained: dict[str, np.ndarray], run: Run) -> dict[str, np.ndarray]:
    """Adds the priors, and moves any smoothing of the contexts from their biases to the offsets."""
    counts, method = run.counts, run.method
    plain = Target.of(counts, base=run.base)
    arrays = {
        "context_bias": np.zeros(len(counts.contexts)),
        "focal_bias": np.zeros(len(counts.words)),
        "context_log_prior": np.log(plain.context.prior),
        "focal_log_prior": np.log(plain.focal.prior),
    }
    if counts.relations:
        arrays["relation_log_prior"] = np.log(plain.slice_prior)
    arrays |= trained
    if method.gives_pmi and method.smoothing != 1:
        gap = smoothing_gap(counts, method.smoothing)
        arrays["context_bias"] = arrays["context_bias"] + gap[0]
        if "context_offset" in arrays:
            arrays["context_offset"] = arrays["context_offset"] - gap
    return arrays
