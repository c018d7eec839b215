"""What the analyses ask of their models and counts."""

from collections.abc import Sequence

import numpy as np

from hilbert_tf.counts.cells import cut_block
from hilbert_tf.counts.table import Counts
from hilbert_tf.errors import HilbertError
from hilbert_tf.model.embeddings import Embeddings
from hilbert_tf.model.foreign.loading import Source, as_vectors
from hilbert_tf.model.transforms import plain_vectors, shared_words


def shared_tables(models: Sequence[Source], most: int | None) -> tuple[list[str], list[np.ndarray]]:
    """The first words that all the models have, and each model's vectors of them."""
    spaces = list(map(plain_vectors, models))
    words = shared_words(spaces)[:most]
    return words, [space[words] for space in spaces]


def trained_model(model: Source, asker: str) -> Embeddings:
    """The model, if it has scores. `asker` names the analysis in the refusal."""
    found = as_vectors(model)
    if not isinstance(found, Embeddings) or found.context == "none":
        raise HilbertError(f"{asker} needs a model trained by hilbert_tf, and not vectors alone.")
    return found


def count_block(counts: Counts, shard: int, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """N_ij for some contexts and focal words, dense."""
    return cut_block(counts.shards[shard], counts.triangular, rows, columns) / counts.denominator


def top_rows(values: np.ndarray, count: int, without: np.ndarray | None = None) -> np.ndarray:
    """For each row, the places of its `count` largest values, in order. It overwrites `values`.

    Args:
        without: For each row, a place to leave out.
    """
    width = values.shape[1]
    if without is None:
        count = min(count, width)
    else:
        within = np.flatnonzero(without < width)
        values[within, without[within]] = -np.inf
        count = min(count, width - 1)
    top = np.argpartition(values, -count, axis=1)[:, width - count :]
    order = np.argsort(-np.take_along_axis(values, top, axis=1), axis=1, kind="stable")
    return np.take_along_axis(top, order, axis=1)
