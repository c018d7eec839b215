"""The R-map score."""

import keras

from hilbert_tf.layers.vector_score import VectorScore


@keras.saving.register_keras_serializable(package="hilbert_tf")
class RMapScore(VectorScore):
    """psi_ij = (|i>R) . |j> + b_i + b_j: one table, and a map that stands in for the covectors.

    R is [dim, dim] and starts as the identity (Tsiolis 2019, section 5).

    Example:
        >>> scores = RMapScore(1000, 16)([np.array([3, 4]), np.array([7, 7])])
        >>> tuple(scores.shape)
        (2,)
    """

    model_name = "rmap"
