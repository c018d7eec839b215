"""The first words of a model, with their default vectors alone."""

from typing import Self

import numpy as np

from hilbert_tf.model.derived import Losses
from hilbert_tf.model.pooling import Pooling
from hilbert_tf.model.word_vectors import WordVectors
from hilbert_tf.text.vocabulary import Vocabulary


class CutVectors(WordVectors):
    """They remember what they lack, so that nothing made from them is saved over their model."""

    lost_parts: Losses

    def _with_table(
        self, vocabulary: Vocabulary, table: np.ndarray, frequencies: np.ndarray, pooling: Pooling
    ) -> Self:
        grown = super()._with_table(vocabulary, table, frequencies, pooling)
        grown.lost_parts = self.lost_parts
        return grown
