"""Starting from an earlier model, or from vectors. Words and relations it lacks start as usual."""

from collections.abc import Sequence

import numpy as np

from hilbert_tf.arrays import unit
from hilbert_tf.counts.table import Counts
from hilbert_tf.model.embeddings import Embeddings
from hilbert_tf.model.scores.score import Weight
from hilbert_tf.training.run import Run
from hilbert_tf.training.start import matched_rows
from hilbert_tf.training.target import smoothing_gap
from hilbert_tf.training.tiles.objectives import Objective

FOREIGN_LENGTH = 1.0  # of both rows of a word that comes with one vector


def copy_rows(earlier: Embeddings, run: Run[Objective], weight: Weight, values: np.ndarray) -> None:
    """Overwrites the rows of `values` whose names the earlier model has too."""
    counts = run.counts
    names = _row_names(counts, weight, len(values))
    old, new = matched_rows(_row_names(earlier, weight, len(values)), names, counts.options.case)
    if not earlier.gives_pmi:  # it has word vectors, and no scores to go on from
        if weight.start == "normal" and names is counts.words:
            vectors = earlier.vectors[old]
            values[new] += FOREIGN_LENGTH * unit(vectors - vectors.mean(axis=0))
        return
    if len(old):  # an untyped model has no relations' weights
        values[new] = run.bilinear_score.weights_of(earlier.tables)[weight.name][old]
    if weight.name == "context_bias" and run.method.smoothing != 1:  # stored ones are for plain PMI
        values[new] -= smoothing_gap(counts, run.method.smoothing)[0, new]


def _row_names(source: Counts | Embeddings, weight: Weight, rows: int) -> Sequence[str]:
    """The rows of a weight that all words share, such as a map, are named by their numbers."""
    by_axis = {"word": source.words, "context": source.contexts, "relation": source.relations}
    axis = weight.axes[0]
    if axis in by_axis:
        return by_axis[axis]
    return [str(row) for row in range(rows)]
