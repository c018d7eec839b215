"""Going on from the word order of `--start_from`."""

import numpy as np

from hilbert_tf.counts.codes import FIRST_WORD
from hilbert_tf.counts.table import Counts
from hilbert_tf.model.embeddings import Embeddings
from hilbert_tf.model.stored import new_model
from hilbert_tf.training.run import Run
from hilbert_tf.training.start import matched_rows


def earlier_tables(run: Run, of_codes: Counts, dim: int) -> Embeddings | None:
    """Its tables as a typed model of today's codes, from which the tile trainer can start.

    None if it has none of this `dim`.
    """
    order = None if run.earlier is None else run.earlier.order
    if run.earlier is None or order is None or order.later.shape[1] != dim:
        return None
    matched = matched_rows(run.earlier.words, run.counts.words, run.counts.options.case)
    special = np.arange(FIRST_WORD)
    old, new = (np.append(special, rows + FIRST_WORD) for rows in matched)
    log_prior = np.tile(order.log_prior[old], (len(order.maps), 1))
    arrays = {
        "covectors": order.later_side.table[old],
        "vectors": order.earlier_side.table[old],
        "context_bias": order.later_bias[0, old],
        "focal_bias": order.earlier_bias[0, old],
        "relation_maps": order.maps,
        "relation_bias": (order.later_bias - order.later_bias[0]).mean(axis=1),
        "context_log_prior": log_prior,
        "focal_log_prior": log_prior,
        "word_centre": np.zeros(dim),
    }
    names = [of_codes.words[code] for code in new]
    metadata = {"counts": {"context": "typed"}, "training": {"model": "typed"}}
    return new_model(names, arrays, metadata, of_codes.relations)
