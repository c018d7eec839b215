"""A corpus as a .npy file with a row for each text."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from hilbert_tf.corpus.options import SourceOptions
from hilbert_tf.corpus.sources import Corpus, read_texts
from hilbert_tf.errors import HilbertError
from hilbert_tf.io import storage
from hilbert_tf.model.foreign.loading import Source, as_vectors
from hilbert_tf.options import takes


class Encoded(NamedTuple):
    """How many rows were written, and how many of them are zero, for want of a known word."""

    texts: int
    empty: int


@takes(SourceOptions)
def encode_corpus(
    model: Source, corpus: Corpus, output: storage.PathLike, overwrite: bool = False, **options: Any
) -> Encoded:
    """Writes `encode` of each line or record, in order. Neither side need fit in memory.

    Args:
        model: A model, a model folder or a vector file.
        corpus: Whatever `count` takes.
        output: The .npy file, of float32 [texts, dim].
        overwrite: Whether to replace an earlier one.
    """
    path, reading = Path(output).expanduser(), SourceOptions(**options)
    if path.suffix != ".npy":
        raise HilbertError(f"--output must name a .npy file, but got {output}.")
    storage.check_file_output(path, lambda: _is_encoded(path), "a file of text vectors", overwrite)
    model, texts, empty = as_vectors(model), 0, 0
    header = {"descr": np.dtype(np.float32).str, "fortran_order": False}
    with storage.staged(path) as staged, staged.open("wb") as file:
        # NumPy pads its header so that the number of rows can be put in afterwards.
        np.lib.format.write_array_header_1_0(file, header | {"shape": (0, model.dim)})
        for batch in model.encode_batches(read_texts(corpus, reading), reading.workers):
            file.write(batch.data)
            texts, empty = texts + len(batch), empty + int(np.sum(~batch.any(axis=1)))
        file.seek(0)
        np.lib.format.write_array_header_1_0(file, header | {"shape": (texts, model.dim)})
    return Encoded(texts, empty)


def _is_encoded(path: Path) -> bool:
    try:
        rows = storage.read_array(path)
    except (HilbertError, EOFError):
        return False
    if (rows.ndim, rows.dtype) != (2, np.float32):
        return False
    return set(np.linalg.norm(rows[:100], axis=1).round(3).tolist()) <= {0, 1}
