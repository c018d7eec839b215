"""A corpus as a .npy file with a row for each text."""

from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np

from hilbert_tf.corpus.options import SourceOptions
from hilbert_tf.corpus.sources import Corpus, read_texts
from hilbert_tf.errors import HilbertError
from hilbert_tf.io import storage
from hilbert_tf.model.foreign.loading import Source, as_verified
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

    Returns:
        How many `texts` were encoded, and how many of them are `empty`.

    Raises:
        HilbertError: If the corpus cannot be read, or `output` is taken or is not a .npy file.

    Args:
        model: A model, a model folder or a vector file.
        corpus: Whatever `count` takes.
        output: The .npy file, of float32 [texts, dim].
        overwrite: Whether to replace an earlier one.
    """
    path = Path(output).expanduser()
    reading = SourceOptions(**options)
    if path.suffix != ".npy":
        raise HilbertError(f"--output must name a .npy file, but got {output}.")
    storage.check_file_output(path, lambda: _is_encoded(path), "a file of text vectors", overwrite)
    vectors = as_verified(model)
    texts = 0
    empty = 0
    with storage.staged(path) as staged, staged.open("wb") as file:
        _write_header(file, 0, vectors.dim)
        for batch in vectors.encode_batches(read_texts(corpus, reading), reading.workers):
            file.write(batch.data)
            texts += len(batch)
            empty += int(np.count_nonzero(~batch.any(axis=1)))
        file.seek(0)
        _write_header(file, texts, vectors.dim)
    return Encoded(texts, empty)


def _write_header(file: IO[bytes], rows: int, dim: int) -> None:
    """NumPy pads its header, so that the number of rows can be put in afterwards."""
    header = {"descr": np.dtype(np.float32).str, "fortran_order": False, "shape": (rows, dim)}
    np.lib.format.write_array_header_1_0(file, header)


def _is_encoded(path: Path) -> bool:
    """Whether a file looks like one of ours, whose rows have length 1 or 0."""
    try:
        rows = storage.read_array(path)
    except (HilbertError, EOFError):
        return False
    if rows.ndim != 2 or rows.dtype != np.float32:
        return False
    lengths = np.linalg.norm(rows[:100], axis=1).round(3)
    return bool(np.isin(lengths, [0, 1]).all())
