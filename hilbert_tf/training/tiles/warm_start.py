"""Starting from an earlier model. Words and relations that it lacks start as usual."""

from collections.abc import Sequence

import numpy as np

from hilbert_tf.counts.table import Counts
from hilbert_tf.errors import HilbertError
from hilbert_tf.layers.score import Score
from hilbert_tf.log import logger
from hilbert_tf.model.embeddings import Embeddings
from hilbert_tf.training.options import TrainOptions
from hilbert_tf.training.target import smoothing_gap


def inherited_options(earlier: Embeddings, counts: Counts, options: TrainOptions) -> dict:
    """The options that the shapes of the earlier model's tables settle."""
    if options.method.trainer != "tiles" or options.objective == "lds":
        raise HilbertError(
            f"{options.method_name} cannot go on from an earlier model. Leave out --start_from."
        )
    if not earlier.gives_pmi:
        raise HilbertError("--start_from needs a model whose scores estimate PMI. Leave it out.")
    if earlier.context != counts.options.context:
        raise HilbertError(
            f"--start_from is a model of --context={earlier.context}, but the counts are of "
            f"--context={counts.options.context}. Count with the model's context."
        )
    if earlier.context == "document" or bool(earlier.relations) != bool(counts.relations):
        raise HilbertError(
            "--start_from needs the contexts of the counts, but documents are not shared, and "
            "relations must be in both or neither. Leave it out."
        )
    settled = {"model": earlier.metadata["training"]["model"], "dim": earlier.dim}
    for name, value in settled.items():
        if (given := getattr(options, name)) not in (None, value):
            raise HilbertError(
                f"--start_from has --{name}={value}, so --{name}={given} cannot apply. "
                "Leave it out."
            )
    known = sum(word in earlier for word in counts.words)
    if not known:
        raise HilbertError("--start_from knows no word of the counts. Check both, or leave it out.")
    logger.info(
        "Training: %d words start as they were, and %d are new.", known, len(counts.words) - known
    )
    return settled


def copy_weights(earlier: Embeddings, counts: Counts, score: Score, smoothing: float) -> None:
    words = _shared(earlier.words, counts.words)
    contexts = _shared(earlier.contexts, counts.contexts)
    relations = _shared(earlier.relations, counts.relations)
    rows = {
        **dict.fromkeys(["vectors", "focal_bias", "word_bias"], words),
        **dict.fromkeys(["covectors", "context_bias"], contexts),
        **dict.fromkeys(["relation_maps", "relation_bias"], relations),
        "covector_map": (np.arange(earlier.dim),) * 2,
    }
    for weight in score.weights:
        old, new = rows[weight.name]
        values = weight.numpy()
        values[new] = getattr(earlier.tables, weight.name.replace("word_", "focal_"))[old]
        if weight.name == "context_bias" and smoothing != 1:  # stored ones are for plain PMI
            values[new] -= smoothing_gap(counts, smoothing)[0, new]
        weight.assign(values)


def _shared(old: Sequence[str], new: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    """The places, in each list, of the names that are in both."""
    row = {name: at for at, name in enumerate(old)}
    pairs = np.array([(row[name], at) for at, name in enumerate(new) if name in row], int)
    return pairs.reshape(-1, 2)[:, 0], pairs.reshape(-1, 2)[:, 1]
