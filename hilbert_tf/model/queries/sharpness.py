"""What a window model's scores are multiplied by, to predict text that it has not seen.

Scores that were fitted to little text are too sure of themselves. Those of much text are too weak,
because subsampling widened the windows. The constants were chosen on held-out English and German.
"""

import math

import numpy as np

from hilbert_tf.counts.contexts.window import Window

AT_ONE_PAIR_A_WEIGHT = 0.75
GROWTH = 0.18  # each time that the pairs grow by a factor of e
WIDENING_POWER = 0.3
LEAST = 0.3
MOST = 1.25


def sharpness(
    window: Window, frequencies: np.ndarray, keep_rates: np.ndarray, dim: int
) -> np.ndarray:
    """The factor, [1]. It is 1 for much text that was not subsampled."""
    kept_tokens = float(keep_rates @ frequencies)
    pairs = kept_tokens * window.weight_a_token
    supported = AT_ONE_PAIR_A_WEIGHT + GROWTH * math.log(pairs / (len(frequencies) * dim))
    widening = float(frequencies.sum()) / kept_tokens
    return np.clip([min(supported, widening**WIDENING_POWER)], LEAST, MOST)
