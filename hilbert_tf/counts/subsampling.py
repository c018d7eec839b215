"""How much of each word subsampling keeps."""

from collections.abc import Sequence

import numpy as np

from hilbert_tf.corpus.options import DEFAULT_SUBSAMPLE, NEVER_THINNED
from hilbert_tf.counts.contexts.context import Context


def usual_threshold(frequencies: np.ndarray) -> float:
    """The default for windows. A fixed share would discard nearly all of a small corpus."""
    tokens = max(1, int(frequencies.sum()))
    return min(1.0, max(DEFAULT_SUBSAMPLE, NEVER_THINNED / tokens))


def keep_rates(frequencies: np.ndarray, threshold: float | None) -> np.ndarray:
    """The chance that each word is kept: sqrt(threshold / its share) (Mikolov et al. 2013).

    Args:
        threshold: None, as a sum of counts with different ones has, stands for the default.
    """
    if threshold is None:
        threshold = usual_threshold(frequencies)
    if threshold == 0:
        return np.ones(len(frequencies))
    return np.minimum(1.0, np.sqrt(threshold * frequencies.sum() / np.maximum(frequencies, 1)))


def context_keep_rates(
    context: Context | type[Context],
    contexts: Sequence[str],
    words: Sequence[str],
    word_rates: np.ndarray,
) -> np.ndarray:
    """The same for contexts that are not the words. One that is made of a word goes with it."""
    rates = dict(zip(words, word_rates.tolist(), strict=True))
    return np.array([rates.get(context.word_of(name), 1.0) for name in contexts])
