"""The vector-only score."""

import keras

from hilbert_tf.layers.score import Score


@keras.saving.register_keras_serializable(package="hilbert_tf")
class VectorScore(Score):
    """psi_ij = |i> . |j> + b_i + b_j, with one table and one bias (Tsiolis 2019, section 5).

    It is symmetric in i and j, so it cannot fit asymmetric counts.

    Example:
        >>> scores = VectorScore(1000, 16)([np.array([3, 4]), np.array([7, 7])])
        >>> tuple(scores.shape)
        (2,)
    """

    model_name = "vector"
