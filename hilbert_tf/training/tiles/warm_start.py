"""Starting from an earlier model. Words and relations that it lacks start as usual."""

from typing import Any

import numpy as np

from hilbert_tf.counts.contexts import CONTEXTS
from hilbert_tf.counts.table import Counts
from hilbert_tf.errors import HilbertError
from hilbert_tf.log import logger
from hilbert_tf.model.embeddings import Embeddings
from hilbert_tf.model.scores.score import Weight
from hilbert_tf.training.method import Job
from hilbert_tf.training.target import smoothing_gap
from hilbert_tf.training.tiles.objectives import OBJECTIVES


def inherited_options(
    earlier: Embeddings, counts: Counts, method: str, given: dict[str, Any]
) -> dict[str, Any]:
    """The options that the shapes of the earlier model's tables settle."""
    if method not in OBJECTIVES or method == "lds":
        raise HilbertError(f"{method} cannot go on from an earlier model. Leave out --start_from.")
    if not earlier.gives_pmi:
        raise HilbertError("--start_from needs a model whose scores estimate PMI. Leave it out.")
    if earlier.context != counts.options.context:
        raise HilbertError(
            f"--start_from is a model of --context={earlier.context}, but the counts are of "
            f"--context={counts.options.context}. Count with the model's context."
        )
    if not CONTEXTS[earlier.context].portable or bool(earlier.relations) != bool(counts.relations):
        raise HilbertError(
            "--start_from needs the contexts of the counts, but documents are not shared, and "
            "relations must be in both or neither. Leave it out."
        )
    settled = {"model": earlier.score_name, "dim": earlier.dim}
    for name, value in settled.items():
        if given.get(name, value) != value:
            raise HilbertError(
                f"--start_from has --{name}={value}, so --{name}={given[name]} cannot apply. "
                "Leave it out."
            )
    known = sum(word in earlier for word in counts.words)
    if not known:
        raise HilbertError("--start_from knows no word of the counts. Check both, or leave it out.")
    logger.info(
        "Training: %d words start as they were, and %d are new. %d of the model's are dropped.",
        *(known, len(counts.words) - known, len(earlier) - known),
    )
    return settled


def copy_rows(job: Job, weight: Weight, values: np.ndarray) -> np.ndarray:
    """Overwrites the rows of `values` whose names the earlier model has too."""
    assert job.earlier is not None
    axis, same = f"{weight.axes[0]}s", range(len(values))
    before, now = (getattr(source, axis, same) for source in (job.earlier, job.counts))
    row = {name: at for at, name in enumerate(before)}
    pairs = np.array([(row[name], at) for at, name in enumerate(now) if name in row], int)
    old, new = pairs.reshape(-1, 2).T
    values[new] = job.score.weights_of(job.earlier.tables)[weight.name][old]
    if weight.name == "context_bias" and job.method.smoothing != 1:  # stored ones are for plain PMI
        values[new] -= smoothing_gap(job.counts, job.method.smoothing)[0, new]
    return values
