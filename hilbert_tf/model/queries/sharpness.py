"""What a window model's scores are multiplied by, to predict text that it has not seen.

Scores that were fitted to little text are too sure of themselves. Those of much text are too weak,
because subsampling widened the windows. The constants were chosen on held-out English and German.
"""

import numpy as np

from hilbert_tf.counts.contexts.window import Window

MOST = 1.3
HALFWAY = 1.0  # pairs for each weight of a table, with which the factor is half of MOST
TIED_HALFWAY = 0.4  # a tied model of little text is shrunk more, and overfits less
WIDENING_POWER = 0.3


def sharpness(
    window: Window, frequencies: np.ndarray, keep_rates: np.ndarray, dim: int, tied: bool = False
) -> np.ndarray:
    """The factor, [1]. It is 1 for much text that was not subsampled."""
    kept_tokens = float(keep_rates @ frequencies)
    pairs = kept_tokens * window.weight_a_token
    halfway = TIED_HALFWAY if tied else HALFWAY
    supported = MOST * pairs / (pairs + halfway * len(frequencies) * dim)
    widening = float(frequencies.sum()) / kept_tokens
    return np.array([min(supported, widening**WIDENING_POWER)])
