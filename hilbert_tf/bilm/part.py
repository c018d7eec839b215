"""The LSTMs that `--model=bilm` adds to a model, as arrays."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from hilbert_tf.model.part import Change, Part


@dataclass(frozen=True, eq=False)
class LanguageModel(Part):
    """Direction 0 reads forwards, and 1 backwards. Each array is stored as NAME.npy.

    The last axis of a gate's weights holds the input, forget, cell and output gates, as in Keras.

    Attributes:
        first_kernels: From a word vector to the first layer's gates, [2, dim, 4 * size].
        later_kernels: From one layer to the gates of the next, [2, layers - 1, size, 4 * size].
        recurrent_kernels: [2, layers, size, 4 * size].
        biases: [2, layers, 4 * size].
        readouts: From the last layer's state and a 1, to the focal vector whose scores with the
            covectors predict the next word, [2, size + 1, dim].
    """

    name = "language_model"
    described = "LSTMs"

    first_kernels: np.ndarray
    later_kernels: np.ndarray
    recurrent_kernels: np.ndarray
    biases: np.ndarray
    readouts: np.ndarray

    @property
    def depth(self) -> int:
        """The number of LSTMs in each direction."""
        return int(self.recurrent_kernels.shape[1])

    @property
    def size(self) -> int:
        """The length of an LSTM's state."""
        return int(self.recurrent_kernels.shape[2])

    def after(self, change: Change) -> Self | None:
        """They read any word of the space that they were trained in, and no other space."""
        return self if change.vector_map is None else None


PART = LanguageModel
