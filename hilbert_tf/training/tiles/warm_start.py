"""Starting from an earlier model, or from vectors. Words and relations it lacks start as usual."""

import numpy as np

from hilbert_tf.arrays import unit
from hilbert_tf.model.scores.score import Weight
from hilbert_tf.training.run import Run
from hilbert_tf.training.start import matched_rows
from hilbert_tf.training.target import smoothing_gap
from hilbert_tf.training.tiles.objectives import Objective

FOREIGN_LENGTH = 1.0  # of both rows of a word that comes with one vector


def copy_rows(run: Run[Objective], weight: Weight, values: np.ndarray) -> np.ndarray:
    """Overwrites the rows of `values` whose names the earlier model has too."""
    assert run.earlier is not None
    axis, same = f"{weight.axes[0]}s", list(map(str, range(len(values))))
    before, now = (getattr(source, axis, same) for source in (run.earlier, run.counts))
    old, new = matched_rows(before, now, run.counts.options.case)
    if not run.earlier.gives_pmi:
        if weight.start == "normal" and now is run.counts.words:
            vectors = run.earlier.vectors[old]
            values[new] += FOREIGN_LENGTH * unit(vectors - vectors.mean(axis=0))
        return values
    if len(old):  # an untyped model has no relations' weights
        values[new] = run.bilinear_score.weights_of(run.earlier.tables)[weight.name][old]
    if weight.name == "context_bias" and run.method.smoothing != 1:  # stored ones are for plain PMI
        values[new] -= smoothing_gap(run.counts, run.method.smoothing)[0, new]
    return values
