"""A table of rows that may be kept at a byte a number."""

from typing import Any

import numpy as np
from keras import Layer, ops

from hilbert_tf import arrays
from hilbert_tf.layers.word_layer import Tensor, adapter


class StoredTable(Layer):
    """Float32 rows or, if `quantised`, int8 rows with a scale each. It starts as zeros."""

    def __init__(self, rows: int, dim: int, quantised: bool, learns: bool, **kwargs: Any) -> None:
        super().__init__(autocast=False, **kwargs)
        self.shape = rows, dim
        self.quantised = quantised
        self.table = self.add_weight(
            self.shape,
            "zeros",
            dtype="int8" if quantised else "float32",
            trainable=learns and not quantised,
            autocast=False,
            name="table",
        )
        if quantised:
            self.scales = self.add_weight(
                (rows, 1), "zeros", dtype="float32", trainable=False, autocast=False, name="scales"
            )
        self.built = True

    def rows(self, ids: Tensor) -> Tensor:
        """Float32, with one more axis than the ids."""
        rows = adapter.take_rows(self.table, ids)
        if not self.quantised:
            return rows
        return ops.cast(rows, "float32") * adapter.take_rows(self.scales, ids)

    def values(self) -> np.ndarray:
        """All its rows."""
        if not self.quantised:
            return self.table.numpy()
        return self.table.numpy() * self.scales.numpy()

    def fill(self, values: np.ndarray) -> None:
        if not self.quantised:
            self.table.assign(values)
            return
        codes, scales = arrays.quantised(values)
        self.table.assign(codes)
        self.scales.assign(scales[:, None])
