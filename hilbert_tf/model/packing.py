"""The large tables of a model as int8, in a quarter of the space. Only a folder holds them so."""

from collections.abc import Mapping

import numpy as np

from hilbert_tf.arrays import quantised
from hilbert_tf.io import array_files

DTYPES = ("float32", "int8")
# Under the name of each table, that of the factors of its rows.
SCALES = {
    name: f"{name}_scales" for name in ("vectors", "covectors", "word_vectors", "subword_vectors")
}
_NARROWED = ("frequencies", "counted_contexts", "counted_words")  # without loss


def packed(arrays: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    """The arrays to store."""
    stored = dict(arrays)
    for name, scales in SCALES.items():
        if name in stored:
            stored[name], stored[scales] = quantised(np.asarray(stored[name], np.float32))
    for name in _NARROWED:
        if name in stored and stored[name].dtype.kind == "i":
            stored[name] = stored[name].astype(np.min_scalar_type(stored[name].max(initial=0)))
    return stored


def unpacked(stored: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    """The arrays of `Tables`. One that was packed is verified, since it is no longer its file."""
    arrays = dict(stored)
    for name, scales in SCALES.items():
        if scales in arrays:
            array_files.verify(arrays[name], arrays[scales])
            arrays[name] = arrays[name] * arrays.pop(scales)[:, None]
            arrays[name].flags.writeable = False
    for name in _NARROWED:
        if name in arrays and arrays[name].dtype.kind == "u":
            array_files.verify(arrays[name])
            arrays[name] = arrays[name].astype(np.int64)
    return arrays
